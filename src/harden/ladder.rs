//! Chooses the tier of model to ask: a stronger one after failures, and a cheaper one again after
//! successes.
//!
//! A round is one request for a test that catches a planted bug. It succeeds if a test is kept.

use crate::results::hardening::Tier;

/// After this many failed rounds in a row, the next tier up is asked.
const FAILURES_TO_CLIMB: usize = 2;
/// After this many successful rounds in a row, the next tier down is asked.
const SUCCESSES_TO_DESCEND: usize = 5;

/// The tier that is being asked, and how its latest rounds went.
#[derive(Debug)]
pub struct Ladder {
    tier: Tier,
    failures_in_a_row: usize,
    successes_in_a_row: usize,
}

impl Ladder {
    pub fn starting_at(tier: Tier) -> Self {
        Self {
            tier,
            failures_in_a_row: 0,
            successes_in_a_row: 0,
        }
    }

    /// Returns the tier to ask next.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Records a round in which no test was kept, and moves up a tier after enough of them in a
    /// row.
    pub fn record_failure(&mut self) {
        self.successes_in_a_row = 0;
        self.failures_in_a_row += 1;
        if self.failures_in_a_row >= FAILURES_TO_CLIMB {
            let stronger = match self.tier {
                Tier::Small => Tier::Medium,
                Tier::Medium | Tier::Large => Tier::Large,
            };
            *self = Self::starting_at(stronger);
        }
    }

    /// Records a round in which a test was kept, and moves down a tier after enough of them in a
    /// row.
    pub fn record_success(&mut self) {
        self.failures_in_a_row = 0;
        self.successes_in_a_row += 1;
        if self.successes_in_a_row >= SUCCESSES_TO_DESCEND {
            let cheaper = match self.tier {
                Tier::Large => Tier::Medium,
                Tier::Medium | Tier::Small => Tier::Small,
            };
            *self = Self::starting_at(cheaper);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Tier::{Large, Medium, Small};
    use super::*;

    #[test]
    fn two_failures_climb_and_five_successes_descend() {
        // `+` is a round that succeeded, and `-` is one that failed.
        for (start, rounds, end) in [
            (Small, "-+-", Small),
            (Small, "--", Medium),
            (Small, "---", Medium),
            (Small, "------", Large),
            (Medium, "++++-++++", Medium),
            (Medium, "++++++++++", Small),
            (Large, "+++++++++", Medium),
        ] {
            let mut ladder = Ladder::starting_at(start);
            for round in rounds.chars() {
                if round == '+' {
                    ladder.record_success();
                } else {
                    ladder.record_failure();
                }
            }
            assert_eq!(ladder.tier(), end, "{rounds}");
        }
    }

    #[test]
    fn a_tier_without_generators_is_served_from_above_if_it_can_be() {
        assert_eq!(Medium.nearest([Small, Large].into_iter()), Some(Large));
        assert_eq!(Large.nearest([Small, Medium].into_iter()), Some(Medium));
    }
}
