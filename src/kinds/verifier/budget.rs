//! How many more mutants fit into `--budget`. They are drawn in the usual order, so the sample stays fair.

use std::time::Duration;

use crate::testing::verdict::repeats_due;

/// A batch is at most this many times the one before it, whose time may have been luck.
const GROWTH: usize = 4;
const FIRST_WARM_BATCH: usize = 40;

pub struct Pace {
    /// Of one run of the verifier.
    pub usual: Duration,
    pub is_warm: bool,
    pub done: usize,
    /// The size of the last batch, and its time.
    pub last: Option<(usize, Duration)>,
}

impl Pace {
    /// What the closing control takes after so many mutants.
    fn closing(&self, mutants: usize) -> Duration {
        let repeat = if self.is_warm {
            self.usual.min(Duration::from_secs(1))
        } else {
            self.usual
        };
        self.usual.max(Duration::from_secs(2)) + repeat * repeats_due(mutants).min(mutants) as u32
    }

    /// The first batch is never empty, so that there is something to report.
    pub fn next_batch(&self, left: Duration) -> usize {
        let (most, each) = match self.last {
            Some((size, time)) => (size * GROWTH, time / size as u32),
            None if self.is_warm => (FIRST_WARM_BATCH, self.usual / 10),
            None => (GROWTH, self.usual),
        };
        // However small, a batch has its placebo or recording, and its survivors to explain.
        let fits = |size: &usize| {
            (each * *size as u32).max(self.usual * 3) + self.closing(self.done + size) <= left
        };
        (1..=most)
            .take_while(fits)
            .last()
            .unwrap_or(usize::from(self.last.is_none()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_grow_and_leave_time_for_the_closing_control() {
        let second = Duration::from_secs(1);
        let pace = |done, last| Pace {
            usual: second,
            is_warm: false,
            done,
            last,
        };
        assert_eq!(
            [0, 600].map(|left| pace(0, None).next_batch(second * left)),
            [1, 4]
        );
        assert_eq!(
            [12, 20, 600].map(|left| pace(20, Some((16, second * 16))).next_batch(second * left)),
            [0, 8, 64]
        );
    }
}
