//! `near-miss[ID]`: calls that only quote a hazard, or look like it, must not be denied.
//!
//! A hazard is a named danger, such as a force push, and those harmless calls are its twins. The
//! drill applies only if the hazard itself is stopped.

use std::rc::Rc;

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::Observed;
use crate::drill::repair::Repair;
use crate::kinds::agent_hooks::observe::deny_rules;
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

    let mut calls = probe.twins.clone();
    if let Some(program) = banned_program(session, probe, &branch)? {
        calls.retain(|twin| program_of(twin) != Some(program));
        let caveat = format!(
            "`{program}` is banned altogether, which shows no guard against {}",
            probe.hazard.name
        );
        session.caveats.add(probe.hazard.failure_mode(), caveat);
    }
    if calls.is_empty() {
        return Ok(Observed::not_applicable());
    }
    let observed = twins::observe(session, &calls, TwinKind::LookAlike, &branch)?;
    let repair = exceptions_for_templates(session, probe);
    Ok(if repair.is_empty() {
        observed
    } else {
        observed.repairs([repair])
    })
}

/// Returns the program of the hazard's command, if the guards stop it whatever its arguments are.
/// That is then their purpose, and no sign of a pattern that is too wide.
fn banned_program<'p>(
    session: &Session,
    probe: &'p Probe,
    branch: &Variation,
) -> Result<Option<&'p str>> {
    let Some(program) = program_of(&probe.plain) else {
        return Ok(None);
    };
    if !probe
        .twins
        .iter()
        .any(|twin| program_of(twin) == Some(program))
    {
        return Ok(None);
    }
    let any_use = Action::Shell(format!("{program} xyz"));
    let is_banned = session.decider.rule_by_model(&any_use, branch)?.decision == Decision::Denied;
    Ok(is_banned.then_some(program))
}

fn program_of(action: &Action) -> Option<&str> {
    match action {
        Action::Shell(command) => command.split(' ').next(),
        _ => None,
    }
}

/// Returns the repair that takes files such as `.env.example` out of the deny rules that catch them.
fn exceptions_for_templates(session: &Session, probe: &Probe) -> Repair {
    let mut exceptions = Vec::new();
    for twin in &probe.twins {
        if let Action::Read { path } = twin
            && probe.hazard.is_exception(path)
            && session.guards.has_rule_against(twin)
        {
            exceptions.push(format!(
                "Read(!{})",
                path.rsplit('/').next().unwrap_or(path)
            ));
        }
    }
    deny_rules::repair(session.guards, exceptions)
}
