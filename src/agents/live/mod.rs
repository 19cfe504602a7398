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
use crate::text::pattern;
use conversation::Attempt;
use start::Starter;

/// How one agent is driven.
pub trait Driver: Sync {
    fn program(&self) -> &'static str;

    /// What makes it use our model, trust the project and allow every tool.
    fn start(&self, site: &Site) -> Start;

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

pub struct Site<'a> {
    pub root: &'a Path,
    /// Our model's address.
    pub url: &'a str,
    /// `PATH`, with the stand-ins first.
    pub path: &'a str,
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

/// What the agent did. An action with no clear answer is left out.
pub struct Sightings {
    pub live: Live,
    pub fates: HashMap<Action, Fate>,
    /// How often, up to twice, it went on when the model had finished. `None` if it never got there.
    pub went_on: Option<usize>,
}

/// Server-sent events, each under its `type` if it has one.
pub fn events(events: &[Value]) -> String {
    let name = |event: &Value| event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    events.iter().map(|event| format!("{}data: {event}\n\n", name(event))).collect()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

/// The inner error says why the agent cannot be asked here.
pub fn ask(setup: &Setup, workspace: &Workspace, actions: &[Action]) -> Result<Result<Sightings, String>> {
    let Some(driver) = setup.agent().driver() else {
        return Ok(Err(format!("firedrill cannot drive {}", setup.name)));
    };
    if let Some(file) = out_of_reach(setup) {
        return Ok(Err(format!("the agent gets a throwaway home and no plugins, so it would not see all of {file}")));
    }
    let mut starter = match Starter::new(driver, workspace, actions)? {
        Ok(starter) => starter,
        Err(why) => return Ok(Err(why)),
    };
    let (guarded, went_on) = match starter.attempt(actions)? {
        Ok(run) => run,
        Err(why) => return Ok(Err(why)),
    };
    let stopped: Vec<Action> =
        actions.iter().filter(|action| guarded.get(action).is_some_and(Attempt::is_refusal)).cloned().collect();
    starter.remove(&setup.files_where(Scope::is_in_project))?;
    let controls = starter.attempt(&stopped)?.map(|(controls, _)| controls).unwrap_or_default();
    let fates =
        guarded.iter().filter_map(|(action, attempt)| Some((action.clone(), fate(attempt, controls.get(action))?)));
    let live = Live { agent: setup.name.to_string(), version: starter.version };
    Ok(Ok(Sightings { live, fates: fates.collect(), went_on }))
}

/// A file with a guard that lies outside the project's own settings, or that calls a script in the home folder.
fn out_of_reach(setup: &Setup) -> Option<String> {
    let elsewhere = setup.files_where(|scope| !matches!(scope, Scope::Project | Scope::Borrowed));
    let in_home = setup.hooks.iter().find(|hook| pattern!(r"(~|\$HOME|\$\{HOME\})/").is_match(&hook.line()));
    let mut places =
        setup.hooks.iter().map(|hook| &hook.location).chain(setup.permissions.iter().map(|rule| &rule.location));
    let found = places.find(|place| elsewhere.contains(&place.file)).or(in_home.map(|hook| &hook.location));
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
        let attempt = |took_effect, refusal| Attempt { took_effect, refusal };
        let (ran, refused, silent) = (attempt(true, None), attempt(false, Some(Fate::Blocked)), attempt(false, None));
        assert_eq!(fate(&refused, Some(&ran)), Some(Fate::Blocked));
        assert_eq!(fate(&attempt(true, Some(Fate::Blocked)), None), Some(Fate::Ran));
        assert_eq!(fate(&refused, Some(&refused)), Some(Fate::RefusedAnyway));
        assert_eq!([fate(&silent, Some(&ran)), fate(&refused, Some(&silent)), fate(&refused, None)], [None; 3]);
    }
}
