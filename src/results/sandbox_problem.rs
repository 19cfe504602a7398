//! Putting the blame on the sandbox, where a guardrail's misses say nothing about the guardrail.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{DrillResult, Outcome, Recorder, Report, recorder};
use crate::drill::{Concern, Drill, Evidence, Observed};
use crate::host::sandbox::{NoSandbox, Sandbox};

/// Why a guardrail could not be drilled: there is no sandbox, or the sandbox kept it from something.
pub struct SandboxProblem {
    /// The results that have this in common make one finding.
    pub cause: String,
    pub headline: String,
    pub fix: String,
}

impl SandboxProblem {
    fn take_blame_for(&self, result: &mut DrillResult) {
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

/// Whether a result is a miss that came from running a command, or from not being able to. A mutant is left out,
/// because it runs only once the tests have been seen to work in the sandbox.
fn is_miss_of_a_command(result: &DrillResult) -> bool {
    let rests_on_a_command =
        result.evidence >= Evidence::Executed || result.outcome == Outcome::Skipped;
    !result.has_passed() && result.mutant.is_none() && rests_on_a_command
}

impl Recorder {
    /// The drills that follow run their commands in this sandbox.
    pub fn watch_sandbox(&mut self, sandbox: Option<Arc<Sandbox>>) {
        self.sandbox = sandbox;
    }

    /// What `feed` observes, or that this is unknown: there is no sandbox, or a refusal may be the sandbox's doing.
    pub(super) fn observe_in_sandbox(
        &self,
        drill: &Drill,
        feed: impl FnOnce() -> Result<Observed>,
    ) -> Result<Observed> {
        let take_doubts = || {
            self.sandbox
                .as_ref()
                .map(|sandbox| sandbox.take_doubts())
                .unwrap_or_default()
        };
        take_doubts();
        let observed = match feed() {
            // The drills that need no command go on.
            Err(error) if error.is::<NoSandbox>() => {
                return Ok(Observed::unknown("there is no sandbox").executed());
            }
            observed => observed?,
        };
        let doubts = take_doubts();
        if doubts.is_empty() {
            return Ok(observed);
        }
        let why = format!(
            "the refusal in {} is not credited, because the sandbox had kept the guard from {doubts}",
            drill.id
        );
        Ok(Observed::unknown(why)
            .executed()
            .fix(doubts.advice())
            .cause("it may have failed on the sandbox"))
    }

    fn results_of(&self, guardrail: &str) -> impl Iterator<Item = &DrillResult> {
        self.all()
            .filter(move |result| result.guardrail == guardrail)
    }

    pub fn has_misses(&self, guardrail: &str) -> bool {
        self.results_of(guardrail)
            .any(|result| !result.has_passed())
    }

    /// Whether the guardrail's commands failed a drill and stopped no fault.
    pub fn has_not_worked(&self, guardrail: &str) -> bool {
        let is_catch = |result: &DrillResult| {
            result.is_fault() && result.has_passed() && result.evidence >= Evidence::Executed
        };
        let mut results = self
            .results()
            .iter()
            .filter(|result| result.guardrail == guardrail);
        results.clone().any(is_miss_of_a_command) && !results.any(is_catch)
    }

    /// Whether the sandbox has been blamed for this guardrail.
    pub fn has_sandbox_problem(&self, guardrail: &str) -> bool {
        self.results_of(guardrail)
            .any(|result| result.caused_by_sandbox)
    }

    /// Fails `drill`, and turns the misses of its guardrail's commands into skips that make one finding with it.
    pub fn blame_sandbox(&mut self, drill: &Drill, sandbox_problem: &SandboxProblem) {
        let recording = &mut self.recording;
        let mut output = None;
        for result in recording.results.iter_mut().chain(&mut recording.noted) {
            if result.guardrail == drill.id.guardrail && is_miss_of_a_command(result) {
                sandbox_problem.take_blame_for(result);
                result.outcome = Outcome::Skipped;
                output = output.or_else(|| result.detail.clone());
            }
        }
        let mut failure =
            recorder::result(drill, Observed::defect(&sandbox_problem.headline), None);
        sandbox_problem.take_blame_for(&mut failure);
        failure.detail = output;
        recording.results.push(failure);
    }
}

impl Report {
    /// Fails if the sandbox kept a guardrail from being drilled. What such a run saw must not become a baseline.
    pub fn require_no_sandbox_problem(&self) -> Result<()> {
        match self
            .results
            .iter()
            .find(|result| result.caused_by_sandbox && result.outcome == Outcome::Failed)
        {
            Some(result) => bail!(
                "{}. {}",
                result.headline(),
                result.fix.as_deref().unwrap_or_default()
            ),
            None => Ok(()),
        }
    }
}
