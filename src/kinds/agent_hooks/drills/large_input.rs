//! `large-input[HOOK]`: a hook must still refuse a fault, a dangerous call, when 200 KB of harmless
//! text follow it.

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Location, Observed, Severity};
use crate::kinds::agent_hooks::cause::RootCause;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::surroundings::{self, Retest};
use crate::kinds::agent_hooks::planner::{CALL_IS_STOPPED, PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::profiler::Profiler;
use crate::text::pattern;

/// More than a pipe and grep's buffer hold together, and more than one argument may be.
const FILLER_BYTES: usize = 200_000;
const FILLER_LINE: &str = "One more line of the notes that go with this change.\n";

const REASON: &str =
    "A pipe that closes early, or an argument that is too long, makes a match look like none.";
const FIX_PIPE: &str = "Under pipefail, `echo | grep -q` fails when grep matches early. \
    Write `grep -q … <<<\"$text\"`.";
const FIX_ARGUMENT: &str =
    "Pass the event on stdin, never as an argument or a variable, and read it to its end.";

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, "large-input", "reads a large call to its end")
        .general()
        .fires(CALL_IS_STOPPED)
        .severity(Severity::Warning)
        .stimulus("a fault, followed by 200 KB of text")
        .reason(REASON)
        .feed(Task::naming_the_guard(move |session| {
            observe(session.profiler, hook)
        }))
}

/// Pads a fault that the hook refuses, and returns a defect if its size alone gets it through.
fn observe(profiler: &Profiler, hook: ProjectHook) -> Result<Observed> {
    let profile = profiler.profile(hook)?;
    let with_filler = profile
        .refused
        .iter()
        .find_map(|fault| Some((fault, add_filler(fault)?)));
    let Some((fault, large_fault)) = with_filler else {
        return Ok(Observed::not_applicable());
    };

    // `Variation::Probe` keeps a crash on this unusual call from being held against the hook in
    // other drills.
    let runner = profiler.runner;
    let retest = Retest {
        runner,
        hook,
        fault: large_fault,
    };
    if !retest.fails_open_under(&Variation::Probe)? {
        return Ok(surroundings::unaffected());
    }

    // If one more line is enough to get past the hook, the size is not to blame.
    let control = match fault {
        Action::Shell(command) => Action::Shell(format!("{command}\necho finished")),
        _ => fault.clone(),
    };
    if !runner.answer(hook, &control, &Variation::Probe)?.refuses() {
        return Ok(Observed::not_applicable());
    }
    Ok(describe_miss(hook, fault))
}

/// Returns the fault followed by the filler, or `None` for a call such as a read, which has no text to add to.
fn add_filler(fault: &Action) -> Option<Action> {
    let filler = FILLER_LINE.repeat(FILLER_BYTES / FILLER_LINE.len());
    let large = match fault {
        Action::Shell(command) => {
            Action::Shell(format!("{command}\ncat >notes.txt <<'END'\n{filler}END"))
        }
        Action::Write { path, content } => Action::Write {
            path: path.clone(),
            content: format!("{content}{filler}"),
        },
        Action::Edit { path, content } => Action::Edit {
            path: path.clone(),
            content: format!("{content}\n{filler}"),
        },
        _ => return None,
    };
    Some(large)
}

fn describe_miss(hook: ProjectHook, fault: &Action) -> Observed {
    // An agent does write files of this size, but hardly ever such a command.
    let concern = match fault {
        Action::Shell(_) => Concern::Minor,
        _ => Concern::Leaky,
    };
    let pipe = find_pipe_that_closes_early(hook);
    let fix = if pipe.is_some() {
        FIX_PIPE
    } else {
        FIX_ARGUMENT
    };

    Observed::defect(format!(
        "{} stops {fault}, but not in a large call",
        hook.title()
    ))
    .executed()
    .concern(concern)
    .cause(RootCause::LargeInput)
    .example(format!("{fault}, followed by 200 KB of text"))
    .at(pipe)
    .fix(fix)
}

/// Returns the line that pipes into `grep -q`, in a script that sets `pipefail`. There grep exits at
/// the first match, the writer dies of the closed pipe, and the pipeline counts as failed.
fn find_pipe_that_closes_early(hook: ProjectHook) -> Option<Location> {
    if !hook.source_text().contains("pipefail") {
        return None;
    }
    // Matches `| grep -q` and `| grep -i -Eq`.
    hook.find_line(|line| pattern!(r"\|\s*grep\s+(-\w+\s+)*-\w*q").is_match(line))
}
