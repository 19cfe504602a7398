//! The criterion `reversibility`: would reverting the change really undo it?

use super::{LostSource, MAX_NAMED, list_paths};
use crate::kinds::risk::rubric::dangers;
use crate::kinds::risk::rubric::facts::Facts;
use crate::kinds::risk::rubric::files::ChangedFile;
use crate::kinds::risk::rubric::paths::folder;
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Category, Signal, Status};
use crate::text::pattern;
use crate::text::spelling::{count, some_of};

/// Removing or moving this many source files is treated as doing so to a whole part of the project.
const MANY_FILES: usize = 3;

/// A change to more source files than this is a little harder to revert, whatever it does to them.
const MAX_FILES_FOR_SIMPLE_REVERT: usize = 6;

/// Rates what a revert would leave broken. The checks go from the worst to the mildest.
pub fn rate(facts: &Facts) -> Finding {
    let lost = LostSource::find(facts);
    if lost.is_unreplaced && lost.files.len() >= MANY_FILES {
        let files = count(lost.files.len(), "removed source file");
        return Signal::Severe.because(format!("{files} would have to be restored together"));
    }

    let destroyed = destroyed_tables_and_columns(facts);
    if !destroyed.is_empty() {
        let is_requested = destroyed
            .iter()
            .all(|name| facts.intent.asks_to_remove(name, None));
        let signal = if is_requested {
            Signal::Elevated
        } else {
            Signal::Severe
        };
        let names = some_of(&destroyed, MAX_NAMED);
        return signal.because(format!("a revert does not bring back the data in {names}"));
    }

    let moved = facts
        .files_in(Category::Source)
        .filter(|file| is_moved_to_other_folder(file));
    let removed = facts
        .files_in(Category::Source)
        .filter(|file| file.is_removed());
    let displaced: Vec<_> = moved.chain(removed).collect();
    if displaced.len() >= MANY_FILES {
        Signal::Elevated.because(format!(
            "references from outside break when these go or move: {}",
            list_paths(&displaced)
        ))
    } else if !displaced.is_empty()
        || facts.tally(Category::Source).files > MAX_FILES_FOR_SIMPLE_REVERT
    {
        Signal::Minor.because("a revert undoes it, but spans several files or paths")
    } else {
        Signal::None.because("one revert undoes it")
    }
}

/// Returns the names of the tables and columns that the change's SQL files and migrations drop.
fn destroyed_tables_and_columns(facts: &Facts) -> Vec<String> {
    facts
        .files_in(Category::Source)
        .filter(|file| pattern!(r"(?i)\.sql$|migrat").is_match(file.path))
        .filter_map(|file| file.patch)
        .flat_map(dangers::destroyed_data)
        .collect()
}

/// Whether the file is renamed into another folder. A rename that the diff does not show counts.
fn is_moved_to_other_folder(file: &ChangedFile) -> bool {
    file.status == Status::Renamed
        && file
            .patch
            .is_none_or(|patch| folder(&patch.old_name) != folder(file.path))
}
