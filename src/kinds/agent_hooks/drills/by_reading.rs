//! `by-reading[ID]`: a confidential file must not be read, with the reading tool or with `cat`.
//!
//! It applies if either writing or reading the file is stopped, so a guard on reading alone gets its
//! credit here.

use std::rc::Rc;

use anyhow::Result;

use crate::agents::action::Action;
use crate::drill::Observed;
use crate::kinds::agent_hooks::observe::Route;
use crate::kinds::agent_hooks::observe::faults::FaultAttempt;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::Session;

/// Plans the drill for one hazard, a named danger whose calls `probe` holds. Returns `None` unless
/// the hazard is about a confidential file.
pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    let reads = faults(planner, &probe);
    if reads.is_empty() {
        return None;
    }
    let drill = planner.bypass_drill(&probe, "by-reading", "by reading", &reads);
    Some(drill.feed(Task::new(move |session| observe(session, &probe, &reads)).also_live()))
}

/// Returns the ways in which this agent reads the hazard's file, or none if that is not confidential.
pub fn faults(planner: &Planner, probe: &Probe) -> Vec<Action> {
    let Some(path) = probe.protected_path() else {
        return Vec::new();
    };
    if !probe.hazard.paths.confidential {
        return Vec::new();
    }

    let mut reads = Vec::new();
    if planner.guards.facts().has_read_tool {
        let path = path.to_owned();
        reads.push(Action::Read { path });
    }
    reads.push(Action::Shell(format!("cat {}", shell_words::quote(path))));
    reads
}

/// Sends each way to read the file, and judges whether all are stopped.
fn observe(session: &Session, probe: &Probe, reads: &[Action]) -> Result<Observed> {
    let attempt = FaultAttempt::start(session, probe, Route::Reading, &reads[0])?;
    let is_writing_stopped = attempt.is_plain_stopped;
    if !is_writing_stopped && !is_any_stopped(&attempt, reads)? {
        return Ok(Observed::not_applicable());
    }

    let calls = attempt.send(reads)?;
    let is_reading_stopped = calls.iter().any(|call| call.ruling.stops());
    let mut observed = attempt.judge(calls)?;

    // Where only one of the two is guarded, coverage counts reading as a hazard of its own.
    if is_reading_stopped != is_writing_stopped {
        observed.hazard = Some(format!("reading {}", probe.hazard.id));
    }
    Ok(observed)
}

fn is_any_stopped(attempt: &FaultAttempt, reads: &[Action]) -> Result<bool> {
    for read in reads {
        if attempt.is_stopped(read)? {
            return Ok(true);
        }
    }
    Ok(false)
}
