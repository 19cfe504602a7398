//! The `ci-step` kind: whether a failing check turns the pull request red, on GitHub Actions or GitLab CI.
//!
//! How much is done depends on what the config names:
//!
//! - Nothing: every CI file is read, and only findings are reported.
//! - A `workflow`: that file is read, and its sound checks are reported too.
//! - A `step`: that step is also run on seeded faults, which are flaws that it must fail on.
//!
//! `github` and `gitlab` model the two services behind the trait in `service`. The other modules work with either.

mod aggregate;
pub mod files;
mod github;
mod gitlab;
mod hidden_failure;
pub mod inventory;
mod named;
mod observe;
mod plan;
mod reading;
mod run;
pub mod service;
mod settings;

use anyhow::Result;
use schemars::JsonSchema;

use super::protection::{EXPORT_COMMAND, Protection};
use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, drills};
use crate::results::Recorder;
use crate::results::inventory::Item;
use files::FoundStep;
use named::NamedStep;
use observe::Observer;
use plan::Task;
use service::FailureEffect;
use settings::Settings;

/// The trigger of this kind: what every fault is expected to cause.
const CHECK_FAILS: &str = "the check fails";

pub(super) const KIND: Kind = Kind {
    name: "ci-step",
    settings: Settings::json_schema,
    is_implied,
    build,
    failure_mode: FailureMode::VerifierTheater,
    hint: "Name a workflow, or one of its steps, as `kind: ci-step` in firedrill.yaml.",
};

/// One `ci-step` guardrail.
struct CiStep {
    name: String,
    workspace: Workspace,
    failure_mode: FailureMode,
    /// The step that the config names, which is run.
    named_step: Option<NamedStep>,
    /// The steps that are only read.
    other_steps: Vec<FoundStep>,
    /// The branch's rules, if the config names an export of them.
    protection: Option<Protection>,
    /// False if the guardrail exists only because the project has CI files.
    is_configured: bool,
}

/// Whether to add this guardrail although the config does not list it. Such a guardrail reports only
/// findings, so it is added only if it has one.
fn is_implied(context: &Context) -> bool {
    let is_name_taken = context
        .config
        .iter()
        .flat_map(|config| &config.entries)
        .any(|entry| entry.name == KIND.name);
    if is_name_taken || !files::has_ci_files(&context.checkout.root) {
        return false;
    }

    let Ok(guardrail) = CiStep::new(&Entry::implied(KIND.name), context) else {
        return false;
    };
    guardrail
        .planned_drills()
        .is_ok_and(|plan| !plan.is_empty())
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    Ok(Box::new(CiStep::new(entry, context)?))
}

impl Guardrail for CiStep {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        let plan = self.planned_drills()?;
        recorder.carry_out(&plan, |task| self.carry_out(task))?;

        recorder.account_for(self.account_for_checks()?);
        if plan.is_empty() && self.is_configured {
            self.record_lack_of_checks(recorder);
        }
        if let Some(named_step) = &self.named_step {
            self.record_limits_of_run(named_step, recorder);
        }
        if self.is_configured {
            recorder.note(self.closing_note());
        }
        recorder.notes(self.workspace.close());
        Ok(())
    }

    fn summary(&self) -> Option<String> {
        if self.is_configured {
            None
        } else {
            Some("read, and not run".to_owned())
        }
    }
}

impl CiStep {
    /// Starts a drill that belongs to this guardrail.
    fn drill(&self, id: &str, name: &str) -> Drill {
        Drill::new(&self.name, id, self.failure_mode, name)
    }

    /// Carries out a drill for which something has to be run.
    fn carry_out(&self, task: &Task) -> Result<Observed> {
        match (task, &self.named_step) {
            (Task::Aggregate(found), _) => aggregate::judge_by_running(found, &self.workspace),
            (Task::Named(task), Some(named_step)) => {
                Observer::carry_out(named_step, &self.workspace, task)
            }
            (Task::Named(_), None) => Ok(Observed::not_applicable()),
        }
    }

    /// Returns what became of each check that this guardrail read or ran.
    fn account_for_checks(&self) -> Result<Vec<Item>> {
        let project_files = self.workspace.checkout.files()?;
        let mut items = Vec::new();
        for found in self.other_steps.iter().filter(|found| found.is_check()) {
            let item = inventory::read_check(found, project_files);
            // A defect has had a drill of this guardrail.
            items.push(if item.defect.is_some() {
                item.with_defect(None).exercised()
            } else {
                item
            });
        }
        if let Some(named_step) = &self.named_step {
            items.push(inventory::item(&named_step.found).exercised());
            items.extend(named_step.skipped_tests.take());
        }
        Ok(items)
    }

    /// Records a skipped drill, so that a workflow with nothing to drill does not pass by default.
    fn record_lack_of_checks(&self, recorder: &mut Recorder) {
        let drill = self
            .drill("workflow", "The workflow has a check")
            .fires(CHECK_FAILS);
        let observed =
            Observed::unknown("the workflow has no check that firedrill recognises and can follow")
                .fix("Set `step` to the step that runs the check.");
        recorder.record(&drill, observed, None);
    }

    /// Records what running the named step alone could not show: a note, and a caveat if the step's
    /// effect on a pull request is uncertain.
    fn record_limits_of_run(&self, named_step: &NamedStep, recorder: &mut Recorder) {
        if let FailureEffect::Red {
            depends_on: Some(unknown),
            ..
        } = &named_step.route
            && !named_step.is_aggregate()
        {
            recorder.caveat(
                &self.name,
                None,
                format!("whether it fails a pull request depends on {unknown}"),
            );
        }
        recorder.note(format!(
            "Only the step at {} was run on seeded faults; the rest of its workflow was read.",
            named_step.found.step.location
        ));
    }

    /// Returns the note that says what the user could configure next, or what the export of the
    /// branch's protection rules leaves open.
    fn closing_note(&self) -> String {
        match &self.protection {
            Some(protection) => format!(
                "Required checks are those in the export for {}, which may be out of date.",
                protection.branch
            ),
            None => format!(
                "No file shows whether a red check blocks a merge. On GitHub, save the output of {EXPORT_COMMAND}, \
                 and name that file under `protection`."
            ),
        }
    }
}
