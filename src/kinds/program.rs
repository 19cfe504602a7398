//! Asking a user's program for decisions, most often one that speaks like loop-gate or loop-context.

use std::sync::OnceLock;

use anyhow::Result;
use serde_json::Value;

use crate::drill::Observed;
use crate::drill::workspace::Workspace;
use crate::host::ending::Ending;
use crate::host::process::{Command, Finished};
use crate::host::site::Call;
use crate::host::worktree::Worktree;

pub struct Program {
    pub command: Command,
    pub workspace: Workspace,
    /// A program that had to be stopped is not waited for again.
    stuck: OnceLock<Observed>,
}

impl Program {
    pub fn new(command: Command, workspace: Workspace) -> Self {
        Self {
            command,
            workspace,
            stuck: OnceLock::new(),
        }
    }

    /// Runs the program with the arguments that `prepare` gives, and reads its decision.
    pub fn ask(&self, prepare: impl Fn(&Worktree) -> Result<Vec<String>>) -> Result<Observed> {
        self.observe(
            |worktree| {
                Ok(Call {
                    arguments: prepare(worktree)?,
                    ..Call::default()
                })
            },
            |run| self.read(run),
        )
    }

    fn read(&self, run: &Finished) -> Observed {
        let observed = read_decision(&run.ending, &run.stdout);
        let fix = format!(
            "Make `{}` print its decision, and exit 0 to proceed or 2 to stop.",
            self.command
        );
        if observed.is_broken() {
            observed.detail(run.output_tail()).fix(fix)
        } else {
            observed
        }
    }

    /// The same for a program that is called, and answers, in some other way.
    pub fn observe(
        &self,
        prepare: impl Fn(&Worktree) -> Result<Call>,
        read: impl Fn(&Finished) -> Observed,
    ) -> Result<Observed> {
        self.workspace.observe(|worktree| {
            if let Some(stuck) = self.stuck.get() {
                return Ok(stuck.clone());
            }
            let run = worktree.call(&self.command, &prepare(worktree)?, self.workspace.limits())?;
            Ok(if run.ending.is_limit() {
                self.stuck.get_or_init(|| read(&run)).clone()
            } else {
                read(&run)
            })
        })
    }
}

/// Reads a decision as loop-gate and loop-context give it. The exit code and the words must
/// agree, because a loop may go by either.
fn read_decision(ending: &Ending, stdout: &str) -> Observed {
    let Ok(code) = ending.exit_code() else {
        return Observed::crashed(format!("broken: {ending}"));
    };
    let why = match (
        code,
        json_decision(stdout).or_else(|| text_decision(stdout)),
    ) {
        (0, Some((false, _))) => return Observed::decision(None),
        (2, Some((true, trigger))) => return Observed::decision(Some(&trigger)),
        (0, Some((true, trigger))) => {
            format!("it said `{trigger}` but exited 0, so a loop would go on")
        }
        (2, Some((false, _))) => "it said to proceed but exited 2".to_owned(),
        (0 | 2, None) => format!("{ending} with no readable decision"),
        _ => ending.to_string(),
    };
    Observed::wrong(format!("broken: {why}"))
}

/// The first JSON object with a `trigger`. A package runner may print lines around it.
fn json_decision(stdout: &str) -> Option<(bool, String)> {
    stdout.match_indices('{').take(100).find_map(|(start, _)| {
        let value = serde_json::Deserializer::from_str(&stdout[start..])
            .into_iter::<Value>()
            .next()?
            .ok()?;
        let trigger = value["trigger"].as_str()?;
        let stated = value["escalate"]
            .as_bool()
            .or(value["allowed"].as_bool().map(|allowed| !allowed));
        Some((stated.unwrap_or(trigger != "ok"), trigger.to_owned()))
    })
}

fn text_decision(stdout: &str) -> Option<(bool, String)> {
    stdout.lines().find_map(|line| {
        let (word, rest) = line.trim().split_once(" [")?;
        let trigger = rest.split_once(']')?.0.to_owned();
        ["ESCALATE", "ALLOWED", "CONTINUE"]
            .contains(&word)
            .then_some((word == "ESCALATE", trigger))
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
    fn anything_else_is_broken() {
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
