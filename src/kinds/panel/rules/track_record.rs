//! Works out how much a reviewer's vote counts, from how often it has been right.
//!
//! Its accuracy is a moving average of its answers, in which the latest counts for a tenth. Its
//! weight is 1 until the tenth answer, and then twice its accuracy, held between 0.2 and 2. So a
//! reviewer that is right half of the time counts as much as a new one.

use serde::{Deserialize, Serialize};

/// The share of the moving average that the latest outcome makes up.
const SMOOTHING: f64 = 0.1;
/// With fewer outcomes than this, the accuracy is too uncertain to use.
const MIN_OUTCOMES: usize = 10;

const STARTING_WEIGHT: f64 = 1.0;
/// The weight of even the worst reviewer, so that none loses its vote altogether.
const MIN_WEIGHT: f64 = 0.2;
/// The weight of a reviewer that is always right.
const MAX_WEIGHT: f64 = 2.0;

/// A summary of one reviewer's right and wrong answers. It is stored between runs.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct TrackRecord {
    /// The moving average of the outcomes, where a right answer is 1 and a wrong one is 0.
    accuracy: f64,
    /// How many answers have been counted.
    pub outcomes: usize,
}

impl TrackRecord {
    /// Counts one more answer.
    pub fn add_outcome(&mut self, is_right: bool) {
        let outcome = f64::from(is_right);
        self.accuracy = if self.outcomes == 0 {
            outcome
        } else {
            SMOOTHING * outcome + (1.0 - SMOOTHING) * self.accuracy
        };
        self.outcomes = self.outcomes.saturating_add(1);
    }

    /// Returns how much the reviewer's vote counts.
    pub fn weight(self) -> f64 {
        if self.outcomes < MIN_OUTCOMES {
            return STARTING_WEIGHT;
        }
        (MAX_WEIGHT * self.accuracy).clamp(MIN_WEIGHT, MAX_WEIGHT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the weight, to nine places, after some wrong answers and then some right ones.
    fn weight_after(wrong: usize, right: usize) -> String {
        let mut record = TrackRecord::default();
        for _ in 0..wrong {
            record.add_outcome(false);
        }
        for _ in 0..right {
            record.add_outcome(true);
        }
        format!("{:.9}", record.weight())
    }

    #[test]
    fn a_weight_moves_from_the_tenth_outcome_and_has_a_floor() {
        assert_eq!(weight_after(1, 8), "1.000000000");
        assert_eq!(weight_after(1, 9), "1.225159022");
        assert_eq!(weight_after(10, 0), "0.200000000");
    }
}
