//! The middle of a mutation run, once the opening controls have passed: the mutants in batches,
//! then the closing control.
//!
//! A mutant is a small planted bug that the tests must reject. A control is a run that rules out
//! another reason for a rejection. A shortcut is a faster way to test mutants than the user's own
//! command.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::budget::{FinishedBatch, Pace};
use super::controls::{self, Closing, ControlRun};
use super::drills::Control;
use super::sample::{Sample, Sampled};
use super::shortcuts::Shortcuts;
use super::tested_mutant::TestedMutant;
use super::verdicts::{BatchOutcome, Verdicts};
use super::{other_copies, survivors};
use crate::config::values::SampleSize;
use crate::testing::workers::Workers;

/// All that it takes to test a sample of mutants.
pub struct Experiment<'a, 'tests, 'files> {
    pub workers: &'a mut Workers<'tests>,
    pub sample: &'a mut Sample<'files>,
    pub verdicts: &'a mut Verdicts,
    pub shortcuts: &'a mut Shortcuts,
    pub budget: Option<Budget>,
}

/// The limits of a run with `--budget`.
#[derive(Clone, Copy)]
pub struct Budget {
    pub deadline: Instant,
    pub max_mutants: SampleSize,
}

/// The mutants that were tested, and the controls that ran along with them.
#[derive(Default)]
pub struct Results {
    pub controls: Vec<ControlRun>,
    pub tested: Vec<TestedMutant>,
}

impl Experiment<'_, '_, '_> {
    /// Tests the sample. Starts again each time that the cache or a shortcut turns out to be wrong.
    /// The cached verdicts are deleted then, and also when a control fails.
    pub fn run(&mut self) -> Result<Results> {
        if self.budget.is_some() {
            let missing = self
                .affordable_mutants(None)
                .saturating_sub(self.sample.slots);
            self.sample.grow(missing);
        }
        loop {
            let outcome = self.run_once()?;
            let is_trusted = outcome
                .as_ref()
                .is_some_and(|results| controls::all_passed(&results.controls));
            // Verdicts that a control has cast doubt on must not come back as cached ones.
            if !is_trusted {
                self.verdicts.cache.clear();
            }
            if let Some(results) = outcome {
                return Ok(results);
            }
        }
    }

    /// Returns how many more mutants the budget has room for.
    fn affordable_mutants(&self, last_batch: Option<FinishedBatch>) -> usize {
        let Some(budget) = self.budget else {
            return 0;
        };
        let mutants_done = if last_batch.is_some() {
            self.sample.slots
        } else {
            0
        };
        let pace = Pace {
            run_time: self.workers.usual_time(),
            is_warm: self.shortcuts.is_warm_for(usize::MAX),
            mutants_done,
            last_batch,
        };
        let size = pace.next_batch_size(budget.deadline.saturating_duration_since(Instant::now()));
        match budget.max_mutants {
            SampleSize::Of(max) => size.min(max.saturating_sub(mutants_done)),
            SampleSize::All => size,
        }
    }

    /// Draws the mutants that follow a batch: as many as the budget allows, or else replacements
    /// for the unscored ones.
    fn next_batch(&mut self, last_batch: &[TestedMutant], time: Duration) -> Vec<Sampled> {
        if self.budget.is_some() {
            let size = last_batch.len();
            let affordable = self.affordable_mutants(Some(FinishedBatch { size, time }));
            return self.sample.grow(affordable);
        }
        let mut replacements = Vec::new();
        for tested in last_batch {
            if !tested.verdict.status.is_scored() {
                replacements.extend(self.sample.replacement(&tested.sampled));
            }
        }
        replacements
    }

    /// Tests every batch, runs the closing control, and checks that the tests load no other copy of
    /// the code. Returns `None` if the closing control shows the cache or a shortcut to be wrong. A
    /// wrong shortcut also turns the shortcuts off.
    fn run_once(&mut self) -> Result<Option<Results>> {
        let mut results = Results::default();
        let mut batch = self.sample.first_draws.clone();
        while !batch.is_empty() {
            let started = Instant::now();
            let mut tested = match self
                .verdicts
                .test_batch(self.workers, self.shortcuts, batch)?
            {
                BatchOutcome::Tested(tested) => tested,
                BatchOutcome::PlaceboFailed(placebo) => {
                    results.controls.push(*placebo);
                    return Ok(Some(results));
                }
            };
            survivors::explain(self.workers, &mut tested)?;
            batch = self.next_batch(&tested, started.elapsed());
            results.tested.extend(tested);
        }
        results.controls.push(self.verdicts.passed_placebo());

        let already_repeated = std::mem::take(&mut self.shortcuts.repeated);
        match controls::close(self.workers, &results.tested, already_repeated)? {
            Closing::StaleCache => return Ok(None),
            Closing::FalseShortcut => {
                self.shortcuts.give_up(self.workers);
                return Ok(None);
            }
            Closing::Done(observed) => results.controls.push(Control::Closing.saw(*observed)),
        }

        let failed_isolation = other_copies::check(self.workers, &mut results.tested)?;
        results.controls.extend(failed_isolation);
        Ok(Some(results))
    }
}
