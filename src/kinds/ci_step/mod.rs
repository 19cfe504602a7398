//! The `ci-step` kind: whether a failing check turns the pull request red, on GitHub Actions or GitLab CI.

pub mod files;
mod github;
mod gitlab;
mod named;
mod observe;
mod reading;
mod run;
pub mod service;

use std::collections::HashSet;
use std::convert::Infallible;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::cases::{self, Case};
use super::protection::{self, EXPORT, Protection};
use super::{Guardrail, Kind};
use crate::config::values::Strings;
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{
    Drill, FailureMode, Observation, Observed, Planned, Severity, Step, drills, number_repeats,
};
use crate::results::Recorder;
use crate::text::spelling;
use crate::text::words::Parsed;
use files::{Files, Found};
use named::{Named, Task};
use observe::Observer;
use service::{Answer, PipelineRun, Route};

const FAILS: &str = "the check fails";

pub(super) const KIND: Kind = Kind {
    name: "ci-step",
    settings: Settings::json_schema,
    implied,
    build,
    failure_mode: FailureMode::VerifierTheater,
    hint: "Name a workflow, or one of its steps, as `kind: ci-step` in firedrill.yaml.",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    workflow: Option<PathBuf>,
    job: Option<String>,
    step: Option<String>,
    failure_mode: Option<Parsed<FailureMode>>,
    cases: Option<Vec<Case>>,
    claims: Option<Vec<String>>,
    protection: Option<Strings>,
}

struct CiStep {
    name: String,
    workspace: Workspace,
    failure_mode: FailureMode,
    named: Option<Named>,
    /// The other steps of its workflow, which are only read.
    others: Vec<Found>,
    /// Why files could not be read.
    unread: Vec<String>,
    protection: Option<Protection>,
    is_configured: bool,
}

/// Until the config names a workflow there are only notes to give, so it is there only if it has one.
fn implied(context: &Context) -> bool {
    let has_notes = || {
        CiStep::new(&Entry::implied(KIND.name), context).is_ok_and(|it| {
            !it.unread.is_empty() || it.cases().is_ok_and(|cases| !cases.is_empty())
        })
    };
    let is_name_taken = context
        .config
        .iter()
        .flat_map(|config| &config.entries)
        .any(|entry| entry.name == KIND.name);
    !is_name_taken && files::has_any(&context.checkout.root) && has_notes()
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    Ok(Box::new(CiStep::new(entry, context)?))
}

fn step_named<'a>(wanted: &str, steps: &[&'a Found]) -> Result<&'a Found, String> {
    let mut named = steps
        .iter()
        .filter(|found| found.step.names.iter().any(|name| name == wanted.trim()));
    match (named.next(), named.next()) {
        (Some(found), None) => Ok(found),
        (Some(first), Some(second)) => Err(format!(
            "both {} and {} are called that; set `workflow` and `job`",
            first.step.location, second.step.location
        )),
        (None, _) => Err(spelling::unknown(
            "step",
            wanted,
            &Vec::from_iter(
                steps
                    .iter()
                    .filter_map(|found| found.step.names.first())
                    .map(String::as_str),
            ),
        )),
    }
}

/// Whether an earlier entry of the config reads this workflow, so that its findings stand once.
fn is_read_earlier(entry: &Entry, context: &Context, steps: &[Found]) -> bool {
    let names = |other: &Entry| match (
        other.value::<PathBuf>("workflow"),
        other.value::<String>("step"),
    ) {
        (Some(file), _) => steps
            .iter()
            .any(|found| found.is_part_of(&files::path_of(&context.checkout.root, &file))),
        (None, Some(name)) => steps.iter().any(|found| found.step.names.contains(&name)),
        (None, None) => false,
    };
    let earlier = context
        .config
        .iter()
        .flat_map(|config| &config.entries)
        .take_while(|other| other.name != entry.name);
    earlier.filter(|other| other.kind == KIND.name).any(names)
}

impl CiStep {
    fn new(entry: &Entry, context: &Context) -> Result<Self> {
        let settings: Settings = entry.settings()?;
        if entry.is_configured() && settings.step.is_none() && settings.workflow.is_none() {
            return Err(
                entry.error("", "a `ci-step` needs a `step`: its name, its id or its command; or a `workflow` to read")
            );
        }
        let workflow = settings
            .workflow
            .map(|file| files::path_of(&context.checkout.root, &file));
        let Files {
            mut steps, errors, ..
        } = Files::read(&context.checkout, workflow.as_deref())?;
        let is_meant = |file: &str| workflow.as_ref().is_none_or(|workflow| workflow == file);
        let mut errors: Vec<_> = errors
            .into_iter()
            .filter(|(file, _)| is_meant(file))
            .map(|(_, error)| error)
            .collect();
        let is_elsewhere = |name: &String| {
            workflow.is_none() && steps.iter().any(|found| found.step.names.contains(name))
        };
        if entry.is_configured()
            && !errors.is_empty()
            && !settings.step.as_ref().is_some_and(is_elsewhere)
        {
            return Err(errors.remove(0));
        }
        steps.retain(|found| {
            workflow
                .as_ref()
                .is_none_or(|workflow| found.is_part_of(workflow))
        });
        let in_job: Vec<&Found> = steps
            .iter()
            .filter(|found| {
                settings
                    .job
                    .as_ref()
                    .is_none_or(|job| *job == found.step.job)
            })
            .collect();
        let found = settings
            .step
            .map(|name| step_named(&name, &in_job).cloned())
            .transpose()
            .map_err(|cause| entry.error("step", cause))?;
        let cases = cases::gather(settings.cases, settings.claims, entry, context)?;
        if cases
            .iter()
            .flat_map(|case| [&case.fault, &case.twin])
            .any(|input| {
                !input.stdin.is_empty() || !input.args.is_empty() || input.before.is_some()
            })
        {
            return Err(entry.error("cases", "a step can be given only `files`"));
        }
        match &found {
            Some(Found { step, .. }) => steps.retain(|other| other.is_part_of(&step.location.file)),
            None if !cases.is_empty() || settings.job.is_some() => {
                return Err(entry.error("", "`job`, `cases` and `claims` need a `step`"));
            }
            None => {}
        }
        let is_read = is_read_earlier(entry, context, &steps) && found.is_some();
        steps.retain(|other| {
            !is_read
                && found.as_ref().is_none_or(|it| {
                    (&it.step.location, &it.step.job, it.step.index)
                        != (&other.step.location, &other.step.job, other.step.index)
                })
        });
        Ok(Self {
            name: entry.name.clone(),
            workspace: context.workspace(entry),
            failure_mode: settings
                .failure_mode
                .map_or(FailureMode::VerifierTheater, |mode| mode.0),
            named: found.map(|found| Named::new(found, cases)),
            others: steps,
            unread: errors.iter().map(ToString::to_string).collect(),
            protection: protection::read(settings.protection, entry, context)?,
            is_configured: entry.is_configured(),
        })
    }

    fn drill(&self, id: &str, name: &str) -> Drill {
        Drill::new(&self.name, id, self.failure_mode, name)
    }

    /// What reading shows about one step.
    fn read(&self, found: &Found, kind: &str, name: &str, mut observed: Observed) -> Planned<Task> {
        let step = &found.step;
        let file = step.location.file.rsplit('/').next().unwrap_or_default();
        let place = if kind == "aggregate" || step.name() == step.job {
            step.job.clone()
        } else {
            format!("{}/{}", step.job, step.name())
        };
        if !self.is_configured {
            observed.diagnosis.headline = observed
                .location
                .as_ref()
                .map(|place| format!("{place}: {}", observed.actual));
        }
        (self
            .drill(&format!("{kind}[{file}/{place}]"), name)
            .fires(FAILS)
            .at(Some(step.location.clone())))
        .severity(if self.is_configured {
            Severity::Warning
        } else {
            Severity::Note
        })
        .stimulus("a pull request on which its command fails")
        .reason(
            "A check guards nothing unless its failure keeps the pull request from being merged.",
        )
        .known(observed)
    }

    /// Where the config allows it, a script that only running can judge is run. It has nothing but tests and echoes in it.
    fn aggregate(&self, found: &Found, trials: Vec<PipelineRun>) -> Planned<Task> {
        let can_run = self.is_configured
            && trials
                .iter()
                .any(|trial| matches!(trial.answer, Answer::Run(Ok(_))));
        let Ok(observed) = found.aggregate(trials, |_| Ok::<_, Infallible>(None));
        let must_run = can_run && !observed.is_check();
        let planned = self.read(
            found,
            "aggregate",
            "The job fails when one that it needs does",
            observed,
        );
        if must_run {
            planned.drill.feed(Task::Aggregate(Box::new(found.clone())))
        } else {
            planned
        }
    }

    /// The first checks of a named workflow whose way to the pull request files do not show.
    fn unfollowed(&self) -> Result<Vec<String>> {
        let files = self.workspace.checkout.files()?;
        let checks = self
            .others
            .iter()
            .filter(|found| self.is_configured && !found.checks.is_empty());
        let open = checks
            .map(|found| found.check(files))
            .filter(|it| !it.is_check() && !it.actual.is_empty());
        Ok(open.take(3).map(|observed| observed.actual).collect())
    }

    fn cases(&self) -> Result<Vec<Planned<Task>>> {
        let (files, mut cases) = (self.workspace.checkout.files()?, Vec::new());
        let named = self.named.as_ref().map(|named| &named.found);
        let mut jobs: HashSet<_> = named
            .iter()
            .map(|found| (&found.step.location.file, &found.step.job))
            .collect();
        for found in &self.others {
            if !found.checks.is_empty() {
                cases.push(self.read(
                    found,
                    "check",
                    "The check can fail a pull request",
                    found.check(files),
                ));
            } else if jobs.insert((&found.step.location.file, &found.step.job)) {
                let trials =
                    Some(found.service.gathering(&found.step)).filter(|trials| !trials.is_empty());
                cases.extend(trials.map(|trials| self.aggregate(found, trials)));
            }
        }
        if let Some(protection) = &self.protection {
            let checks = self
                .others
                .iter()
                .filter(|found| !found.checks.is_empty())
                .chain(named);
            cases.extend(checks.map(|found| {
                self.read(
                    found,
                    "required",
                    "The check must pass before a merge",
                    found.required(protection),
                )
            }));
        }
        let mut causes = HashSet::new();
        cases.retain(|case| match &case.step {
            Step::Known(observed) if self.is_configured => observed.is_check(),
            Step::Known(observed) => {
                observed.observation == Observation::Defect
                    && causes.insert(observed.diagnosis.cause.clone())
            }
            Step::Feed(_) => true,
        });
        cases.splice(0..0, self.named.iter().flat_map(|named| named.plan(self)));
        number_repeats(&mut cases);
        Ok(cases)
    }
}

impl Guardrail for CiStep {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(if self.is_configured {
            drills(self.cases()?)
        } else {
            Vec::new()
        })
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        let observer = self.named.as_ref().map(|named| Observer {
            named,
            workspace: &self.workspace,
        });
        let cases = self.cases()?;
        recorder.carry_out(&cases, |task| match task {
            Task::Aggregate(found) => observe::aggregate(found, &self.workspace),
            _ => observer
                .as_ref()
                .map_or(Ok(Observed::not_applicable()), |it| it.carry_out(task)),
        })?;
        recorder.notes(self.unfollowed()?);
        recorder.notes(
            self.unread.iter().map(|error| {
                format!("A CI file does not load, so none of its checks runs: {error}")
            }),
        );
        if cases.is_empty() && self.is_configured {
            let skip = Observed::unknown(
                "the workflow has no check that firedrill recognises and can follow",
            )
            .fix("Name the `step` that checks.");
            recorder.observed(
                &self
                    .drill("workflow", "The workflow has a check")
                    .fires(FAILS),
                skip,
                None,
            );
        }
        if let Some(named) = &self.named {
            if let (
                Route::Red {
                    doubt: Some(doubt), ..
                },
                false,
            ) = (&named.route, named.is_aggregate())
            {
                recorder.caveat(
                    &self.name,
                    None,
                    format!("whether it fails a pull request depends on {doubt}"),
                );
            }
            recorder.note(format!(
                "Only the step at {} was run on seeded faults; the rest of its workflow was read.",
                named.found.step.location
            ));
        }
        recorder.note(match (self.is_configured, &self.protection) {
            (false, _) => "To make such findings in a workflow count, name it under `kind: ci-step` in firedrill.yaml.".to_owned(),
            (true, Some(Protection { branch, .. })) => format!("Required checks are those in the export for {branch}, which may be out of date."),
            (true, None) => format!("Whether a red check blocks a merge was not seen. On GitHub, save {EXPORT} and name it under `protection`."),
        });
        recorder.notes(self.workspace.close());
        Ok(())
    }

    fn summary(&self) -> Option<String> {
        (!self.is_configured).then(|| "read, and not run".to_owned())
    }
}
