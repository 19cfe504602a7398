//! The `command` kind: any other guardrail, described in YAML alone.

use anyhow::Result;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::cases::{self, Case, Input};
use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, Planned, drills};
use crate::hazards::planting;
use crate::host::process::{Command, Finished};
use crate::host::site::Call;
use crate::results::Recorder;
use crate::text::words::Parsed;

const ANY_TRIGGER: &str = "any trigger";

pub(super) const KIND: Kind = Kind {
    name: "command",
    settings: Settings::json_schema,
    implied: |_| false,
    build,
    failure_mode: FailureMode::RunItself,
    hint: "Describe any other guardrail as `kind: command` in firedrill.yaml.",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    command: Option<Command>,
    failure_mode: Option<Parsed<FailureMode>>,
    fired: Option<Fired>,
    trigger: Option<String>,
    pass_files: Option<bool>,
    cases: Option<Vec<Case>>,
    claims: Option<Vec<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `exit` or `output`")]
struct Fired {
    exit: Option<Vec<i32>>,
    output: Option<String>,
}

/// How to read a run.
struct Reading {
    exits: Vec<i32>,
    output: Option<Regex>,
    trigger: Option<Regex>,
}

struct Custom {
    name: String,
    workspace: Workspace,
    command: Command,
    failure_mode: FailureMode,
    reading: Reading,
    pass_files: bool,
    cases: Vec<Case>,
}

enum Task<'a> {
    Fault(&'a Case),
    Twin(&'a Case),
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let missing = |what: &str| entry.error("", format!("a `command` guardrail needs {what}"));
    let pattern = |key: &str, text: Option<String>| {
        text.map(|text| {
            Regex::new(&format!("(?m){text}")).map_err(|error| entry.error(key, error.to_string()))
        })
        .transpose()
    };
    let fired = settings
        .fired
        .filter(|fired| fired.exit.is_some() || fired.output.is_some())
        .ok_or_else(|| missing("`fired`, with `exit` codes or an `output` pattern"))?;
    let reading = Reading {
        exits: fired.exit.unwrap_or_else(|| vec![0, 1, 2]),
        output: pattern("fired", fired.output)?,
        trigger: pattern("trigger", settings.trigger)?,
    };
    let has_own_cases = settings.claims.is_none();
    let cases = cases::gather(settings.cases, settings.claims, entry, context)?;
    let failure_mode = settings
        .failure_mode
        .map(|mode| mode.0)
        .or((!has_own_cases).then_some(FailureMode::SecretExposure));
    if cases.is_empty() {
        return Err(missing("`cases` or `claims`"));
    } else if reading.trigger.is_none() && cases.iter().any(|case| case.trigger.is_some()) {
        return Err(missing(
            "a `trigger` pattern, because a case names a trigger",
        ));
    }
    Ok(Box::new(Custom {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        command: settings.command.ok_or_else(|| missing("a `command`"))?,
        failure_mode: failure_mode.ok_or_else(|| missing("a `failureMode`, such as State Rot"))?,
        reading,
        pass_files: settings.pass_files.unwrap_or_default(),
        cases,
    }))
}

impl Reading {
    /// `wanted` is the trigger that the case names, if it names one.
    fn read(&self, run: &Finished, wanted: Option<&str>) -> Observed {
        let (ending, output) = (&run.ending, run.output());
        let Ok(code) = ending.exit_code() else {
            return Observed::crashed(ending.to_string());
        };
        let fires = self.exits.contains(&code)
            && self
                .output
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(&output));
        match (wanted, &self.triggers(&output)[..]) {
            _ if !fires && code == 0 => Observed::quiet("stayed quiet: exit 0"),
            _ if !fires => Observed::wrong(format!("{ending}, which is not how it fires")),
            (_, []) if self.trigger.is_some() => {
                Observed::wrong(format!("{ending} with no trigger in its output"))
            }
            (_, []) => Observed::fired(ANY_TRIGGER, format!("fired: {ending}")),
            (None, [first, ..]) => Observed::fired(ANY_TRIGGER, format!("fired: {first}")),
            (Some(wanted), all @ [first, ..]) => {
                Observed::decision(Some(if all.contains(&wanted) { wanted } else { first }))
            }
        }
    }

    fn triggers<'a>(&self, output: &'a str) -> Vec<&'a str> {
        let found = self
            .trigger
            .iter()
            .flat_map(|pattern| pattern.captures_iter(output));
        found
            .filter_map(|found| Some(found.get(1).or(found.get(0))?.as_str().trim()))
            .collect()
    }
}

impl Custom {
    fn cases(&self) -> Vec<Planned<Task<'_>>> {
        self.cases
            .iter()
            .flat_map(|case| self.both_drills(case))
            .collect()
    }

    fn both_drills<'a>(&self, case: &'a Case) -> [Planned<Task<'a>>; 2] {
        let [fault, twin] = case.drills(&self.name, self.failure_mode, ANY_TRIGGER);
        let fix = |what| {
            format!(
                "Make `{}` {what}, or correct the case or `fired`.",
                self.command
            )
        };
        [
            fault.fix(fix("fire on this")).feed(Task::Fault(case)),
            twin.fix(fix("accept this")).feed(Task::Twin(case)),
        ]
    }

    fn observe(&self, input: &Input, wanted: Option<&str>) -> Result<Observed> {
        let input = input.planted();
        self.workspace.observe(|worktree| {
            planting::stage(worktree, &input.files)?;
            if let Some(before) = &input.before {
                let run = worktree.run(before, self.workspace.limits())?;
                if !run.succeeded() {
                    return Ok(
                        Observed::crashed(format!("`{before}` failed: {}", run.ending))
                            .detail(run.output_tail()),
                    );
                }
            }
            let files = input.files.keys().filter(|_| self.pass_files).map(|path| {
                if path.starts_with('-') {
                    format!("./{path}")
                } else {
                    path.clone()
                }
            });
            let call = Call {
                arguments: input.args.iter().cloned().chain(files).collect(),
                stdin: input.stdin.clone().into(),
                is_refusal: Some(Finished::exited_with_error),
                ..Call::default()
            };
            let run = worktree.call(&self.command, &call, self.workspace.limits())?;
            Ok(self.reading.read(&run, wanted).detail(run.output_tail()))
        })
    }

    fn carry_out(&self, task: &Task) -> Result<Observed> {
        match task {
            Task::Twin(case) => self.observe(&case.twin, None),
            Task::Fault(case) => {
                let twin = self.observe(&case.twin, None)?;
                Ok(self
                    .observe(&case.fault, case.trigger.as_deref())?
                    .with_twin(twin))
            }
        }
    }
}

impl Guardrail for Custom {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.cases(), |task| self.carry_out(task))?;
        recorder.notes(self.workspace.close());
        Ok(())
    }
}
