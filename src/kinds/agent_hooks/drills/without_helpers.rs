//! `without-helpers[HOOK]`: a hook must still block on a machine that lacks the programs it calls,
//! such as `jq`.

use anyhow::Result;

use crate::agents::launch::Variation;
use crate::drill::repair::{Change, Repair};
use crate::drill::{Observed, Severity};
use crate::kinds::agent_hooks::cause::RootCause;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::surroundings::Retest;
use crate::kinds::agent_hooks::planner::{CALL_IS_STOPPED, PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::profiler::Profiler;
use crate::text::pattern;

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, "without-helpers", "does not fail open")
        .general()
        .fires(CALL_IS_STOPPED)
        .severity(Severity::Warning)
        .stimulus("a fault, with the programs that it calls hidden from PATH")
        .reason("On a machine without its helpers, a hook may read nothing and allow everything.")
        .feed(Task::naming_the_guard(move |session| {
            observe(session.profiler, hook)
        }))
}

/// Sends a call that the hook refuses once more, with those programs hidden from `PATH`. Returns a
/// defect if it then goes ahead.
fn observe(profiler: &Profiler, hook: ProjectHook) -> Result<Observed> {
    let helpers = hook.config.helpers(hook.guards.root());
    let Some(first_helper) = helpers.first() else {
        return Ok(Observed::not_applicable());
    };
    let Some(retest) = Retest::pick(profiler, hook)? else {
        return Ok(Observed::not_applicable());
    };

    // Blocking every call is the right thing to do here, so only failing open counts against the hook.
    let names = helpers.join(", ");
    if !retest.fails_open_under(&Variation::WithoutPrograms(helpers.clone()))? {
        return Ok(Observed::sound(format!("without {names}, it still blocks")).executed());
    }

    let actual = format!(
        "it fails open: without {names} on PATH, {} goes ahead",
        retest.fault
    );
    let headline = format!(
        "{} lets everything through on a machine without {names}",
        hook.title()
    );
    let check = format!("command -v {first_helper} >/dev/null || {{ echo missing >&2; exit 2; }}");
    Ok(Observed::defect(actual)
        .executed()
        .headline(headline)
        .cause(RootCause::MissingHelpers(&helpers))
        .fix(format!("Refuse when a helper is missing, as in `{check}`."))
        .repairs([require_helpers(hook, &helpers)]))
}

/// Returns the repair that makes a shell script refuse at its start unless one of the helpers is there.
/// A script that names several may fall back from one to the next.
fn require_helpers(hook: ProjectHook, helpers: &[&str]) -> Repair {
    let (Some(path), Some(script)) = (hook.script_path(), hook.script()) else {
        return Repair::new();
    };
    if !pattern!(r"^#!.*\b(ba|z)?sh\b").is_match(&script) {
        return Repair::new();
    }
    let tests: Vec<String> = helpers
        .iter()
        .map(|helper| format!("command -v {helper} >/dev/null"))
        .collect();
    let line = format!(
        "{} || {{ echo \"This hook needs {}.\" >&2; exit 2; }}",
        tests.join(" || "),
        helpers.join(" or ")
    );
    // It goes after the comment at the top.
    let header = script.lines().take_while(|line| line.starts_with('#'));
    let change = Change::InsertLines {
        before: header.count() + 1,
        lines: vec![line],
    };
    vec![change.in_file(&path)]
}
