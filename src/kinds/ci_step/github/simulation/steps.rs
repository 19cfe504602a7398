//! Simulates the steps of one GitHub job: which of them run, which fail, and whether that fails the job.
//!
//! A failure is *forgiven* if `continue-on-error` lets the job go on. An *obstacle* is something in
//! the workflow that keeps a failing command from failing the pull request.

use github_actions_models::common::expr::{BoE, LoE};
use github_actions_models::workflow::job::{NormalJob, SharedStepFields, Step};
use serde_json::{Map, Value, json};

use super::{Outcome, Simulation, describe_condition, evaluate_map};
use crate::config::outline::Node;
use crate::drill::Location;
use crate::kinds::ci_step::github::expression::Scope;
use crate::kinds::ci_step::github::file::WorkflowFile;
use crate::kinds::ci_step::github::relay::{self, EarlierFailures};
use crate::kinds::ci_step::github::{checkout, matrix};
use crate::kinds::ci_step::service::Obstacle;

/// A job that is being simulated.
struct JobRun<'a> {
    simulation: &'a Simulation<'a>,
    file: &'a WorkflowFile,
    id: &'a str,
    job: &'a NormalJob,
}

/// What is known about a step that fails, or may. In each field, `None` means that the files do not tell.
struct StepFailure {
    /// Whether its `if` lets it run.
    runs: Option<bool>,
    /// Whether it fails when it runs.
    fails: Option<bool>,
    /// Whether its `continue-on-error` is on.
    is_forgiven: Option<bool>,
}

impl Simulation<'_> {
    /// Simulates the job's steps for each combination of its matrix, until one certainly fails.
    pub fn run_steps(
        &self,
        file: &WorkflowFile,
        id: &str,
        job: &NormalJob,
        mut contexts: Value,
    ) -> Outcome {
        let run = JobRun {
            simulation: self,
            file,
            id,
            job,
        };
        let mut outcome = Outcome::default();
        for combination in matrix::combinations(job.strategy.as_ref()) {
            contexts["matrix"] = combination;
            contexts["env"] = run.env_context(&contexts);

            let mut combination_outcome = run.run_combination(contexts.clone());
            run.apply_continue_on_error(&mut combination_outcome, &contexts);
            outcome.merge(combination_outcome);
            if outcome.is_red() && outcome.depends_on.is_none() {
                break;
            }
        }
        outcome
    }
}

impl JobRun<'_> {
    /// Returns what the steps see as `env`: the workflow's variables, overridden by the job's.
    fn env_context(&self, contexts: &Value) -> Value {
        let mut env = Map::new();
        if let Ok(workflow) = &self.file.model {
            env.extend(evaluate_map(&workflow.env, contexts));
        }
        env.extend(evaluate_map(&self.job.env, contexts));
        env.into()
    }

    /// Applies the job's own `continue-on-error`, under which GitHub lets the workflow run pass although the job fails.
    fn apply_continue_on_error(&self, outcome: &mut Outcome, contexts: &Value) {
        if !outcome.is_red() {
            return;
        }
        match evaluate_flag(&self.job.continue_on_error, contexts) {
            Some(true) => {
                let location = self.file.locate(&["jobs", self.id, "continue-on-error"]);
                outcome.failed_checks.clear();
                outcome.obstacle = Some(continue_on_error_obstacle("job", location));
            }
            Some(false) => {}
            None => outcome.add_uncertainty("the job's `continue-on-error`"),
        }
    }

    /// Follows the steps for one combination of the matrix, up to the first that fails the job.
    fn run_combination(&self, mut contexts: Value) -> Outcome {
        let mut outcome = Outcome::default();
        let mut failures = EarlierFailures {
            jobs: unsuccessful_jobs(&contexts),
            forgiven_step: None,
        };

        for (index, step) in self.job.steps.iter().enumerate() {
            let Some(step) = shared_fields(step) else {
                continue;
            };
            let is_failing_step = self.is_failing_step(index);

            // The loop ends at the first failure that counts, so `success()` is true for each step that it gets to.
            let runs = Scope::after_success(&contexts).runs(step.r#if.as_ref());
            if runs == Some(false) {
                if is_failing_step {
                    outcome.obstacle = Some(self.skipped_step_obstacle(index, step));
                }
                continue;
            }

            outcome.is_step_reached |= is_failing_step;
            if is_failing_step && let Some(obstacle) = self.wrong_checkout_obstacle(index) {
                outcome.obstacle = Some(obstacle);
                return outcome;
            }

            let fails = if is_failing_step {
                Some(true)
            } else {
                self.relays_failure(index, &failures)
            };
            if fails == Some(false) {
                continue;
            }
            let failure = StepFailure {
                runs,
                fails,
                is_forgiven: evaluate_flag(&step.continue_on_error, &contexts),
            };
            self.record_failure(index, step, &failure, &mut outcome);
            if outcome.is_red() {
                return outcome;
            }

            // For a forgiven step, GitHub gives the real result as `outcome`, and `success` as `conclusion`.
            if let Some(step_id) = &step.id {
                contexts["steps"][step_id] =
                    json!({ "outcome": "failure", "conclusion": "success" });
                failures.forgiven_step = Some(step_id);
            }
        }

        if failures
            .forgiven_step
            .is_some_and(|step_id| self.outputs_outcome_of(step_id))
        {
            outcome.depends_on = Some("what other jobs do with its outcome".to_owned());
            outcome.failed_checks.push(self.status_check_name());
        }
        outcome
    }

    /// Adds a step's failure to the outcome: as an obstacle if it is forgiven, and otherwise as a failed status check.
    fn record_failure(
        &self,
        index: usize,
        step: &SharedStepFields,
        failure: &StepFailure,
        outcome: &mut Outcome,
    ) {
        if failure.runs.is_none() {
            outcome.add_uncertainty(&describe_condition(step.r#if.as_ref()));
        } else if failure.fails.is_none() {
            outcome.add_uncertainty("what a later step does with its outcome");
        } else if failure.is_forgiven.is_none() {
            outcome.add_uncertainty("the step's `continue-on-error`");
        }

        if failure.is_forgiven == Some(true) {
            let location = self
                .file
                .locate_step_key(self.id, index, "continue-on-error");
            outcome.obstacle = Some(continue_on_error_obstacle("step", location));
            return;
        }
        if failure.runs.is_none() || failure.fails.is_none() {
            outcome.deciding_step = Some(index);
        }
        outcome.failed_checks.push(self.status_check_name());
    }

    /// Whether this is the step whose command fails in the simulation.
    fn is_failing_step(&self, index: usize) -> bool {
        self.simulation.failing_step.is_some_and(|step| {
            step.location.file == self.file.name() && step.job == self.id && step.index == index
        })
    }

    /// Whether another step fails because of the earlier failures. Returns `None` if only running it tells.
    fn relays_failure(&self, index: usize, failures: &EarlierFailures) -> Option<bool> {
        match (
            self.file.step(self.id, index),
            self.file.node(&["jobs", self.id]),
        ) {
            (Some(step), Some(job)) => relay::fails_after(step, job, failures),
            _ => Some(false),
        }
    }

    /// Whether one of the job's `outputs` passes a step's real result on to other jobs, which may then fail on it.
    fn outputs_outcome_of(&self, step_id: &str) -> bool {
        let reference = format!("steps.{step_id}.outcome");
        self.job
            .outputs
            .values()
            .any(|output| output.to_string().contains(&reference))
    }

    /// Returns the name of the job's status check. GitHub uses the job's `name`, or its id if it has none.
    fn status_check_name(&self) -> String {
        self.job.name.as_deref().unwrap_or(self.id).to_owned()
    }

    /// Returns the obstacle that blames the step's `if` for keeping it from running.
    fn skipped_step_obstacle(&self, index: usize, step: &SharedStepFields) -> Obstacle {
        let condition = describe_condition(step.r#if.as_ref());
        Obstacle::new(
            format!("{condition} on the step"),
            format!("Remove or correct {condition}."),
            self.file.locate_step_key(self.id, index, "if"),
        )
    }

    /// Returns an obstacle if the steps before this one check out the default branch in place of the pull request.
    fn wrong_checkout_obstacle(&self, index: usize) -> Option<Obstacle> {
        let event = self.simulation.github_context["event_name"].as_str()?;
        let default_branch = self.simulation.github_context["base_ref"].as_str()?;
        let earlier_steps: Vec<&Node> = (0..index)
            .filter_map(|earlier| self.file.step(self.id, earlier))
            .collect();
        if !checkout::checks_out_only_base(&earlier_steps, event, default_branch) {
            return None;
        }
        Some(Obstacle::new(
            format!("a checkout of `{default_branch}`, and not of the pull request"),
            "Run the check on `pull_request`, and give the checkout no `ref`.",
            self.file.locate(&["jobs", self.id, "steps"]),
        ))
    }
}

/// Returns the ids of the needed jobs that are not known to have succeeded.
fn unsuccessful_jobs(contexts: &Value) -> Vec<String> {
    let Some(needs) = contexts["needs"].as_object() else {
        return Vec::new();
    };
    needs
        .iter()
        .filter(|(_, job)| job["result"] != "success")
        .map(|(id, _)| id.clone())
        .collect()
}

/// Returns the keys that `run` and `uses` steps have in common. Other steps, such as `parallel` groups, are not followed.
fn shared_fields(step: &Step) -> Option<&SharedStepFields> {
    match step {
        Step::Run(step) => Some(&step.shared),
        Step::Uses(step) => Some(&step.shared),
        _ => None,
    }
}

/// Evaluates a key that holds a boolean or an expression. Returns `None` if its value is not known.
fn evaluate_flag(flag: &BoE, contexts: &Value) -> Option<bool> {
    match flag {
        LoE::Literal(value) => Some(*value),
        LoE::Expr(expression) => Scope::after_success(contexts).is_truthy(expression.as_bare()),
    }
}

/// Returns the obstacle for `continue-on-error: true` on its `owner`, which is "job" or "step".
fn continue_on_error_obstacle(owner: &str, location: Location) -> Obstacle {
    let what = format!("`continue-on-error: true` on the {owner}");
    Obstacle::new(&what, format!("Remove {what}."), location)
}
