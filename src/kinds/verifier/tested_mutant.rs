//! One sampled mutant (a small planted bug), with its verdict and whatever else the run found out
//! about it.

use super::sample::Sampled;
use crate::mutate::Mutant;
use crate::results::mutant::{Reach, Status};
use crate::testing::verdict::Verdict;

pub struct TestedMutant {
    pub sampled: Sampled,
    pub verdict: Verdict,
    /// For a verdict from the cache, how many entries were stored before it.
    pub cache_position: Option<usize>,
    /// Whether the verdict came from a shortcut, a faster way to run the tests, and not from the
    /// user's own command.
    pub by_shortcut: bool,
    /// For a survivor, whether the tests run its line.
    pub reach: Option<Reach>,
    /// With `--since`, whether it survives the tests of the merge base too, so that the change is
    /// not to blame.
    pub is_inherited: bool,
}

impl TestedMutant {
    pub fn mutant(&self) -> &Mutant {
        &self.sampled.mutant
    }

    /// Returns the path of the mutated file, from the project's root.
    pub fn path(&self) -> &str {
        &self.mutant().source.path
    }

    /// Whether the tests missed the mutant.
    pub fn has_survived(&self) -> bool {
        self.verdict.status == Status::Survived
    }

    /// Whether the tests caught the mutant. A timeout is not included.
    pub fn is_caught(&self) -> bool {
        self.verdict.status == Status::Caught
    }
}
