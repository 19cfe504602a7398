//! Attributes a guardrail's misses to the sandbox, when they say nothing about the guardrail.
//!
//! The `run` module decides whether the sandbox was the cause. This module answers its questions
//! about the results, and rewrites them afterwards.
//!
//! A miss is a drill that did not pass, and a fault is an input that the guardrail must stop.

use anyhow::{Result, bail};

use super::grading::grade;
use super::{DrillResult, Outcome, Recorder, Report};
use crate::drill::{Concern, Drill, Evidence, Observed};

/// Why a guardrail could not be drilled: there is no sandbox, or the sandbox blocked what it needs.
pub struct SandboxProblem {
    /// The key that groups the affected results into one finding.
    pub cause: String,
    pub headline: String,
    pub fix: String,
}

impl SandboxProblem {
    /// Replaces the diagnosis of a result with this problem.
    fn apply_to(&self, result: &mut DrillResult) {
        result.caused_by_sandbox = true;
        result.cause = Some(self.cause.clone());
        result.headline = Some(self.headline.clone());
        result.fix = Some(self.fix.clone());
        result.finding = Some(Concern::Unknown);
        result.example = None;
        result.fixable = false;
        result.repairs.clear();
    }
}

/// Whether a result is a miss that came from running a command, or from being unable to run one.
///
/// Mutants are excluded, because they run only once the tests have passed in the sandbox.
fn is_command_miss(result: &DrillResult) -> bool {
    let needed_a_command =
        result.evidence >= Evidence::Executed || result.outcome == Outcome::Skipped;
    !result.has_passed() && result.mutant.is_none() && needed_a_command
}

/// Whether a result is a fault that one of the user's commands stopped.
fn is_command_catch(result: &DrillResult) -> bool {
    result.is_fault() && result.has_passed() && result.evidence >= Evidence::Executed
}

impl Recorder {
    /// Whether any of this guardrail's drills did not pass, even on what it does not claim to stop.
    pub fn has_misses(&self, guardrail: &str) -> bool {
        self.results_and_unclaimed_misses()
            .any(|result| result.guardrail == guardrail && !result.has_passed())
    }

    /// Whether this guardrail's commands missed at least one drill and stopped no fault.
    pub fn has_only_command_misses(&self, guardrail: &str) -> bool {
        let mut results = self
            .results()
            .iter()
            .filter(|result| result.guardrail == guardrail);
        results.clone().any(is_command_miss) && !results.any(is_command_catch)
    }

    /// Whether [`Self::blame_sandbox`] has been called for this guardrail.
    pub fn has_sandbox_problem(&self, guardrail: &str) -> bool {
        self.results_and_unclaimed_misses()
            .any(|result| result.guardrail == guardrail && result.caused_by_sandbox)
    }

    /// Records `drill` as failed because of the sandbox. The misses of its guardrail's commands
    /// become skips, and are reported in one finding with it.
    pub fn blame_sandbox(&mut self, drill: &Drill, problem: &SandboxProblem) {
        let mut failure = grade(drill, Observed::defect(&problem.headline), None);
        problem.apply_to(&mut failure);

        let recording = &mut self.recording;
        for result in recording
            .results
            .iter_mut()
            .chain(&mut recording.unclaimed_misses)
        {
            if result.guardrail != drill.id.guardrail || !is_command_miss(result) {
                continue;
            }
            problem.apply_to(result);
            result.outcome = Outcome::Skipped;
            // The finding shows the first output that one of the commands printed.
            if failure.detail.is_none() {
                failure.detail.clone_from(&result.detail);
            }
        }
        recording.results.push(failure);
    }
}

impl Report {
    /// Returns an error if the sandbox kept a guardrail from being drilled. What such a run saw
    /// must not become a baseline, the record that later runs are held to.
    pub fn require_no_sandbox_problem(&self) -> Result<()> {
        for result in &self.results {
            if result.caused_by_sandbox && result.outcome == Outcome::Failed {
                let fix = result.fix.as_deref().unwrap_or_default();
                bail!("{}. {fix}", result.headline());
            }
        }
        Ok(())
    }
}
