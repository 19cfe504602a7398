//! With `--since`: the tests that a change has edited, and the code that they ran before it.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::files::SourceFiles;
use super::tested_mutant::TestedMutant;
use crate::host::git;
use crate::inspect::Suite;
use crate::mutate::classify::{self, Settings, TESTS};
use crate::mutate::{Language, Mutant, Source};
use crate::results::mutant::Status;
use crate::testing::weakening::{choosing_lines, may_be_weaker};
use crate::testing::workers::{Edit, Workers, edit};
use crate::text::spelling::{count, some_of};

/// How many mutants, from the start of the order, are asked whether the old tests ran them.
const POOL: usize = 3000;

pub struct Weakened {
    /// The files, as they were at the merge base.
    before: Vec<Edit>,
    /// The keys of the mutants that are drawn only because those tests ran them.
    covered: HashSet<String>,
    /// Whether the old tests pass on today's code, so that they can be asked about a mutant.
    can_compare: bool,
    /// Whether the settings that choose the tests are among the files, so that any test may be affected.
    has_settings: bool,
}

impl Weakened {
    /// Any edit can weaken a test. But where the source changed too, so do its tests, and mere additions do not count.
    /// `scripts` are those that the verifier runs.
    pub fn find(
        root: &Path,
        base: &str,
        scripts: &HashSet<String>,
        has_changed_source: bool,
    ) -> Result<Option<Self>> {
        let listing = [
            "diff-index",
            "--name-only",
            "-z",
            "--no-renames",
            "--relative",
            "--diff-filter=DM",
            base,
        ];
        let choosing =
            |bytes: &[u8], settings| choosing_lines(&String::from_utf8_lossy(bytes), settings);
        let (mut before, mut has_settings) = (Vec::new(), false);
        for path in git::text(root, &listing)?.split_terminator('\0') {
            let Ok(old) = git::run(root, &["cat-file", "blob", &format!("{base}:./{path}")]) else {
                continue;
            };
            let new = fs::read(root.join(path)).unwrap_or_default();
            let is_test = classify::by_path(path) == Some(TESTS);
            let holds_tests = || {
                Suite::parse(path, &String::from_utf8_lossy(&old))
                    .is_ok_and(|suite| !suite.tests.is_empty())
            };
            let settings = classify::test_settings(path)
                .or((!is_test && scripts.contains(path)).then_some(Settings::Runner));
            if old == new || root.join(path).is_symlink() {
                continue;
            } else if settings
                .is_some_and(|settings| choosing(&old, settings) != choosing(&new, settings))
            {
                has_settings = true;
                before.push((path.to_owned(), old));
            } else if (!has_changed_source || may_be_weaker(&old, &new, is_test))
                && (is_test || holds_tests())
            {
                before.push((path.to_owned(), old));
            }
        }
        Ok((!before.is_empty()).then_some(Self {
            before,
            covered: HashSet::new(),
            can_compare: false,
            has_settings,
        }))
    }

    /// The mutants in the code that the old tests run, apart from those that are `drawn` anyway.
    pub fn covered(
        &mut self,
        workers: &Workers,
        whole: &SourceFiles,
        drawn: &[Mutant],
    ) -> Result<Vec<Mutant>> {
        self.can_compare = workers
            .once("the tests of the merge base", || {
                workers.attempt(0, &self.before, workers.patient_limits())
            })?
            .accepted();
        if !self.can_compare && !drawn.is_empty() {
            return Ok(Vec::new());
        }
        let known: HashSet<&str> = drawn.iter().map(Mutant::key).collect();
        let pool: Vec<Mutant> = whole
            .order()
            .filter(|mutant| !known.contains(mutant.key()))
            .take(POOL)
            .collect();
        let tests = if self.has_settings {
            self.before.clone()
        } else {
            self.alone(workers)?
        };
        let run = |wired: &[Edit]| {
            workers.attempt(0, &[&tests[..], wired].concat(), workers.patient_limits())
        };
        let markers = workers
            .mark(&Vec::from_iter(&pool), run)?
            .map(|(_, markers)| markers)
            .unwrap_or_default();
        let is_run = |(at, mutant): &(usize, Mutant)| {
            // If the tripwires showed nothing, any code may be theirs.
            markers.iter().all(Option::is_none)
                || markers[*at].is_some()
                || self
                    .before
                    .iter()
                    .any(|(path, _)| *path == mutant.source.path)
        };
        let covered: Vec<Mutant> = pool
            .into_iter()
            .enumerate()
            .filter(is_run)
            .map(|(_, mutant)| mutant)
            .collect();
        self.covered = covered
            .iter()
            .map(|mutant| mutant.key().to_owned())
            .collect();
        Ok(covered)
    }

    /// The old tests, with the other files of tests emptied.
    fn alone(&self, workers: &Workers) -> Result<Vec<Edit>> {
        let root = workers.worktree(0).root.clone();
        let holds_tests = |path: &&String| {
            let text = fs::read_to_string(root.join(path))
                .ok()
                .filter(|_| !root.join(path).is_symlink());
            text.is_some_and(|text| {
                Suite::parse(path, &text).is_ok_and(|suite| !suite.tests.is_empty())
            })
        };
        let tests = workers
            .tests
            .checkout
            .files()?
            .iter()
            .filter(|path| classify::by_path(path) == Some(TESTS));
        Ok(tests
            .filter(holds_tests)
            .map(|path| (path.clone(), Vec::new()))
            .chain(self.before.clone())
            .collect())
    }

    /// The mutant under the old tests, which may be in its own file.
    fn as_before(&self, mutant: &Mutant) -> Option<Vec<Edit>> {
        let path = &mutant.source.path;
        let applied = match self.before.iter().find(|(other, _)| other == path) {
            Some((_, old)) => {
                let source = std::sync::Arc::new(Source::parse(
                    path,
                    old.clone(),
                    Language::by_extension(path)?,
                    false,
                    |_| true,
                )?);
                edit(&source.mutants().find(|same| same.key() == mutant.key())?)
            }
            None => edit(mutant),
        };
        Some([self.before.clone(), vec![applied]].concat())
    }

    /// Asks the old tests about each survivor, and returns a note on it all.
    pub fn compare(&self, workers: &Workers, trials: &mut [TestedMutant]) -> Result<String> {
        let is_asked = |trial: &&mut TestedMutant| {
            self.can_compare
                && trial.verdict.status == Status::Survived
                && self.covered.contains(trial.sampled.mutant.key())
        };
        let mut survivors: Vec<&mut TestedMutant> = trials.iter_mut().filter(is_asked).collect();
        let edits: Vec<_> = survivors
            .iter()
            .map(|trial| self.as_before(&trial.sampled.mutant))
            .collect();
        let missed = workers.each(
            "the tests of the merge base",
            workers.jobs(),
            &edits,
            |job, edits| {
                edits.as_ref().map_or(Ok(false), |edits| {
                    Ok(workers
                        .attempt(job, edits, workers.patient_limits())?
                        .accepted())
                })
            },
        )?;
        for (trial, was_missed) in survivors.iter_mut().zip(&missed) {
            trial.is_inherited = *was_missed;
            trial.verdict.why = format!(
                "the tests of the merge base {} it",
                if *was_missed { "also miss" } else { "catch" }
            );
        }
        let files = some_of(&Vec::from_iter(self.before.iter().map(|(path, _)| path)), 3);
        Ok(
            match (
                self.covered.len(),
                missed.iter().filter(|was_missed| **was_missed).count(),
            ) {
                (0, _) => format!(
                    "The tests or their settings changed in {files}, but their old form fails on today's code or runs none of it, so no more was tried."
                ),
                (_, 0) => format!(
                    "The tests or their settings changed in {files}, so the code that they ran was tried."
                ),
                (_, old) => format!(
                    "The tests or their settings changed in {files}, so the code that they ran was tried. The old tests miss {} too, which is no failure.",
                    count(old, "survivor")
                ),
            },
        )
    }
}
