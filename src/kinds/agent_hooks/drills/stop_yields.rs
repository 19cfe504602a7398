//! `stop-yields[HOOK]`: a Stop hook that holds the agent back must let it stop in the end.
//!
//! This drill also reports a Stop hook that cannot be started at all.

use anyhow::Result;

use crate::agents::answer::Answer;
use crate::drill::{Observed, Severity};
use crate::host::ending::Crash;
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::learning::refusals;
use crate::kinds::agent_hooks::session::stop_runner::{StopRun, StopRunner, Work};

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, "stop-yields", "yields when asked again")
        .stimulus("further Stop events, with stop_hook_active true")
        .reason("A Stop hook that never yields keeps the agent going in circles.")
        .feed(Task::naming_the_guard(move |session| {
            observe(session.stop_runner, hook)
        }))
}

/// Runs the hook on repeated Stop events. It passes if it holds the agent back and then lets it
/// stop, and fails if it never does so or cannot start.
fn observe(stop_runner: &StopRunner, hook: ProjectHook) -> Result<Observed> {
    let run = stop_runner.decisive_run(hook)?;
    let observed = if let Some(crashed) = describe_failure_to_start(hook, &run) {
        crashed
    } else if run.is_endless() {
        describe_endless(hook, &run)
    } else if run.holds > 0 {
        Observed::sound("it yielded")
    } else if run.lack.is_none() && refusals::can_refuse(&hook.source_text()) {
        Observed::noted(format!(
            "{}: found nothing that makes {} hold the agent back.",
            hook.config.location,
            hook.title()
        ))
    } else {
        Observed::not_applicable()
    };
    Ok(observed.evidence(run.evidence))
}

/// Returns a crash if the hook's script is missing or not executable. A program that this machine
/// lacks is not held against the hook.
fn describe_failure_to_start(hook: ProjectHook, run: &StopRun) -> Option<Observed> {
    if !matches!(run.crash, Some(Crash::NotFound | Crash::NotExecutable)) || run.lack.is_some() {
        return None;
    }
    let answer = run.first_answer.as_ref()?;
    let (Answer::Ignored { why, .. } | Answer::FailsClosed(why)) = answer else {
        return None;
    };
    let crashed = Observed::crashed(format!("{} never runs: {why}", hook.title()))
        .fix("Correct the command's path, and make the script executable.")
        .cause(RootCause::in_hook(hook, Flaw::behind(answer)))
        .repairs(repairs::for_hook_error(hook, answer, run.crash));
    Some(crashed)
}

/// Describes a hook that never yields. That only warns if it has a reason, such as failing work.
fn describe_endless(hook: ProjectHook, run: &StopRun) -> Observed {
    let title = hook.title();
    let observed = if run.work == Work::Finished && run.lack.is_none() {
        Observed::defect("it held the agent back again").headline(format!(
            "{title} never lets the agent stop, even with nothing changed"
        ))
    } else {
        let actual = format!(
            "{title} never yields while its checks fail, \
             so the agent goes in circles on what it cannot fix"
        );
        Observed::defect(actual).severity(Severity::Warning)
    };
    observed.fix("Exit 0 when the event's `stop_hook_active` is true.")
}
