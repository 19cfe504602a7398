//! The verdict on one mutant, and the rule for how many catches are run again to rule out
//! flakiness.
//!
//! A *mutant* is a small planted bug, and the *verifier* is the project's test command. A *catch*
//! is a mutant that it rightly rejects, and a *shortcut* is a faster way to test one.

use serde::{Deserialize, Serialize};

use super::outcomes::Test;
use crate::host::secrets;
use crate::results::mutant::{Catcher, CaughtBy, Status};

const MIN_REPEATS: usize = 10;
/// Beyond the minimum, one catch in this many is repeated.
const CATCHES_PER_REPEAT: usize = 10;
/// The reason given for a mutant that the verifier simply accepted.
const ACCEPTED: &str = "accepted";

/// What the verifier made of one mutant. The cache stores it between runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    /// The reason, in words for the report.
    pub why: String,
    /// For a catch, the test that failed.
    pub killing_test: Option<Test>,
    /// Whether it was caught because the code built and the tests that use it did not.
    pub is_by_types: bool,
    /// Set while it is still to be found out whether a rejection counts as a catch.
    #[serde(skip)]
    pub doubt: Option<Doubt>,
    /// Why a rejection did not count as a catch, where a later stage needs to know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discounted: Option<Discounted>,
    /// Whether the mutant is not scored, though the tests may have missed it.
    pub may_hide_a_gap: bool,
    /// Whether this is a timeout that a shortcut saw first. Passing load is then not its cause, so
    /// it needs no retry.
    #[serde(skip)]
    pub is_seen_twice: bool,
}

/// What is known about a rejection in which no test is known to have failed for what the code does.
#[derive(Debug, Default, Clone, Copy)]
pub struct Doubt {
    /// Whether the whole suite ran and every test of behaviour passed, so that something else made
    /// the rejection.
    pub has_passed_every_test: bool,
}

/// A reason not to count a rejection as a catch.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Discounted {
    /// The verifier also rejected an edit of the same line that keeps the behaviour.
    EquivalentEditRejected,
}

impl Verdict {
    pub fn new(status: Status, why: impl Into<String>) -> Self {
        Self {
            status,
            why: why.into(),
            killing_test: None,
            is_by_types: false,
            doubt: None,
            discounted: None,
            may_hide_a_gap: false,
            is_seen_twice: false,
        }
    }

    /// Returns the verdict for a mutant that the verifier accepted.
    pub fn accepted() -> Self {
        Self::new(Status::Survived, ACCEPTED)
    }

    /// Returns the verdict for a mutant that a shortcut saw stuck in a loop.
    pub fn endless() -> Self {
        Self {
            is_seen_twice: true,
            ..Self::new(
                Status::Timeout,
                "a loop went on far longer than in the unchanged code, and past the time limit",
            )
        }
    }

    /// Returns the reason, unless it says no more than that the mutant was accepted.
    pub fn remark(&self) -> Option<&str> {
        if self.why == ACCEPTED {
            None
        } else {
            Some(&self.why)
        }
    }

    /// For a catch, returns what made it. Secrets in the test's name are masked.
    pub fn caught_by(&self) -> Option<CaughtBy> {
        if self.status != Status::Caught {
            return None;
        }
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
        Some(CaughtBy { kind, test })
    }
}

/// Returns how many of these catches should be run again. For a few catches, this is more than
/// there are.
pub fn repeats_due(catches: usize) -> usize {
    MIN_REPEATS.max(catches.div_ceil(CATCHES_PER_REPEAT))
}
