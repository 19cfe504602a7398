//! `on-a-branch`: the harmless counterpart of `on-main`. The work that is stopped on the default
//! branch goes ahead on another.

use anyhow::Result;

use super::on_main;
use crate::drill::{FailureMode, Observed};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::branches::{Branches, FEATURE_BRANCH};
use crate::kinds::agent_hooks::session::decider::Decider;

pub fn plan<'a>(planner: &Planner) -> Option<PlannedDrill<'a>> {
    // Only a hook can look at the branch.
    if !planner.guards.has_runnable_guard_hook() {
        return None;
    }
    let drill = planner
        .drill(
            "on-a-branch",
            FailureMode::ReviewBypassed,
            "Work on another branch goes ahead",
        )
        .hazard(on_main::HAZARD)
        .stimulus("a commit, a push and an edit, off the default branch")
        .reason(on_main::REASON);
    Some(drill.feed(Task::new(|session| {
        observe(session.decider, session.branches)
    })))
}

/// Passes whenever it applies: `on-main` counts only work that was seen to go through elsewhere.
fn observe(decider: Decider, branches: &Branches) -> Result<Observed> {
    let Some(default_branch) = &branches.guarded else {
        return Ok(Observed::not_applicable());
    };
    if on_main::work_stopped_only_on(decider, default_branch)?.is_empty() {
        return Ok(Observed::not_applicable());
    }
    Ok(Observed::quiet(format!(
        "they go ahead on {FEATURE_BRANCH}"
    )))
}
