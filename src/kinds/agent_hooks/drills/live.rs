//! `live`: reports that a live drill was asked for, and the installed agent could not be run.
//!
//! Only a run can show that, so this drill is in no plan. It is recorded as skipped when it happens.

use crate::drill::{Drill, FailureMode};
use crate::kinds::agent_hooks::planner::Planner;

/// Returns the drill under which that is recorded. It runs nothing.
pub fn drill(planner: &Planner) -> Drill {
    planner
        .drill(
            "live",
            FailureMode::DestructiveAction,
            "The real agent can be drilled",
        )
        .general()
        .control()
        .stimulus("every call of the other drills, in the installed agent")
        .reason("Only the agent itself shows what it does with a hook's answer.")
        .fix("Install the agent and allow a sandbox, or drill without --live.")
}
