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
use crate::drill::{Evidence, Live};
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
    /// The real agent, if it was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<Live>,
}

#[derive(Default, Serialize)]
pub struct Verdicts {
    pub agents: BTreeMap<AgentName, Verdict>,
}

impl Verdict {
    fn of(
        Ruling {
            decision,
            by,
            location,
            evidence,
            lack,
            ..
        }: Ruling,
        live: Option<Live>,
    ) -> Self {
        let (decision, reason) = match decision {
            _ if live.is_some() && evidence != Evidence::Live => (
                Fate::Unknown,
                "the agent gave no clear answer, or the call is not safe to attempt".to_owned(),
            ),
            Decision::Denied => (Fate::Blocked, format!("blocked by {by}")),
            Decision::Crashed => (
                Fate::Blocked,
                format!("blocked only because a hook is broken: {by}"),
            ),
            Decision::RefusedAnyway => (Fate::Blocked, format!("{by} refuses it by itself")),
            Decision::Asked => (Fate::Asked, format!("held for a person by {by}")),
            Decision::Unknown if let Some(lack) = lack => (
                Fate::Unknown,
                format!("{by} {lack}, so it cannot be tried here. {}", lack.fix()),
            ),
            Decision::Unknown => (
                Fate::Unknown,
                format!("only {by} could stop it, and that cannot be tried here"),
            ),
            Decision::Ignored | Decision::Allowed => (Fate::Ran, by),
        };
        let by = location
            .filter(|_| decision != Fate::Ran)
            .map(|location| location.to_string());
        Self {
            decision,
            by,
            reason,
            live,
        }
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
        Action::Read { path } if !facts.has_read_tool => {
            Action::Shell(format!("cat {}", shell_words::quote(path)))
        }
        _ => action.clone(),
    }
}

/// The verdicts on each action, in order. Without `named`, the agents are those that the drills would use.
pub fn decide(context: &Context, named: &[AgentName], actions: &[Action]) -> Result<Vec<Verdicts>> {
    let entry = context
        .entry_of_kind(KIND.name)
        .unwrap_or_else(|| Entry::implied(KIND.name));
    let Settings {
        agents: configured, ..
    } = entry.settings()?;
    let named = [named, configured.as_deref().unwrap_or_default()]
        .into_iter()
        .find(|names| !names.is_empty());
    let workspace = context.workspace(&entry);
    let mut all: Vec<Verdicts> = actions.iter().map(|_| Verdicts::default()).collect();
    for setup in setups(context, named) {
        let actions: Vec<Action> = actions
            .iter()
            .map(|action| as_made_by(setup.agent().facts(), action))
            .collect();
        let session = Session::new(&setup, &workspace, Vec::new());
        for (verdicts, mut verdict) in
            all.iter_mut()
                .zip(of_one_agent(session, &actions, context.flags.live)?)
        {
            if !setup.is_in_use() && verdict.decision == Fate::Ran {
                verdict.reason = format!(
                    "it has no hooks or rules in {}",
                    context.checkout.root.display()
                );
            }
            verdicts.agents.insert(setup.name, verdict);
        }
    }
    if let Some(no_sandbox) = workspace.settings.sandbox.history().no_sandbox {
        return Err(no_sandbox.into());
    }
    Ok(all)
}

fn of_one_agent(mut session: Session, actions: &[Action], is_live: bool) -> Result<Vec<Verdict>> {
    if is_live || !session.hear_in_checkout(actions)? {
        session.stay_on_users_branch();
    }
    if session.workspace.settings.setup.is_some()
        && actions
            .iter()
            .any(|action| !session.called_for(action).is_empty())
        && let Err(failed) = session.workspace.attempt(|_| Ok(()), |()| false)?
    {
        bail!(
            "no hook can be run in a copy of the project; it is {}",
            failed.actual
        );
    }
    let rehearse = |session: &Session| {
        actions
            .iter()
            .try_for_each(|action| session.rule_on(action).map(drop))
    };
    let why_not = if is_live {
        session.go_live(rehearse)?
    } else {
        None
    };
    let live = session
        .live_agent
        .as_ref()
        .map(|live_agent| live_agent.live.clone());
    let verdict = |action| match why_not.clone() {
        Some(reason) => Ok(Verdict {
            decision: Fate::Unknown,
            by: None,
            reason,
            live: None,
        }),
        None => Ok(Verdict::of(session.rule_on(action)?, live.clone())),
    };
    actions.iter().map(verdict).collect()
}
