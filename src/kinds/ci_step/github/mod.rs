//! GitHub Actions.

mod conduct;
mod expression;
mod file;
mod matrix;
mod script;
mod simulation;
mod triggers;

use github_actions_models::workflow::Job;
use serde_json::{Map, Value, json};

use super::service::{
    Answer, Filter, Obstacle, PipelineRun, Route, Script, Service, Step, uses_changes,
};
use crate::config::yaml::Document;
use expression::{Scope, UNKNOWN};
use file::File;
use script::Written;
use simulation::{Outcome, Simulation};
pub use triggers::Branches;
use triggers::{Patterns, Start};

pub const FOLDER: &str = ".github/workflows";

pub struct GitHub {
    files: Vec<File>,
    branches: Branches,
}

impl GitHub {
    pub fn new(documents: Vec<Document>, branches: Branches) -> Self {
        Self {
            files: documents.into_iter().map(File::new).collect(),
            branches,
        }
    }

    fn file_of(&self, step: &Step) -> &File {
        self.files
            .iter()
            .find(|file| file.name() == step.location.file)
            .expect("a step of one of these files")
    }

    /// The workflows whose runs hold the step.
    fn roots<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a File> {
        self.files
            .iter()
            .filter(|file| file.leads_to(&step.location.file, &self.files, simulation::DEEPEST))
    }

    fn run(&self, root: &File, github: &Value, inputs: &Value, step: &Step) -> Outcome {
        let failing = Some((step.location.file.as_str(), step.job.as_str(), step.index));
        Simulation {
            files: &self.files,
            github,
            failing,
        }
        .workflow(root, inputs, 0)
    }

    fn on_pull_requests<'a>(&'a self, step: &'a Step) -> Vec<(&'a File, Start<'a>, Outcome)> {
        let starts = self.roots(step).flat_map(|root| {
            root.model
                .iter()
                .flat_map(|model| self.branches.starts(&model.on.events))
                .map(move |start| (root, start))
        });
        let with_outcome = |(root, start): (&'a File, Start<'a>)| {
            let mut outcome = self.run(root, &start.github, &json!({}), step);
            let is_first_only = start.is_once.then(|| {
                "which commit holds the fault, since `types` lacks `synchronize`".to_owned()
            });
            outcome.doubt = outcome.doubt.or(is_first_only);
            (root, start, outcome)
        };
        starts.map(with_outcome).collect()
    }

    fn is_called(&self, callee: &File) -> bool {
        self.files.iter().any(|file| {
            file.name() != callee.name() && file.leads_to(callee.name(), &self.files, 1)
        })
    }

    /// Whether it runs on any event at all, in whatever circumstances.
    fn ever_runs(&self, step: &Step) -> bool {
        self.roots(step).any(|root| {
            let github = |event: &str| {
                if event == "workflow_call" {
                    json!({})
                } else {
                    json!({ "event_name": event })
                }
            };
            // A workflow that this repository calls is taken to have no other callers.
            let mut events = root
                .events()
                .into_iter()
                .filter(|event| *event != "workflow_call" || !self.is_called(root));
            events.any(|event| {
                self.run(root, &github(event), &UNKNOWN.into(), step)
                    .is_reached
            })
        })
    }

    fn never_started(&self, step: &Step) -> Route {
        let file = self.file_of(step);
        let dead = self.roots(step).find_map(|root| {
            Some((
                root,
                self.branches
                    .dead_filter(&root.model.as_ref().ok()?.on.events)?,
            ))
        });
        if let Some((root, branch)) = dead {
            let why = format!("a filter for pull requests into `{branch}`, which does not exist");
            let fix = format!("Name `{}` under `branches`.", self.branches.default);
            Route::Green(Obstacle::new(
                why,
                fix,
                root.place(&["on", "pull_request", "branches"]),
            ))
        } else if file.events().contains(&"workflow_call") && !self.is_called(file) {
            Route::Red {
                checks: Vec::new(),
                doubt: Some("a workflow of another repository that calls this one".to_owned()),
            }
        } else {
            Route::Elsewhere(Obstacle::new(
                "triggers that no pull request fires",
                "Add `pull_request` under `on`.",
                file.place(&["on"]),
            ))
        }
    }

    fn trial(&self, step: &Step, job: &Job, failing: Option<&String>) -> Answer {
        let (file, (needs, condition)) = (self.file_of(step), simulation::needs(job));
        let result = |id: &String| json!({ "result": if Some(id) == failing { "failure" } else { "success" }, "outputs": {} });
        let github = self
            .on_pull_requests(step)
            .into_iter()
            .next()
            .map_or(json!({}), |(_, start, _)| start.github);
        let contexts = json!({ "github": github, "needs": Map::from_iter(needs.iter().map(|id| (id.clone(), result(id)))) });
        let scope = Scope {
            contexts: &contexts,
            has_succeeded: failing.is_none(),
            has_failed: Some(failing.is_some()),
        };
        let (Job::NormalJob(normal), false) = (job, scope.runs(condition) == Some(false)) else {
            let why = "is skipped, and GitHub counts a skipped check as passed";
            let fix = "Give the job `if: always()`, and have it fail unless each job that it needs has succeeded.";
            return Answer::Green(Obstacle::new(
                why,
                fix,
                file.place(&["jobs", &step.job, "if"]),
            ));
        };
        let simulation = Simulation {
            files: &self.files,
            github: &github,
            failing: None,
        };
        let outcome = simulation.steps_of(file, &step.job, normal, contexts.clone());
        let is_by_action = |index| {
            file.step(&step.job, index)
                .is_some_and(|node| node.get("uses").is_some())
        };
        match outcome.deciding {
            Some(index) => Answer::Run(
                Written::of(file, &step.job, index)
                    .ok_or_else(String::new)
                    .and_then(|it| it.seeing(&contexts).script()),
            ),
            None if outcome.red.is_empty()
                || (failing.is_none() && (0..normal.steps.len()).any(is_by_action)) =>
            {
                let fix = "Add a step that exits 1 under `if: contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')`.";
                Answer::Green(outcome.obstacle.map_or_else(
                    || Obstacle::new("stays green", fix, step.location.clone()),
                    |it| Obstacle {
                        why: format!("stays green, because of {}", it.why),
                        ..it
                    },
                ))
            }
            None => Answer::Red,
        }
    }
}

impl Service for GitHub {
    fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        for (file, (job, node)) in self
            .files
            .iter()
            .flat_map(|file| file.jobs().map(move |job| (file, job)))
        {
            let nodes = file::at(node, &["steps"]).map_or(&[][..], |steps| steps.items());
            let last_use = nodes
                .iter()
                .rposition(|node| uses_changes(&conduct::all_text(node)));
            let judges = crate::text::pattern!(
                r"test-reporter|junit-report|publish-unit-test-result|test-summary|test-results"
            );
            let last_judge = nodes.iter().rposition(|node| {
                file::at(node, &["uses"])
                    .and_then(|uses| uses.text())
                    .is_some_and(|uses| judges.is_match(uses))
            });
            let written =
                (0..nodes.len()).filter_map(|index| Some((index, Written::of(file, job, index)?)));
            steps.extend(written.map(|(index, written)| {
                written.outline(
                    job,
                    index,
                    [last_use >= Some(index), last_judge > Some(index)],
                )
            }));
        }
        steps
    }

    fn is_part_of(&self, step: &Step, file: &str) -> bool {
        self.roots(step).any(|root| root.name() == file)
    }

    fn script(&self, step: &Step) -> Result<Script, String> {
        Written::of(self.file_of(step), &step.job, step.index)
            .ok_or_else(String::new)?
            .script()
    }

    fn route(&self, step: &Step) -> Route {
        if let Err(why) = &self.file_of(step).model {
            return Route::Red {
                checks: Vec::new(),
                doubt: Some(format!("a workflow that does not load: {why}")),
            };
        }
        let mut outcomes: Vec<Outcome> = self
            .on_pull_requests(step)
            .into_iter()
            .map(|(.., outcome)| outcome)
            .collect();
        outcomes.sort_by_key(|outcome| {
            (
                outcome.red.is_empty(),
                outcome.doubt.is_some(),
                !outcome.is_reached,
            )
        });
        let checks = outcomes
            .iter()
            .flat_map(|outcome| outcome.red.clone())
            .collect();
        match outcomes.into_iter().next() {
            None => self.never_started(step),
            Some(Outcome { red, doubt, .. }) if !red.is_empty() => Route::Red { checks, doubt },
            Some(Outcome { obstacle: None, .. }) => Route::Red {
                checks,
                doubt: Some("jobs that firedrill cannot follow".to_owned()),
            },
            Some(Outcome {
                obstacle: Some(obstacle),
                is_reached: false,
                ..
            }) if self.ever_runs(step) => Route::Elsewhere(obstacle),
            Some(Outcome {
                obstacle: Some(obstacle),
                ..
            }) => Route::Green(obstacle),
        }
    }

    fn filter(&self, step: &Step) -> Option<Filter> {
        let mut starts = self.on_pull_requests(step);
        // A merge queue has no filter, and starts only when the pull request is green already.
        starts
            .retain(|(_, start, outcome)| !outcome.red.is_empty() && start.event != "merge_group");
        let all = starts
            .iter()
            .map(|(_, start, _)| start.paths.map(Patterns::of_paths))
            .collect::<Option<Vec<_>>>()?;
        let (root, start, _) = starts.first()?;
        let key = if root.at(&["on", start.event, "paths"]).is_some() {
            "paths"
        } else {
            "paths-ignore"
        };
        Some(Filter {
            location: root.place(&["on", start.event, key]),
            starts: Box::new(move |path| all.iter().any(|it| it.admits(path))),
        })
    }

    fn gathering(&self, step: &Step) -> Vec<PipelineRun> {
        let file = self.file_of(step);
        let is_aggregate = file
            .at(&["jobs", &step.job])
            .is_some_and(|job| conduct::is_aggregate(&step.job, job));
        let job = file
            .model
            .as_ref()
            .ok()
            .filter(|_| is_aggregate)
            .and_then(|model| model.jobs.get(&step.job));
        let Some(job) = job.filter(|_| !self.on_pull_requests(step).is_empty()) else {
            return Vec::new();
        };
        let is_excused = |id: &&String| {
            (0..)
                .map_while(|index| file.step(&step.job, index))
                .any(|node| conduct::excuses(node, id))
        };
        let failing = [None].into_iter().chain(
            simulation::needs(job)
                .0
                .iter()
                .filter(|id| !is_excused(id))
                .map(Some),
        );
        failing
            .map(|failing| PipelineRun {
                failing: failing.cloned(),
                answer: self.trial(step, job, failing),
            })
            .collect()
    }
}
