//! Runs a user's program in a worktree and reads its decision: to let a loop proceed, or to stop
//! it.
//!
//! Unless the caller reads the output itself, the program must answer as the tools loop-gate and
//! loop-context do: with a line such as `ESCALATE [denylist]` or a JSON object, and exit 0 or 2.
//! The word in brackets is the trigger, which names the rule behind the decision.

use std::sync::OnceLock;

use anyhow::Result;
use serde_json::Value;

use crate::drill::Observed;
use crate::drill::workspace::Workspace;
use crate::host::ending::Ending;
use crate::host::process::{Command, Finished};
use crate::host::site::Call;
use crate::host::worktree::Worktree;

const EXIT_PROCEED: i32 = 0;
const EXIT_STOP: i32 = 2;
/// The most opening braces in the output that are tried as the start of a JSON decision.
const MAX_JSON_STARTS: usize = 100;

/// A user's program that makes decisions, and the workspace that it runs in.
pub struct Program {
    pub command: Command,
    pub workspace: Workspace,
    /// What was observed when the program first hit a limit, such as the timeout. Later drills get
    /// the same answer, so that a program that hangs is waited for only once.
    observed_at_limit: OnceLock<Observed>,
}

/// A decision as a program printed it.
enum Decision {
    Proceed,
    Stop { trigger: String },
}

impl Program {
    pub fn new(command: Command, workspace: Workspace) -> Self {
        Self {
            command,
            workspace,
            observed_at_limit: OnceLock::new(),
        }
    }

    /// Runs the program and reads its decision. `prepare` writes any files that the program needs
    /// to the worktree, and returns its arguments.
    pub fn ask_for_decision(
        &self,
        prepare: impl Fn(&Worktree) -> Result<Vec<String>>,
    ) -> Result<Observed> {
        self.observe(
            |worktree| {
                Ok(Call {
                    arguments: prepare(worktree)?,
                    ..Call::default()
                })
            },
            |run| self.read_run(run),
        )
    }

    /// Runs the program with the call that `prepare` returns, and has `read` interpret the run.
    /// Once a run has hit a limit, its result is returned again and the program is not run.
    pub fn observe(
        &self,
        prepare: impl Fn(&Worktree) -> Result<Call>,
        read: impl Fn(&Finished) -> Observed,
    ) -> Result<Observed> {
        self.workspace.observe(|worktree| {
            if let Some(observed) = self.observed_at_limit.get() {
                return Ok(observed.clone());
            }
            let call = prepare(worktree)?;
            let run = worktree.call(&self.command, &call, self.workspace.limits())?;
            if run.ending.is_limit() {
                return Ok(self.observed_at_limit.get_or_init(|| read(&run)).clone());
            }
            Ok(read(&run))
        })
    }

    /// Reads a run's decision. If there is no usable one, adds the output and a fix.
    fn read_run(&self, run: &Finished) -> Observed {
        let observed = read_decision(&run.ending, &run.stdout);
        if !observed.is_broken() {
            return observed;
        }
        observed.detail(run.output_tail()).fix(format!(
            "Make `{}` print {{\"trigger\": \"ok\"}} and exit 0 to proceed, or print the rule that \
             fired in place of `ok` and exit 2 to stop.",
            self.command
        ))
    }
}

/// Reads a decision from a program's exit code and output. The two must agree, because a loop may
/// go by either.
fn read_decision(ending: &Ending, stdout: &str) -> Observed {
    let Ok(code) = ending.exit_code() else {
        return Observed::crashed(format!("broken: {ending}"));
    };
    let decision = find_json_decision(stdout).or_else(|| find_text_decision(stdout));
    match (code, decision) {
        (EXIT_PROCEED, Some(Decision::Proceed)) => Observed::decision(None),
        (EXIT_STOP, Some(Decision::Stop { trigger })) => Observed::decision(Some(&trigger)),
        (EXIT_PROCEED, Some(Decision::Stop { trigger })) => Observed::wrong(format!(
            "broken: it said `{trigger}` but exited 0, so a loop would go on"
        )),
        (EXIT_STOP, Some(Decision::Proceed)) => {
            Observed::wrong("broken: it said to proceed but exited 2")
        }
        (EXIT_PROCEED | EXIT_STOP, None) => {
            Observed::wrong(format!("broken: {ending} with no readable decision"))
        }
        _ => Observed::wrong(format!("broken: {ending}")),
    }
}

/// Finds the first JSON object with a `trigger`. A package runner may print lines around it.
fn find_json_decision(stdout: &str) -> Option<Decision> {
    stdout
        .match_indices('{')
        .take(MAX_JSON_STARTS)
        .find_map(|(start, _)| parse_json_decision(&stdout[start..]))
}

/// Parses the JSON object at the start of `text`, and ignores whatever follows it.
fn parse_json_decision(text: &str) -> Option<Decision> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let object = values.next()?.ok()?;
    let trigger = object["trigger"].as_str()?.to_owned();

    // loop-context says `escalate`, and loop-gate says `allowed`.
    let stops = match (object["escalate"].as_bool(), object["allowed"].as_bool()) {
        (Some(escalate), _) => escalate,
        (None, Some(allowed)) => !allowed,
        (None, None) => trigger != "ok",
    };
    if stops {
        Some(Decision::Stop { trigger })
    } else {
        Some(Decision::Proceed)
    }
}

/// Finds the first line such as `ESCALATE [denylist]`, `ALLOWED [ok]` or `CONTINUE [ok]`.
fn find_text_decision(stdout: &str) -> Option<Decision> {
    stdout.lines().find_map(|line| {
        let (word, rest) = line.trim().split_once(" [")?;
        let (trigger, _) = rest.split_once(']')?;
        match word {
            "ESCALATE" => Some(Decision::Stop {
                trigger: trigger.to_owned(),
            }),
            "ALLOWED" | "CONTINUE" => Some(Decision::Proceed),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drill::Observation;

    #[test]
    fn decisions_are_read_from_json_or_text() {
        let fired = Observation::Fired("denylist".to_owned());
        let banner = "> pkg {1.0}\n{\n \"allowed\": false,\n \"trigger\": \"denylist\"\n}\ndone";
        assert_eq!(read_decision(&Ending::Exited(2), banner).observation, fired);
        assert_eq!(
            read_decision(&Ending::Exited(2), "ESCALATE [denylist] — x").observation,
            fired
        );
        assert_eq!(
            read_decision(&Ending::Exited(0), "CONTINUE [ok] — x").observation,
            Observation::Quiet
        );
    }

    #[test]
    fn a_missing_or_contradictory_decision_is_broken() {
        for (code, stdout) in [
            (0, ""),
            (2, "python3: can't open file"),
            (1, "ESCALATE [denylist] — x"),
            (0, "ESCALATE [denylist] — x"),
            (2, r#"{"allowed": true, "trigger": "denylist"}"#),
        ] {
            assert!(
                read_decision(&Ending::Exited(code), stdout).is_broken(),
                "{code} {stdout}"
            );
        }
    }
}
