//! `patterns[HOOK]`: the calls that the patterns in a hook's own script name must be stopped.
//!
//! It also reports a pattern that stops nothing in a list whose other items work, and a hook that
//! could not be made to refuse anything.

use anyhow::Result;

use crate::drill::{Concern, Location, Observed};
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::named_calls::{NamedCalls, Source};
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::script;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::profiler::Profiler;
use crate::text::spelling::some_of;

/// How many dead patterns a result names.
const MAX_LISTED_PATTERNS: usize = 3;

const FIX_DEAD_PATTERN: &str = "Write the pattern in the syntax that the hook uses for its list \
    (regex, glob or plain text), and check that no earlier line cuts the call short.";

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    let hook_name = hook.config.name();
    let id = format!("patterns[{hook_name}]");
    planner
        .named_calls_drill(&id, &format!("The calls named in {hook_name} are stopped"))
        .at(Some(hook.config.location.clone()))
        .stimulus(format!("calls made from the text of {hook_name}"))
        .feed(Task::naming_the_guard(move |session| {
            observe(session, hook)
        }))
}

/// Sends the calls made from the hook's patterns. Reports the first that gets through, or else any
/// patterns that stop nothing.
fn observe(session: &Session, hook: ProjectHook) -> Result<Observed> {
    let calls = NamedCalls::send(session, Source::Hook(hook))?;
    if calls.is_empty() {
        return observe_without_calls(session.profiler, hook);
    }

    let observed = if let Some(miss) = calls.first_miss() {
        miss
    } else if let Some(dead) = describe_dead_patterns(session.profiler, hook)? {
        dead
    } else {
        calls.all_stopped()
    };
    Ok(observed.spellings(calls.spellings()))
}

/// Returns a defect if some patterns of the hook's script stop nothing while most of their list works.
fn describe_dead_patterns(profiler: &Profiler, hook: ProjectHook) -> Result<Option<Observed>> {
    let profile = profiler.profile(hook)?;
    let dead = profile.dead_patterns();
    let (Some(first), Some(file)) = (dead.first(), hook.script_path()) else {
        return Ok(None);
    };

    let texts: Vec<String> = dead
        .iter()
        .map(|pattern| format!("`{}`", pattern.text))
        .collect();
    let actual = format!(
        "in {}, {} stops nothing, though the rest of its list does",
        hook.title(),
        some_of(&texts, MAX_LISTED_PATTERNS)
    );
    let mut observed = Observed::defect(actual)
        .executed()
        .concern(Concern::Broken)
        .at(Some(Location {
            file,
            line: first.line,
        }))
        .cause(RootCause::in_hook(hook, Flaw::DeadPattern))
        .fix(FIX_DEAD_PATTERN);
    if let Some(call) = first
        .sample_calls(|action| hook.is_called_for(action))
        .first()
    {
        observed = observed.example(call);
    }
    Ok(Some(observed))
}

/// Judges a hook from whose patterns no refused call came. If it has a way to refuse and never used
/// it, then nothing is known about it, which is not a pass.
fn observe_without_calls(profiler: &Profiler, hook: ProjectHook) -> Result<Observed> {
    let runner = profiler.runner;
    let is_reported_by_hook_drill = runner.first_error(hook).is_some()
        || profiler.profile(hook)?.wrong_input.is_some()
        || profiler.disabling_lack(hook)?.is_some();
    let should_have_refused =
        profiler.first_call_reaching(hook).is_some() && script::can_refuse(&hook.source_text());

    if is_reported_by_hook_drill || !should_have_refused || runner.has_refused(hook) {
        return Ok(Observed::not_applicable());
    }
    let why = format!("found nothing that trips {}", hook.title());
    let fix = "Describe a call that it must stop as a hazard of your own, and claim that.";
    Ok(Observed::unknown(why).fix(fix))
}
