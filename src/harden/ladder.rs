//! Moving to a stronger model after failures, and back to a cheaper one after successes.

use crate::results::hardening::Tier;

const FAILURES_TO_CLIMB: usize = 2;
const SUCCESSES_TO_DESCEND: usize = 5;

#[derive(Debug)]
pub struct Ladder {
    pub tier: Tier,
    /// The latest outcome, and how often in a row it has come at this tier.
    streak: (bool, usize),
}

impl Ladder {
    pub fn at(tier: Tier) -> Self {
        Self {
            tier,
            streak: (true, 0),
        }
    }

    pub fn record(&mut self, succeeded: bool) {
        let length = if self.streak.0 == succeeded {
            self.streak.1 + 1
        } else {
            1
        };
        let next = match (succeeded, length, self.tier) {
            (false, FAILURES_TO_CLIMB.., Tier::Small)
            | (true, SUCCESSES_TO_DESCEND.., Tier::Large) => Tier::Medium,
            (false, FAILURES_TO_CLIMB.., _) => Tier::Large,
            (true, SUCCESSES_TO_DESCEND.., _) => Tier::Small,
            _ => self.tier,
        };
        *self = Self {
            streak: (succeeded, if next == self.tier { length } else { 0 }),
            tier: next,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::Tier::{Large, Medium, Small};
    use super::*;

    #[test]
    fn two_failures_climb_and_five_successes_descend() {
        for (start, outcomes, end) in [
            (Small, "-+-", Small),
            (Small, "--", Medium),
            (Small, "---", Medium),
            (Small, "------", Large),
            (Medium, "++++-++++", Medium),
            (Medium, "++++++++++", Small),
            (Large, "+++++++++", Medium),
        ] {
            let mut ladder = Ladder::at(start);
            outcomes
                .chars()
                .for_each(|outcome| ladder.record(outcome == '+'));
            assert_eq!(ladder.tier, end, "{outcomes}");
        }
    }

    #[test]
    fn an_empty_tier_is_served_from_above_if_it_can_be() {
        assert_eq!(Medium.nearest([Small, Large].into_iter()), Some(Large));
        assert_eq!(Large.nearest([Small, Medium].into_iter()), Some(Medium));
    }
}
