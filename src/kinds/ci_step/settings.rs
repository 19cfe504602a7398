//! Builds a `ci-step` guardrail from its entry in the config: which step is run, and which steps are only read.

use std::path::PathBuf;

use anyhow::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::files::{self, CiFiles, FoundStep};
use super::named::NamedStep;
use super::{CiStep, KIND};
use crate::config::values::Strings;
use crate::config::{Context, Entry};
use crate::drill::FailureMode;
use crate::kinds::cases::{self, Case};
use crate::kinds::protection;
use crate::text::spelling;
use crate::text::words::Parsed;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// The CI file to read. With `step`, it is needed only when several steps have that name.
    workflow: Option<PathBuf>,
    /// The job that `step` is in. It is needed only when several steps have that name.
    job: Option<String>,
    /// The step to run on seeded faults: its name, id or command. On GitLab, the job's name.
    step: Option<String>,
    /// The failure mode that the drills count towards. The default is Verifier Theater.
    failure_mode: Option<Parsed<FailureMode>>,
    /// Your own faults, as `files`, which the step must fail on.
    cases: Option<Vec<Case>>,
    /// Hazards that the step must fail on, such as `aws-key` for a secret scanner.
    claims: Option<Vec<String>>,
    /// One or more files with the default branch's rules, exported with `gh api`.
    protection: Option<Strings>,
}

impl CiStep {
    /// Reads the CI files, and checks the entry's settings against them.
    pub(super) fn new(entry: &Entry, context: &Context) -> Result<Self> {
        let settings: Settings = entry.settings()?;
        if entry.is_configured() && settings.step.is_none() && settings.workflow.is_none() {
            let cause = "a `ci-step` needs a `step` to run (its name, id or command), \
                         or a `workflow` to read";
            return Err(entry.error("", cause));
        }

        let steps = read_steps(&settings, entry, context)?;
        let named = match &settings.step {
            Some(name) => {
                let found = find_step(&steps, name, settings.job.as_deref());
                Some(found.map_err(|cause| entry.error("step", cause))?.clone())
            }
            None => None,
        };

        let cases = cases::gather(settings.cases, settings.claims, entry, context)?;
        if !cases.iter().all(has_only_files) {
            return Err(entry.error("cases", "a step can be given only `files`"));
        }
        if named.is_none() && (!cases.is_empty() || settings.job.is_some()) {
            return Err(entry.error("", "`job`, `cases` and `claims` need a `step`"));
        }

        let other_steps = match &named {
            Some(named) => steps_to_read_beside(named, steps, entry, context),
            None => steps,
        };
        Ok(Self {
            name: entry.name.clone(),
            workspace: context.workspace(entry),
            failure_mode: settings
                .failure_mode
                .map_or(FailureMode::VerifierTheater, |mode| mode.0),
            named_step: named.map(|found| NamedStep::new(found, cases)),
            other_steps,
            protection: protection::read(settings.protection, entry, context)?,
            is_configured: entry.is_configured(),
        })
    }
}

/// Reads the steps of the workflow that the settings name, or of every CI file if they name none. Fails if a file that a
/// configured guardrail may need does not load.
fn read_steps(settings: &Settings, entry: &Entry, context: &Context) -> Result<Vec<FoundStep>> {
    let workflow = settings
        .workflow
        .as_ref()
        .map(|file| files::resolve_workflow_path(&context.checkout.root, file));
    let CiFiles {
        mut steps,
        mut errors,
    } = CiFiles::read(&context.checkout, workflow.as_deref())?;
    if let Some(workflow) = &workflow {
        steps.retain(|found| found.is_part_of(workflow));
        errors.retain(|error| error.file == *workflow);
    }
    let mut load_errors: Vec<Error> = errors.into_iter().map(|error| error.cause).collect();

    // If the config names only a step and that step was found, the inventory reports a broken file beside it.
    let is_step_found_anyway = workflow.is_none()
        && settings
            .step
            .as_ref()
            .is_some_and(|name| steps.iter().any(|found| found.step.has_name(name)));
    if entry.is_configured() && !load_errors.is_empty() && !is_step_found_anyway {
        return Err(load_errors.remove(0));
    }
    Ok(steps)
}

/// Finds the one step with this name, id or command, in `job` if one is given. The error is a message for the user.
fn find_step<'a>(
    steps: &'a [FoundStep],
    name: &str,
    job: Option<&str>,
) -> Result<&'a FoundStep, String> {
    let candidates: Vec<&FoundStep> = steps
        .iter()
        .filter(|found| job.is_none_or(|job| job == found.step.job))
        .collect();
    let matches: Vec<&FoundStep> = candidates
        .iter()
        .copied()
        .filter(|found| found.step.has_name(name.trim()))
        .collect();

    match matches[..] {
        [found] => Ok(found),
        [first, second, ..] => Err(format!(
            "the steps at {} and {} both have that name; set `workflow` and `job` to choose one",
            first.step.location, second.step.location
        )),
        [] => {
            let known_names: Vec<&str> = candidates
                .iter()
                .filter_map(|found| found.step.names.first())
                .map(String::as_str)
                .collect();
            Err(spelling::unknown("step", name, &known_names))
        }
    }
}

/// Whether the case consists of files alone. A step has no standard input or arguments that a case could fill.
fn has_only_files(case: &Case) -> bool {
    [&case.fault, &case.twin]
        .iter()
        .all(|input| input.stdin.is_empty() && input.args.is_empty() && input.before.is_none())
}

/// Returns the other steps of the named step's workflow. Returns none if an earlier entry of the config reads that
/// workflow already, so that its findings are reported once.
fn steps_to_read_beside(
    named: &FoundStep,
    mut steps: Vec<FoundStep>,
    entry: &Entry,
    context: &Context,
) -> Vec<FoundStep> {
    steps.retain(|found| found.is_part_of(&named.step.location.file));

    let is_read_earlier = context
        .config
        .iter()
        .flat_map(|config| &config.entries)
        .take_while(|other| other.name != entry.name)
        .any(|other| other.kind == KIND.name && refers_to_any(other, &steps, context));
    if is_read_earlier {
        return Vec::new();
    }

    steps.retain(|found| !found.step.is_same_as(&named.step));
    steps
}

/// Whether the entry names one of these steps, or a workflow that one of them is part of.
fn refers_to_any(entry: &Entry, steps: &[FoundStep], context: &Context) -> bool {
    if let Some(file) = entry.value::<PathBuf>("workflow") {
        let workflow = files::resolve_workflow_path(&context.checkout.root, &file);
        return steps.iter().any(|found| found.is_part_of(&workflow));
    }
    entry
        .value::<String>("step")
        .is_some_and(|name| steps.iter().any(|found| found.step.has_name(&name)))
}
