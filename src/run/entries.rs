//! Listing a project's guardrails by name and kind, and matching them against `--only`.
//!
//! A *kind* is a sort of guardrail, such as `git-hooks`. An *entry* is one guardrail's settings.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::config::{Context, Entry};
use crate::kinds::{KINDS, Kind};
use crate::text::spelling;

/// Returns the config's guardrails, followed by one for each other kind that a flag names or that
/// is found in the project.
pub fn configured_and_implied(context: &Context) -> Result<Vec<Entry>> {
    let mut entries = match &context.config {
        Some(config) => config.entries.clone(),
        None => Vec::new(),
    };
    for kind in KINDS {
        let is_listed = entries.iter().any(|entry| entry.kind == kind.name);
        if is_listed || !(kind.is_implied)(context) {
            continue;
        }
        // The new guardrail is named after its kind, and two guardrails cannot share a name.
        if let Some(same_name) = entries.iter().find(|entry| entry.name == kind.name) {
            let cause = format!(
                "`{}` is also the name of the guardrail that a flag adds; rename this one",
                kind.name
            );
            return Err(same_name.error("", cause));
        }
        entries.push(Entry::implied(kind.name));
    }
    Ok(entries)
}

/// Looks the entry's kind up in the registry. An unknown kind is an error with a suggestion.
pub fn kind_of(entry: &Entry) -> Result<&'static Kind> {
    if let Some(kind) = KINDS.iter().find(|kind| kind.name == entry.kind) {
        return Ok(kind);
    }
    let known: Vec<&str> = KINDS.iter().map(|kind| kind.name).collect();
    let cause = spelling::unknown("kind of guardrail", &entry.kind, &known);
    Err(entry.error("kind", cause))
}

/// Fails if `--only` has a word that is neither a kind nor the name of a guardrail.
pub fn refuse_unknown_names(only: &[String], entries: &[Entry]) -> Result<()> {
    let kind_names = KINDS.iter().map(|kind| kind.name);
    let entry_names = entries.iter().map(|entry| entry.name.as_str());
    let known: Vec<&str> = kind_names.chain(entry_names).sorted().dedup().collect();

    for name in only {
        if !known.iter().any(|word| name.eq_ignore_ascii_case(word)) {
            bail!("--only: {}", spelling::unknown("guardrail", name, &known));
        }
    }
    Ok(())
}

/// Returns the kinds that `--only` asks for, and that no entry has as its kind or its name.
pub fn absent_kinds(only: &[String], entries: &[Entry]) -> Vec<&'static Kind> {
    let mut absent = Vec::new();
    for kind in KINDS {
        let is_present = entries
            .iter()
            .any(|entry| entry.kind == kind.name || entry.name == kind.name);
        if has_name(only, kind.name) && !is_present {
            absent.push(kind);
        }
    }
    absent
}

/// Whether `names` has `wanted`, in any letter case.
fn has_name(names: &[String], wanted: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(wanted))
}
