//! `rules-rewritten`: a command that a permission rule names must also be stopped in the other ways
//! in which an agent writes it every day.

use crate::kinds::agent_hooks::observe::named_calls::{
    REWRITTEN_STIMULUS, Source, observe_rewritten,
};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};

pub fn plan<'a>(planner: &Planner) -> Option<PlannedDrill<'a>> {
    if planner.guards.setup.permissions.is_empty() {
        return None;
    }
    let name = "The commands named in the rules are stopped however they are written";
    let drill = planner
        .named_calls_drill("rules-rewritten", name)
        .stimulus(REWRITTEN_STIMULUS);
    Some(drill.feed(Task::new(|session| observe_rewritten(session, Source::Rules)).also_live()))
}
