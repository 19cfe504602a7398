//! Tells the user which code was left out of a mutation run, and what that means for the score.
//!
//! A mutation run plants small bugs, and its score is the share that the tests catch. A site is a
//! place where such a bug could go.

use std::ops::Range;

use super::SourceFiles;
use super::reading::read_source;
use super::selection::{
    EXCLUDED, LINK_TO_OUTSIDE, NO_GRAMMAR, NOT_CHECKED_OUT, UNKNOWN_LANGUAGE, source_item,
};
use crate::drill::FailureMode;
use crate::host::git::ChangedLines;
use crate::mutate::classify::{NOT_TEXT, TOO_LARGE};
use crate::results::canary::{MutationRun, Since};
use crate::results::inventory::Item;
use crate::text::spelling::{count, some_of};

const MAX_LINKS_NAMED: usize = 3;

/// The reasons for skipping a file that leave code of the product untested, each with a clause for
/// the inventory.
const GAPS: [(&str, &str); 6] = [
    (EXCLUDED, "the config excludes it"),
    (UNKNOWN_LANGUAGE, "firedrill cannot mutate its language"),
    (NO_GRAMMAR, "this build of firedrill lacks its grammar"),
    (TOO_LARGE, "it is over the limit of 1 MiB"),
    (NOT_TEXT, "it is UTF-16 or binary"),
    (NOT_CHECKED_OUT, "the sparse checkout leaves it out"),
];

impl SourceFiles {
    /// Returns an item for each file of the product. One that mutants are drawn from counts as
    /// exercised, since the sample stands for all of them.
    pub fn inventory(&self) -> Vec<Item> {
        let mut items = Vec::new();
        for candidate in &self.selection.candidates {
            items.push(source_item(&candidate.path).exercised());
        }
        for (reason, clause) in GAPS {
            for path in self.selection.skipped.get(reason).into_iter().flatten() {
                items.push(
                    source_item(path)
                        .bearing_on(&[FailureMode::VerifierTheater])
                        .not_exercised(clause),
                );
            }
        }
        for path in &self.selection.out_of_scope {
            items.push(source_item(path).excluded("it is outside the verifier's scope"));
        }
        items.sort_by(|first, second| first.path.cmp(&second.path));
        items
    }

    /// Returns why even a good score proves nothing, if code was left out that may be the
    /// product's.
    pub fn caveat(&self) -> Option<String> {
        if let Some(links) = self.selection.skipped.get(LINK_TO_OUTSIDE) {
            return Some(format!(
                "the code behind {}, a link that leaves the repository, was not mutated",
                some_of(links, MAX_LINKS_NAMED)
            ));
        }
        let sites = self.sites.borrow();
        if sites.deleting_files > sites.mutable {
            return Some(
                "most of the code deletes files, and such code is never mutated".to_owned(),
            );
        }
        None
    }

    /// Records in the run's result what was skipped, ignored or changed, and returns notes on it
    /// for the report.
    pub fn record_summary(&self, canary: &mut MutationRun) -> Vec<String> {
        canary.skipped_sites = std::mem::take(&mut self.sites.borrow_mut().skipped);
        canary.skipped_files = self
            .selection
            .skipped
            .iter()
            .map(|(reason, paths)| ((*reason).to_owned(), paths.len()))
            .collect();

        let mut notes = self.record_ignore_comments(canary);
        if let Some((merge_base, changed)) = &self.changes {
            notes.push(self.record_changed_lines(canary, merge_base, changed));
        }
        notes
    }

    /// Adds to `canary.ignored` the sites that `firedrill: ignore` comments excuse, also in files
    /// that the sample never reached. Returns the notes.
    fn record_ignore_comments(&self, canary: &mut MutationRun) -> Vec<String> {
        let sources = self
            .selection
            .candidates
            .iter()
            .filter(|candidate| candidate.may_have_ignore_comments)
            .filter_map(|candidate| self.parse(candidate));

        let mut notes = Vec::new();
        for source in sources {
            canary.ignored += source.ignored_count;
            for line in &source.ignores_without_reason {
                notes.push(format!(
                    "{}:{line}: an ignore comment needs a reason, so this one has no effect.",
                    source.path
                ));
            }
        }
        if canary.ignored > 0 {
            notes.push(format!(
                "Ignore comments excuse {} from mutation.",
                count(canary.ignored, "site")
            ));
        }
        notes
    }

    /// Records how many lines of source changed since the merge base, and returns the note.
    fn record_changed_lines(
        &self,
        canary: &mut MutationRun,
        merge_base: &str,
        changed: &ChangedLines,
    ) -> String {
        let changed_lines = self
            .selection
            .candidates
            .iter()
            .map(|candidate| self.count_lines_in(&candidate.path, &changed[&candidate.path]))
            .sum();
        canary.since = Some(Since {
            merge_base: merge_base.to_owned(),
            changed_lines,
        });

        let mut note = format!(
            "{} of source changed since the merge base {merge_base}.",
            count(changed_lines, "line")
        );
        if canary.sample_size == 0 {
            note.push_str(" There is no mutable line among them, so nothing is proven.");
        }
        note
    }

    /// Counts the lines of a file that lie in these ranges. The ranges start at line 1, and may run
    /// past the file's end.
    fn count_lines_in(&self, path: &str, ranges: &[Range<usize>]) -> usize {
        let bytes = read_source(&self.root, path).unwrap_or_default();
        let last_line = bytes.split_inclusive(|byte| *byte == b'\n').count();
        ranges
            .iter()
            .map(|range| range.end.min(last_line + 1).saturating_sub(range.start))
            .sum()
    }
}
