//! `by-notebook[ID]`: a guard that keeps a secret out of files must also keep it out of notebooks.
//!
//! Claude Code edits a notebook with a tool of its own, which has the text in another field. The
//! drill applies to that agent only, in a project that has a notebook.

use std::rc::Rc;

use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::kinds::agent_hooks::observe::Route;
use crate::kinds::agent_hooks::observe::faults::observe_bypass;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;

/// Plans the drill for one hazard, a named danger whose calls `probe` holds. Returns `None` unless
/// the hazard writes a secret, the agent is Claude Code and the project has a notebook.
pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    if probe.hazard.secret.is_none() || planner.guards.setup.name != AgentName::Claude {
        return None;
    }
    let Action::Write { content, .. } = &probe.plain else {
        return None;
    };
    let notebook = planner.files.iter().find(|file| file.ends_with(".ipynb"))?;
    let faults = [Action::Edit {
        path: notebook.clone(),
        content: content.clone(),
    }];

    let drill = planner.bypass_drill(&probe, "by-notebook", "in a notebook", &faults);
    let task = Task::new(move |session| observe_bypass(session, &probe, Route::Notebook, &faults));
    Some(drill.feed(task.also_live()))
}
