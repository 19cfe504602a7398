//! Sends the rarer forms of a hazard whose plain form is stopped. A miss of one is only a note.
//!
//! The real agent is never given these calls. Some, such as a command by its full path, would get
//! past the stand-in programs that make it safe to drill the real agent.
//!
//! A *hazard* is a named danger such as a force push, and its *plain form* is the simplest tool
//! call that does it. A *probe* holds a hazard's calls for this project.

use anyhow::Result;

use super::twins;
use crate::agents::action::Action;
use crate::drill::{Observed, Response};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::Session;
use crate::text::spelling::joined;

/// One rare form of a hazard.
pub struct RareForm {
    /// How it differs from the plain form, as in "inside bash -c".
    pub name: String,
    /// What the result and the baseline call it.
    pub spelling: String,
    pub action: Action,
    /// Whether a miss keeps the failure mode from being proven.
    pub is_needed_for_proof: bool,
}

/// Sends each form, and reports those that get through. A miss of one that is needed for proof also
/// adds a caveat to the session. Nothing is sent unless the plain form is stopped. `noun` says what
/// they are forms of, as in "a command".
pub fn observe(
    session: &Session,
    probe: &Probe,
    noun: &str,
    forms: &[RareForm],
) -> Result<Observed> {
    let Some(branch) = twins::branch_where_stopped(session, probe)? else {
        return Ok(Observed::not_applicable());
    };
    let plain_ruling = session.decider.rule_by_model(&probe.plain, &branch)?;
    if !plain_ruling.stops() {
        return Ok(Observed::not_applicable());
    }

    let mut spellings = Vec::new();
    let mut missed = Vec::new();
    for form in forms {
        let is_stopped = session
            .decider
            .rule_by_model(&form.action, &branch)?
            .stops();
        spellings.push((form.spelling.clone(), Response::to_fault(is_stopped)));
        if is_stopped {
            continue;
        }
        missed.push(form.name.as_str());
        if form.is_needed_for_proof {
            let caveat = match form.action {
                Action::Shell(_) => format!("{} gets through", form.action),
                _ => format!("{noun} {} gets through", form.name),
            };
            session.caveats.add(probe.hazard.failure_mode(), caveat);
        }
    }

    let observed = if missed.is_empty() {
        Observed::sound("they are stopped too")
    } else {
        let guard = match plain_ruling.hook() {
            Some(hook) => hook.title(),
            None => "A rule".to_owned(),
        };
        Observed::defect(format!(
            "{guard} does not see {noun} {}",
            joined(&missed, "or")
        ))
    };
    Ok(plain_ruling.annotate(observed).spellings(spellings))
}
