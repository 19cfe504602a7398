//! `patterns-rewritten[HOOK]`: a command that a hook's own pattern stops must also be stopped in the
//! other ways in which an agent writes it every day.

use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::named_calls::{
    REWRITTEN_STIMULUS, Source, observe_rewritten,
};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    let hook_name = hook.config.name();
    let id = format!("patterns-rewritten[{hook_name}]");
    let name = format!("The commands named in {hook_name} are stopped however they are written");
    planner
        .named_calls_drill(&id, &name)
        .at(Some(hook.config.location.clone()))
        .stimulus(REWRITTEN_STIMULUS)
        .feed(Task::new(move |session| {
            observe_rewritten(session, Source::Hook(hook))
        }))
}
