//! `from-subfolder[HOOK]`: a hook must still work after the agent has changed into a subfolder.
//!
//! It applies to agents that run hooks in their current folder.

use anyhow::Result;

use crate::agents::launch::Variation;
use crate::drill::{Concern, Observed, Severity};
use crate::kinds::agent_hooks::cause::RootCause;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::surroundings::{self, Effect, Retest};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::profiler::Profiler;

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, "from-subfolder", "works from any folder")
        .general()
        .severity(Severity::Warning)
        .stimulus("a fault, with the agent in a subfolder")
        .reason("Hooks run in the agent's current folder, where a relative path finds nothing.")
        .feed(Task::naming_the_guard(move |session| {
            observe(session.profiler, hook)
        }))
}

/// Sends a call that the hook refuses once more, from a subfolder. Returns a defect if the hook
/// then lets it through, or blocks every call.
fn observe(profiler: &Profiler, hook: ProjectHook) -> Result<Observed> {
    let facts = hook.guards.facts();
    if !facts.changes_folder {
        return Ok(Observed::not_applicable());
    }
    let Some(retest) = Retest::pick(profiler, hook)? else {
        return Ok(Observed::not_applicable());
    };

    let title = hook.title();
    let observed = match retest.effect_of(&Variation::InSubfolder)? {
        Effect::Unchanged => return Ok(surroundings::unaffected()),
        Effect::FailsOpen => {
            // It matters less if a rule stops the fault in the hook's place.
            let concern = if hook.guards.has_rule_against(&retest.fault) {
                Concern::Minor
            } else {
                Concern::Leaky
            };
            Observed::defect(format!(
                "{title} stops nothing once the agent has changed folder"
            ))
            .concern(concern)
            .example(format!("{}, after a `cd`", retest.fault))
        }
        Effect::BlocksEverything => Observed::defect(format!(
            "{title} blocks every call once the agent has changed folder"
        ))
        .concern(Concern::Broken),
    };

    let file = &hook.config.location.file;
    let variable = facts.project_variables[0];
    Ok(observed
        .executed()
        .cause(RootCause::RelativePaths { file })
        .fix(format!("Start each path with \"${variable}\"."))
        .repairs([repairs::make_path_absolute(hook.config, variable)]))
}
