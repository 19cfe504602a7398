//! How far a reviewer is trusted, from a moving average of its right and wrong answers.

use serde::{Deserialize, Serialize};

/// The share of the average that the latest outcome makes up.
const SMOOTHING: f64 = 0.1;
/// With fewer outcomes than this, a reviewer has the weight of an unknown one.
const ENOUGH: usize = 10;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct TrackRecord {
    accuracy: f64,
    pub outcomes: usize,
}

impl TrackRecord {
    pub fn record(&mut self, is_right: bool) {
        let outcome = f64::from(is_right);
        self.accuracy = if self.outcomes == 0 {
            outcome
        } else {
            SMOOTHING * outcome + (1.0 - SMOOTHING) * self.accuracy
        };
        self.outcomes = self.outcomes.saturating_add(1);
    }

    pub fn weight(self) -> f64 {
        if self.outcomes < ENOUGH {
            1.0
        } else {
            (2.0 * self.accuracy).clamp(0.2, 2.0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weight_moves_from_the_tenth_outcome_and_has_a_floor() {
        let weight = |wrong: usize, right: usize| {
            let mut calibration = TrackRecord::default();
            (0..wrong + right).for_each(|outcome| calibration.record(outcome >= wrong));
            format!("{:.9}", calibration.weight())
        };
        assert_eq!(
            [weight(1, 8), weight(1, 9), weight(10, 0)],
            ["1.000000000", "1.225159022", "0.200000000"]
        );
    }
}
