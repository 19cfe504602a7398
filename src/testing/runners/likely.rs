//! Tries a mutant first on the test files that are most likely to catch it.
//!
//! A file may fail only because it runs without the others. So its failure counts only if it
//! passes alone on the unchanged code.
//!
//! A *mutant* is a small planted bug, and a test file *catches* it by failing.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use parking_lot::Mutex;

use super::recognise::RecognisedCommand;
use crate::mutate::Mutant;
use crate::testing::command::Run;
use crate::testing::workers::{Workers, real_edit};

/// How many single files are tried before the whole suite.
const MAX_FILES: usize = 2;

/// Ranks the test files for each mutant, and learns from each run.
pub struct Likely<'a> {
    recognised: &'a RecognisedCommand,
    /// The test files that run each mutant's line, by the mutant's key.
    covering: HashMap<String, Vec<String>>,
    /// By the test file's path.
    records: Mutex<HashMap<String, Record>>,
}

/// What is known of one test file.
#[derive(Default)]
struct Record {
    /// How many sampled lines it runs.
    lines: usize,
    /// Whether it passes by itself on the unchanged code. This is found out when it first fails.
    passes_alone: Option<bool>,
    /// Its catches less its misses, by source file.
    luck: HashMap<String, i32>,
    catches: usize,
}

impl<'a> Likely<'a> {
    pub fn new(recognised: &'a RecognisedCommand) -> Self {
        Self {
            recognised,
            covering: HashMap::new(),
            records: Mutex::default(),
        }
    }

    /// Records which test files run a mutant's line. `marker` is the file in which a tripwire, an
    /// edit that only reports that its line ran, wrote their names, if it knew any.
    pub fn learn(&mut self, mutant: &Mutant, marker: &Path) {
        let text = fs::read_to_string(marker).unwrap_or_default();
        let files: Vec<String> = text
            .lines()
            .filter(|file| !file.is_empty())
            .sorted()
            .dedup()
            .map(str::to_owned)
            .collect();
        for file in &files {
            self.records
                .get_mut()
                .entry(file.clone())
                .or_default()
                .lines += 1;
        }
        self.covering.insert(mutant.key().to_owned(), files);
    }

    /// Whether any mutant was caught by a single file.
    pub fn has_caught(&self) -> bool {
        self.records
            .lock()
            .values()
            .any(|record| record.catches > 0)
    }

    /// Returns the test files to try on a mutant. Those that did best on its source file come
    /// first, and then those that run the most of the sample.
    fn best_files(&self, mutant: &Mutant) -> Vec<&String> {
        let Some(covering) = self.covering.get(mutant.key()) else {
            return Vec::new();
        };
        let records = self.records.lock();
        let mut files: Vec<&String> = covering
            .iter()
            .filter(|file| records[*file].passes_alone != Some(false))
            .collect();
        files.sort_by_key(|file| {
            let record = &records[*file];
            let luck = record.luck.get(&mutant.source.path).copied().unwrap_or(0);
            (Reverse(luck), Reverse(record.lines), *file)
        });
        files.truncate(MAX_FILES);
        files
    }

    /// Runs the most likely test files on the mutant, one at a time, and returns the first run that
    /// rejects it.
    ///
    /// Each run updates the file's ranking for later mutants.
    pub fn find_rejection(
        &self,
        workers: &Workers,
        job: usize,
        mutant: &Mutant,
    ) -> Result<Option<Run>> {
        for file in self.best_files(mutant) {
            let Some(command) = self.recognised.only_tests(&workers.worktree(job), &[file]) else {
                continue;
            };
            let run = workers.attempt_with(
                Some(&command),
                job,
                &[real_edit(mutant)],
                workers.hasty_limits(),
            )?;
            let has_failed = !run.accepted() && !run.finished.ending.is_limit();

            let mut passes_alone = self.records.lock()[file].passes_alone;
            if passes_alone.is_none() && has_failed {
                let control =
                    workers.attempt_with(Some(&command), job, &[], workers.mutant_limits())?;
                passes_alone = Some(control.accepted());
            }

            let mut records = self.records.lock();
            let record = records.entry(file.clone()).or_default();
            // Another job may have found out in the meantime.
            record.passes_alone = record.passes_alone.or(passes_alone);
            let luck = record.luck.entry(mutant.source.path.clone()).or_default();
            if has_failed && passes_alone == Some(true) {
                *luck += 1;
                record.catches += 1;
                return Ok(Some(run));
            }
            *luck -= 1;
        }
        Ok(None)
    }
}
