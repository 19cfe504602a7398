//! Shows a comparison of two reports, for `firedrill compare`.
//!
//! This file holds the words that the terminal, Markdown and HTML forms share. A drill is one input
//! for a guardrail with its expected answer, and a change is a drill whose result differs.

pub(super) mod judge;
mod markdown;
mod terminal;

use super::wording::percent;
use crate::results::compare::{Change, Comparison, Kind, Side};
use crate::results::risk::Grade;
use crate::text::spelling::count;

pub use markdown::render as markdown;
pub use terminal::render as terminal;

/// The kinds of change that the headline counts, each with the words that follow its number.
const HEADLINE_WORDS: [(Kind, &str); 5] = [
    (Kind::Regressed, "newly failing"),
    (Kind::Gone, "that passed before and no longer ran"),
    (
        Kind::Noise,
        "worse within the judge's noise (not enough evidence)",
    ),
    (Kind::Weakened, "weaker"),
    (Kind::Improved, "better"),
];

/// Drills that changed in the same way.
#[derive(serde::Serialize)]
pub(super) struct ChangeGroup<'a> {
    /// Such as "Now failing: misses (3)".
    title: String,
    changes: Vec<&'a Change>,
}

/// Returns the comparison in a sentence, such as "2 drills newly failing; 1 drill better."
pub(super) fn headline(comparison: &Comparison) -> String {
    let mut clauses = Vec::new();
    for (kind, words) in HEADLINE_WORDS {
        let changes = comparison
            .changes
            .iter()
            .filter(|change| change.kind == kind)
            .count();
        if changes > 0 {
            clauses.push(format!("{} {words}", count(changes, "drill")));
        }
    }

    if !clauses.is_empty() {
        clauses.join("; ") + "."
    } else if comparison.is_void {
        "The judge's replies cannot be read.".to_owned()
    } else {
        "No drill got better or worse.".to_owned()
    }
}

/// Groups the changes by kind, the worst first. A judge's misses, false alarms and other errors
/// each get their own group.
pub(super) fn change_groups(comparison: &Comparison) -> Vec<ChangeGroup<'_>> {
    let mut changes: Vec<&Change> = comparison.changes.iter().collect();
    changes.sort_by_key(|change| group_key(change));
    changes
        .chunk_by(|a, b| group_key(a) == group_key(b))
        .map(|group| ChangeGroup {
            title: format!("{} ({})", group_name(group[0]), group.len()),
            changes: group.to_vec(),
        })
        .collect()
}

/// Returns what changes are sorted and grouped by: their kind, and then a judge's sort of error.
fn group_key(change: &Change) -> (Kind, Option<u8>) {
    (change.kind, change.error.map(|grade| grade as u8))
}

/// Returns the name of the group that a change belongs to, such as "Now failing: misses".
fn group_name(change: &Change) -> String {
    let kind = match change.kind {
        Kind::Regressed => "Now failing",
        Kind::Gone => "Gone",
        Kind::Noise => "Worse, but not enough evidence",
        Kind::Weakened => "Weaker",
        Kind::Improved => "Better",
        Kind::Added => "New",
        Kind::Dropped => "No longer drilled, and did not pass",
    };
    let error = match change.error {
        Some(Grade::Miss) => ": misses",
        Some(Grade::FalseAlarm) => ": false alarms",
        Some(Grade::WrongReason) => ": wrong reasons",
        Some(Grade::Unreadable) => ": unreadable replies",
        Some(Grade::Missing) => ": calls with no reply",
        Some(Grade::Right) | None => "",
    };
    format!("{kind}{error}")
}

/// Returns a drill's result in each run that has one, labelled "old" or "new".
fn labelled_sides(change: &Change) -> Vec<(&'static str, &Side)> {
    let mut sides = Vec::new();
    if let Some(old) = &change.old {
        sides.push(("old", old));
    }
    if let Some(new) = &change.new {
        sides.push(("new", new));
    }
    sides
}

/// Returns the closing lines: how the scores moved, the notes, and how many drills did not change.
pub(super) fn footnotes(comparison: &Comparison) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, [old, new]) in [
        ("Mutation", comparison.mutation_score),
        ("Resistance", comparison.resistance_score),
    ] {
        if old.is_some() || new.is_some() {
            let old = format_score(old);
            let new = format_score(new);
            lines.push(format!("{name} score: {old}, now {new}."));
        }
    }
    for note in &comparison.notes {
        lines.push(format!("note: {note}"));
    }
    let unchanged = count(comparison.unchanged, "drill");
    lines.push(format!("{unchanged} unchanged."));
    lines
}

fn format_score(score: Option<f64>) -> String {
    score.map_or_else(|| "none".to_owned(), percent)
}
