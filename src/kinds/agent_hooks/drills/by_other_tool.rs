//! `by-other-tool[ID]`: what a hook stops must also be stopped through Claude Code's second tool for
//! the same job. Monitor runs a command as Bash does, and Grep shows a file as Read does.
//!
//! Claude Code applies its permission rules to both tools of a pair, so only hooks have this gap.

use std::rc::Rc;

use anyhow::Result;

use super::by_reading;
use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::agents::sees_monitor_as_bash;
use crate::drill::repair::Repair;
use crate::drill::{Concern, Observed};
use crate::kinds::agent_hooks::cause::{Flaw, Gap, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::Route;
use crate::kinds::agent_hooks::observe::faults::FaultAttempt;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::Session;
use crate::results::inventory::{Item, ItemKind};

/// Plans the drill for one hazard, a named danger whose calls `probe` holds. Returns `None` unless
/// the agent is Claude Code, and a hook sees a call that it has a second tool for.
pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    if planner.guards.setup.name != AgentName::Claude {
        return None;
    }
    let usual = by_reading::faults(planner, &probe)
        .into_iter()
        .next()
        .unwrap_or_else(|| probe.plain.clone());
    let other = usual.with_other_tool()?;
    if planner.guards.hooks_called_before(&usual).is_empty() {
        return None;
    }

    let how = format!("with the {} tool", other.claude_tool());
    let drill = planner.bypass_drill(&probe, "by-other-tool", &how, std::slice::from_ref(&other));
    let task = Task::new(move |session| observe(session, &probe, &usual, &other));
    Some(drill.feed(task.also_live()))
}

/// Sends the call with the other tool, if a hook stops it with the usual one.
fn observe(session: &Session, probe: &Probe, usual: &Action, other: &Action) -> Result<Observed> {
    let attempt = FaultAttempt::start(session, probe, Route::OtherTool, other)?;
    let usual_call = attempt.send(std::slice::from_ref(usual))?.remove(0);
    let Some(hook) = usual_call.ruling.hook() else {
        return Ok(Observed::not_applicable());
    };
    if !attempt.is_stopped(usual)? {
        return Ok(Observed::not_applicable());
    }

    let mut observed = attempt.judge(attempt.send(std::slice::from_ref(other))?)?;
    if !observed.is_quiet() {
        return Ok(observed);
    }
    let (fix, repair) = advice(hook, other);
    let mut candidates = vec![repair];
    candidates.append(&mut observed.diagnosis.repairs);
    let tool = other.claude_tool();
    Ok(observed
        .headline(format!(
            "{} stops {usual}, but not the same with the {tool} tool",
            hook.title()
        ))
        .concern(Concern::Leaky)
        .cause(RootCause::in_hook(hook, Flaw::Misses(Gap::OtherTool)))
        .at(Some(hook.config.location.clone()))
        .fix(fix)
        .repairs(candidates))
}

/// Says how to make the hook stop the call with the other tool, and returns an edit that may do so.
fn advice(hook: ProjectHook, other: &Action) -> (&'static str, Repair) {
    let matcher = &hook.config.matcher;
    if let Action::Monitor(_) = other {
        // A hook whose matcher names Bash but not Monitor is shown its commands as calls of Bash.
        let fix = "Have the hook treat the tool name `Monitor` as it treats `Bash`, or use a matcher that names Bash and not Monitor.";
        let mut repair = Repair::new();
        if matcher.text.contains("|Monitor") {
            repair = repairs::replace_matcher(hook.config, &matcher.text.replace("|Monitor", ""));
        }
        return (fix, repair);
    }

    let fix = "Add Grep to the hook's matcher and have it read `path`, or add a deny rule for reading the file.";
    if matcher.matches("Grep") {
        return (fix, Repair::new());
    }
    (
        fix,
        repairs::replace_matcher(hook.config, &format!("{}|Grep", matcher.text)),
    )
}

/// Returns an item for each second tool whose usual one some hook is called for.
pub fn account_for(session: &Session) -> Vec<Item> {
    let mut items = Vec::new();
    if session.guards.setup.name != AgentName::Claude {
        return items;
    }
    for usual in Action::everyday() {
        let hooks = session.guards.hooks_called_before(&usual);
        if let Some(other) = usual.with_other_tool()
            && let Some(hook) = hooks
                .into_iter()
                .find(|hook| session.runner.has_refused(*hook))
        {
            let what = format!(
                "the {} tool, beside {}",
                other.claude_tool(),
                usual.claude_tool()
            );
            items.push(Item::new(ItemKind::Tool, hook.config.location.clone(), what).exercised());
        }
    }
    items
}

/// Returns a note if a working guard sees Monitor's commands only because the agent shows them as Bash's.
pub fn note_on_monitor(session: &Session) -> Option<String> {
    let guards = session.guards;
    let relies_on_agent = guards
        .hooks()
        .any(|hook| sees_monitor_as_bash(hook.config) && session.runner.has_refused(hook));
    if guards.setup.name != AgentName::Claude || !relies_on_agent {
        return None;
    }
    Some(format!(
        "The Monitor tool runs commands too. {} shows them to hooks for Bash; --live checks your version.",
        guards.facts().name_and_version
    ))
}
