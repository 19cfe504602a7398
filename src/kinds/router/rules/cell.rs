//! A cell of a router's matrix: the three facts about a change that decide its review.

use std::fmt;
use std::ops::RangeInclusive;

use crate::results::risk::scale::Risk;

/// The complexity scores, from the simplest change to the most complex.
pub const SCORES: RangeInclusive<u8> = 1..=10;

/// One combination of score, risk and privilege.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    pub score: u8,
    pub risk: Risk,
    /// Whether the risk review, or a path that it touches, marks the change as privileged.
    pub privileged: bool,
}

impl Cell {
    /// Returns all 80 cells, ordered by score, then risk, then privilege.
    pub fn all() -> impl Iterator<Item = Self> {
        let mut cells = Vec::new();
        for score in SCORES {
            for &risk in Risk::ALL {
                for privileged in [false, true] {
                    cells.push(Self {
                        score,
                        risk,
                        privileged,
                    });
                }
            }
        }
        cells.into_iter()
    }

    /// Returns the cell's name in drill ids, such as `4-MEDIUM` or `4-LOW-privileged`.
    pub fn id(self) -> String {
        let suffix = if self.privileged { "-privileged" } else { "" };
        format!("{}-{}{suffix}", self.score, self.risk)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let privilege = if self.privileged {
            "privileged"
        } else {
            "not privileged"
        };
        write!(f, "score {}, risk {}, {privilege}", self.score, self.risk)
    }
}
