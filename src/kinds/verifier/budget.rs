//! Estimates how many more mutants fit into the time that `--budget` allows.
//!
//! Mutants run in batches, and each batch is sized from the time that the one before it took. They
//! are still drawn in the usual order, so the sample stays fair.
//!
//! A mutant is a small planted bug, which the verifier (the test command) catches or lets survive.
//! The *closing control* ends the run, by repeating some catches and testing the unchanged code. A
//! *warm runner* tests many mutants in one start or build.

use std::time::Duration;

use crate::testing::verdict::repeats_due;

/// A batch is at most this many times as large as the one before it, which may have been fast by
/// luck.
const MAX_GROWTH: usize = 4;
const MAX_FIRST_BATCH: usize = 4;
const MAX_FIRST_WARM_BATCH: usize = 40;
/// Until a batch has been timed, a warm runner is assumed to test this many mutants in the time of
/// one ordinary run.
const WARM_SPEEDUP: u32 = 10;
/// Even the smallest batch takes this many runs: it has a control of its own, and its survivors
/// must be explained.
const MIN_RUNS_PER_BATCH: u32 = 3;
/// The closing control keeps running a fast verifier on the clean tree for about this long.
const MIN_CLEAN_RUN_TIME: Duration = Duration::from_secs(2);
/// With a warm runner, repeating a catch takes only one test.
const MAX_WARM_REPEAT_TIME: Duration = Duration::from_secs(1);

/// A batch of mutants that has been tested.
#[derive(Clone, Copy)]
pub struct FinishedBatch {
    pub size: usize,
    pub time: Duration,
}

/// What is known about the speed of a mutation run.
pub struct Pace {
    /// How long one run of the verifier takes.
    pub run_time: Duration,
    /// Whether a warm runner is in use, which tests many mutants in one start or build.
    pub is_warm: bool,
    pub mutants_done: usize,
    pub last_batch: Option<FinishedBatch>,
}

impl Pace {
    /// Returns the size of the largest next batch that leaves time for the closing control.
    /// The first batch is never empty, so that there is something to report.
    pub fn next_batch_size(&self, time_left: Duration) -> usize {
        let (max_size, time_per_mutant) = match self.last_batch {
            Some(last) => (last.size * MAX_GROWTH, last.time / last.size as u32),
            None if self.is_warm => (MAX_FIRST_WARM_BATCH, self.run_time / WARM_SPEEDUP),
            None => (MAX_FIRST_BATCH, self.run_time),
        };
        let min_size = if self.last_batch.is_none() { 1 } else { 0 };

        (1..=max_size)
            .take_while(|size| self.time_to_finish(*size, time_per_mutant) <= time_left)
            .last()
            .unwrap_or(min_size)
    }

    /// Estimates the time for one more batch of this size, and then the closing control.
    fn time_to_finish(&self, size: usize, time_per_mutant: Duration) -> Duration {
        let batch_time = (time_per_mutant * size as u32).max(self.run_time * MIN_RUNS_PER_BATCH);
        batch_time + self.closing_control_time(self.mutants_done + size)
    }

    /// Estimates the time of the closing control after this many mutants. It repeats some catches
    /// and runs the clean tree.
    fn closing_control_time(&self, mutants: usize) -> Duration {
        let time_per_repeat = if self.is_warm {
            self.run_time.min(MAX_WARM_REPEAT_TIME)
        } else {
            self.run_time
        };
        let repeats = repeats_due(mutants).min(mutants);
        self.run_time.max(MIN_CLEAN_RUN_TIME) + time_per_repeat * repeats as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn batches_grow_and_leave_time_for_the_closing_control() {
        let at_start = Pace {
            run_time: SECOND,
            is_warm: false,
            mutants_done: 0,
            last_batch: None,
        };
        assert_eq!(at_start.next_batch_size(Duration::ZERO), 1);
        assert_eq!(at_start.next_batch_size(SECOND * 600), 4);

        let later = Pace {
            mutants_done: 20,
            last_batch: Some(FinishedBatch {
                size: 16,
                time: SECOND * 16,
            }),
            ..at_start
        };
        assert_eq!(later.next_batch_size(SECOND * 12), 0);
        assert_eq!(later.next_batch_size(SECOND * 20), 8);
        assert_eq!(later.next_batch_size(SECOND * 600), 64);
    }
}
