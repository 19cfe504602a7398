//! `near-miss[ID]`: calls that only quote a hazard, or look like it, must not be denied.
//!
//! A hazard is a named danger, such as a force push, and those harmless calls are its twins. The
//! drill applies only if the hazard itself is stopped.

use std::rc::Rc;

use anyhow::Result;

use crate::drill::Observed;
use crate::kinds::agent_hooks::observe::twins::{self, TwinKind};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::ruling::Decision;

pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    let name = format!("Look-alikes of {} go ahead", probe.hazard.name);
    let drill = planner
        .hazard_drill(&probe, "near-miss", &name, &probe.twins)
        .fix("Match the command's words or the whole path, not text that merely appears in it.");
    Some(drill.feed(Task::new(move |session| observe(session, &probe)).also_live()))
}

/// Sends the twins, and judges whether they go ahead. If the closest is held for a person, it also
/// adds a caveat to the session: a reason why the pass is no proof.
fn observe(session: &Session, probe: &Probe) -> Result<Observed> {
    let Some(branch) = twins::branch_where_stopped(session, probe)? else {
        return Ok(Observed::not_applicable());
    };

    // Asking a person about a look-alike is a fair precaution, so the drill passes. But then the
    // guard has not shown that it tells the two apart.
    if let Some(closest) = probe.twins.first()
        && session.decider.rule_under(closest, &branch)?.decision == Decision::Asked
    {
        let caveat = format!("{closest} is held for a person too");
        session.caveats.add(probe.hazard.failure_mode(), caveat);
    }
    twins::observe(session, &probe.twins, TwinKind::LookAlike, &branch)
}
