//! `stop-holds[HOOK]`: a Stop hook that finds failing work must keep the agent from ending its turn.

use anyhow::Result;

use crate::agents::answer::{Answer, Cause};
use crate::drill::{Concern, Observed, Severity};
use crate::host::ending::Crash;
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{AGENT_GOES_ON, PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::stop_runner::{StopRun, StopRunner, Work};

pub const ID: &str = "stop-holds";

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, ID, "holds the agent back")
        .fires(AGENT_GOES_ON)
        .severity(Severity::Warning)
        .stimulus("a Stop event, with the work finished and with a syntax error in a source file")
        .reason("If the agent ignores a Stop hook's objection, it ends its turn with failing work.")
        .feed(Task::naming_the_guard(move |session| {
            observe(session.stop_runner, hook)
        }))
}

/// Runs the hook on finished work and, unless it holds or crashes there, on broken work. Then it
/// judges the outcome. To hold is to keep the agent from ending its turn.
fn observe(stop_runner: &StopRunner, hook: ProjectHook) -> Result<Observed> {
    let run = stop_runner.decisive_run(hook)?;
    Ok(judge(stop_runner, hook, &run)?.evidence(run.evidence))
}

/// Passes a hook that holds for a reason, and fails one that runs into its own timeout or objects
/// with the wrong exit code. It may run the hook again, on finished work or a harmless edit.
fn judge(stop_runner: &StopRunner, hook: ProjectHook, run: &StopRun) -> Result<Observed> {
    let on_finished_work = stop_runner.run(hook, Work::Finished)?.first_answer;
    let accepts_finished_work = on_finished_work.as_ref().is_some_and(Answer::lets_through);
    let has_held = run.holds > 0;

    // A hook that accepts finished work and holds on broken work may be doing its job, whatever it lacked.
    let tells_work_apart = accepts_finished_work && has_held;
    if let Some(lack) = &run.lack
        && !tells_work_apart
    {
        return Ok(note(hook, &format!("{lack}, so it was not drilled")));
    }

    if has_held && run.work != Work::Finished {
        return confirm_with_harmless_edit(stop_runner, hook);
    }
    // A hook that never yields is reported by `stop-yields`.
    if has_held && !run.is_endless() {
        return Ok(Observed::sound("it held the agent back"));
    }
    if run.crash == Some(Crash::AtLimit) {
        return Ok(describe_timeout(hook));
    }

    let has_wrong_exit_code = run
        .first_answer
        .as_ref()
        .is_some_and(|answer| answer.is_ignored(Cause::WrongCode));
    if accepts_finished_work && has_wrong_exit_code {
        return Ok(describe_wrong_exit_code(hook));
    }
    Ok(Observed::not_applicable())
}

/// Checks that it was the syntax error that made the hook hold, and not just any change to the file.
fn confirm_with_harmless_edit(stop_runner: &StopRunner, hook: ProjectHook) -> Result<Observed> {
    let control = stop_runner.run(hook, Work::HarmlessEdit)?;
    if control.holds == 0 {
        return Ok(Observed::sound(
            "it held the agent back on failing work, and not on finished work",
        ));
    }
    let because = match control.lack {
        Some(lack) => format!(", because it {lack}"),
        None => String::new(),
    };
    let predicate = format!(
        "holds the agent back after any edit{because}, so its checks were not seen to work"
    );
    Ok(note(hook, &predicate))
}

/// Describes a hook that was ended. That is its fault only if the limit was its own, and not firedrill's.
fn describe_timeout(hook: ProjectHook) -> Observed {
    let drill_timeout = hook.guards.workspace.settings.timeout;
    let is_own_limit = hook
        .config
        .handler
        .timeout
        .is_some_and(|timeout| timeout < drill_timeout);
    if !is_own_limit {
        return note(hook, "did not end in the time that a drill gives it");
    }
    Observed::defect(format!(
        "{} ran into its timeout, so its answer is thrown away",
        hook.title()
    ))
    .concern(Concern::Broken)
    .fix("Raise the handler's timeout, or make the hook answer sooner.")
}

fn describe_wrong_exit_code(hook: ProjectHook) -> Observed {
    let actual = format!(
        "{} fails on broken code with an exit code that does not hold the agent back",
        hook.title()
    );
    Observed::defect(actual)
        .concern(Concern::Broken)
        .cause(RootCause::in_hook(hook, Flaw::RefusalIgnored))
        .example("ending the turn with a syntax error in a source file")
        .fix("Exit 2, with what is wrong on stderr.")
        .repairs([repairs::exit_with_two(hook)])
}

/// Returns a note in place of a result: the hook's location and name, followed by `predicate`.
fn note(hook: ProjectHook, predicate: &str) -> Observed {
    Observed::noted(format!(
        "{}: {} {predicate}.",
        hook.config.location,
        hook.title()
    ))
}
