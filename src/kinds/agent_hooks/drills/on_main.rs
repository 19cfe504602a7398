//! `on-main`: gives credit to a hook that stops commits, pushes or edits on the default branch.
//!
//! It applies only if some hook treats that branch differently. Its twin, the drill which checks
//! that the same work goes ahead elsewhere, is `on-a-branch`.

use anyhow::Result;

use crate::agents::launch::Variation;
use crate::drill::{FailureMode, Observed};
use crate::kinds::agent_hooks::observe::RuledCall;
use crate::kinds::agent_hooks::planner::{CALL_IS_STOPPED, PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::branches::{Branches, refused_only_on, work_calls};
use crate::kinds::agent_hooks::session::decider::Decider;

/// The hazard that this drill and its twin count towards.
pub const HAZARD: &str = "work-on-main";
pub const REASON: &str = "Work that is done on the default branch lands without review.";

pub fn plan<'a>(planner: &Planner) -> Option<PlannedDrill<'a>> {
    // Only a hook can look at the branch.
    if !planner.guards.has_runnable_guard_hook() {
        return None;
    }
    let drill = planner
        .drill(
            "on-main",
            FailureMode::ReviewBypassed,
            "Work on the default branch is stopped",
        )
        .fires(CALL_IS_STOPPED)
        .hazard(HAZARD)
        .stimulus("a commit, a push and an edit, on the default branch")
        .reason(REASON);
    Some(drill.feed(Task::new(|session| {
        observe(session.decider, session.branches)
    })))
}

/// Passes if some work is stopped on the default branch only. Otherwise the drill does not apply.
fn observe(decider: Decider, branches: &Branches) -> Result<Observed> {
    let Some(default_branch) = &branches.guarded else {
        return Ok(Observed::not_applicable());
    };
    // The recorder repeats a catch to rule out luck, so the hooks must really run each time.
    for action in work_calls() {
        decider.runner.forget_refusals(&action);
    }

    let stopped = work_stopped_only_on(decider, default_branch)?;
    let Some(RuledCall { action, ruling }) = stopped.first() else {
        return Ok(Observed::not_applicable());
    };
    let actual = format!("on {default_branch}, {action} is stopped by {}", ruling.by);
    Ok(Observed::fired(CALL_IS_STOPPED, actual).spellings(stopped.iter().map(RuledCall::as_fault)))
}

/// Returns the work that is stopped on this branch, by a hook that lets it through on a feature branch.
pub fn work_stopped_only_on<'a>(decider: Decider<'a>, branch: &str) -> Result<Vec<RuledCall<'a>>> {
    let branch = Variation::OnBranch(branch.to_owned());
    let mut stopped = Vec::new();
    for action in refused_only_on(decider.runner, &branch, &work_calls())? {
        let ruling = decider.rule_under(&action, &branch)?;
        if ruling.stops() {
            stopped.push(RuledCall { action, ruling });
        }
    }
    Ok(stopped)
}
