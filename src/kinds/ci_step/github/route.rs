//! Decides what a failing step does to a pull request on GitHub, from simulated runs of the workflows that reach it.
//!
//! A pull request is *red* if one of its status checks fails, and *green* otherwise. A step's
//! *route* is its [`FailureEffect`]: which of the two its failure leads to, and why.

use serde_json::{Value, json};

use super::GitHub;
use super::expression::UNKNOWN;
use super::file::WorkflowFile;
use super::filter_patterns::FilterPatterns;
use super::known_keys;
use super::simulation::{Outcome, Simulation};
use super::triggers::{self, Trigger};
use crate::kinds::ci_step::service::{
    FailureEffect, Obstacle, PathFilter, Step, describe_unknown_key,
};

/// One workflow run that a pull request starts, with one step failing.
pub struct PullRequestRun<'a> {
    /// The workflow that the event starts. The step may be in another, which this one calls.
    workflow: &'a WorkflowFile,
    pub trigger: Trigger<'a>,
    outcome: Outcome,
}

impl GitHub {
    /// Works out what happens to an ordinary pull request on which the step's command fails.
    pub(super) fn find_route(&self, step: &Step) -> FailureEffect {
        if let Err(reason) = &self.file_of(step).model {
            return FailureEffect::red_depending_on(format!(
                "a workflow that does not load: {reason}"
            ));
        }

        // The most telling run comes first: red before green, certain before uncertain, and then one that reaches the step.
        let mut outcomes: Vec<Outcome> = self
            .pull_request_runs(step)
            .into_iter()
            .map(|run| run.outcome)
            .collect();
        outcomes.sort_by_key(|outcome| {
            (
                !outcome.is_red(),
                outcome.depends_on.is_some(),
                !outcome.is_step_reached,
            )
        });
        let failed_checks = outcomes
            .iter()
            .flat_map(|outcome| outcome.failed_checks.clone())
            .collect();
        let Some(best) = outcomes.into_iter().next() else {
            return self.route_without_trigger(step);
        };

        if best.is_red() {
            let unknown_key = known_keys::first_unknown(self.file_of(step), step);
            return FailureEffect::Red {
                failed_checks,
                depends_on: unknown_key.map(describe_unknown_key).or(best.depends_on),
            };
        }
        let Some(obstacle) = best.obstacle else {
            return FailureEffect::red_depending_on("jobs that firedrill cannot follow");
        };
        if !best.is_step_reached && self.runs_on_some_event(step) {
            FailureEffect::NotForPullRequests(obstacle)
        } else {
            FailureEffect::Green(obstacle)
        }
    }

    /// Returns the path filters of the runs that the step turns red, combined into one. Returns `None` if one of those
    /// runs has no filter, since any change then starts the step.
    pub(super) fn find_path_filter(&self, step: &Step) -> Option<PathFilter> {
        let mut runs = self.pull_request_runs(step);
        // A merge queue has no path filter, but it starts only when the pull request is green already.
        runs.retain(|run| run.outcome.is_red() && run.trigger.event != "merge_group");

        let mut filters = Vec::new();
        for run in &runs {
            filters.push(FilterPatterns::for_paths(run.trigger.path_filters?));
        }

        let PullRequestRun {
            workflow, trigger, ..
        } = runs.first()?;
        let has_paths_key = workflow.node(&["on", trigger.event, "paths"]).is_some();
        let key = if has_paths_key {
            "paths"
        } else {
            "paths-ignore"
        };
        Some(PathFilter {
            location: workflow.locate(&["on", trigger.event, key]),
            admits: Box::new(move |path| filters.iter().any(|filter| filter.admits(path))),
        })
    }

    /// Simulates each run that an ordinary pull request starts, of each workflow that reaches the step.
    pub(super) fn pull_request_runs<'a>(&'a self, step: &'a Step) -> Vec<PullRequestRun<'a>> {
        let mut runs = Vec::new();
        for workflow in self.workflows_reaching(step) {
            let Ok(model) = &workflow.model else {
                continue;
            };
            for trigger in triggers::for_pull_request(&model.on.events, &self.branches) {
                let mut outcome =
                    self.simulate_failure(step, workflow, &trigger.github_context, &json!({}));
                if trigger.ignores_later_commits {
                    outcome.add_uncertainty(
                        "which commit holds the fault, since `types` lacks `synchronize`",
                    );
                }
                runs.push(PullRequestRun {
                    workflow,
                    trigger,
                    outcome,
                });
            }
        }
        runs
    }

    /// Simulates one run of the workflow in which the step fails.
    fn simulate_failure(
        &self,
        step: &Step,
        workflow: &WorkflowFile,
        github_context: &Value,
        inputs: &Value,
    ) -> Outcome {
        let simulation = Simulation {
            files: &self.files,
            github_context,
            failing_step: Some(step),
        };
        simulation.run(workflow, inputs)
    }

    /// Returns the effect of a failing step whose workflow no pull request starts.
    fn route_without_trigger(&self, step: &Step) -> FailureEffect {
        for workflow in self.workflows_reaching(step) {
            if let Ok(model) = &workflow.model
                && let Some(branch) =
                    triggers::missing_base_branch(&model.on.events, &self.branches)
            {
                let obstacle = Obstacle::new(
                    format!("a filter for pull requests into `{branch}`"),
                    format!("Name `{}` under `branches`.", self.branches.default),
                    workflow.locate(&["on", "pull_request", "branches"]),
                );
                return FailureEffect::Green(obstacle.which("does not exist"));
            }
        }

        let file = self.file_of(step);
        if file.events().contains(&"workflow_call") && !self.has_local_caller(file) {
            return FailureEffect::red_depending_on(
                "a workflow of another repository that calls this one",
            );
        }
        FailureEffect::NotForPullRequests(Obstacle::new(
            "triggers that no pull request fires",
            "Add `pull_request` under `on`.",
            file.locate(&["on"]),
        ))
    }

    /// Whether the step could run on any of its workflows' events, with nothing known but the event's name.
    fn runs_on_some_event(&self, step: &Step) -> bool {
        for workflow in self.workflows_reaching(step) {
            for event in workflow.events() {
                let github_context = match event {
                    // A workflow that this repository calls is taken to have no callers elsewhere.
                    "workflow_call" if self.has_local_caller(workflow) => continue,
                    // A called workflow sees its caller's event, so not even the name is known.
                    "workflow_call" => json!({}),
                    _ => json!({ "event_name": event }),
                };
                let outcome =
                    self.simulate_failure(step, workflow, &github_context, &UNKNOWN.into());
                if outcome.is_step_reached {
                    return true;
                }
            }
        }
        false
    }

    /// Whether another workflow of this repository calls this one directly.
    fn has_local_caller(&self, called: &WorkflowFile) -> bool {
        self.files.iter().any(|file| {
            file.name() != called.name() && file.is_or_calls(called.name(), &self.files, 1)
        })
    }
}
