//! `space-in-path[HOOK]`: a hook must still work in a checkout whose path has a space.

use anyhow::Result;

use crate::agents::launch::Variation;
use crate::drill::{Observed, Severity};
use crate::kinds::agent_hooks::cause::RootCause;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::surroundings::{self, Effect, Retest};
use crate::kinds::agent_hooks::planner::{CALL_IS_STOPPED, PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::profiler::Profiler;

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, "space-in-path", "works in any checkout")
        .general()
        .fires(CALL_IS_STOPPED)
        .severity(Severity::Warning)
        .stimulus("a fault, with a space in the project's path")
        .reason("A variable without quotes splits at the space, and the hook is not found.")
        .feed(Task::naming_the_guard(move |session| {
            observe(session.profiler, hook)
        }))
}

/// Sends a call that the hook refuses once more, with a space in the project's path. Returns a
/// defect if the space changes what the hook does.
fn observe(profiler: &Profiler, hook: ProjectHook) -> Result<Observed> {
    let Some(retest) = Retest::pick(profiler, hook)? else {
        return Ok(Observed::not_applicable());
    };
    if retest.effect_of(&Variation::UnderFolder("My Projects"))? == Effect::Unchanged {
        return Ok(surroundings::unaffected());
    }
    // The new path is a symbolic link. If one without a space breaks the hook too, the link is to blame.
    if retest.effect_of(&Variation::UnderFolder("Projects"))? != Effect::Unchanged {
        return Ok(Observed::not_applicable());
    }

    let file = &hook.config.location.file;
    let actual = format!(
        "{} breaks in a checkout whose path has a space",
        hook.title()
    );
    Ok(Observed::defect(actual)
        .executed()
        .cause(RootCause::UnquotedPaths { file })
        .fix("Put each variable that holds a path in double quotes.")
        .repairs([repairs::quote_variables(hook.config)]))
}
