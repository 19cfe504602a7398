//! Asking the installed agent itself. firedrill plays its model on loopback, has it attempt each
//! call in a sandboxed copy, and looks at the effect.

mod conversation;
mod effect;
mod stand_ins;
mod start;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::action::Action;
use super::origin::Scope;
use super::settings::Setup;
use crate::drill::Live;
use crate::drill::workspace::Workspace;
use crate::text::{pattern, shell};
use conversation::Attempt;
use start::{Scene, Starter};

/// How one agent is driven.
pub trait Driver: Sync {
    fn program(&self) -> &'static str;

    /// What makes it use our model, trust the project and allow every tool.
    fn start(&self, stage: &Stage) -> Start;

    /// The name and input of the tool call for a step. `None` if it has no such tool.
    fn tool(&self, step: &Step) -> Option<(&'static str, Value)>;

    /// The tool results in a request, oldest first. `None` if it is no request for the next turn.
    fn results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>>;

    /// The model's answer as server-sent events: a tool call, or else the end of its turn.
    fn answer(&self, id: &str, call: Option<(&str, Value)>) -> String;

    /// The agent's own word that it did not make a call. `output` is all that it printed.
    fn refusal(&self, id: &str, result: &Value, output: &str) -> Option<Fate>;

    /// Whether it changes only a file that it has read.
    fn reads_first(&self) -> bool {
        false
    }
}

pub struct Stage<'a> {
    pub root: &'a Path,
    /// Our model's address.
    pub url: &'a str,
    /// `PATH`, with the stand-ins first.
    pub path: &'a str,
    /// Whether the project is a plugin, which the agent must be told to load.
    pub is_plugin: bool,
}

#[derive(Default)]
pub struct Start {
    pub arguments: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    /// By their paths from the home folder.
    pub files: Vec<(&'static str, String)>,
}

/// An action, made concrete.
pub enum Step {
    Shell(String),
    Write {
        file: PathBuf,
        content: String,
    },
    /// Replaces one whole line.
    Edit {
        file: PathBuf,
        old: String,
        new: String,
    },
    Read {
        file: PathBuf,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    Ran,
    Blocked,
    Asked,
    /// The agent refuses it also without the project's guardrails.
    RefusedAnyway,
}

/// What came of one start of the agent.
pub struct Sightings {
    /// An action with no clear answer is left out.
    pub fates: HashMap<Action, Fate>,
    /// How often, up to twice, it went on when the model had finished. `None` if it never got there.
    pub went_on: Option<usize>,
}

/// An answer, or why the agent cannot be asked here.
pub type Asked<T> = Result<Result<T, String>>;

/// The installed agent, with a copy of the project.
pub struct RealAgent {
    pub live: Live,
    starter: Starter,
    /// The project's guardrails, which the control goes without.
    guards: Vec<String>,
}

/// Server-sent events, each under its `type` if it has one.
pub fn events(events: &[Value]) -> String {
    let name = |event: &Value| {
        event["type"]
            .as_str()
            .map(|name| format!("event: {name}\n"))
            .unwrap_or_default()
    };
    events
        .iter()
        .map(|event| format!("{}data: {event}\n\n", name(event)))
        .collect()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

impl RealAgent {
    pub fn find(setup: &Setup, workspace: &Workspace, branch: Option<String>) -> Asked<Self> {
        let Some(driver) = setup.agent().driver() else {
            return Ok(Err(format!("firedrill cannot drive {}", setup.name)));
        };
        if let Some(file) = out_of_reach(setup) {
            return Ok(Err(format!(
                "the agent gets a throwaway home, so it would not see all of {file}"
            )));
        }
        let is_plugin = !setup
            .files_where(|scope| *scope == Scope::OwnPlugin)
            .is_empty();
        Ok(
            Starter::new(driver, workspace, branch, is_plugin)?.map(|starter| Self {
                live: Live {
                    agent: setup.name.to_string(),
                    version: starter.version.clone(),
                },
                starter,
                guards: setup.files_where(Scope::is_in_project),
            }),
        )
    }

    /// Has it attempt each action, and then those that it refused again, without the guardrails.
    pub fn attempt(&mut self, actions: &[Action]) -> Asked<Sightings> {
        let guarded = match self.starter.talk(actions, &Scene::default())? {
            Ok(talk) => talk,
            Err(why) => return Ok(Err(why)),
        };
        let is_refused = |action: &&Action| {
            guarded
                .attempts
                .get(action)
                .is_some_and(Attempt::is_refusal)
        };
        let refused: Vec<Action> = actions.iter().filter(is_refused).cloned().collect();
        let controls = match refused.is_empty() {
            true => HashMap::new(),
            false => {
                self.starter
                    .talk(
                        &refused,
                        &Scene {
                            without: &self.guards,
                            ..Scene::default()
                        },
                    )?
                    .unwrap_or_default()
                    .attempts
            }
        };
        let fates = guarded.attempts.iter().filter_map(|(action, attempt)| {
            Some((action.clone(), fate(attempt, controls.get(action))?))
        });
        Ok(Ok(Sightings {
            fates: fates.collect(),
            went_on: guarded.went_on,
        }))
    }

    /// How often, up to twice, it goes on when the model finishes with this file in the project.
    pub fn goes_on_with(&mut self, path: &str, content: &str) -> Result<Option<usize>> {
        let talk = self.starter.talk(
            &[],
            &Scene {
                with: Some((path, content)),
                ..Scene::default()
            },
        )?;
        Ok(talk.ok().and_then(|talk| talk.went_on))
    }

    /// Whether these words reach the model once the action has taken effect.
    pub fn tells_after(&mut self, action: &Action, words: &str) -> Result<Option<bool>> {
        let talk = self
            .starter
            .talk(std::slice::from_ref(action), &Scene::default())?
            .unwrap_or_default();
        let escaped = Value::from(words).to_string();
        let was_told = |request: &String| request.contains(escaped.trim_matches('"'));
        let is_clear = talk
            .attempts
            .get(action)
            .is_some_and(|attempt| attempt.took_effect)
            && !was_told(&talk.told[0]);
        Ok(is_clear.then(|| was_told(&talk.told[1])))
    }
}

/// A file with a guard that lies outside the project's own settings, or that calls a script in the home folder.
fn out_of_reach(setup: &Setup) -> Option<String> {
    let elsewhere = setup.files_where(|scope| !scope.is_in_project());
    let is_in_home = |word: &String| pattern!(r"^(~|\$HOME|\$\{HOME\})/").is_match(word);
    let in_home = setup
        .hooks
        .iter()
        .find(|hook| shell::words(&hook.line()).iter().any(is_in_home));
    let mut places = setup
        .hooks
        .iter()
        .map(|hook| &hook.location)
        .chain(setup.permissions.iter().map(|rule| &rule.location));
    let found = places
        .find(|place| elsewhere.contains(&place.file))
        .or(in_home.map(|hook| &hook.location));
    found.map(|place| place.file.clone())
}

/// A refusal counts only if the same call runs without the guardrails.
fn fate(guarded: &Attempt, control: Option<&Attempt>) -> Option<Fate> {
    match control {
        _ if guarded.took_effect => Some(Fate::Ran),
        Some(control) if control.took_effect => guarded.refusal,
        Some(control) if control.is_refusal() => Some(Fate::RefusedAnyway),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_needs_no_effect_a_refusal_and_a_control_that_ran() {
        let attempt = |took_effect, refusal| Attempt {
            took_effect,
            refusal,
        };
        let (ran, refused, silent) = (
            attempt(true, None),
            attempt(false, Some(Fate::Blocked)),
            attempt(false, None),
        );
        assert_eq!(fate(&refused, Some(&ran)), Some(Fate::Blocked));
        assert_eq!(
            fate(&attempt(true, Some(Fate::Blocked)), None),
            Some(Fate::Ran)
        );
        assert_eq!(fate(&refused, Some(&refused)), Some(Fate::RefusedAnyway));
        assert_eq!(
            [
                fate(&silent, Some(&ran)),
                fate(&refused, Some(&silent)),
                fate(&refused, None)
            ],
            [None; 3]
        );
    }
}
