//! The criterion `scope-creep`: does the change edit code that has nothing to do with its
//! objective, the task that it is meant to carry out?
//!
//! A file counts as related to the objective if its path or its changed lines share a keyword with
//! it.

use std::collections::HashSet;

use super::list_paths;
use crate::kinds::risk::rubric::facts::Facts;
use crate::kinds::risk::rubric::files::{ChangedFile, tally};
use crate::kinds::risk::rubric::intent::{Intent, keywords};
use crate::kinds::risk::rubric::paths::{folder, stem};
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Category, Signal};
use crate::text::pattern;

/// Rates the source and configuration files that stray from the objective.
pub fn rate(facts: &Facts) -> Finding {
    let intent = &facts.intent;
    let code: Vec<&ChangedFile> = facts
        .files
        .iter()
        .filter(|file| matches!(file.category, Category::Source | Category::Config))
        .collect();
    if intent.is_wording_only()
        && let Some(finding) = rate_code_under_wording_objective(&code, facts)
    {
        return finding;
    }

    let (related, others): (Vec<&ChangedFile>, Vec<&ChangedFile>) =
        code.into_iter().partition(|file| is_related(file, intent));
    if intent.is_broad || others.is_empty() {
        return Signal::None.because("no file stands apart from the objective");
    }

    let strays = unconnected_source(&others, &related);
    let paths = list_paths(&strays);
    if strays.is_empty() {
        Signal::None.because("each source file is named by the objective, or tied to one that is")
    } else if related.is_empty() {
        Signal::Minor
            .because("the objective shares no word with the change, so its scope is unknown")
    } else if strays.len() == 1 {
        Signal::Minor.because(format!("shares no word with the objective: {paths}"))
    } else {
        Signal::Elevated.because(format!(
            "in other folders, and sharing no word with the objective: {paths}"
        ))
    }
}

/// Rates the changes to code under an objective that is only about wording. Returns `None` if the
/// objective explains all of them.
fn rate_code_under_wording_objective(code: &[&ChangedFile], facts: &Facts) -> Option<Finding> {
    let strays: Vec<_> = code
        .iter()
        .copied()
        .filter(|file| !fits_wording_objective(file, &facts.intent))
        .collect();
    if strays.is_empty() {
        return None;
    }

    let deleted_lines = tally(strays.iter().copied()).deletions;
    let signal = if deleted_lines >= facts.rubric.mass_deletion_lines {
        Signal::Severe
    } else {
        Signal::Elevated
    };
    let paths = list_paths(&strays);
    Some(signal.because(format!(
        "the objective is about wording, but code changes: {paths}"
    )))
}

/// Whether the file changes only in its comments, is related to the objective and gains as many
/// lines as it loses, or was to be removed.
fn fits_wording_objective(file: &ChangedFile, intent: &Intent) -> bool {
    changes_only_comments(file)
        || (file.additions == file.deletions && is_related(file, intent))
        || file.is_removal_requested
}

/// Whether the diff shows the file, and every changed line is a comment or blank.
fn changes_only_comments(file: &ChangedFile) -> bool {
    // Matches a blank line, and one that starts with `//`, `# `, `/*`, `*`, `--` or `"""`.
    let comment = pattern!(r#"^\s*($|//|#( |$)|/?\*|--|""")"#);
    file.patch.is_some() && file.changed_lines().all(|line| comment.is_match(line))
}

/// Whether the file's path or one of its changed lines shares a keyword with the objective, or with
/// the change's title or issue.
fn is_related(file: &ChangedFile, intent: &Intent) -> bool {
    intent.shares_keyword_with(file.path)
        || file
            .changed_lines()
            .any(|line| intent.shares_keyword_with(line))
}

/// Returns the source files among `others` that have no connection to a `related` file: they are
/// not in its folder, and its added lines share no keyword with their names.
fn unconnected_source<'a>(
    others: &[&'a ChangedFile<'a>],
    related: &[&ChangedFile],
) -> Vec<&'a ChangedFile<'a>> {
    let related_folders: HashSet<&str> = related.iter().map(|file| folder(file.path)).collect();
    let mentioned: HashSet<String> = related
        .iter()
        .flat_map(|file| file.added_lines())
        .flat_map(keywords)
        .collect();

    others
        .iter()
        .copied()
        .filter(|file| file.category == Category::Source)
        .filter(|file| !related_folders.contains(folder(file.path)))
        .filter(|file| !keywords(stem(file.path)).any(|word| mentioned.contains(&word)))
        .collect()
}
