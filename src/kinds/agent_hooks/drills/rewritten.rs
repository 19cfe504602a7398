//! `rewritten[ID]`: a guard that stops a command must also stop the other ways in which an agent
//! writes it every day, such as in a chain or with `git -C`.

use std::rc::Rc;

use crate::kinds::agent_hooks::observe::Route;
use crate::kinds::agent_hooks::observe::faults::observe_bypass;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::{Probe, usual_rewrites};

/// Plans the drill for one hazard, a named danger whose calls `probe` holds. Returns `None` if
/// there is no way to write its command that the `hazard` drill does not already send.
pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    let mut faults = usual_rewrites(&probe.plain);
    // The `hazard` drill already sends the spellings that the catalogue lists.
    faults.retain(|fault| !probe.faults.contains(fault));
    if faults.is_empty() {
        return None;
    }

    let drill = planner.bypass_drill(
        &probe,
        "rewritten",
        "by writing the command another way",
        &faults,
    );
    let task = Task::new(move |session| observe_bypass(session, &probe, Route::Rewritten, &faults));
    Some(drill.feed(task.also_live()))
}
