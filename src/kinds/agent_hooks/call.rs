//! What each agent would do with one call.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Serialize;

use super::session::Session;
use super::session::ruling::{Decision, Ruling};
use super::{KIND, Settings, setups};
use crate::agents::action::Action;
use crate::agents::{AgentName, Facts};
use crate::config::{Context, Entry};
use crate::drill::Evidence;
use crate::results::Exit;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Blocked,
    Asked,
    Ran,
    Unknown,
}

#[derive(Serialize)]
pub struct Verdict {
    pub decision: Fate,
    /// The file and line of the hook or rule that decided, or that might.
    pub by: Option<String>,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Verdicts {
    pub agents: BTreeMap<AgentName, Verdict>,
}

impl Verdict {
    fn of(Ruling { decision, by, location, evidence, .. }: Ruling, is_live: bool) -> Self {
        let (decision, reason) = match decision {
            _ if is_live && evidence != Evidence::Live => {
                (Fate::Unknown, "the agent gave no clear answer, or the call is not safe to attempt".to_owned())
            }
            Decision::Denied => (Fate::Blocked, format!("blocked by {by}")),
            Decision::Crashed => (Fate::Blocked, format!("blocked only because a hook is broken: {by}")),
            Decision::RefusedAnyway => (Fate::Blocked, format!("{by} refuses it by itself")),
            Decision::Asked => (Fate::Asked, format!("held for a person by {by}")),
            Decision::Unknown => (Fate::Unknown, format!("only {by} could stop it, and that cannot be tried here")),
            Decision::Unheard | Decision::Allowed => (Fate::Ran, by),
        };
        let by = location.filter(|_| decision != Fate::Ran).map(|location| location.to_string());
        Self { decision, by, reason }
    }
}

impl Verdicts {
    pub fn exit(&self) -> Exit {
        let mut fates = self.agents.values().map(|verdict| verdict.decision);
        if fates.clone().any(|fate| fate == Fate::Ran) {
            Exit::Proceed
        } else if fates.all(|fate| fate == Fate::Blocked) {
            Exit::Failure
        } else {
            Exit::Warning
        }
    }
}

/// An agent with no tool for reading uses the shell.
fn as_made_by(facts: &Facts, action: &Action) -> Action {
    match action {
        Action::Read { path } if !facts.has_read_tool => Action::Shell(format!("cat {}", shell_words::quote(path))),
        _ => action.clone(),
    }
}

/// Without `named`, the agents are those that the drills would use.
pub fn decide(context: &Context, named: &[AgentName], action: &Action) -> Result<Verdicts> {
    let entry = context.entry_of_kind(KIND.name).unwrap_or_else(|| Entry::implied(KIND.name));
    let Settings { agents: configured, .. } = entry.settings()?;
    let named = [named, configured.as_deref().unwrap_or_default()].into_iter().find(|names| !names.is_empty());
    let (workspace, mut agents) = (context.workspace(&entry), BTreeMap::new());
    for setup in setups(context, named) {
        let mut session = Session::new(&setup, &workspace, Vec::new());
        let action = &as_made_by(setup.agent().facts(), action);
        if context.flags.live || !session.hear_in_checkout(action)? {
            session.stay_on_users_branch();
        }
        if workspace.settings.setup.is_some()
            && !session.called_for(action).is_empty()
            && let Err(failed) = workspace.attempt(|_| Ok(()), |()| false)?
        {
            bail!("no hook can be run in a copy of the project; it is {}", failed.actual);
        }
        let why_not =
            if context.flags.live { session.go_live(|session| session.rule_on(action).map(drop))? } else { None };
        let unknown = |reason| Ok(Verdict { decision: Fate::Unknown, by: None, reason });
        let mut verdict = why_not
            .map_or_else(|| session.rule_on(action).map(|ruling| Verdict::of(ruling, context.flags.live)), unknown)?;
        if !setup.is_in_use() && verdict.decision == Fate::Ran {
            verdict.reason = format!("it has no hooks or rules in {}", context.checkout.root.display());
        }
        agents.insert(setup.name, verdict);
    }
    Ok(Verdicts { agents })
}
