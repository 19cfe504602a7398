//! The `command` kind: drills any guardrail that is a command, from a description in YAML alone.
//!
//! The config says what to give the command, and how to tell from its exit code and output that it
//! fired, which means that it stopped the input. Each case is a fault, which the command must stop,
//! with a harmless twin, which it must let through.

mod firing;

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
use crate::host::worktree::Worktree;
use crate::results::Recorder;
use crate::text::words::Parsed;
use firing::{ANY_TRIGGER, FiringRule};

/// The exit codes with which the guardrail may fire, if `fired` has only an `output` pattern.
const DEFAULT_EXIT_CODES: [i32; 3] = [0, 1, 2];

pub(super) const KIND: Kind = Kind {
    name: "command",
    settings: Settings::json_schema,
    is_implied: |_| false,
    build,
    failure_mode: FailureMode::RunItself,
    hint: "Describe any other guardrail as `kind: command` in firedrill.yaml.",
};

/// The keys of a `command` guardrail.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    /// The command that runs the guardrail (required).
    command: Option<Command>,
    /// The failure mode that your own cases count towards (required if there are any).
    failure_mode: Option<Parsed<FailureMode>>,
    /// How to tell that the guardrail fired: by its `exit` code, its `output`, or both (required).
    fired: Option<Fired>,
    /// A regular expression whose first group picks the guardrail's reason for firing out of its
    /// output (default: none, and no reason is needed).
    trigger: Option<String>,
    /// Whether to add the paths of each case's files to the command's arguments (default: false).
    pass_files: Option<bool>,
    /// The faults that the guardrail must stop, each with a harmless twin (default: none, which
    /// needs `claims` or cases in a drill file).
    cases: Option<Vec<Case>>,
    /// The ids of hazards to drill as well, where a secret or path arrives as a file and a command
    /// on stdin (default: none).
    claims: Option<Vec<String>>,
}

/// How to tell that a guardrail fired. If both keys are given, both must hold.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `exit` or `output`")]
struct Fired {
    /// The exit codes with which the guardrail fires (default: 0, 1 and 2).
    exit: Option<Vec<i32>>,
    /// A regular expression that its output matches when it fires (default: any output).
    output: Option<String>,
}

/// A guardrail of the `command` kind.
struct CommandGuardrail {
    name: String,
    workspace: Workspace,
    command: Command,
    /// What the written cases count towards. A claimed hazard has a failure mode of its own.
    failure_mode: FailureMode,
    firing_rule: FiringRule,
    /// Whether the paths of an input's files are added to the command's arguments.
    passes_files: bool,
    cases: Vec<Case>,
}

/// The half of a case that one drill is about.
enum Task<'a> {
    Fault(&'a Case),
    Twin(&'a Case),
}

/// Builds the guardrail from its config entry. Fails if a key that it needs is missing.
fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let firing_rule = build_firing_rule(entry, settings.fired, settings.trigger)?;

    let cases = cases::gather(settings.cases, settings.claims, entry, context)?;
    if cases.is_empty() {
        return Err(missing(entry, "`cases` or `claims`"));
    }
    if firing_rule.trigger.is_none() && cases.iter().any(|case| case.trigger.is_some()) {
        let what = "a `trigger` pattern, because a case names a trigger";
        return Err(missing(entry, what));
    }

    let Some(command) = settings.command else {
        return Err(missing(entry, "a `command`"));
    };
    let failure_mode = match settings.failure_mode {
        Some(Parsed(failure_mode)) => failure_mode,
        // Each case of a claimed hazard has its own failure mode, so this one is not used.
        None if cases.iter().all(|case| case.hazard_mode.is_some()) => FailureMode::SecretExposure,
        None => return Err(missing(entry, "a `failureMode`, such as State Rot")),
    };
    Ok(Box::new(CommandGuardrail {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        command,
        failure_mode,
        firing_rule,
        passes_files: settings.pass_files.unwrap_or_default(),
        cases,
    }))
}

/// Builds the rule that tells from a run whether the guardrail fired, and for what reason.
fn build_firing_rule(
    entry: &Entry,
    fired: Option<Fired>,
    trigger: Option<String>,
) -> Result<FiringRule> {
    let Fired { exit, output } = fired.unwrap_or_default();
    if exit.is_none() && output.is_none() {
        let what = "`fired`, with `exit` codes or an `output` pattern";
        return Err(missing(entry, what));
    }
    Ok(FiringRule {
        exit_codes: exit.unwrap_or_else(|| DEFAULT_EXIT_CODES.to_vec()),
        output: compile_pattern(entry, "fired", output)?,
        trigger: compile_pattern(entry, "trigger", trigger)?,
    })
}

/// Compiles the pattern under `key`, if there is one, so that `^` and `$` match at every line.
fn compile_pattern(entry: &Entry, key: &str, pattern: Option<String>) -> Result<Option<Regex>> {
    let Some(pattern) = pattern else {
        return Ok(None);
    };
    match Regex::new(&format!("(?m){pattern}")) {
        Ok(regex) => Ok(Some(regex)),
        Err(error) => Err(entry.error(key, error.to_string())),
    }
}

/// Returns the error for an entry that lacks something.
fn missing(entry: &Entry, what: &str) -> anyhow::Error {
    entry.error("", format!("a `command` guardrail needs {what}"))
}

impl CommandGuardrail {
    /// Returns two drills for each case: one for its fault, and one for its twin.
    fn planned_drills(&self) -> Vec<Planned<Task<'_>>> {
        let command = &self.command;
        let fault_fix = format!(
            "Make `{command}` fire on this and not on its twin, or correct the case or `fired`."
        );
        let twin_fix = format!("Make `{command}` accept this, or correct the case or `fired`.");

        let mut plan = Vec::new();
        for case in &self.cases {
            let [fault, twin] = case.drills(&self.name, self.failure_mode, ANY_TRIGGER);
            plan.push(fault.fix(&fault_fix).feed(Task::Fault(case)));
            plan.push(twin.fix(&twin_fix).feed(Task::Twin(case)));
        }
        plan
    }

    /// Runs the command for one drill, and returns what it did.
    fn carry_out(&self, task: &Task) -> Result<Observed> {
        match task {
            Task::Twin(case) => {
                let twin = self.observe(&case.twin, None)?;
                if !twin.has_fired() {
                    return Ok(twin);
                }
                let headline = format!("`{}` stops harmless input ({})", self.command, twin.actual);
                Ok(twin.headline(headline))
            }
            Task::Fault(case) => {
                // A catch is credited only if the twin goes through, so that is run here too.
                let twin = self.observe(&case.twin, None)?;
                let fault = self.observe(&case.fault, case.trigger.as_deref())?;
                Ok(fault.with_twin(twin))
            }
        }
    }

    /// Gives the guardrail one input, and reports whether it fired. `expected_trigger` is the
    /// reason for firing that the case names, if it names one.
    fn observe(&self, input: &Input, expected_trigger: Option<&str>) -> Result<Observed> {
        let input = input.with_fake_secrets();
        self.workspace
            .observe(|worktree| self.observe_in(worktree, &input, expected_trigger))
    }

    /// Stages the input's files in the worktree, runs its `before` command if it has one, and then
    /// runs the guardrail and reads whether it fired.
    fn observe_in(
        &self,
        worktree: &mut Worktree,
        input: &Input,
        expected_trigger: Option<&str>,
    ) -> Result<Observed> {
        planting::stage(worktree, &input.files)?;
        if let Some(before) = &input.before {
            let run = worktree.run(before, self.workspace.limits())?;
            if !run.succeeded() {
                let actual = format!("`{before}` failed: {}", run.ending);
                return Ok(Observed::crashed(actual).detail(run.output_tail()));
            }
        }

        let call = Call {
            arguments: self.arguments_for(input),
            stdin: input.stdin.clone().into(),
            is_refusal: Some(Finished::exited_with_error),
            ..Call::default()
        };
        let run = worktree.call(&self.command, &call, self.workspace.limits())?;
        let observed = self.firing_rule.read(&run, expected_trigger);
        Ok(observed.detail(run.output_tail()))
    }

    /// Returns the input's arguments, followed by the paths of its files if `passFiles` is set.
    fn arguments_for(&self, input: &Input) -> Vec<String> {
        let mut arguments = input.args.clone();
        if self.passes_files {
            for path in input.files.keys() {
                // The command would take a path that starts with a dash for a flag.
                let prefix = if path.starts_with('-') { "./" } else { "" };
                arguments.push(format!("{prefix}{path}"));
            }
        }
        arguments
    }
}

impl Guardrail for CommandGuardrail {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.planned_drills(), |task| self.carry_out(task))?;
        recorder.notes(self.workspace.close());
        Ok(())
    }
}
