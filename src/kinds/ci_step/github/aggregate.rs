//! Recognises an aggregate job on GitHub, and works out what it does when each job that it needs fails.
//!
//! An aggregate job needs other jobs and only reports their results, so that it can be a branch's one required check. It
//! is easy to get wrong: GitHub skips a job when one that it needs fails, and counts a skipped check as passed.

use github_actions_models::workflow::Job;
use github_actions_models::workflow::job::NormalJob;
use serde_json::{Map, Value, json};

use super::GitHub;
use super::expression::{Scope, Status};
use super::nodes::{all_text, steps_of, text_or_empty};
use super::relay;
use super::script::StepSource;
use super::simulation::Simulation;
use crate::config::outline::Node;
use crate::kinds::ci_step::service::{AggregateResult, Obstacle, Scenario, Step};
use crate::text::pattern;

/// The only programs that an aggregate job may run.
const JUDGING_PROGRAMS: [&str; 11] = [
    "echo", "printf", "exit", "true", "false", ":", "test", "jq", "grep", "set", "cat",
];

/// An aggregate job in a run that a pull request has started.
struct AggregateJob<'a> {
    github: &'a GitHub,
    /// The step through which the job was found.
    step: &'a Step,
    node: &'a Node,
    model: &'a NormalJob,
    github_context: &'a Value,
}

/// Returns what the step's job does when nothing fails, and when each job that it needs fails. Returns nothing if it is
/// not an aggregate job, or no pull request starts its workflow.
pub fn scenarios(github: &GitHub, step: &Step) -> Vec<Scenario> {
    let file = github.file_of(step);
    let (Some(node), Ok(workflow)) = (file.node(&["jobs", &step.job]), &file.model) else {
        return Vec::new();
    };
    let Some(Job::NormalJob(model)) = workflow.jobs.get(&step.job) else {
        return Vec::new();
    };
    if !is_aggregate(&step.job, node) {
        return Vec::new();
    }
    let runs = github.pull_request_runs(step);
    let Some(first_run) = runs.first() else {
        return Vec::new();
    };

    let job = AggregateJob {
        github,
        step,
        node,
        model,
        github_context: &first_run.trigger.github_context,
    };
    let mut scenarios = vec![Scenario {
        failing_job: None,
        result: job.result_when(None),
    }];
    for needed in &model.needs {
        let may_fail = steps_of(node)
            .iter()
            .any(|step| relay::allows_failure_of(step, needed));
        if !may_fail {
            scenarios.push(Scenario {
                failing_job: Some(needed.clone()),
                result: job.result_when(Some(needed)),
            });
        }
    }
    scenarios
}

/// Whether the job is there to be the one required check: it needs others, and does nothing but judge them.
fn is_aggregate(id: &str, job: &Node) -> bool {
    let steps = steps_of(job);
    if job.get("needs").is_none()
        || steps.is_empty()
        || !steps.iter().all(|step| does_no_work(step))
    {
        return false;
    }

    // A job that informs people, such as `notify-slack`, reads the same results but is not meant to fail.
    let name = format!("{id} {}", text_or_empty(job, &["name"])).to_lowercase();
    if pattern!(r"summary|notif|report|comment|slack|deploy|release").is_match(&name) {
        return false;
    }

    // Matches names such as `all-checks`, `ci-green`, `required` and `tests_passed`.
    let aggregate_name = pattern!(
        r"^all\b|^all_|green",
        r"|\b(required|gate|conclusion|success|passed|pass|ok|done|complete|status)\b",
        r"|_(success|passed|ok)\b",
    );
    aggregate_name.is_match(&name)
        || steps
            .iter()
            .any(|step| relay::reads_job_results(&all_text(step)))
}

/// Whether the step at most checks out the code, compares values, prints and exits.
fn does_no_work(step: &Node) -> bool {
    let action = text_or_empty(step, &["uses"]);
    let is_action_harmless = action.is_empty()
        || action.starts_with("actions/checkout")
        || action.starts_with(relay::ALLS_GREEN);
    is_action_harmless
        && relay::commands(step)
            .iter()
            .all(|words| JUDGING_PROGRAMS.contains(&words[0].as_str()))
}

impl AggregateJob<'_> {
    /// Works out how the job ends when `failing_job` fails and the other jobs that it needs pass.
    fn result_when(&self, failing_job: Option<&str>) -> AggregateResult {
        let file = self.github.file_of(self.step);
        let job_id = &self.step.job;
        let contexts = self.contexts_when(failing_job);

        let status = if failing_job.is_some() {
            Status::Failed
        } else {
            Status::Succeeded
        };
        let scope = Scope {
            contexts: &contexts,
            status,
        };
        if scope.runs(self.model.r#if.as_ref()) == Some(false) {
            return AggregateResult::Green(Some(Obstacle::new(
                "is skipped, and GitHub counts a skipped check as passed",
                "Give the job `if: always()`, and have it fail unless each job that it needs has succeeded.",
                file.locate(&["jobs", job_id, "if"]),
            )));
        }

        let simulation = Simulation {
            files: &self.github.files,
            github_context: self.github_context,
            failing_step: None,
        };
        let outcome = simulation.run_steps(file, job_id, self.model, contexts.clone());
        if let Some(index) = outcome.deciding_step {
            let source = StepSource::find(file, job_id, index, &contexts);
            return match source.and_then(|source| source.to_script().ok()) {
                Some(script) => AggregateResult::NeedsRun(script),
                None => AggregateResult::Unknown,
            };
        }

        // The simulation takes the alls-green action to fail whenever it reads results. In fact it passes if all are good.
        let uses_action = steps_of(self.node)
            .iter()
            .any(|step| step.get("uses").is_some());
        if outcome.is_red() && (failing_job.is_some() || !uses_action) {
            return AggregateResult::Red;
        }
        AggregateResult::Green(Some(self.explain_green(outcome.obstacle)))
    }

    /// Returns the `github` and `needs` contexts that the job's expressions see.
    fn contexts_when(&self, failing_job: Option<&str>) -> Value {
        let mut needs = Map::new();
        for id in &self.model.needs {
            let result = if failing_job == Some(id.as_str()) {
                "failure"
            } else {
                "success"
            };
            needs.insert(id.clone(), json!({ "result": result, "outputs": {} }));
        }
        json!({ "github": self.github_context, "needs": needs })
    }

    /// Says that the job stays green, and names the obstacle that hid the failure, if the
    /// simulation met one.
    fn explain_green(&self, obstacle: Option<Obstacle>) -> Obstacle {
        match obstacle {
            Some(obstacle) => Obstacle {
                what: format!("stays green, because of {}", obstacle.what),
                ..obstacle
            },
            None => {
                let fix = "Add a step that exits 1 under \
                           `if: contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')`.";
                Obstacle::new("stays green", fix, self.step.location.clone())
            }
        }
    }
}
