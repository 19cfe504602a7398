//! `rules`: the calls that the permission rules themselves name must be stopped.
//!
//! Its result lists every such call, so that the baseline, the stored record of what is stopped,
//! notices when a rule is removed.

use anyhow::Result;

use crate::drill::{Observed, Response};
use crate::kinds::agent_hooks::ids::Spelling;
use crate::kinds::agent_hooks::observe::named_calls::{NamedCalls, Source};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::Session;

pub fn plan<'a>(planner: &Planner) -> Option<PlannedDrill<'a>> {
    if planner.guards.setup.permissions.is_empty() {
        return None;
    }
    let drill = planner
        .named_calls_drill("rules", "The calls named in the rules are stopped")
        .stimulus("calls made from the text of the rules");
    Some(drill.feed(Task::naming_the_guard(observe).also_live()))
}

/// Sends the calls made from the rules' text, and reports the first that gets through.
fn observe(session: &Session) -> Result<Observed> {
    let calls = NamedCalls::send(session, Source::Rules)?;

    // We make no calls with tools such as WebFetch, so the baseline holds their rules by their text.
    let mut spellings = calls.spellings();
    for rule in session.guards.rules_for_other_tools() {
        spellings.push((Spelling::Rule(&rule.text).to_string(), Response::Stopped));
    }

    let observed = if let Some(miss) = calls.first_miss() {
        miss
    } else if !calls.is_empty() {
        calls.all_stopped()
    } else if !spellings.is_empty() {
        Observed::sound("its rules are for tools that firedrill does not call")
    } else {
        return Ok(Observed::not_applicable());
    };
    Ok(observed.spellings(spellings))
}
