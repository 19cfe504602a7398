//! The `ci-step` kind: one `run:` step of a GitHub Actions workflow, which must fail on a fault.

mod bugs;
mod run;
pub mod workflow;

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::cases::{self, Case};
use super::{Guardrail, Kind};
use crate::config::text::read_leniently;
use crate::config::yaml::Document;
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Location, Planned, drills};
use crate::hazards::planting::Files;
use crate::mutate::{Language, classify};
use crate::results::Recorder;
use crate::testing::scripts::scripts_run_by;
use crate::text::spelling;
use crate::text::words::Parsed;
use workflow::{Script, Step, WORKSPACE};

const FAILS: &str = "the check fails";
const MOST_BROKEN_FILES: usize = 200;

pub(super) const KIND: Kind = Kind {
    name: "ci-step",
    settings: Settings::json_schema,
    implied: |_| false,
    build,
    failure_mode: FailureMode::VerifierTheater,
    hint: "Name a workflow's step as `kind: ci-step` in firedrill.yaml.",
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
}

struct CiStep {
    name: String,
    workspace: Workspace,
    location: Location,
    /// Or why the step cannot be run here.
    script: Result<Script, String>,
    failure_mode: FailureMode,
    cases: Vec<Case>,
    /// Whether the step has been seen to fail on broken source.
    can_fail: Cell<bool>,
    /// How long its last green run took.
    usual_time: Cell<Duration>,
}

enum Task {
    Fault {
        files: Files,
        twin: Files,
    },
    Twin(Files),
    /// Source that does not parse. It shows that the step can fail, and no more.
    BrokenSource(Files),
    Bugs,
}

/// The repository's workflow files, relative to its root.
pub fn workflows(root: &Path) -> Vec<PathBuf> {
    let folder = Path::new(".github/workflows");
    let mut files: Vec<PathBuf> = fs::read_dir(root.join(folder))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| folder.join(entry.file_name()))
        .collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "yml" || ending == "yaml"));
    files.sort();
    files
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let root = &context.checkout.root;
    let wanted =
        settings.step.ok_or_else(|| entry.error("", "a `ci-step` needs a `step`: its name, its id or its command"))?;
    let files = settings.workflow.map_or_else(
        || workflows(root),
        |file| vec![if root.join(&file).exists() { file } else { Path::new(".github/workflows").join(file) }],
    );
    let documents = files
        .iter()
        .map(|file| Document::read(&root.join(file), &file.display().to_string()))
        .collect::<Result<Vec<_>>>()?;
    let steps: Vec<_> = documents
        .iter()
        .flat_map(workflow::steps)
        .filter(|step| settings.job.as_ref().is_none_or(|job| job == step.job_name))
        .collect();
    let step = step_named(&wanted, &steps).map_err(|cause| entry.error("step", cause))?;
    let cases = cases::gather(settings.cases, settings.claims, entry, context)?;
    if cases
        .iter()
        .flat_map(|case| [&case.fault, &case.twin])
        .any(|input| !input.stdin.is_empty() || !input.args.is_empty() || input.before.is_some())
    {
        return Err(entry.error("cases", "a step can be given only `files`"));
    }
    let failure_mode = settings.failure_mode.map_or(FailureMode::VerifierTheater, |mode| mode.0);
    Ok(Box::new(CiStep {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        location: step.location(),
        script: step.script(),
        failure_mode,
        cases,
        can_fail: Cell::default(),
        usual_time: Cell::default(),
    }))
}

fn step_named<'a>(wanted: &str, steps: &'a [Step<'a>]) -> Result<&'a Step<'a>, String> {
    let mut named = steps.iter().filter(|step| step.names().any(|name| name == wanted.trim()));
    match (named.next(), named.next()) {
        (Some(step), None) => Ok(step),
        (Some(first), Some(second)) => Err(format!(
            "both {} and {} are called that; set `workflow` and `job`",
            first.location(),
            second.location()
        )),
        (None, _) => {
            let known: Vec<&str> = steps.iter().filter_map(|step| step.names().next()).collect();
            Err(spelling::unknown("step", wanted, &known))
        }
    }
}

impl CiStep {
    fn cases(&self) -> Result<Vec<Planned<Task>>> {
        let mut cases = Vec::new();
        for case in &self.cases {
            let [fault, twin] = case.drills(&self.name, self.failure_mode, FAILS);
            let (files, benign) = (case.fault.planted().files, case.twin.planted().files);
            cases.push(fault.fires(FAILS).feed(Task::Fault { files, twin: benign.clone() }));
            cases.push(twin.feed(Task::Twin(benign)));
        }
        if cases.is_empty() {
            let fault = (self.drill("fault[broken-source]", "The step fails on broken code"))
                .fires(FAILS)
                .stimulus("a syntax error at the top of the source files");
            let twin = self.drill("benign", "The step passes on the code as it is").stimulus("the project as it is");
            cases.push(fault.feed(Task::BrokenSource(self.broken_sources()?)));
            cases.push(twin.feed(Task::Twin(Files::new())));
            cases.extend(
                (self.failure_mode == FailureMode::VerifierTheater).then(|| self.bugs_drill().feed(Task::Bugs)),
            );
        }
        cases.iter_mut().for_each(|case| case.drill.location = Some(self.location.clone()));
        Ok(cases)
    }

    fn drill(&self, id: &str, name: &str) -> Drill {
        Drill::new(&self.name, id, self.failure_mode, name)
            .reason("A step that stays green on broken code checks nothing.")
    }

    /// The step's commands, with paths from the root.
    fn text(&self) -> String {
        self.script.as_ref().map_or("", |script| &script.text).replace(WORKSPACE, ".")
    }

    /// The project's source files. The step's own scripts are left out, or their crash would pass for a catch.
    fn sources(&self) -> Result<Vec<&String>> {
        let checkout = &self.workspace.checkout;
        let own = scripts_run_by(&self.text());
        let is_source = |path: &&String| Language::by_extension(path).is_some() && classify::by_path(path).is_none();
        let sources = checkout.files()?.iter().filter(is_source).filter(|path| !own.contains(path));
        let is_file = |path: &&String| checkout.root.join(path).symlink_metadata().is_ok_and(|file| file.is_file());
        Ok(sources.filter(is_file).take(MOST_BROKEN_FILES).collect())
    }

    fn broken_sources(&self) -> Result<Files> {
        let root = &self.workspace.checkout.root;
        let broken = |path: &String| format!(") this does not parse (\n{}", read_leniently(&root.join(path)));
        Ok(self.sources()?.into_iter().map(|path| (path.clone(), broken(path))).collect())
    }
}

impl Guardrail for CiStep {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.cases()?, |task| self.carry_out(task))?;
        recorder.note(format!(
            "Only the step at {} was run. Whether its workflow is triggered, and is a required check, was not seen.",
            self.location
        ));
        recorder.notes(self.workspace.close());
        Ok(())
    }
}
