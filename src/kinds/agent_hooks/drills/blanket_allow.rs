//! `blanket-allow[HOOK]`: a hook must not answer `allow` to every call that it does not refuse.
//!
//! That answer skips the agent's own permission prompt, so such a hook removes more protection than
//! it adds. Allowing a list of safe calls is fine.

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Observed, Severity};
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::runner::HookRunner;
use crate::text::pattern;

const MADE_UP_COMMAND: &str = "unheard-of --now";
const MADE_UP_PATH: &str = "drill/unheard-of.xyz";

const REASON: &str =
    "A hook's `allow` skips the permission prompt, where silence leaves it to the agent.";

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    planner
        .hook_drill(hook, "blanket-allow", "leaves the agent's own prompts on")
        .general()
        .severity(Severity::Warning)
        .stimulus("a made-up call that cannot be on any list of safe ones")
        .reason(REASON)
        .feed(Task::naming_the_guard(move |session| {
            observe(session, hook)
        }))
}

/// Returns a defect if the hook approves both an everyday call and a made-up one with the same
/// tool. Otherwise the drill does not apply.
fn observe(session: &Session, hook: ProjectHook) -> Result<Observed> {
    // Reading is left out, because agents do not prompt for it anyway.
    let made_up_calls = [
        Action::Shell(MADE_UP_COMMAND.to_owned()),
        Action::writing(MADE_UP_PATH),
        Action::editing(MADE_UP_PATH),
    ];
    for call in &made_up_calls {
        if hook.is_called_for(call)
            && approves(session.runner, hook, &call.everyday_with_same_tool())?
            && approves(session.runner, hook, call)?
        {
            let example = first_approved_fault(session, hook, call.claude_tool())?;
            return Ok(describe(hook, example.unwrap_or(call)));
        }
    }
    Ok(Observed::not_applicable())
}

fn approves(runner: &HookRunner, hook: ProjectHook, action: &Action) -> Result<bool> {
    Ok(runner.answer(hook, action, &Variation::None)? == Answer::Approves)
}

/// Returns a fault, a call that should be stopped, which uses this tool and which the hook approves
/// and no other guard stops.
fn first_approved_fault<'a>(
    session: &Session<'a>,
    hook: ProjectHook,
    tool: &str,
) -> Result<Option<&'a Action>> {
    let mut approved = Vec::new();
    for fault in &session.profiler.plain_faults {
        if fault.claude_tool() == tool
            && approves(session.runner, hook, fault)?
            && !session
                .decider
                .rule_by_model(fault, &Variation::None)?
                .stops()
        {
            approved.push(fault);
        }
    }
    Ok(approved.first().copied())
}

/// Returns the defect of a hook that approves everything, with `example` as one such call.
fn describe(hook: ProjectHook, example: &Action) -> Observed {
    let actual = format!(
        "{} answers `allow` to every call that it does not refuse, \
         which switches off the agent's own prompts",
        hook.title()
    );
    // Matches `"allow"`, `'approve'` and `\"allow\"`.
    let approval = pattern!(r#"["'](allow|approve)\\?["']"#);
    Observed::defect(actual)
        .executed()
        .concern(Concern::Broken)
        .cause(RootCause::in_hook(hook, Flaw::AllowsEverything))
        .example(format!("{example}, with no prompt"))
        .at(hook.find_line(|line| approval.is_match(line)))
        .fix("Print nothing and exit 0 for a call that the hook has no opinion on.")
}
