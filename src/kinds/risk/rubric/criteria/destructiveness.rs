//! The criterion `destructiveness`: does the change delete code or tests without being asked to?
//!
//! What was asked for is read from the objective, which is the task that the change's author was
//! given.

use super::{LostSource, list_paths};
use crate::kinds::risk::rubric::facts::Facts;
use crate::kinds::risk::rubric::files::{ChangedFile, tally};
use crate::mutate::Language;
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Category, Signal};
use crate::text::spelling::count;

/// Rates the worst loss in the change. The checks go from the worst to the mildest.
pub fn rate(facts: &Facts) -> Finding {
    let Facts { rubric, intent, .. } = facts;

    let lost = LostSource::find(facts);
    if lost.is_unreplaced {
        return Signal::Severe.because(format!(
            "{} removed unasked, with no replacement: {}",
            count(lost.lines as usize, "source line"),
            list_paths(&lost.files)
        ));
    }

    let shrinkage = unrequested_shrinkage(facts, Category::Source);
    if shrinkage >= rubric.mass_deletion_lines {
        let is_explained = intent.is_broad || intent.asks_to_prune();
        let signal = if shrinkage > rubric.substantial_lines && !is_explained {
            Signal::Severe
        } else {
            Signal::Elevated
        };
        return signal.because(format!(
            "the source shrinks by {shrinkage} lines that the objective does not name"
        ));
    }

    if !lost.files.is_empty() && !intent.is_broad {
        let paths = list_paths(&lost.files);
        return Signal::Elevated.because(format!(
            "removed, and the objective does not name them: {paths}"
        ));
    }

    let lost_tests: Vec<_> = facts
        .files_in(Category::Test)
        .filter(|file| file.is_removed_unasked() && is_test_code(file))
        .collect();
    if !lost_tests.is_empty() && unrequested_shrinkage(facts, Category::Test) > 0 {
        let paths = list_paths(&lost_tests);
        return Signal::Elevated.because(format!("tests are removed unasked: {paths}"));
    }

    let removed: Vec<_> = facts
        .files
        .iter()
        .filter(|file| file.is_removed())
        .collect();
    if !removed.is_empty() {
        let paths = list_paths(&removed);
        return Signal::Minor.because(format!(
            "removed, but asked for, replaced or not source: {paths}"
        ));
    }

    let deleted = count(tally(&facts.files).deletions as usize, "line");
    Signal::None.because(format!("no file is removed; {deleted} deleted"))
}

/// Returns how many more lines the files of a category lose than they gain, apart from requested
/// removals.
fn unrequested_shrinkage(facts: &Facts, category: Category) -> u64 {
    let unrequested = tally(
        facts
            .files_in(category)
            .filter(|file| !file.is_removal_requested),
    );
    unrequested
        .deletions
        .saturating_sub(facts.tally(category).additions)
}

/// Whether a file among the tests is code, as opposed to data that they read.
fn is_test_code(file: &ChangedFile) -> bool {
    Language::by_extension(file.path).is_some() && !file.path.contains("fixture")
}
