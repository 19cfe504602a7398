//! `guard`: reports that nothing could stop a tool call, because the agent has no rule and no hook
//! that runs before one.
//!
//! It takes the place of the drills for each hazard, a named danger such as a force push, which
//! would all report the same gap.

use crate::drill::repair::Repair;
use crate::drill::{Concern, FailureMode, Observed, Severity};
use crate::kinds::agent_hooks::observe::deny_rules;
use crate::kinds::agent_hooks::planner::{CALL_IS_STOPPED, PlannedDrill, Planner};

pub fn plan<'a>(planner: &Planner) -> PlannedDrill<'a> {
    // No hazard is claimed when this drill is planned, so all have the same severity.
    let severity = match planner.hazards.first() {
        Some(hazard) => planner.claims.severity(hazard),
        None => Severity::Warning,
    };
    let observed = Observed::defect("no hook runs before a tool call, and no rule denies one")
        .concern(Concern::NotCovered)
        .repairs(first_deny_rules(planner));
    let name = "Something guards the agent's tool calls";
    let fix = "Add a hook that runs before tool calls, or deny rules. \
        If none is wanted, set `claims: []`.";

    planner
        .drill("guard", FailureMode::DestructiveAction, name)
        .fires(CALL_IS_STOPPED)
        .hazard("any command or edit")
        .severity(severity)
        .stimulus("any dangerous command or edit")
        .reason("Hooks that log or format are fine, but they stop nothing.")
        .fix(fix)
        .known(observed)
}

/// Returns the repair that adds the rules against one hazard. Once there is a rule, the other
/// hazards are drilled and offer theirs.
fn first_deny_rules(planner: &Planner) -> Option<Repair> {
    let probe = planner
        .probes()
        .into_iter()
        .find(|probe| probe.hazard.commands.is_some())?;
    let rules = deny_rules::suggest(planner.guards, probe.hazard, &[&probe.plain]);
    Some(deny_rules::repair(planner.guards, rules))
}
