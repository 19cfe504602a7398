//! Simulates one run of a GitHub workflow, in which one step's command fails and every other check passes.
//!
//! Nothing is executed. This module follows the jobs through `needs`, `if` and reusable workflows, and `steps` follows the
//! steps within one job.

mod outcome;
mod steps;

use std::collections::HashMap;

use github_actions_models::common::expr::LoE;
use github_actions_models::common::{Env, If};
use github_actions_models::workflow::event::OptionalBody;
use github_actions_models::workflow::job::ReusableWorkflowCallJob;
use github_actions_models::workflow::{Job, Workflow};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::expression::{Scope, Status, UNKNOWN, strip_braces};
use super::file::WorkflowFile;
use crate::kinds::ci_step::service::{Obstacle, Step};
pub use outcome::Outcome;

/// How many nested calls of reusable workflows are followed. This also ends a circle of calls.
pub const MAX_CALL_DEPTH: usize = 4;

/// The facts that hold throughout one simulated run.
pub struct Simulation<'a> {
    /// All the repository's workflows, among which reusable ones are looked up.
    pub files: &'a [WorkflowFile],
    /// What expressions see as `github`.
    pub github_context: &'a Value,
    /// The step whose command fails, if any.
    pub failing_step: Option<&'a Step>,
}

/// One workflow within the run: the one that the event started, or one that a job calls.
struct Invocation<'a> {
    file: &'a WorkflowFile,
    /// What expressions see as `inputs`.
    inputs: &'a Value,
    /// How many calls lead to it.
    call_depth: usize,
}

/// How a job ended, as far as that matters to the jobs that need it.
struct JobEnd {
    /// What those jobs see as `needs.<id>.result`.
    result: &'static str,
    chain: Chain,
}

/// What has happened along a chain of `needs`. GitHub lets a failure or a skip apply to every later job of the chain, even
/// past a job that runs under `if: always()`.
struct Chain {
    has_failure: bool,
    /// Why a job of the chain was skipped.
    skip_cause: Option<Obstacle>,
    /// A condition in the chain whose value is not known.
    unknown_condition: Option<String>,
}

impl Chain {
    /// Combines the chains of the jobs that one job needs.
    fn combine(needed: &[(&str, &JobEnd)]) -> Self {
        Self {
            has_failure: needed.iter().any(|(_, end)| end.chain.has_failure),
            skip_cause: needed
                .iter()
                .find_map(|(_, end)| end.chain.skip_cause.clone()),
            unknown_condition: needed
                .iter()
                .find_map(|(_, end)| end.chain.unknown_condition.clone()),
        }
    }

    /// Returns the status that `success()` and `failure()` report to the job after this chain.
    fn status(&self) -> Status {
        if self.has_failure {
            Status::Failed
        } else if self.skip_cause.is_some() {
            Status::Skipped
        } else {
            Status::Succeeded
        }
    }
}

impl JobEnd {
    /// Returns the end of a job that ran, or may have, after this chain.
    fn ran(outcome: &Outcome, mut chain: Chain) -> Self {
        chain.has_failure |= outcome.is_red();
        let result = if outcome.is_red() {
            "failure"
        } else if chain.unknown_condition.is_some() {
            UNKNOWN
        } else {
            "success"
        };
        Self { result, chain }
    }

    /// Returns the end of a job that was certainly skipped after this chain.
    fn skipped(cause: Obstacle, chain: &Chain) -> Self {
        Self {
            result: "skipped",
            chain: Chain {
                has_failure: chain.has_failure,
                skip_cause: Some(cause),
                unknown_condition: None,
            },
        }
    }
}

impl Simulation<'_> {
    /// Simulates a run of the workflow that an event has started.
    pub fn run(&self, file: &WorkflowFile, inputs: &Value) -> Outcome {
        self.run_workflow(&Invocation {
            file,
            inputs,
            call_depth: 0,
        })
    }

    /// Simulates each job of a workflow, after those that it needs.
    fn run_workflow(&self, invocation: &Invocation) -> Outcome {
        let mut outcome = Outcome::default();
        let Ok(workflow) = &invocation.file.model else {
            return outcome;
        };

        let mut ended: HashMap<&str, JobEnd> = HashMap::new();
        while let Some((id, job)) = next_ready_job(workflow, &ended) {
            let needed: Vec<(&str, &JobEnd)> = needs(job)
                .iter()
                .map(|id| (id.as_str(), &ended[id.as_str()]))
                .collect();
            let (job_outcome, end) = self.run_job(invocation, id, job, &needed);
            ended.insert(id, end);

            if job_outcome.is_step_reached || job_outcome.obstacle.is_some() {
                outcome.merge(job_outcome);
            } else {
                // A job that only relays the failure adds a status check, but does not make the failure more certain.
                outcome.failed_checks.extend(job_outcome.failed_checks);
            }
        }
        outcome
    }

    /// Simulates one job, given how the jobs that it needs have ended.
    fn run_job(
        &self,
        invocation: &Invocation,
        id: &str,
        job: &Job,
        needed: &[(&str, &JobEnd)],
    ) -> (Outcome, JobEnd) {
        let file = invocation.file;
        let contexts = self.job_contexts(invocation, needed);
        let mut chain = Chain::combine(needed);
        let has_failing_step = self.has_failing_step(file, id);

        let scope = Scope {
            contexts: &contexts,
            status: chain.status(),
        };
        match scope.runs(condition(job)) {
            Some(true) => {}
            None => chain.unknown_condition = Some(describe_condition(condition(job))),
            Some(false) => {
                let cause = explain_skip(file, id, job, &contexts, &chain);
                let mut outcome = Outcome::default();
                if has_failing_step {
                    outcome.obstacle = Some(cause.clone());
                }
                return (outcome, JobEnd::skipped(cause, &chain));
            }
        }

        // A job can fail only if it has the failing step, or relays an earlier failure.
        let mut outcome = match job {
            Job::NormalJob(job) if has_failing_step || chain.has_failure => {
                self.run_steps(file, id, job, contexts)
            }
            Job::ReusableWorkflowCallJob(call) if has_failing_step => {
                self.run_call(invocation, id, call, &contexts)
            }
            _ => Outcome::default(),
        };
        if let Some(condition) = &chain.unknown_condition {
            outcome.add_uncertainty(condition);
        }
        let end = JobEnd::ran(&outcome, chain);
        (outcome, end)
    }

    /// Returns the contexts that a job's expressions see. What other jobs output is never known.
    fn job_contexts(&self, invocation: &Invocation, needed: &[(&str, &JobEnd)]) -> Value {
        let mut needs = Map::new();
        for (id, end) in needed {
            needs.insert(
                (*id).to_owned(),
                json!({ "result": end.result, "outputs": UNKNOWN }),
            );
        }
        json!({ "github": self.github_context, "inputs": invocation.inputs, "needs": needs })
    }

    /// Whether the failing step is in this job, or in a workflow that it calls.
    fn has_failing_step(&self, file: &WorkflowFile, job_id: &str) -> bool {
        let Some(step) = self.failing_step else {
            return false;
        };
        if file.name() == step.location.file && job_id == step.job {
            return true;
        }
        file.called_workflow(job_id, self.files)
            .is_some_and(|called| {
                called.is_or_calls(&step.location.file, self.files, MAX_CALL_DEPTH)
            })
    }

    /// Simulates a job that calls a reusable workflow.
    fn run_call(
        &self,
        caller: &Invocation,
        id: &str,
        call: &ReusableWorkflowCallJob,
        contexts: &Value,
    ) -> Outcome {
        if caller.call_depth >= MAX_CALL_DEPTH {
            return Outcome::default();
        }
        let Some(called) = caller.file.called_workflow(id, self.files) else {
            return Outcome::default();
        };

        let mut inputs = default_inputs(called);
        inputs.extend(evaluate_map(&call.with, contexts));
        let mut outcome = self.run_workflow(&Invocation {
            file: called,
            inputs: &inputs.into(),
            call_depth: caller.call_depth + 1,
        });

        // GitHub names the status check of a called job `caller / callee`.
        let caller_name = call.name.as_deref().unwrap_or(id);
        for check in &mut outcome.failed_checks {
            *check = format!("{caller_name} / {check}");
        }
        outcome
    }
}

/// Returns the first job that has not ended and whose needed jobs all have. A job that needs a missing job, or is part of
/// a circle, is never ready.
fn next_ready_job<'w>(
    workflow: &'w Workflow,
    ended: &HashMap<&str, JobEnd>,
) -> Option<(&'w str, &'w Job)> {
    let (id, job) = workflow.jobs.iter().find(|(id, job)| {
        !ended.contains_key(id.as_str())
            && needs(job)
                .iter()
                .all(|needed| ended.contains_key(needed.as_str()))
    })?;
    Some((id.as_str(), job))
}

/// Says why a job is skipped. If a job that it needs was skipped, that is the cause, unless the job's own condition would
/// be false anyway.
fn explain_skip(
    file: &WorkflowFile,
    id: &str,
    job: &Job,
    contexts: &Value,
    chain: &Chain,
) -> Obstacle {
    if let Some(earlier_skip) = &chain.skip_cause
        && Scope::after_success(contexts).runs(condition(job)) != Some(false)
    {
        return earlier_skip.clone().which(format!("`{id}` needs"));
    }
    let condition = describe_condition(condition(job));
    Obstacle::new(
        format!("{condition} on the job `{id}`"),
        format!("Remove or correct {condition}."),
        file.locate(&["jobs", id, "if"]),
    )
}

/// Returns the default value of each input that a reusable workflow declares.
fn default_inputs(file: &WorkflowFile) -> Map<String, Value> {
    if let Ok(workflow) = &file.model
        && let OptionalBody::Body(declared) = &workflow.on.events.workflow_call
    {
        return declared
            .inputs
            .keys()
            .map(|name| (name.clone(), file.default_input(name)))
            .collect();
    }
    Map::new()
}

/// Evaluates the values of an `env` or `with` map. A value that cannot be worked out becomes [`UNKNOWN`].
fn evaluate_map(map: &LoE<Env>, contexts: &Value) -> Map<String, Value> {
    let mut evaluated = Map::new();
    let LoE::Literal(map) = map else {
        return evaluated;
    };
    for (key, written) in map {
        let mut value = serde_json::to_value(written).unwrap_or_default();
        if let Some(text) = value.as_str()
            && text.contains("${{")
        {
            let known = strip_braces(text)
                .and_then(|expression| Scope::after_success(contexts).value(expression));
            value = known.unwrap_or_else(|| UNKNOWN.into());
        }
        evaluated.insert(key.clone(), value);
    }
    evaluated
}

/// Quotes, on one line, a condition that is false or unknown. One that is not an expression is given as `if: false`.
fn describe_condition(condition: Option<&If>) -> String {
    let Some(If::Expr(text)) = condition else {
        return "`if: false`".to_owned();
    };
    let one_line = strip_braces(text)
        .unwrap_or(text)
        .split_whitespace()
        .join(" ");
    format!("`if: {one_line}`")
}

/// Returns the ids of the jobs that a job needs.
fn needs(job: &Job) -> &[String] {
    match job {
        Job::NormalJob(job) => &job.needs,
        Job::ReusableWorkflowCallJob(job) => &job.needs,
    }
}

/// Returns a job's `if`.
fn condition(job: &Job) -> Option<&If> {
    match job {
        Job::NormalJob(job) => job.r#if.as_ref(),
        Job::ReusableWorkflowCallJob(job) => job.r#if.as_ref(),
    }
}
