//! Finds out whether the tests that the named step skips leave some source file unchecked.
//!
//! The step is usually given bugs in all files at once, and one catch is enough. Where it skips
//! tests, that catch could hide a module whose tests never run.

use anyhow::Result;

use super::Observer;
use crate::drill::FailureMode;
use crate::hazards::planting::Files;
use crate::results::inventory::{Item, ItemKind};
use crate::testing::checks::{CheckKind, faults};
use crate::text::spelling::count;

/// Each file costs a run of the step, so only this many are tried, evenly spaced.
const MAX_FILES_TRIED: usize = 8;

impl Observer<'_> {
    /// Remembers an item for the tests that the step skipped, if it skipped any.
    pub(super) fn account_for_skipped_tests(&self) -> Result<()> {
        let skip_count = self.named_step.skip_count.get();
        if skip_count == 0 {
            return Ok(());
        }
        let step = &self.named_step.found.step;
        let what = format!("the skipped tests of {}", step.title());
        let item = Item::new(ItemKind::TestSuite, step.location.clone(), what);
        let skips = format!("the step skips {}", count(skip_count, "test"));

        let item = match self.first_unchecked_file()? {
            Some(path) => item
                .bearing_on(&[FailureMode::VerifierTheater])
                .not_exercised(format!("{skips}, and stays green on bugs in {path}")),
            None => item.not_exercised(skips),
        };
        self.named_step.skipped_tests.set(Some(item));
        Ok(())
    }

    /// Puts bugs into one source file at a time, and returns the first on which the step stays green.
    fn first_unchecked_file(&self) -> Result<Option<String>> {
        let mut faults_by_file = Vec::new();
        for (path, text) in self.sources_for(CheckKind::Tests)? {
            let pairs = faults::pairs(CheckKind::Tests, &Files::from([(path.clone(), text)]));
            if !pairs.is_empty() {
                faults_by_file.push((path, pairs));
            }
        }

        let step = faults_by_file.len().div_ceil(MAX_FILES_TRIED).max(1);
        for (path, pairs) in faults_by_file.into_iter().step_by(step) {
            if self.misses_all(&pairs)? {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    fn misses_all(&self, pairs: &[faults::Pair]) -> Result<bool> {
        for pair in pairs {
            if !self.run_on_bugs(&pair.fault)?.is_quiet() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
