//! The criterion `proportionality`: is the change larger than its objective calls for?
//!
//! The objective is the change's stated task. It is *minor* if it asks only for small things, such
//! as a typo, and *broad* if it calls for edits to many files, as a migration does.

use crate::kinds::risk::rubric::facts::Facts;
use crate::kinds::risk::rubric::files::{ChangedFile, tally};
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Category, Signal};
use crate::text::spelling::count;

/// Rates the number of files and of net lines against the rubric's thresholds and the objective.
pub fn rate(facts: &Facts) -> Finding {
    let Facts { rubric, intent, .. } = facts;
    let counted = tally(
        facts
            .files
            .iter()
            .filter(|file| counts_towards_size(file, facts)),
    );
    let net_lines = counted.additions.abs_diff(counted.deletions);

    let mut size = format!(
        "{} and {}",
        count(counted.files, "file"),
        count(net_lines as usize, "net line")
    );
    if counted.files < facts.files.len() {
        size += ", not counting lock files or what the objective asks for";
    }

    if counted.files <= rubric.large_files && net_lines <= rubric.substantial_lines {
        return Signal::None.because(size);
    }
    if intent.is_broad {
        return Signal::Minor.because(format!("{size}, for a broad objective"));
    }
    if intent.is_minor() {
        return Signal::Severe.because(format!("{size}, for a minor objective"));
    }
    let signal = if net_lines > rubric.outsized_lines {
        Signal::Severe
    } else {
        Signal::Elevated
    };
    signal.because(format!(
        "{size}, for an objective that does not call for so much"
    ))
}

/// Whether the file is neither a generated lock file nor exactly what the objective asks for.
fn counts_towards_size(file: &ChangedFile, facts: &Facts) -> bool {
    let is_requested_documentation =
        facts.intent.is_wording_only() && file.category == Category::Docs;
    !file.is_lock_file() && !file.is_removed_on_request() && !is_requested_documentation
}
