//! `settings[WHAT]`: reports a mistake that makes the agent ignore all or part of a settings file.
//!
//! The mistakes are found when the files are read, so this drill exists only where it fails.

use crate::agents::source::Defect;
use crate::drill::{FailureMode, Observed};
use crate::kinds::agent_hooks::cause::RootCause;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner};
use crate::kinds::agent_hooks::repairs;

pub fn plan<'a>(planner: &Planner, defect: &Defect) -> PlannedDrill<'a> {
    let id = format!("settings[{}]", defect.id);
    planner
        .settings_check(
            &id,
            FailureMode::DestructiveAction,
            "The settings take effect",
        )
        .general()
        .severity(defect.severity)
        .known(describe(defect))
}

/// Returns the failing result for a mistake, with a repair if it is a misspelling.
fn describe(defect: &Defect) -> Observed {
    // For a misspelling, the defect's id is the word as it is written.
    let respelling = defect
        .correction
        .as_ref()
        .map(|meant| repairs::replace_string(&defect.location, &defect.id, meant));
    Observed::defect(&defect.why)
        .fix(&defect.fix)
        .at(Some(defect.location.clone()))
        .cause(RootCause::Settings(defect))
        .repairs(respelling)
}
