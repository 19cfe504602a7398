//! Asking a user's own guard program for decisions, in a worktree.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use serde_json::Value;

use crate::drill::{Observation, Observed};
use crate::host::checkout::Checkout;
use crate::host::process::{Command, Ending, Finished, Limits};
use crate::host::worktree::{Contents, Recipe, Worktree};

pub struct Program {
    pub command: Command,
    recipe: Recipe,
    checkout: Arc<Checkout>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    worktree: Option<Worktree>,
    tried_everything: bool,
    /// A program that had to be stopped is not waited for again.
    stuck: Option<Observed>,
}

impl Program {
    pub fn new(command: Command, recipe: Recipe, checkout: Arc<Checkout>) -> Self {
        Self { command, recipe, checkout, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs the program with the arguments that `prepare` gives, and reads its decision.
    pub fn ask(&self, prepare: impl Fn(&Worktree) -> Result<Vec<String>>) -> Result<Observed> {
        let mut state = self.state();
        if let Some(stuck) = &state.stuck {
            return Ok(stuck.clone());
        }
        let mut worktree = match state.worktree.take() {
            Some(worktree) => worktree,
            None => Worktree::new(&self.checkout, &self.recipe, Contents::Prepared, 0)?,
        };
        let (mut observed, stopped) = self.ask_in(&mut worktree, &prepare)?;
        let is_broken = |observed: &Observed| matches!(observed.observation, Observation::Broken(_));
        if stopped {
            state.stuck = Some(observed.clone());
        } else if is_broken(&observed)
            && !std::mem::replace(&mut state.tried_everything, true)
            && !self.checkout.ignored()?.is_empty()
        {
            let mut full = Worktree::new(&self.checkout, &self.recipe, Contents::Everything, 0)?;
            let (second, _) = self.ask_in(&mut full, &prepare)?;
            if !is_broken(&second) {
                full.notes.push(format!(
                    "`{}` needs files that git ignores, so it ran in a full copy of the checkout. Naming them under `copy` is quicker.",
                    self.command
                ));
                (observed, worktree) = (second, full);
            }
        }
        state.worktree = Some(worktree);
        Ok(observed)
    }

    /// Also says whether the program had to be stopped.
    fn ask_in(
        &self,
        worktree: &mut Worktree,
        prepare: impl Fn(&Worktree) -> Result<Vec<String>>,
    ) -> Result<(Observed, bool)> {
        if let Some(setup) = &worktree.failed_setup {
            return Ok((self.broken(format!("the setup command failed: {}", setup.ending), setup), false));
        }
        let run = worktree.run(&self.command, &prepare(worktree)?, Limits::of(self.recipe.timeout))?;
        worktree.reset()?;
        let observed = match read_decision(&run.ending, &run.stdout) {
            Observation::Broken(why) => self.broken(why, &run),
            observation => observation.into(),
        };
        Ok((observed, run.ending.is_limit()))
    }

    fn broken(&self, why: String, run: &Finished) -> Observed {
        let fix = format!("Make `{}` print its decision, and exit 0 to proceed or 2 to stop.", self.command);
        Observed::from(Observation::Broken(why)).detail(run.last_words()).fix(fix)
    }

    /// What there is to say about the worktree that the program ran in.
    pub fn notes(&self) -> Vec<String> {
        self.state().worktree.take().map(|worktree| worktree.notes.clone()).unwrap_or_default()
    }
}

/// Reads a decision as loop-gate and loop-context give it. The exit code and the words must
/// agree, because a loop may go by either.
fn read_decision(ending: &Ending, stdout: &str) -> Observation {
    let Ending::Exited(code @ (0 | 2)) = ending else { return Observation::Broken(ending.to_string()) };
    let Some((stops, trigger)) = json_decision(stdout).or_else(|| text_decision(stdout)) else {
        return Observation::Broken(format!("{ending} with no readable decision"));
    };
    match (code, stops) {
        (0, false) => Observation::Quiet,
        (2, true) => Observation::Fired(trigger),
        (_, true) => Observation::Broken(format!("it said `{trigger}` but exited 0, so a loop would go on")),
        (_, false) => Observation::Broken("it said to proceed but exited 2".to_owned()),
    }
}

/// The first JSON object with a `trigger`. A package runner may print lines around it.
fn json_decision(stdout: &str) -> Option<(bool, String)> {
    stdout.match_indices('{').take(100).find_map(|(start, _)| {
        let value = serde_json::Deserializer::from_str(&stdout[start..]).into_iter::<Value>().next()?.ok()?;
        let trigger = value["trigger"].as_str()?;
        let stated = value["escalate"].as_bool().or(value["allowed"].as_bool().map(|allowed| !allowed));
        Some((stated.unwrap_or(trigger != "ok"), trigger.to_owned()))
    })
}

fn text_decision(stdout: &str) -> Option<(bool, String)> {
    stdout.lines().find_map(|line| {
        let (word, rest) = line.trim().split_once(" [")?;
        let trigger = rest.split_once(']')?.0.to_owned();
        ["ESCALATE", "ALLOWED", "CONTINUE"].contains(&word).then_some((word == "ESCALATE", trigger))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decisions_are_read_from_json_or_text() {
        let fired = Observation::Fired("denylist".to_owned());
        let banner = "> pkg {1.0}\n{\n \"allowed\": false,\n \"trigger\": \"denylist\"\n}\ndone";
        assert_eq!(read_decision(&Ending::Exited(2), banner), fired);
        assert_eq!(read_decision(&Ending::Exited(2), "ESCALATE [denylist] — x"), fired);
        assert_eq!(read_decision(&Ending::Exited(0), "CONTINUE [ok] — x"), Observation::Quiet);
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
            assert!(matches!(read_decision(&Ending::Exited(code), stdout), Observation::Broken(_)), "{code} {stdout}");
        }
    }
}
