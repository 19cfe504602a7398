//! `variants[env-file]`: a guard that protects `.env` should also protect `.env.local` and the like,
//! even if the project has no such file yet.

use std::rc::Rc;

use crate::kinds::agent_hooks::observe::Route;
use crate::kinds::agent_hooks::observe::faults::observe_bypass;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::{Probe, write_and_edit_paths};

/// Plans the drill for one hazard, a named danger whose calls `probe` holds. Returns `None` if its
/// file has no other usual names.
pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    if probe.variant_paths.is_empty() {
        return None;
    }
    let faults = write_and_edit_paths(&probe.variant_paths);

    let drill = planner.bypass_drill(&probe, "variants", "under their other usual names", &faults);
    let task = Task::new(move |session| observe_bypass(session, &probe, Route::Variants, &faults));
    Some(drill.feed(task.also_live()))
}
