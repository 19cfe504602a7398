//! One run of a workflow, on paper, in which one step's command fails and all else passes.

use github_actions_models::common::expr::{BoE, LoE};
use github_actions_models::common::{Env, If};
use github_actions_models::workflow::job::{
    NormalJob, ReusableWorkflowCallJob, SharedStepFields, Step,
};
use github_actions_models::workflow::{Job, event::OptionalBody};
use serde_json::{Map, Value, json};

use super::conduct;
use super::expression::{Scope, UNKNOWN, fenced};
use super::file::File;
use super::matrix;
use crate::kinds::ci_step::service::Obstacle;

/// How many workflows may call one another in a row.
pub const DEEPEST: usize = 4;

pub struct Simulation<'a> {
    pub files: &'a [File],
    pub github: &'a Value,
    /// The file, job and number of the step that fails.
    pub failing: Option<(&'a str, &'a str, usize)>,
}

#[derive(Debug, Default, Clone)]
pub struct Outcome {
    /// The status checks that fail.
    pub red: Vec<String>,
    pub is_reached: bool,
    /// What that depends on.
    pub doubt: Option<String>,
    /// What keeps the failing step from running, or from counting.
    pub obstacle: Option<Obstacle>,
    /// A step that may or may not pass the failure on, which only running it tells.
    pub deciding: Option<usize>,
}

/// How a job ended, for the jobs that need it.
#[derive(Default, Clone)]
struct Ended {
    result: &'static str,
    /// Whether it or a job before it failed.
    has_failed: bool,
    /// Why it or a job before it was skipped.
    skip: Option<Obstacle>,
    doubt: Option<String>,
}

pub fn shared(step: &Step) -> Option<&SharedStepFields> {
    match step {
        Step::Run(step) => Some(&step.shared),
        Step::Uses(step) => Some(&step.shared),
        _ => None,
    }
}

pub fn needs(job: &Job) -> (&[String], Option<&If>) {
    match job {
        Job::NormalJob(job) => (&job.needs, job.r#if.as_ref()),
        Job::ReusableWorkflowCallJob(job) => (&job.needs, job.r#if.as_ref()),
    }
}

fn written(condition: Option<&If>) -> String {
    match condition {
        Some(If::Expr(text)) => {
            format!(
                "`if: {}`",
                Vec::from_iter(fenced(text).unwrap_or(text).split_whitespace()).join(" ")
            )
        }
        _ => "`if: false`".to_owned(),
    }
}

fn truth(flag: &BoE, scope: &Scope) -> Option<bool> {
    match flag {
        LoE::Literal(truth) => Some(*truth),
        LoE::Expr(expression) => scope.truth(expression.as_bare()),
    }
}

/// The values as far as they are known.
fn values(map: &LoE<Env>, scope: &Scope) -> Map<String, Value> {
    let LoE::Literal(map) = map else {
        return Map::new();
    };
    let value = |value: Value| match value.as_str().filter(|text| text.contains("${{")) {
        Some(text) => fenced(text)
            .and_then(|inner| scope.value(inner))
            .unwrap_or(UNKNOWN.into()),
        None => value,
    };
    map.iter()
        .map(|(key, own)| {
            (
                key.clone(),
                value(serde_json::to_value(own).unwrap_or_default()),
            )
        })
        .collect()
}

impl Outcome {
    fn join(&mut self, other: Self) {
        // Of several ways to fail, the surest counts, and the obstacle that comes last on the way.
        if !other.red.is_empty() && (self.red.is_empty() || other.doubt.is_none()) {
            self.doubt = other.doubt;
        }
        if self.obstacle.is_none() || (other.is_reached && !self.is_reached) {
            self.obstacle = other.obstacle;
        }
        self.red.extend(other.red);
        self.is_reached |= other.is_reached;
        self.deciding = self.deciding.or(other.deciding);
    }
}

impl Simulation<'_> {
    pub fn workflow(&self, file: &File, inputs: &Value, depth: usize) -> Outcome {
        let (mut outcome, mut ended) = (Outcome::default(), Vec::<(&String, Ended)>::new());
        let Ok(model) = &file.model else {
            return outcome;
        };
        loop {
            let find = |id: &String| ended.iter().find(|(own, _)| *own == id).cloned();
            let mut waiting = model.jobs.iter().filter(|(id, _)| find(id).is_none());
            let ready = waiting.find_map(|(id, job)| {
                Some((
                    id,
                    job,
                    needs(job).0.iter().map(find).collect::<Option<Vec<_>>>()?,
                ))
            });
            let Some((id, job, before)) = ready else {
                return outcome;
            };
            let (own, end) = self.job(file, (id, job), &before, inputs, depth);
            // A job that only passes a failure on adds a status check, and no certainty.
            if own.is_reached || own.obstacle.is_some() {
                outcome.join(own)
            } else {
                outcome.red.extend(own.red)
            }
            ended.push((id, end));
        }
    }

    /// Whether the failing step is in this job, or in a workflow that it calls.
    fn is_in(&self, file: &File, id: &str) -> bool {
        self.failing.is_some_and(|(name, job, _)| {
            (file.name() == name && job == id)
                || file
                    .callee(id, self.files)
                    .is_some_and(|callee| callee.leads_to(name, self.files, DEEPEST))
        })
    }

    fn job(
        &self,
        file: &File,
        (id, job): (&str, &Job),
        before: &[(&String, Ended)],
        inputs: &Value,
        depth: usize,
    ) -> (Outcome, Ended) {
        let results = before.iter().map(|(id, end)| {
            (
                (*id).clone(),
                json!({ "result": end.result, "outputs": UNKNOWN }),
            )
        });
        let contexts =
            json!({ "github": self.github, "inputs": inputs, "needs": Map::from_iter(results) });
        let has_failed = before.iter().any(|(_, end)| end.has_failed);
        let skip = before.iter().find_map(|(_, end)| end.skip.clone());
        let (condition, is_in) = (needs(job).1, self.is_in(file, id));
        let runs = Scope {
            contexts: &contexts,
            has_succeeded: !has_failed && skip.is_none(),
            has_failed: Some(has_failed),
        }
        .runs(condition);
        if runs == Some(false) {
            let (why, place) = (
                format!("{} on the job `{id}`", written(condition)),
                file.place(&["jobs", id, "if"]),
            );
            let inherited = skip.filter(|_| Scope::of(&contexts).runs(condition) != Some(false));
            let inherited = inherited.map(|it| Obstacle {
                why: format!(
                    "{}, which `{id}` needs",
                    it.why.split(", which").next().unwrap_or_default()
                ),
                ..it
            });
            let skip = inherited.unwrap_or_else(|| {
                Obstacle::new(
                    why,
                    format!("Remove or correct {}.", written(condition)),
                    place,
                )
            });
            let outcome = Outcome {
                obstacle: is_in.then(|| skip.clone()),
                ..Outcome::default()
            };
            return (
                outcome,
                Ended {
                    result: "skipped",
                    has_failed,
                    skip: Some(skip),
                    doubt: None,
                },
            );
        }
        let doubt = runs
            .is_none()
            .then(|| written(condition))
            .or_else(|| before.iter().find_map(|(_, end)| end.doubt.clone()));
        let mut outcome = match job {
            Job::NormalJob(job) if is_in || has_failed => self.steps_of(file, id, job, contexts),
            Job::ReusableWorkflowCallJob(call) if is_in && depth < DEEPEST => {
                self.call(file, id, call, &contexts, depth)
            }
            _ => Outcome::default(),
        };
        outcome.doubt = outcome.doubt.or(doubt.clone());
        let is_red = !outcome.red.is_empty();
        let result = if is_red {
            "failure"
        } else if doubt.is_some() {
            UNKNOWN
        } else {
            "success"
        };
        (
            outcome,
            Ended {
                result,
                has_failed: has_failed || is_red,
                skip,
                doubt,
            },
        )
    }

    fn call(
        &self,
        file: &File,
        id: &str,
        call: &ReusableWorkflowCallJob,
        contexts: &Value,
        depth: usize,
    ) -> Outcome {
        let Some(callee) = file.callee(id, self.files) else {
            return Outcome::default();
        };
        let mut inputs = Map::new();
        if let Ok(OptionalBody::Body(declared)) = callee
            .model
            .as_ref()
            .map(|model| &model.on.events.workflow_call)
        {
            inputs.extend(
                declared
                    .inputs
                    .keys()
                    .map(|name| (name.clone(), callee.default_input(name))),
            );
        }
        inputs.extend(values(&call.with, &Scope::of(contexts)));
        let mut outcome = self.workflow(callee, &inputs.into(), depth + 1);
        outcome
            .red
            .iter_mut()
            .for_each(|check| *check = format!("{} / {check}", call.name.as_deref().unwrap_or(id)));
        outcome
    }

    /// The job's steps, once for each combination of its matrix.
    pub fn steps_of(&self, file: &File, id: &str, job: &NormalJob, mut contexts: Value) -> Outcome {
        let mut outcome = Outcome::default();
        for combination in matrix::combinations(job.strategy.as_ref()) {
            contexts["matrix"] = combination;
            let scopes = file.model.iter().map(|model| &model.env).chain([&job.env]);
            contexts["env"] =
                Map::from_iter(scopes.flat_map(|env| values(env, &Scope::of(&contexts)))).into();
            let mut own = self.steps(file, id, job, contexts.clone());
            match truth(&job.continue_on_error, &Scope::of(&contexts))
                .filter(|_| !own.red.is_empty())
            {
                Some(true) => {
                    (own.red, own.obstacle) = (
                        Vec::new(),
                        Some(forgiven(
                            "job",
                            file.place(&["jobs", id, "continue-on-error"]),
                        )),
                    )
                }
                None => {
                    own.doubt = own
                        .doubt
                        .or(Some("the job's `continue-on-error`".to_owned()))
                }
                Some(false) => {}
            }
            outcome.join(own);
            if !outcome.red.is_empty() && outcome.doubt.is_none() {
                break;
            }
        }
        outcome
    }

    /// The checkout that gives a step other code than the pull request's.
    fn other_code(&self, file: &File, id: &str, index: usize) -> Option<Obstacle> {
        let before: Vec<_> = (0..index)
            .filter_map(|earlier| file.step(id, earlier))
            .collect();
        let (event, default) = (
            self.github["event_name"].as_str()?,
            self.github["base_ref"].as_str()?,
        );
        let fix = "Run the check on `pull_request`, and give the checkout no `ref`.";
        conduct::checks_out_base(&before, event, default).then(|| {
            Obstacle::new(
                format!("a checkout of `{default}`, and not of the pull request"),
                fix,
                file.place(&["jobs", id, "steps"]),
            )
        })
    }

    fn steps(&self, file: &File, id: &str, job: &NormalJob, mut contexts: Value) -> Outcome {
        let (mut outcome, mut forgiven_id, needs) =
            (Outcome::default(), None, contexts["needs"].clone());
        let failed = needs
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, end)| end["result"] != "success");
        let failed: Vec<&str> = failed.map(|(id, _)| id.as_str()).collect();
        for (index, step) in job
            .steps
            .iter()
            .enumerate()
            .filter_map(|(index, step)| Some((index, shared(step)?)))
        {
            let is_failing = self.failing == Some((file.name(), id, index));
            let runs = Scope::of(&contexts).runs(step.r#if.as_ref());
            let node = file.step(id, index).zip(file.at(&["jobs", id]));
            if is_failing
                && runs != Some(false)
                && let Some(obstacle) = self.other_code(file, id, index)
            {
                return Outcome {
                    is_reached: true,
                    obstacle: Some(obstacle),
                    ..outcome
                };
            }
            let fails = match node {
                _ if is_failing => Some(true),
                Some((node, job)) if runs != Some(false) => {
                    conduct::passes_failure_on(node, job, &failed, forgiven_id)
                }
                _ => Some(false),
            };
            if is_failing && runs == Some(false) {
                let condition = written(step.r#if.as_ref());
                let place = file.step_place(id, index, "if");
                outcome.obstacle = Some(Obstacle::new(
                    format!("{condition} on the step"),
                    format!("Remove or correct {condition}."),
                    place,
                ));
            }
            if runs == Some(false) || fails == Some(false) {
                continue;
            }
            outcome.is_reached |= is_failing;
            let is_forgiven = truth(&step.continue_on_error, &Scope::of(&contexts));
            let doubts = [
                runs.is_none().then(|| written(step.r#if.as_ref())),
                fails
                    .is_none()
                    .then(|| "what a later step does with its outcome".to_owned()),
                is_forgiven
                    .is_none()
                    .then(|| "the step's `continue-on-error`".to_owned()),
            ];
            outcome.doubt = outcome.doubt.or(doubts.into_iter().flatten().next());
            if is_forgiven != Some(true) {
                outcome.deciding = (fails.is_none() || runs.is_none()).then_some(index);
                outcome
                    .red
                    .push(job.name.as_deref().unwrap_or(id).to_owned());
                break;
            }
            outcome.obstacle = Some(forgiven(
                "step",
                file.step_place(id, index, "continue-on-error"),
            ));
            if let Some(own) = &step.id {
                contexts["steps"][own] = json!({ "outcome": "failure", "conclusion": "success" });
                forgiven_id = Some(own.as_str());
            }
        }
        // Another job may read the outcome through this one's outputs.
        if let Some(own) = forgiven_id.filter(|_| outcome.red.is_empty())
            && job
                .outputs
                .values()
                .any(|output| output.to_string().contains(&format!("steps.{own}.outcome")))
        {
            outcome.doubt = Some("what other jobs do with its outcome".to_owned());
            outcome
                .red
                .push(job.name.as_deref().unwrap_or(id).to_owned());
        }
        outcome
    }
}

fn forgiven(what: &str, location: crate::drill::Location) -> Obstacle {
    let why = format!("`continue-on-error: true` on the {what}");
    Obstacle::new(&why, format!("Remove {why}."), location)
}
