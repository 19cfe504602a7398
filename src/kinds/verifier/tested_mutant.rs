//! One sampled mutant, and what became of it.

use super::sample::Sampled;
use crate::results::mutant::Reach;
use crate::testing::verdict::Verdict;

pub struct TestedMutant {
    pub sampled: Sampled,
    pub verdict: Verdict,
    /// For a verdict from the cache, how many were stored before it.
    pub cached: Option<usize>,
    pub by_shortcut: bool,
    pub reach: Option<Reach>,
    /// It survives the tests of the merge base too.
    pub is_inherited: bool,
}
