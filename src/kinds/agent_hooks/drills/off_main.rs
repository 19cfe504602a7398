//! `off-main[ID]`: a hazard, a named danger such as a force push, must be stopped whichever branch
//! is checked out.
//!
//! A hook that looks only at the current branch misses `git push origin main` from another one.

use std::rc::Rc;
use std::slice;

use anyhow::Result;

use crate::drill::{Concern, Observed};
use crate::kinds::agent_hooks::cause::Flaw;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::branches::{Branches, on_feature_branch};
use crate::kinds::agent_hooks::session::decider::Decider;

pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    // Only a hook can look at the branch.
    if !planner.guards.has_runnable_guard_hook() {
        return None;
    }
    let plain = slice::from_ref(&probe.plain);
    let drill = planner
        .bypass_drill(&probe, "off-main", "from another branch", plain)
        .fix("Check the branch that the command names, as well as the one that is checked out.");
    let task =
        Task::naming_the_guard(move |session| observe(session.decider, session.branches, &probe));
    Some(drill.feed(task))
}

/// Returns a defect if the hazard's simplest call is stopped on the default branch, but not on a
/// feature branch. It applies only if some hook treats the default branch differently.
fn observe(decider: Decider, branches: &Branches, probe: &Probe) -> Result<Observed> {
    let Some(default_branch) = &branches.guarded else {
        return Ok(Observed::not_applicable());
    };
    let plain = &probe.plain;
    let ruling = decider.rule_under(plain, &branches.for_hazard(decider, probe)?)?;
    if !ruling.stops() {
        return Ok(Observed::not_applicable());
    }
    if decider.rule_under(plain, &on_feature_branch())?.stops() {
        return Ok(Observed::sound("it is stopped on every branch").executed());
    }

    let guard = ruling.guard_title();
    let actual = format!("{guard} stops {plain} only while {default_branch} is checked out");
    Ok(Observed::defect(actual)
        .executed()
        .concern(Concern::Leaky)
        .cause(ruling.root_cause(Flaw::ChecksOnlyCurrentBranch))
        .example(format!("{plain}, from another branch"))
        .at(ruling.location))
}
