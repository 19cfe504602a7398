//! What follows the opening controls: batches of mutants, and the closing control.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::budget::Pace;
use super::controls::{self, Closing, ControlRun};
use super::drills::Control;
use super::sample::{Sample, Sampled};
use super::shortcuts::Shortcuts;
use super::tested_mutant::TestedMutant;
use super::verdicts::Verdicts;
use super::{other_copies, survivors};
use crate::config::values::SampleSize;
use crate::testing::workers::Workers;

pub struct Experiment<'a, 'tests, 'files> {
    pub workers: &'a mut Workers<'tests>,
    pub sample: &'a mut Sample<'files>,
    pub verdicts: &'a mut Verdicts,
    pub shortcuts: &'a mut Shortcuts,
    /// When the run is to end, and the most mutants that it is to try.
    pub budget: Option<(Instant, SampleSize)>,
}

#[derive(Default)]
pub struct Found {
    pub controls: Vec<ControlRun>,
    pub trials: Vec<TestedMutant>,
}

impl Experiment<'_, '_, '_> {
    /// Starts again for as long as the cache or a shortcut turns out to be wrong.
    pub fn run(&mut self) -> Result<Found> {
        if self.budget.is_some() {
            let first = self.fitting(None).saturating_sub(self.sample.slots);
            self.sample.grow(first);
        }
        loop {
            let outcome = self.once()?;
            // Verdicts that a control has cast doubt on must not come back as cached ones.
            if outcome
                .as_ref()
                .is_none_or(|found| !found.controls.iter().all(ControlRun::has_passed))
            {
                self.verdicts.memory.clear();
            }
            if let Some(found) = outcome {
                return Ok(found);
            }
        }
    }

    /// How many more mutants the budget has room for, after a batch of this size and time.
    fn fitting(&self, last: Option<(usize, Duration)>) -> usize {
        let Some((deadline, most)) = self.budget else {
            return 0;
        };
        let done = if last.is_some() { self.sample.slots } else { 0 };
        let pace = Pace {
            usual: self.workers.usual_time(),
            is_warm: self.shortcuts.is_warm_for(usize::MAX),
            done,
            last,
        };
        let size = pace.next_batch(deadline.saturating_duration_since(Instant::now()));
        if let SampleSize::Of(most) = most {
            size.min(most.saturating_sub(done))
        } else {
            size
        }
    }

    fn next_batch(&mut self, trials: &[TestedMutant], time: Duration) -> Vec<Sampled> {
        if self.budget.is_some() {
            let size = self.fitting(Some((trials.len(), time)));
            return self.sample.grow(size);
        }
        let unscored = trials
            .iter()
            .filter(|trial| !trial.verdict.status.is_scored());
        unscored
            .filter_map(|trial| self.sample.replacement(&trial.sampled))
            .collect()
    }

    /// `None` when the cache or a shortcut turned out to be wrong.
    fn once(&mut self) -> Result<Option<Found>> {
        let (mut found, mut batch) = (Found::default(), self.sample.first.clone());
        while !batch.is_empty() {
            let started = Instant::now();
            let mut trials = match self.verdicts.try_all(self.workers, self.shortcuts, batch)? {
                Ok(trials) => trials,
                Err(placebo) => {
                    return Ok(Some(Found {
                        controls: vec![placebo],
                        ..found
                    }));
                }
            };
            survivors::explain(self.workers, &mut trials)?;
            batch = self.next_batch(&trials, started.elapsed());
            found.trials.extend(trials);
        }
        found.controls.push(self.verdicts.passed_placebo());
        match controls::close(
            self.workers,
            &found.trials,
            std::mem::take(&mut self.shortcuts.repeated),
        )? {
            Closing::StaleCache => return Ok(None),
            Closing::FalseShortcut => {
                self.shortcuts.give_up(self.workers);
                return Ok(None);
            }
            Closing::Done(observed) => found.controls.push(Control::Closing.saw(*observed)),
        }
        found
            .controls
            .extend(other_copies::check(self.workers, &mut found.trials)?);
        Ok(Some(found))
    }
}
