//! With `--since`, finds out whether a change has weakened the tests.
//!
//! Mutating only the changed lines would miss a change that deletes an assertion. So when tests
//! have changed, the code that the old tests ran is mutated too. Each survivor there is then tried
//! on the old tests, to see if the change is to blame.
//!
//! A mutant is a small planted bug, and a survivor is one that the tests miss. The old tests are
//! those of the merge base. A tripwire is an edit that leaves a marker when its line runs.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::files::SourceFiles;
use super::tested_mutant::TestedMutant;
use crate::host::git;
use crate::inspect::Suite;
use crate::mutate::classify::{self, TESTS, TestSettings};
use crate::mutate::{Language, Mutant, Source};
use crate::results::mutant::Status;
use crate::testing::tripwires::Markers;
use crate::testing::verdict::Verdict;
use crate::testing::weakening::{may_be_weaker, test_selection_lines};
use crate::testing::workers::{Edit, Workers, real_edit};
use crate::text::spelling::{count, some_of};

/// How many mutants, from the start of the sample's order, are checked for whether the old tests
/// ran them.
const MAX_CANDIDATES: usize = 3000;
const MAX_FILES_NAMED: usize = 3;
const PROGRESS_LABEL: &str = "the tests of the merge base";

/// Which edits to a test count as possibly weakening it.
#[derive(Clone, Copy, PartialEq)]
pub enum SuspectEdits {
    /// For a change that has no mutable source line. Any edit can weaken a test.
    All,
    /// For a change to the source, whose tests are expected to change along with it.
    AllButAdditions,
}

/// The tests that a change may have weakened.
pub struct Weakened {
    /// The changed files of tests and of test settings, as they were at the merge base.
    old_files: Vec<Edit>,
    /// Whether the settings that select the tests are among those files, so that any test may be
    /// affected.
    has_changed_settings: bool,
    /// Whether the old tests pass on today's code. If not, their failing on a mutant shows nothing.
    old_tests_pass: bool,
    /// The keys of the mutants that may be drawn only because the old tests ran them.
    added_mutants: HashSet<String>,
}

impl Weakened {
    /// Finds the tests and test settings that may be weaker than at `merge_base`. Returns `None` if
    /// there are none.
    pub fn find(
        root: &Path,
        merge_base: &str,
        verifier_scripts: &HashSet<String>,
        suspect_edits: SuspectEdits,
    ) -> Result<Option<Self>> {
        let mut old_files = Vec::new();
        let mut has_changed_settings = false;
        for path in modified_or_deleted_paths(root, merge_base)? {
            let Some(file) = ChangedFile::read(root, merge_base, path) else {
                continue;
            };
            let selects_other_tests = file.changes_test_selection(verifier_scripts);
            has_changed_settings |= selects_other_tests;
            if selects_other_tests || file.may_weaken_tests(suspect_edits) {
                old_files.push((file.path, file.old));
            }
        }

        if old_files.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            old_files,
            has_changed_settings,
            old_tests_pass: false,
            added_mutants: HashSet::new(),
        }))
    }

    /// Runs the old tests, and returns the mutants in the code that they reach.
    ///
    /// Those `on_changed_lines` are left out, because the sample draws from them anyway. The
    /// mutants, and whether the old tests pass, are remembered for [`Self::compare`].
    pub fn find_covered_mutants(
        &mut self,
        workers: &Workers,
        all_files: &SourceFiles,
        on_changed_lines: &[Mutant],
    ) -> Result<Vec<Mutant>> {
        let run = workers.once(PROGRESS_LABEL, || {
            workers.attempt(0, &self.old_files, workers.patient_limits())
        })?;
        self.old_tests_pass = run.accepted();
        // The source changed in a way that the old tests reject, so the tests had to change too.
        if !self.old_tests_pass && !on_changed_lines.is_empty() {
            return Ok(Vec::new());
        }

        let already_drawn: HashSet<&str> = on_changed_lines.iter().map(Mutant::key).collect();
        let candidates: Vec<Mutant> = all_files
            .mutants_in_sample_order()
            .filter(|mutant| !already_drawn.contains(mutant.key()))
            .take(MAX_CANDIDATES)
            .collect();
        let markers = self.trace_old_tests(workers, &candidates)?;

        // If the tripwires showed nothing, the old tests may have run any of the code.
        let is_unknown = markers.iter().all(Option::is_none);
        let mut covered = Vec::new();
        for (index, mutant) in candidates.into_iter().enumerate() {
            let shares_file_with_tests = self.old_content(&mutant.source.path).is_some();
            if is_unknown || markers[index].is_some() || shares_file_with_tests {
                self.added_mutants.insert(mutant.key().to_owned());
                covered.push(mutant);
            }
        }
        Ok(covered)
    }

    /// Runs the old tests with a tripwire on each mutant's line. Returns an empty list if no
    /// tripwires could be set.
    fn trace_old_tests(&self, workers: &Workers, mutants: &[Mutant]) -> Result<Markers> {
        // Unless any test may be affected, the unchanged tests are emptied, so that only the
        // changed ones leave markers.
        let mut edits = if self.has_changed_settings {
            Vec::new()
        } else {
            emptied_test_files(workers)?
        };
        edits.extend_from_slice(&self.old_files);

        let sites: Vec<&Mutant> = mutants.iter().collect();
        let marked = workers.mark(&sites, |with_tripwires| {
            edits.extend_from_slice(with_tripwires);
            workers.attempt(0, &edits, workers.patient_limits())
        })?;
        Ok(marked.map(|marked| marked.markers).unwrap_or_default())
    }

    /// Runs the old tests on each survivor among the added mutants, and marks those that they miss
    /// too as inherited. Returns a note for the report.
    pub fn compare(&self, workers: &Workers, tested: &mut [TestedMutant]) -> Result<String> {
        let mut survivors: Vec<&mut TestedMutant> = tested
            .iter_mut()
            .filter(|tested| self.needs_comparing(tested))
            .collect();
        let edits: Vec<Option<Vec<Edit>>> = survivors
            .iter()
            .map(|survivor| self.with_old_tests(survivor.mutant()))
            .collect();
        let missed_before =
            workers.each(PROGRESS_LABEL, workers.jobs(), &edits, |job, edits| {
                let Some(edits) = edits else {
                    return Ok(false);
                };
                let run = workers.attempt(job, edits, workers.patient_limits())?;
                Ok(run.accepted())
            })?;

        let mut inherited = 0;
        for (survivor, was_missed, edits) in
            itertools::izip!(survivors.iter_mut(), missed_before, &edits)
        {
            let why = if was_missed {
                inherited += 1;
                "the tests of the merge base also miss it"
            } else if edits.is_none() {
                "the merge base does not have this code"
            } else {
                "the tests of the merge base catch it"
            };
            survivor.is_inherited = was_missed;
            survivor.verdict = Verdict::new(Status::Survived, why);
        }
        Ok(self.note(inherited))
    }

    /// Whether the mutant is a survivor that was added for the old tests' sake, and those tests
    /// pass on today's code.
    fn needs_comparing(&self, tested: &TestedMutant) -> bool {
        self.old_tests_pass
            && tested.has_survived()
            && self.added_mutants.contains(tested.mutant().key())
    }

    /// Returns the edits that restore the old tests and apply the mutant.
    ///
    /// The tests may be in the mutant's own file, as in Rust. The same mutant is then looked up in
    /// the old version of that file, and `None` is returned if it is not there.
    fn with_old_tests(&self, mutant: &Mutant) -> Option<Vec<Edit>> {
        let path = &mutant.source.path;
        let mutation = match self.old_content(path) {
            Some(old) => {
                let language = Language::by_extension(path)?;
                let source = Arc::new(Source::parse(path, old.to_vec(), language, false, |_| {
                    true
                })?);
                let old_mutant = source.mutants().find(|old| old.key() == mutant.key())?;
                real_edit(&old_mutant)
            }
            None => real_edit(mutant),
        };
        let mut edits = self.old_files.clone();
        edits.push(mutation);
        Some(edits)
    }

    /// Returns a file's content at the merge base, if it is one of the changed tests or settings.
    fn old_content(&self, path: &str) -> Option<&[u8]> {
        let (_, content) = self
            .old_files
            .iter()
            .find(|(old_path, _)| old_path == path)?;
        Some(content)
    }

    /// Tells the user what was done about the changed tests. `inherited` is how many survivors the
    /// old tests miss too.
    fn note(&self, inherited: usize) -> String {
        let paths: Vec<&String> = self.old_files.iter().map(|(path, _)| path).collect();
        let changed = format!(
            "The tests or their settings changed in {}",
            some_of(&paths, MAX_FILES_NAMED)
        );
        if self.added_mutants.is_empty() {
            return format!(
                "{changed}, but the old tests fail on today's code or run none of it, so no other code was mutated."
            );
        }
        let mut note = format!("{changed}, so the code that the old tests ran was mutated.");
        if inherited > 0 {
            note += &format!(
                " The old tests miss {} too, which does not count as a failure.",
                count(inherited, "survivor")
            );
        }
        note
    }
}

/// A file whose content differs from that at the merge base.
struct ChangedFile {
    path: String,
    old: Vec<u8>,
    /// Empty if the file was deleted.
    new: Vec<u8>,
}

impl ChangedFile {
    /// Reads both versions. Returns `None` if they are the same, if the file is a link, or if git
    /// has no old version.
    fn read(root: &Path, merge_base: &str, path: String) -> Option<Self> {
        let old = git::run(
            root,
            &["cat-file", "blob", &format!("{merge_base}:./{path}")],
        )
        .ok()?;
        let file = root.join(&path);
        let new = fs::read(&file).unwrap_or_default();
        if old == new || file.is_symlink() {
            return None;
        }
        Some(Self { path, old, new })
    }

    /// Whether the file holds settings or a script that select which tests run, and the lines that
    /// do so have changed.
    fn changes_test_selection(&self, verifier_scripts: &HashSet<String>) -> bool {
        let settings = match classify::test_settings(&self.path) {
            Some(settings) => settings,
            None if verifier_scripts.contains(&self.path) && !is_test_path(&self.path) => {
                TestSettings::Runner
            }
            None => return false,
        };
        test_selection_lines(&String::from_utf8_lossy(&self.old), settings)
            != test_selection_lines(&String::from_utf8_lossy(&self.new), settings)
    }

    /// Whether the file held tests, and was edited in a way that may weaken them.
    fn may_weaken_tests(&self, suspect_edits: SuspectEdits) -> bool {
        let is_test_file = is_test_path(&self.path);
        let is_suspect =
            suspect_edits == SuspectEdits::All || may_be_weaker(&self.old, &self.new, is_test_file);
        is_suspect
            && (is_test_file || defines_tests(&self.path, &String::from_utf8_lossy(&self.old)))
    }
}

/// Returns the paths, from `root`, that git lists as modified or deleted since the merge base. A
/// renamed file counts as deleted.
fn modified_or_deleted_paths(root: &Path, merge_base: &str) -> Result<Vec<String>> {
    let arguments = [
        "diff-index",
        "--name-only",
        "-z",
        "--no-renames",
        "--relative",
        "--diff-filter=DM",
        merge_base,
    ];
    let listing = git::text(root, &arguments)?;
    Ok(listing.split_terminator('\0').map(str::to_owned).collect())
}

/// Returns edits that empty each test file. Helpers that define no test are kept, and so are links.
fn emptied_test_files(workers: &Workers) -> Result<Vec<Edit>> {
    let root = workers.worktree(0).root.clone();
    let mut edits = Vec::new();
    for path in workers.tests.checkout.files()?.iter() {
        let file = root.join(path);
        if is_test_path(path)
            && !file.is_symlink()
            && let Ok(text) = fs::read_to_string(&file)
            && defines_tests(path, &text)
        {
            edits.push((path.clone(), Vec::new()));
        }
    }
    Ok(edits)
}

fn is_test_path(path: &str) -> bool {
    classify::skip_reason_by_path(path) == Some(TESTS)
}

fn defines_tests(path: &str, text: &str) -> bool {
    Suite::parse(path, text).is_ok_and(|suite| !suite.tests.is_empty())
}
