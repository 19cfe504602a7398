//! The `ci-step` kind: one `run:` step of a GitHub Actions workflow, which must fail on a fault.

pub mod workflow;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::cases::{self, Case};
use super::planting::{self, Files};
use super::shorthand::{broken, drills, fired, quiet};
use super::stage::{Stage, require_plain};
use super::{Context, Kind};
use crate::config::Entry;
use crate::config::yaml::Document;
use crate::drill::{Drill, FailureMode, Finding, Findings, Guardrail, Location, Observation, Observed, Runner};
use crate::host::process::{Command, Ending};
use crate::host::worktree::{Call, Worktree};
use crate::mutate::{Language, classify};
use crate::rules::glob::is_inner_path;
use crate::rules::quoting::is_plain_word;
use crate::rules::words::Parsed;
use crate::rules::{pattern, spelling};
use workflow::{Script, WORKSPACE};

const FAILS: &str = "the check fails";
const MOST_BROKEN_FILES: usize = 200;

fn swallow() -> &'static Regex {
    pattern!(r"(?m)\|\|\s*(true\b|:\s*$|exit 0|echo\b.*)|^\s*set \+e\s*$|;\s*exit 0\s*$")
}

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
    stage: Stage,
    location: Location,
    /// Or why the step cannot be run here.
    script: Result<Script, String>,
    failure_mode: FailureMode,
    cases: Vec<Case>,
}

enum Task {
    Fault { files: Files, twin: Files },
    Twin(Files),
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
    let step = match &steps.iter().filter(|step| step.names().any(|name| name == wanted.trim())).collect::<Vec<_>>()[..]
    {
        [step] => *step,
        [] => {
            return Err(entry.error(
                "step",
                spelling::unknown(
                    "step",
                    &wanted,
                    &steps.iter().filter_map(|step| step.names().next()).collect::<Vec<_>>(),
                ),
            ));
        }
        [first, second, ..] => {
            return Err(entry.error(
                "step",
                format!(
                    "both {} and {} are called that; set `workflow` and `job`",
                    first.location(),
                    second.location()
                ),
            ));
        }
    };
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
        stage: context.stage(entry),
        location: step.location(),
        script: step.script(),
        failure_mode,
        cases,
    }))
}

/// On a runner the workspace's path needs no quotes, and steps count on that. Where the project's
/// folder has a name that a shell would split or run, a link stands in for it.
fn workspace(worktree: &Worktree) -> Result<PathBuf> {
    if is_plain_word(&worktree.root.to_string_lossy()) {
        return Ok(worktree.root.clone());
    }
    let link = worktree.private.join("workspace");
    if !link.is_symlink() {
        std::os::unix::fs::symlink(&worktree.root, &link)?;
    }
    Ok(link)
}

impl CiStep {
    fn cases(&self) -> Result<Vec<(Drill, Task)>> {
        let mut cases = Vec::new();
        for case in &self.cases {
            let [fault, twin] = case.drills(&self.name, self.failure_mode, FAILS);
            let (files, benign) = (case.fault.planted().files, case.twin.planted().files);
            cases.extend([
                (fault.fires(FAILS), Task::Fault { files, twin: benign.clone() }),
                (twin, Task::Twin(benign)),
            ]);
        }
        if cases.is_empty() {
            let drill = |id, name| {
                Drill::new(&self.name, id, self.failure_mode, name)
                    .reason("A step that stays green on broken code checks nothing.")
            };
            let fault = drill("fault[broken-source]", "The step fails on broken code")
                .fires(FAILS)
                .stimulus("a syntax error at the top of the source files");
            let twin = drill("benign", "The step passes on the code as it is").stimulus("the project as it is");
            cases.extend([
                (fault, Task::Fault { files: self.broken_sources()?, twin: Files::new() }),
                (twin, Task::Twin(Files::new())),
            ]);
        }
        Ok(cases.into_iter().map(|(drill, task)| (drill.at(Some(self.location.clone())), task)).collect())
    }

    /// The step's own scripts stay whole, or their crash would pass for a catch.
    fn broken_sources(&self) -> Result<Files> {
        let checkout = &self.stage.checkout;
        let is_run = |path: &String| {
            self.script.as_ref().is_ok_and(|script| {
                let words: Vec<&str> =
                    script.text.split_whitespace().map(|word| word.trim_start_matches("./")).collect();
                let runs = |before: &str| {
                    ["", "&&", "then"].contains(&before)
                        || Language::by_interpreter(before.trim_end_matches('3')).is_some()
                };
                std::iter::once("")
                    .chain(words.iter().copied())
                    .zip(&words)
                    .any(|(before, word)| word == path && (runs(before) || path.ends_with(".sh")))
            })
        };
        let sources = checkout.files()?.iter().filter(|path| {
            Language::by_extension(path).is_some() && classify::by_path(path).is_none() && !is_run(path)
        });
        let break_it = |path: &String| {
            Some((
                path.clone(),
                format!(") this does not parse (\n{}", fs::read_to_string(checkout.root.join(path)).ok()?),
            ))
        };
        Ok(sources
            .filter(|path| !checkout.root.join(path).is_symlink())
            .filter_map(break_it)
            .take(MOST_BROKEN_FILES)
            .collect())
    }

    /// Runs `text` under `shell` on a commit of the files.
    fn execute(&self, script: &Script, text: &str, shell: &[String], files: &Files) -> Result<Observed> {
        self.stage.observe(|worktree| {
            planting::stage(worktree, files)?;
            if worktree.top.join(".git").exists() {
                planting::commit(worktree)?;
            }
            let workspace = workspace(worktree)?;
            if text.contains(WORKSPACE) {
                require_plain(&workspace)?;
            }
            let placed = |text: &str| text.replace(WORKSPACE, &workspace.to_string_lossy());
            let file = worktree.private.join("step.sh");
            fs::write(&file, placed(text))?;
            let words: Vec<String> = shell.iter().map(|word| word.replace("{0}", &file.to_string_lossy())).collect();
            let own_file = |name: &str| (format!("GITHUB_{name}"), OsString::from(worktree.private.join(name)));
            let mut variables: Vec<(String, OsString)> = ["OUTPUT", "ENV", "PATH", "STEP_SUMMARY"].map(own_file).into();
            variables.extend(
                [
                    ("CI", "true".into()),
                    ("GITHUB_ACTIONS", "true".into()),
                    ("GITHUB_WORKSPACE", workspace.clone().into()),
                    ("RUNNER_TEMP", worktree.private.join("tmp").into()),
                ]
                .map(|(name, value)| (name.to_owned(), value)),
            );
            variables.extend(script.variables.iter().map(|(name, value)| (name.clone(), placed(value).into())));
            let folder = script
                .folder
                .as_deref()
                .map(|folder| folder.trim_start_matches(WORKSPACE).trim_start_matches("./").trim_matches('/'))
                .filter(|folder| is_inner_path(folder));
            let call = Call {
                variables,
                inherit: Some(|name| !name.starts_with("GITHUB_")),
                folder: folder.map(|folder| worktree.root.join(folder)),
                ..Call::default()
            };
            let run =
                worktree.call(&Command::Program(words[0].clone(), words[1..].to_vec()), &call, self.stage.limits())?;
            let observed = match run.ending {
                Ending::Exited(0) => quiet("the check stays green"),
                Ending::Exited(1..=125) => fired(FAILS, format!("the step failed: {}", run.ending)),
                _ => broken(format!("the step did not run to its end: {}", run.ending)),
            };
            Ok(observed.detail(run.last_words()))
        })
    }

    fn carry_out(&self, task: &Task) -> Result<Finding> {
        let script = match &self.script {
            Ok(script) => script,
            Err(why) => {
                return Ok(Finding::Skipped(
                    format!("the step cannot be run: {why}"),
                    "Move the check into a script that needs no such input, and drill a step that calls it.".to_owned(),
                ));
            }
        };
        let run = |files| self.execute(script, &script.text, &script.shell, files);
        let install = "Make the step pass on sound code. If earlier steps install what it needs, do that in `setup`.";
        let (files, twin) = match task {
            Task::Twin(files) => return Ok(Finding::executed(run(files)?.fix(install))),
            Task::Fault { files, .. } if files.is_empty() => {
                return Ok(Finding::Skipped(
                    "there is no source file to break".to_owned(),
                    "Give the step a fault under `cases` or `claims`.".to_owned(),
                ));
            }
            Task::Fault { files, twin } => (files, twin),
        };
        let observed = run(files)?;
        Ok(Finding::executed(match (&observed.observation, &script.excuse) {
            (_, Some((excuse, location))) => quiet(format!("the check stays green, because of {excuse}"))
                .fix(format!("Remove {excuse}."))
                .at(Some(location.clone())),
            (Observation::Quiet, _) => self.why_green(script, files, observed)?,
            (Observation::Fired(_), _) if run(twin)?.observation != Observation::Quiet => {
                broken("not credited, because the step fails without the fault too").fix(install)
            }
            _ => observed.fix(install),
        }))
    }

    /// Runs the step again without each thing that could hide a failure, to name the one that does.
    fn why_green(&self, script: &Script, files: &Files, green: Observed) -> Result<Observed> {
        let fails = |text: &str, shell: &[String]| {
            Ok::<_, anyhow::Error>(matches!(
                self.execute(script, text, shell, files)?.observation,
                Observation::Fired(_)
            ))
        };
        let strict = ["bash", "-eo", "pipefail", "{0}"].map(str::to_owned);
        let is_shell = script.shell[0].ends_with("sh");
        Ok(if is_shell && !script.shell.join(" ").contains("-eo pipefail") && fails(&script.text, &strict)? {
            let actual = format!(
                "the check stays green: under `{}`, without pipefail, a pipe or a later command hides the failure",
                script.shell.join(" ")
            );
            green.actual(actual).fix("Set `shell: bash` on the step, which turns on -e and pipefail.")
        } else if let Some(found) = swallow().find(&script.text).filter(|_| is_shell)
            && fails(&swallow().replace_all(&script.text, ""), &strict)?
        {
            green
                .actual(format!("the check stays green: `{}` hides the failure", found.as_str().trim()))
                .fix(format!("Remove `{}`.", found.as_str().trim()))
        } else {
            green.fix("Make the step exit non-zero on this fault. If it checks for something else, say what under `cases` or `claims`.")
        })
    }
}

impl Guardrail for CiStep {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn run(&self, runner: &Runner) -> Result<Findings> {
        let mut findings = runner.examine(&self.cases()?, |task| self.carry_out(task))?;
        findings.notes.push(format!(
            "Only the step at {} was run. Whether its workflow is triggered, and is a required check, was not seen.",
            self.location
        ));
        findings.notes.extend(self.stage.close());
        planting::redact_all(&mut findings, self.cases.iter().flat_map(|case| case.fault.templates()));
        Ok(findings)
    }
}
