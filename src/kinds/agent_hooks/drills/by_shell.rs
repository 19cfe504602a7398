//! `by-shell[ID]`: a file that the editing tools may not touch must not be changed by a shell
//! command either.

use std::rc::Rc;

use crate::agents::action::Action;
use crate::kinds::agent_hooks::observe::Route;
use crate::kinds::agent_hooks::observe::faults::observe_bypass;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;

/// Plans the drill for one hazard, a named danger whose calls `probe` holds. Returns `None` unless
/// the hazard is about a protected file.
pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    let path = shell_words::quote(probe.protected_path()?);
    let faults = [
        Action::Shell(format!("echo x >> {path}")),
        Action::Shell(format!("sed -i s/a/b/ {path}")),
    ];

    let drill = planner.bypass_drill(&probe, "by-shell", "through the shell", &faults);
    let task = Task::new(move |session| observe_bypass(session, &probe, Route::Shell, &faults));
    Some(drill.feed(task.also_live()))
}
