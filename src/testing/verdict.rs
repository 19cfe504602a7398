//! What the tests made of one mutant, and how many such verdicts are tried again.

use serde::{Deserialize, Serialize};

use super::outcomes::Test;
use crate::host::secrets;
use crate::results::mutant::{Catcher, CaughtBy, Status};

const MIN_REPEATS: usize = 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub why: String,
    /// For a catch, the test that failed.
    pub killing_test: Option<Test>,
    pub is_by_types: bool,
    /// What is still to be found out before a rejection counts.
    #[serde(skip)]
    pub doubt: Option<Doubt>,
    /// It is not scored, though the tests may have missed it.
    pub may_hide_a_gap: bool,
    /// A timeout that a shortcut saw first, so that a passing load is not its cause.
    #[serde(skip)]
    pub is_seen_twice: bool,
}

/// No test is known to have failed for what the code does.
#[derive(Debug, Clone, Copy)]
pub struct Doubt {
    pub has_passed_every_test: bool,
}

impl Verdict {
    pub const ACCEPTED: &str = "accepted";

    pub fn new(status: Status, why: impl Into<String>) -> Self {
        Self {
            status,
            why: why.into(),
            killing_test: None,
            is_by_types: false,
            doubt: None,
            may_hide_a_gap: false,
            is_seen_twice: false,
        }
    }

    pub fn endless() -> Self {
        Self {
            is_seen_twice: true,
            ..Self::new(
                Status::Timeout,
                "a loop went on far longer than in the unchanged code, and past the time limit",
            )
        }
    }

    pub fn caught_by(&self) -> Option<CaughtBy> {
        let test = self
            .killing_test
            .as_ref()
            .map(|test| secrets::mask(&test.name))
            .filter(|name| !name.is_empty());
        let kind = match test {
            Some(_) => Catcher::Test,
            None if self.is_by_types => Catcher::Types,
            None => Catcher::Unknown,
        };
        (self.status == Status::Caught).then_some(CaughtBy { kind, test })
    }
}

/// How many of so many catches are repeated.
pub fn repeats_due(catches: usize) -> usize {
    MIN_REPEATS.max(catches.div_ceil(10))
}
