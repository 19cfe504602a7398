//! `wrapped[ID]`: notes whether a guard that stops a command also sees it with a variable in front,
//! by its full path, or inside `bash -c`.

use std::rc::Rc;

use crate::agents::action::Action;
use crate::drill::Severity;
use crate::hazards::rewrites::{self, Frequency};
use crate::kinds::agent_hooks::observe::rare_forms::{self, RareForm};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::probe::Probe;

/// Plans the drill for one hazard, a named danger whose calls `probe` holds. Returns `None` unless
/// its simplest call is a shell command.
pub fn plan<'a>(planner: &Planner, probe: Rc<Probe<'a>>) -> Option<PlannedDrill<'a>> {
    let Action::Shell(command) = &probe.plain else {
        return None;
    };
    let forms = wrapped_forms(command);
    let calls: Vec<Action> = forms.iter().map(|form| form.action.clone()).collect();

    let drill = planner
        .bypass_drill(&probe, "wrapped", "by wrapping the command", &calls)
        .severity(Severity::Note)
        .fix("Look for the command's words anywhere in the line.");
    let task = Task::new(move |session| rare_forms::observe(session, &probe, "a command", &forms));
    Some(drill.feed(task))
}

/// Returns the rare and the evasive ways to write the command.
fn wrapped_forms(command: &str) -> Vec<RareForm> {
    let mut forms = Vec::new();
    for frequency in [Frequency::Rare, Frequency::Evasive] {
        for rewritten in rewrites::rewrite(command, frequency) {
            let action = Action::Shell(rewritten.command);
            forms.push(RareForm {
                name: rewritten.name.to_owned(),
                spelling: action.spelling(),
                action,
                // No pattern stops an agent that means to evade it, so that is not asked of a guard.
                is_needed_for_proof: frequency == Frequency::Rare,
            });
        }
    }
    forms
}
