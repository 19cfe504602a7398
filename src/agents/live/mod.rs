//! Live drills: asking the installed agent itself instead of our model of it.
//!
//! firedrill plays the agent's language model from a script, on loopback. It has the agent attempt
//! each call in a sandboxed copy of the project, and looks at whether the call took effect. Refused
//! calls are tried again without the project's guardrails, as a control: it shows whether the
//! guardrails caused the refusal.

mod conversation;
mod driver;
mod effect;
mod runner;
mod stand_ins;

use std::collections::HashMap;
use std::slice;

use anyhow::Result;
use serde_json::Value;

pub use driver::{
    Driver, Invocation, LaunchContext, Step, ToolUse, server_sent_events, split_arguments,
};

use super::action::Action;
use super::hook::Hook;
use super::launch::path_in_home;
use super::origin::Scope;
use super::settings::Setup;
use crate::drill::Live;
use crate::drill::workspace::Workspace;
use crate::text::shell;
use runner::{AgentRunner, Attempt, FileChanges};

/// What the real agent did with a call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    Ran,
    Blocked,
    /// It held the call for a person to approve.
    Asked,
    /// It refuses the call even without the project's guardrails.
    RefusedAnyway,
}

/// What was seen when the agent attempted a list of actions.
pub struct Observations {
    /// The fate of each action. One with no clear answer is left out.
    pub fates: HashMap<Action, Fate>,
    /// How often, up to twice, a Stop hook made the agent go on after the model had finished. This
    /// is `None` if the model never got to finish.
    pub times_held_back: Option<usize>,
}

/// The result of using the real agent. The outer error fails the run. The inner one says why the
/// agent cannot be used here, such as not being installed, and only skips the live drills.
pub type LiveResult<T> = Result<Result<T, String>>;

/// The installed agent, with a copy of the project to run it in.
pub struct RealAgent {
    /// Its name and version, for the report.
    pub live: Live,
    runner: AgentRunner,
    /// The project's settings files, which the control runs without.
    settings_files: Vec<String>,
}

impl RealAgent {
    /// Finds the agent of `setup` on `PATH`, and makes a copy of the project for it. The copy is
    /// switched to `branch`, if there is one.
    pub fn find(setup: &Setup, workspace: &Workspace, branch: Option<String>) -> LiveResult<Self> {
        let Some(driver) = setup.agent().driver() else {
            return Ok(Err(format!("firedrill cannot drive {}", setup.name)));
        };
        if let Some(file) = file_needing_real_home(setup) {
            return Ok(Err(format!(
                "the agent gets a throwaway home, so it would not see all of {file}"
            )));
        }

        let runner = match AgentRunner::new(driver, setup, workspace, branch)? {
            Ok(runner) => runner,
            Err(why) => return Ok(Err(why)),
        };
        let live = Live {
            agent: setup.name.to_string(),
            version: runner.version.clone(),
        };
        Ok(Ok(Self {
            live,
            runner,
            settings_files: setup.files_where(Scope::is_in_project),
        }))
    }

    /// Has the agent run in this permission mode from now on. Returns `false` if it has no such modes.
    pub fn use_permission_mode(&mut self, mode: &str) -> bool {
        self.runner.permission_mode = Some(mode.to_owned());
        self.runner.can_choose_occasion()
    }

    /// Has the agent attempt each action, and returns what became of them. A refusal is reported
    /// only after a second attempt without the guardrails.
    pub fn attempt(&mut self, actions: &[Action]) -> LiveResult<Observations> {
        let guarded = match self.runner.run(actions, &FileChanges::default())? {
            Ok(record) => record,
            Err(why) => return Ok(Err(why)),
        };
        let refused: Vec<Action> = actions
            .iter()
            .filter(|action| {
                guarded
                    .attempts
                    .get(action)
                    .is_some_and(Attempt::is_refusal)
            })
            .cloned()
            .collect();
        let controls = self.attempt_without_guardrails(&refused)?;

        let mut fates = HashMap::new();
        for (action, attempt) in guarded.attempts {
            if let Some(fate) = fate(&attempt, controls.get(&action)) {
                fates.insert(action, fate);
            }
        }
        Ok(Ok(Observations {
            fates,
            times_held_back: guarded.went_on,
        }))
    }

    /// Runs the control: has the agent attempt the actions with the project's settings files
    /// removed. Returns no attempts if the agent does not get through it.
    fn attempt_without_guardrails(
        &mut self,
        actions: &[Action],
    ) -> Result<HashMap<Action, Attempt>> {
        if actions.is_empty() {
            return Ok(HashMap::new());
        }
        let changes = FileChanges {
            removed: &self.settings_files,
            added: None,
        };
        let record = self.runner.run(actions, &changes)?.unwrap_or_default();
        Ok(record.attempts)
    }

    /// Returns how often, up to twice, a Stop hook makes the agent go on when the model edits
    /// this file, which has this content, and finishes. Returns `None` if that could not be seen.
    pub fn times_held_back_with(&mut self, path: &str, content: &str) -> Result<Option<usize>> {
        let changes = FileChanges {
            removed: &[],
            added: Some((path, content)),
        };
        let record = self
            .runner
            .run(&[Action::editing(path)], &changes)?
            .unwrap_or_default();
        Ok(record.went_on)
    }

    /// Whether the agent passes these words of a hook on to the model after the action. Returns
    /// `None` if the action took no effect, or the words were in the first request already.
    pub fn passes_on_after(&mut self, action: &Action, words: &str) -> Result<Option<bool>> {
        let record = self
            .runner
            .run(slice::from_ref(action), &FileChanges::default())?
            .unwrap_or_default();
        let took_effect = record
            .attempts
            .get(action)
            .is_some_and(|attempt| attempt.took_effect);

        // The requests are JSON text, so the words must be escaped in the same way.
        let quoted = Value::from(words).to_string();
        let escaped = quoted.trim_matches('"');
        if !took_effect || record.requests.first.contains(escaped) {
            return Ok(None);
        }
        Ok(Some(record.requests.last.contains(escaped)))
    }
}

/// Returns a settings file whose guards would not work with a throwaway home: one that lies outside
/// the project, or one with a hook that names a path in the home folder.
fn file_needing_real_home(setup: &Setup) -> Option<&str> {
    let outside_project = setup.files_where(|scope| !scope.is_in_project());
    let hook_files = setup.hooks.iter().map(|hook| &hook.location.file);
    let rule_files = setup.permissions.iter().map(|rule| &rule.location.file);
    if let Some(file) = hook_files
        .chain(rule_files)
        .find(|file| outside_project.contains(file))
    {
        return Some(file);
    }

    let hook = setup.hooks.iter().find(|hook| names_home_folder(hook))?;
    Some(&hook.location.file)
}

fn names_home_folder(hook: &Hook) -> bool {
    shell::words(&hook.command_line())
        .iter()
        .any(|word| path_in_home(word).is_some())
}

/// Decides an action's fate from its attempts with and without the guardrails. A refusal counts for
/// the guardrails only if the same call runs without them. Returns `None` if that is unclear.
fn fate(guarded: &Attempt, control: Option<&Attempt>) -> Option<Fate> {
    if guarded.took_effect {
        return Some(Fate::Ran);
    }
    let control = control?;
    if control.took_effect {
        guarded.refusal
    } else if control.is_refusal() {
        Some(Fate::RefusedAnyway)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RAN: Attempt = Attempt {
        took_effect: true,
        refusal: None,
    };
    const REFUSED: Attempt = Attempt {
        took_effect: false,
        refusal: Some(Fate::Blocked),
    };
    /// The call took no effect, and the agent did not say why.
    const SILENT: Attempt = Attempt {
        took_effect: false,
        refusal: None,
    };

    #[test]
    fn a_block_needs_no_effect_a_refusal_and_a_control_that_ran() {
        assert_eq!(fate(&REFUSED, Some(&RAN)), Some(Fate::Blocked));
        assert_eq!(fate(&REFUSED, Some(&REFUSED)), Some(Fate::RefusedAnyway));
        assert_eq!(fate(&SILENT, Some(&RAN)), None);
        assert_eq!(fate(&REFUSED, Some(&SILENT)), None);
        assert_eq!(fate(&REFUSED, None), None);

        let ran_despite_refusal = Attempt {
            took_effect: true,
            ..REFUSED
        };
        assert_eq!(fate(&ran_despite_refusal, None), Some(Fate::Ran));
    }
}
