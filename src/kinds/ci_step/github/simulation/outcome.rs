//! What a simulated workflow run, or one job of it, does with the failure of a step.

use crate::kinds::ci_step::service::Obstacle;

/// The status checks that fail in a simulated run or job, or what keeps them from failing.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The names of the status checks that fail.
    pub failed_checks: Vec<String>,
    /// Whether the failing step runs, or may.
    pub is_step_reached: bool,
    /// Something that the failed checks depend on and that the files do not show, worded to follow "depends on".
    pub depends_on: Option<String>,
    /// What keeps the failing step from running, or its failure from counting.
    pub obstacle: Option<Obstacle>,
    /// The position of a step that may or may not fail its job, which only running it tells.
    pub deciding_step: Option<usize>,
}

impl Outcome {
    /// Whether any status check fails, or may.
    pub fn is_red(&self) -> bool {
        !self.failed_checks.is_empty()
    }

    /// Records something unknown that the outcome depends on. Only the first one is kept.
    pub fn add_uncertainty(&mut self, unknown: &str) {
        if self.depends_on.is_none() {
            self.depends_on = Some(unknown.to_owned());
        }
    }

    /// Adds the outcome of another job, or of another combination of the same job's matrix.
    pub fn merge(&mut self, other: Self) {
        // One certain failure is enough to make the whole certain.
        if other.is_red() && (!self.is_red() || other.depends_on.is_none()) {
            self.depends_on = other.depends_on;
        }
        // An obstacle that comes after the step has run says more than one that kept it from running elsewhere.
        if self.obstacle.is_none() || (other.is_step_reached && !self.is_step_reached) {
            self.obstacle = other.obstacle;
        }
        self.failed_checks.extend(other.failed_checks);
        self.is_step_reached |= other.is_step_reached;
        self.deciding_step = self.deciding_step.or(other.deciding_step);
    }
}
