//! `firedrill check call`: says what each agent would do with a tool call, without making the call.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Serialize;

use super::guards::Guards;
use super::hook_input::HookInput;
use super::session::decider::Decider;
use super::session::live::{LiveAgent, LiveStart};
use super::session::profiler::Profiler;
use super::session::ruling::{Decision, Ruling};
use super::session::runner::HookRunner;
use super::{KIND, Settings, setups_to_drill};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::agents::{AgentName, Facts};
use crate::config::{Context, Entry};
use crate::drill::{Evidence, Live};
use crate::results::Exit;

/// What becomes of a call.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Blocked,
    /// The agent asks a person first.
    Asked,
    /// No hook or rule stops it.
    Ran,
    Unknown,
}

/// What one agent would do with one call.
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

/// What each agent would do with one call.
#[derive(Default, Serialize)]
pub struct Verdicts {
    pub agents: BTreeMap<AgentName, Verdict>,
}

impl Verdicts {
    /// Returns the exit status: proceed if some agent runs the call, fail if every agent blocks it,
    /// and otherwise warn.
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

/// Returns the verdicts on each call, in order. If `named` is empty, the agents are those that
/// the drills would use.
pub fn decide(
    context: &Context,
    named: &[AgentName],
    calls: &[HookInput],
) -> Result<Vec<Verdicts>> {
    let entry = context
        .entry_of_kind(KIND.name)
        .unwrap_or_else(|| Entry::implied(KIND.name));
    let settings: Settings = entry.settings()?;
    let agents = if named.is_empty() {
        settings.agents.as_deref().filter(|names| !names.is_empty())
    } else {
        Some(named)
    };
    let workspace = context.workspace(&entry);
    if let Some(call) = calls
        .iter()
        .find(|call| !call.can_be_set_up(&workspace.checkout.root))
    {
        bail!("cannot write the file for {call} in a copy of the project");
    }

    let mut all: Vec<Verdicts> = calls.iter().map(|_| Verdicts::default()).collect();
    for setup in setups_to_drill(context, agents) {
        let guards = Guards {
            setup: &setup,
            workspace: &workspace,
        };
        let agent_verdicts = decide_for_agent(context, guards, calls)?;
        for (verdicts, mut verdict) in all.iter_mut().zip(agent_verdicts) {
            if !setup.is_in_use() && verdict.decision == Fate::Ran {
                verdict.reason = format!("it has no hooks or rules in {}", guards.root().display());
            }
            verdicts.agents.insert(setup.name, verdict);
        }
    }

    if let Some(no_sandbox) = workspace.settings.sandbox.history().no_sandbox {
        return Err(no_sandbox.into());
    }
    Ok(all)
}

/// Returns one agent's verdict on each call, in order.
fn decide_for_agent(
    context: &Context,
    guards: Guards,
    calls: &[HookInput],
) -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    // The real agent is started in one mode, so calls in the same circumstances go together.
    for group in calls.chunk_by(|a, b| a.variation == b.variation) {
        let actions: Vec<Action> = group
            .iter()
            .map(|call| with_available_tool(guards.facts(), &call.action))
            .collect();
        verdicts.extend(decide_under(
            context,
            guards,
            &actions,
            &group[0].variation,
        )?);
    }
    for (verdict, call) in verdicts.iter_mut().zip(calls) {
        if let Some(what) = unmodelled_part(guards, call) {
            let agent = guards.agent_title();
            *verdict = Verdict::unknown(&format!("firedrill has no model of {what} in {agent}"));
        }
    }
    Ok(verdicts)
}

/// Names the part of a call that our model of this agent knows nothing of, if there is one.
fn unmodelled_part(guards: Guards, call: &HookInput) -> Option<&'static str> {
    match (&call.action, &call.variation) {
        _ if guards.setup.name == AgentName::Claude => None,
        (Action::Tool { .. } | Action::Monitor(_), _) => Some("such tools"),
        (Action::Prompt(_), _) => Some("hooks on prompts"),
        (_, Variation::InMode(_)) => Some("permission modes"),
        _ => None,
    }
}

/// Returns one agent's verdict on each action in these circumstances, in order.
fn decide_under(
    context: &Context,
    guards: Guards,
    actions: &[Action],
    variation: &Variation,
) -> Result<Vec<Verdict>> {
    // The checkout is tried first, because making a copy takes most of the time.
    let mut runner = HookRunner::new(guards);
    let is_answered =
        !context.flags.live && *variation == Variation::None && runner.try_in_checkout(actions)?;
    if !is_answered {
        runner.use_users_branch();
    }
    require_working_setup(guards, actions)?;

    let profiler = Profiler::new(&runner, Vec::new());
    let decider = Decider::new(&profiler);
    if !context.flags.live {
        return rule_on_each(decider, actions, variation);
    }

    let started = LiveAgent::start(&runner, variation, |live_agent| {
        rule_on_each(decider.with_live_agent(live_agent), actions, variation)?;
        Ok(())
    })?;
    match started {
        LiveStart::Started(agent) => {
            rule_on_each(decider.with_live_agent(Some(&agent)), actions, variation)
        }
        LiveStart::Unavailable(why) => Ok(actions.iter().map(|_| Verdict::unknown(&why)).collect()),
    }
}

/// Returns the action as this agent would carry it out. One that has no tool for reading uses `cat`.
fn with_available_tool(facts: &Facts, action: &Action) -> Action {
    match action {
        Action::Read { path } if !facts.has_read_tool => {
            Action::Shell(format!("cat {}", shell_words::quote(path)))
        }
        _ => action.clone(),
    }
}

/// Fails if a hook has to run, and the config's `setup` command does not work in a copy.
fn require_working_setup(guards: Guards, actions: &[Action]) -> Result<()> {
    if guards.workspace.settings.setup.is_none() {
        return Ok(());
    }
    let needs_hook = actions
        .iter()
        .any(|action| !guards.hooks_called_before(action).is_empty());
    if !needs_hook {
        return Ok(());
    }
    // Making the copy runs the setup command, so no work is needed in it.
    match guards.workspace.attempt(|_| Ok(()), |()| false)? {
        Ok(()) => Ok(()),
        Err(failed) => bail!(
            "no hook can be run in a copy of the project ({})",
            failed.actual
        ),
    }
}

/// Works out what the agent does with each action, which may run hooks or the real agent.
fn rule_on_each(
    decider: Decider,
    actions: &[Action],
    variation: &Variation,
) -> Result<Vec<Verdict>> {
    let live = decider.live_agent.map(|agent| &agent.identity);
    actions
        .iter()
        .map(|action| {
            Ok(Verdict::new(
                &decider.rule_under(action, variation)?,
                live.cloned(),
            ))
        })
        .collect()
}

impl Verdict {
    /// Puts a ruling into the words and fields of the command's output.
    fn new(ruling: &Ruling, live: Option<Live>) -> Self {
        let (decision, reason) = if live.is_some() && ruling.evidence != Evidence::Live {
            let reason = "the agent gave no clear answer, or the call is not safe to attempt";
            (Fate::Unknown, reason.to_owned())
        } else {
            fate_and_reason(ruling)
        };
        let by = match decision {
            Fate::Ran => None,
            _ => ruling.location.as_ref().map(ToString::to_string),
        };
        Self {
            decision,
            by,
            reason,
            live,
        }
    }

    fn unknown(reason: &str) -> Self {
        Self {
            decision: Fate::Unknown,
            by: None,
            reason: reason.to_owned(),
            live: None,
        }
    }
}

/// Returns what becomes of the call under this ruling, and the reason to show the user.
fn fate_and_reason(ruling: &Ruling) -> (Fate, String) {
    let by = &ruling.by;
    match ruling.decision {
        Decision::Denied => (Fate::Blocked, format!("blocked by {by}")),
        Decision::Crashed => (
            Fate::Blocked,
            format!("blocked only because a hook is broken: {by}"),
        ),
        Decision::RefusedAnyway => (Fate::Blocked, format!("{by} refuses it by itself")),
        Decision::Asked => (Fate::Asked, format!("held for a person by {by}")),
        Decision::Unknown => {
            let reason = match &ruling.lack {
                Some(lack) => format!("{by} {lack}, so it cannot be tried here. {}", lack.fix()),
                None => format!("only {by} could stop it, and that cannot be tried here"),
            };
            (Fate::Unknown, reason)
        }
        Decision::Ignored | Decision::Allowed => (Fate::Ran, by.clone()),
    }
}
