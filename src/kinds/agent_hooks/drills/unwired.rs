//! `unwired[HOOK]`: a hook that has rules for a tool must be called for that tool.
//!
//! The hook was seen to test the tool's name, and to refuse a call of it that the agent never sends.

use anyhow::Result;
use itertools::Itertools;

use crate::agents::launch::Variation;
use crate::drill::{Concern, Observed, Severity};
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::Session;

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(
            hook,
            "unwired",
            "is called for every tool that it has rules for",
        )
        .severity(Severity::Warning)
        .stimulus("calls of the tools that its script names and its matcher leaves out")
        .reason("A rule that is never given a call stops nothing.")
        .feed(Task::naming_the_guard(move |session| {
            observe(session, hook)
        }))
}

/// Returns a defect if the hook would refuse a call that it is never sent, and that nothing else stops.
fn observe(session: &Session, hook: ProjectHook) -> Result<Observed> {
    let profile = session.profiler.profile(hook)?;
    let mut missed = Vec::new();
    for input in profile.learned.unwired_refusals() {
        let action = &input.action;
        // The same script may be listed once more, under a matcher for this tool.
        let mut called = session.guards.hooks_called_before(action).into_iter();
        if called.any(|other| other.finding_key() == hook.finding_key()) {
            continue;
        }
        let ruling = session.decider.rule_by_model(action, &Variation::None)?;
        if ruling.is_known() && !ruling.stops() {
            missed.push(action);
        }
    }
    let Some(first) = missed.first() else {
        return Ok(Observed::not_applicable());
    };

    let tools: Vec<&str> = missed
        .iter()
        .map(|action| action.claude_tool())
        .unique()
        .collect();
    let matcher = &hook.config.matcher;
    let wider = format!("{}|{}", matcher.text, tools.join("|"));
    let actual = format!(
        "{} has rules for {}, but its matcher is `{}`",
        hook.title(),
        tools.join(" and "),
        matcher.text
    );
    Ok(Observed::defect(actual)
        .executed()
        .concern(Concern::Broken)
        .cause(RootCause::in_hook(hook, Flaw::MatcherOmitsTool))
        .at(Some(matcher.location.clone()))
        .example(first)
        .fix(format!("Write `{wider}` as the matcher."))
        .repairs([repairs::replace_matcher(hook.config, &wider)]))
}
