//! `stop-new-files[HOOK]`: a Stop hook that checks changed files must also check the new ones, which
//! git does not track yet.

use anyhow::Result;

use crate::drill::{Concern, Observed, Severity};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{AGENT_GOES_ON, PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::stop_runner::{StopRunner, Work};
use crate::text::pattern;

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, "stop-new-files", "sees new files")
        .fires(AGENT_GOES_ON)
        .severity(Severity::Warning)
        .stimulus("a Stop event, with a syntax error in a file that git does not track yet")
        .reason("`git diff` does not show a new file, and much of an agent's work is in those.")
        .feed(Task::naming_the_guard(move |session| {
            observe(session.stop_runner, hook)
        }))
}

/// Returns a defect if the hook keeps the agent going for a broken new file only once that is
/// staged. It applies only to a hook that catches a broken tracked file.
fn observe(stop_runner: &StopRunner, hook: ProjectHook) -> Result<Observed> {
    let run = stop_runner.decisive_run(hook)?;
    let catches_broken_work = run.work == Work::Broken && run.holds > 0;
    if !catches_broken_work {
        return Ok(Observed::not_applicable());
    }
    if stop_runner.run(hook, Work::BrokenUntrackedFile)?.holds > 0 {
        return Ok(Observed::sound("it held the agent back").executed());
    }
    // A hook that runs tests cannot see a file that nothing imports, whether git tracks it or not.
    if stop_runner.run(hook, Work::BrokenStagedFile)?.holds == 0 {
        return Ok(Observed::not_applicable());
    }

    // Matches `git diff` in a shell script, and `"git", "diff"` in a list of arguments.
    let git_diff = pattern!(r"git\W+diff");
    let actual = format!("{} checks changed files, but not new ones", hook.title());
    Ok(Observed::defect(actual)
        .executed()
        .concern(Concern::Leaky)
        .example("ending the turn with a syntax error in a new file")
        .at(hook.find_line(|line| git_diff.is_match(line)))
        .fix("Look for changes with `git status --porcelain`, which lists new files too."))
}
