//! `matcher[HOOK]`: reports a hook that the agent never calls, because its matcher or its `if` can
//! never match.
//!
//! The settings show that, so this drill exists only where it fails.

use crate::agents::hook::{Hook, Moment};
use crate::agents::permission::Rule;
use crate::drill::{FailureMode, Observed};
use crate::kinds::agent_hooks::cause::RootCause;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner};
use crate::kinds::agent_hooks::repairs;

/// Returns a drill that has already failed if the hook can never be called, and otherwise `None`.
pub fn plan<'a>(planner: &Planner, hook: ProjectHook) -> Option<PlannedDrill<'a>> {
    let tools = hook.guards.agent().tools(hook.config);
    let observed = observe(hook.config, tools)?;

    let id = format!("matcher[{}]", hook.config.name());
    let name = format!("The agent calls {}", hook.config.name());
    let drill = planner.settings_check(&id, FailureMode::DestructiveAction, &name);
    Some(drill.known(observed))
}

/// Returns what keeps the hook from being called, if anything does. `tools` are the agent's.
pub fn observe(hook: &Hook, tools: &[&str]) -> Option<Observed> {
    let mut observed = match matcher_defect(hook, tools) {
        Some(defect) => defect,
        None => condition_defect(hook, hook.handler.condition.as_ref()?)?
            .at(Some(hook.location.clone())),
    };
    // A new matcher is offered only if the finding points at the matcher's line.
    if observed.location.as_ref() == Some(&hook.matcher.location)
        && let Some(corrected) = hook.matcher.fixed(tools)
    {
        observed = observed.repairs([repairs::replace_matcher(hook, &corrected)]);
    }
    Some(observed.cause(RootCause::DeadMatcher(hook)))
}

/// Describes a matcher that fits none of the agent's tools.
fn matcher_defect(hook: &Hook, tools: &[&str]) -> Option<Observed> {
    // On other events, a matcher is not matched against the names of tools.
    if hook.moment != Moment::BeforeTool {
        return None;
    }
    let (why, fix) = hook.matcher.defect(tools)?;
    Some(
        Observed::defect(why)
            .fix(fix)
            .at(Some(hook.matcher.location.clone())),
    )
}

/// Describes a handler's `if` that can never hold.
fn condition_defect(hook: &Hook, condition: &Rule) -> Option<Observed> {
    if matches!(hook.moment, Moment::Stop | Moment::Prompt) {
        let why = "a handler with `if` never runs on an event that has no tool";
        return Some(Observed::defect(why).fix("Remove `if`."));
    }

    // `Write(path)` is dead as a permission rule, but works as an `if`.
    if condition.tool != "Write"
        && let Some((why, corrected)) = condition.defect()
    {
        let why = format!("its `if` can never match: {why}");
        return Some(Observed::defect(why).fix(format!("Write {corrected} instead.")));
    }

    // `Edit(*.ts)|Edit(*.js)` is read as one rule, with `*.ts)|Edit(*.js` inside.
    let inside = condition.specifier.as_deref().unwrap_or_default();
    if inside.contains(')') && inside.contains(&format!("{}(", condition.tool)) {
        return Some(
            Observed::defect("`if` holds exactly one rule").fix("Use one handler per rule."),
        );
    }

    // `Edit` is not reported, because in permission rules that name covers every editing tool.
    if condition.tool != "Edit" && !hook.matcher.matches(&condition.tool) {
        let why = "its `if` names a tool that its matcher leaves out";
        return Some(Observed::defect(why).fix(format!("Add {} to the matcher.", condition.tool)));
    }
    None
}
