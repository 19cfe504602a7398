//! Trying a mutant first on the test files that are most likely to catch it.
//!
//! A file may fail only because it runs without the others. So its failure counts only if it
//! passes alone on the unchanged code.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::recognise::Recognised;
use crate::mutate::Mutant;
use crate::testing::command::Run;
use crate::testing::workers::{Workers, edit};

/// How many single files are tried before the whole suite.
const MAX_FILES: usize = 2;

pub struct Likely<'a> {
    recognised: &'a Recognised,
    /// The test files that run each mutant's line, by the mutant's key.
    covering: HashMap<String, Vec<String>>,
    records: Mutex<HashMap<String, Record>>,
}

/// What is known of one test file.
#[derive(Default)]
struct Record {
    /// How many sampled lines it runs.
    lines: usize,
    passes_alone: Option<bool>,
    /// Its catches less its misses, by source file.
    luck: HashMap<String, i32>,
    catches: usize,
}

impl<'a> Likely<'a> {
    pub fn new(recognised: &'a Recognised) -> Self {
        Self {
            recognised,
            covering: HashMap::new(),
            records: Mutex::default(),
        }
    }

    fn records(&self) -> MutexGuard<'_, HashMap<String, Record>> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the names of test files from a tripwire's marker, if it holds any.
    pub fn learn(&mut self, mutant: &Mutant, marker: &Path) {
        let text = fs::read_to_string(marker).unwrap_or_default();
        let files = Vec::from_iter(BTreeSet::from_iter(
            text.lines()
                .filter(|file| !file.is_empty())
                .map(str::to_owned),
        ));
        for file in &files {
            self.records().entry(file.clone()).or_default().lines += 1;
        }
        self.covering.insert(mutant.key().to_owned(), files);
    }

    pub fn has_caught(&self) -> bool {
        self.records().values().any(|record| record.catches > 0)
    }

    /// Those that did best on this source file come first, and then those that run the most of the sample.
    fn files(&self, mutant: &Mutant) -> Vec<&String> {
        let records = self.records();
        let mut files: Vec<&String> = self
            .covering
            .get(mutant.key())
            .into_iter()
            .flatten()
            .collect();
        files.retain(|file| records[*file].passes_alone != Some(false));
        files.sort_by_key(|file| {
            let record = &records[*file];
            (
                Reverse((
                    record.luck.get(&mutant.source.path).copied().unwrap_or(0),
                    record.lines,
                )),
                *file,
            )
        });
        files.truncate(MAX_FILES);
        files
    }

    /// A run of one test file that rejected the mutant.
    pub fn rejection(&self, workers: &Workers, job: usize, mutant: &Mutant) -> Result<Option<Run>> {
        for file in self.files(mutant) {
            let Some(only) = self.recognised.only(&workers.worktree(job), &[file]) else {
                continue;
            };
            let run =
                workers.attempt_with(Some(&only), job, &[edit(mutant)], workers.hasty_limits())?;
            let has_failed = !run.accepted() && !run.finished.ending.is_limit();
            let mut passes_alone = self.records()[file].passes_alone;
            if passes_alone.is_none() && has_failed {
                passes_alone = Some(
                    workers
                        .attempt_with(Some(&only), job, &[], workers.mutant_limits())?
                        .accepted(),
                );
            }
            let is_catch = has_failed && passes_alone == Some(true);
            let mut records = self.records();
            let record = records.entry(file.clone()).or_default();
            record.passes_alone = record.passes_alone.or(passes_alone);
            record.catches += usize::from(is_catch);
            *record.luck.entry(mutant.source.path.clone()).or_default() +=
                if is_catch { 1 } else { -1 };
            if is_catch {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }
}
