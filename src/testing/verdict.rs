//! What the tests made of one mutant, and how many such verdicts are tried again.

use serde::{Deserialize, Serialize};

use crate::results::mutant::Status;

const LEAST_REPEATS: usize = 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub why: String,
}

/// How many of so many catches are repeated.
pub fn repeats_due(catches: usize) -> usize {
    LEAST_REPEATS.max(catches.div_ceil(10))
}
