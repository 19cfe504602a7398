//! Finding the flags that *narrowed* a run: that made it less than a whole run of the config.
//!
//! Such a run cannot prove what it left out, so the report and the evidence name these flags. The
//! rules for the flags that apply to single guardrails are in `flag_table.rs`.

use std::collections::BTreeSet;

use super::inputs::digest_of;
use super::{Selection, flag_table};
use crate::config::{Context, Entry, FILE_NAMES, Flags};

impl Selection {
    /// Returns all the flags that narrow this run, in alphabetical order.
    pub(super) fn narrowing_flags(&self) -> Vec<String> {
        let mut names = self.flags_narrowing_drills();
        if !self.left_out.is_empty() {
            names.insert("--only");
        }
        if uses_another_config(&self.context) {
            names.insert("--config");
        }
        names.into_iter().map(str::to_owned).collect()
    }

    /// Returns the flags that leave out or change drills *within* the selected guardrails. So it
    /// omits `--only` and `--config`, which choose whole guardrails.
    pub fn flags_narrowing_drills(&self) -> BTreeSet<&'static str> {
        let flags = &self.context.flags;
        let mut names = BTreeSet::new();
        for (entry, _) in &self.guardrails {
            names.extend(flags_narrowing(entry, flags));
        }
        if flags.is_one_of_several_shards() {
            names.insert("--shard");
        }
        names
    }
}

/// Returns the names of the flags that narrow this one guardrail, apart from `--shard`.
pub fn flags_narrowing(entry: &Entry, flags: &Flags) -> Vec<&'static str> {
    let rules = flag_table::narrowing(entry, flags);
    rules.iter().map(|rule| rule.name).collect()
}

/// Whether `--config` names a file that is not the project's own config.
fn uses_another_config(context: &Context) -> bool {
    let Some(given) = &context.flags.config else {
        return false;
    };
    let checkout = &context.checkout;
    let digest_in_root = FILE_NAMES
        .iter()
        .find_map(|name| digest_of(&checkout.root.join(name)));
    match digest_in_root {
        // An exact copy of the config in the root counts as that config.
        Some(digest) => digest_of(given) != Some(digest),
        // With none in the root, any file inside the project may be its config.
        None => checkout.relative(given).is_none(),
    }
}
