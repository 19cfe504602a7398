//! `patterns[HOOK]`: the calls that a hook's own rules name must be stopped. The rules are learned
//! by watching the hook run.
//!
//! It also reports a pattern that can never fire, and a hook that could not be made to refuse
//! anything.

use anyhow::Result;
use itertools::Itertools;

use crate::agents::answer::Cause;
use crate::agents::hook::Moment;
use crate::drill::{Concern, Observed, Severity};
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::observe::named_calls::{NamedCalls, Source};
use crate::kinds::agent_hooks::planner::{self, PlannedDrill, Planner, Task};
use crate::kinds::agent_hooks::repairs;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::learning::{CountedRule, Learned, count_rules, refusals};
use crate::kinds::agent_hooks::session::profiler::Profiler;
use crate::text::spelling::{count, some_of};

/// How many dead patterns a result names.
const MAX_LISTED_PATTERNS: usize = 3;
/// How many lines that never fired a note names.
const MAX_LISTED_LINES: usize = 6;

const FIX_DEAD_PATTERN: &str = "Write the pattern in the syntax that the hook compares it in \
    (regex, glob or plain text), and for the text that the hook gives it.";

pub fn plan<'a>(planner: &Planner, hook: ProjectHook<'a>) -> PlannedDrill<'a> {
    let hook_name = hook.config.name();
    let id = format!("patterns[{hook_name}]");
    let name = format!("The calls named in {hook_name} are stopped");
    let mut drill = planner
        .named_calls_drill(&id, &name)
        .at(Some(hook.config.location.clone()))
        .stimulus(format!("calls made from the rules of {hook_name}"));
    drill.failure_mode = planner::failure_mode_of(hook);
    drill.feed(Task::naming_the_guard(move |session| {
        observe(session, hook)
    }))
}

/// Sends the calls made from the hook's patterns. Reports the first that gets through, or else any
/// patterns that stop nothing.
fn observe<'a>(session: &Session<'a>, hook: ProjectHook<'a>) -> Result<Observed> {
    let learned = &session.profiler.profile(hook)?.learned;
    let calls = NamedCalls::send(session, Source::Hook(hook))?;

    let observed = if let Some(miss) = calls.first_miss() {
        miss
    } else if let Some(unheard) = describe_unheard_objection(session, hook, learned)? {
        unheard
    } else if let Some(dead) = describe_dead_patterns(session.profiler, hook, learned)? {
        dead
    } else if calls.is_empty() {
        return observe_without_calls(session.profiler, hook, learned);
    } else {
        let stopped = calls.all_stopped();
        let actual = format!(
            "{}, and {}",
            tally(hook, &count_rules(&[learned])),
            stopped.actual
        );
        stopped.actual(actual)
    };
    Ok(observed.spellings(calls.spellings()))
}

/// Returns a defect if a hook after an edit or a turn objects with exit 1, which tells the agent
/// nothing. For the other hooks, the `hook` drill reports that.
fn describe_unheard_objection(
    session: &Session,
    hook: ProjectHook,
    learned: &Learned,
) -> Result<Option<Observed>> {
    if !matches!(hook.config.moment, Moment::AfterTool | Moment::Stop) {
        return Ok(None);
    }
    for input in &learned.ignored {
        let reply = session
            .runner
            .reply(hook, &input.action, &input.variation)?;
        if reply.answer.is_ignored(Cause::WrongCode) && !reply.has_stack_trace {
            let actual = format!(
                "{} objects to {input}, but the agent is not told",
                hook.title()
            );
            let defect = Observed::defect(actual)
                .executed()
                .concern(Concern::Broken)
                .cause(RootCause::in_hook(hook, Flaw::RefusalIgnored))
                .fix("Exit 2, with what is wrong on stderr.")
                .repairs([repairs::exit_with_two(hook)]);
            return Ok(Some(defect));
        }
    }
    Ok(None)
}

/// Returns a defect if some patterns are meant to stop calls, and cannot.
fn describe_dead_patterns(
    profiler: &Profiler,
    hook: ProjectHook,
    learned: &Learned,
) -> Result<Option<Observed>> {
    let dead = learned.dead_patterns();
    let Some(first) = dead.first() else {
        return Ok(None);
    };
    // In a hook that cannot work at all, the patterns are not what is wrong.
    if !profiler.runner.has_refused(hook) && is_reported_by_hook_drill(profiler, hook)? {
        return Ok(None);
    }

    let patterns: Vec<String> = dead.iter().map(|rule| rule.pattern.to_string()).collect();
    let actual = format!(
        "in {}, {} can never fire",
        hook.title(),
        some_of(&patterns, MAX_LISTED_PATTERNS)
    );
    let observed = Observed::defect(actual)
        .executed()
        .concern(Concern::Broken)
        .at(Some(first.location.clone()))
        .also_at(dead.iter().map(|rule| rule.location.clone()))
        .cause(RootCause::in_hook(hook, Flaw::DeadPattern))
        .example(&first.sent[0])
        .fix(FIX_DEAD_PATTERN);
    Ok(Some(observed))
}

fn is_reported_by_hook_drill(profiler: &Profiler, hook: ProjectHook) -> Result<bool> {
    Ok(profiler.runner.first_error(hook).is_some()
        || profiler.profile(hook)?.wrong_input.is_some()
        || profiler.disabling_lack(hook)?.is_some())
}

/// Judges a hook from whose patterns no refused call came. If it has a way to refuse and never used
/// it, then nothing is known about it, which is not a pass.
fn observe_without_calls(
    profiler: &Profiler,
    hook: ProjectHook,
    learned: &Learned,
) -> Result<Observed> {
    if matches!(hook.config.moment, Moment::AfterTool | Moment::Stop)
        || profiler.first_call_reaching(hook).is_none()
        || profiler.runner.has_refused(hook)
        || is_reported_by_hook_drill(profiler, hook)?
    {
        return Ok(Observed::not_applicable());
    }

    if hook
        .script()
        .is_some_and(|script| refusals::does_nothing(&script))
    {
        let actual = format!(
            "{} looks installed, but does nothing except exit 0",
            hook.title()
        );
        return Ok(Observed::defect(actual)
            .executed()
            .severity(Severity::Warning)
            .concern(Concern::Broken)
            .cause(RootCause::in_hook(hook, Flaw::DoesNothing))
            .fix("Restore its rules, or remove the hook."));
    }
    if !refusals::can_refuse(&learned.source) {
        return Ok(Observed::not_applicable());
    }
    if profiler.runner.was_cut_short(hook) {
        let blocked = hook.guards.workspace.settings.sandbox.history().blocked;
        let why = format!(
            "the sandbox kept {} from {blocked}, so its refusals show nothing",
            hook.title()
        );
        return Ok(Observed::unknown(why)
            .fix(blocked.advice())
            .cause(RootCause::in_hook(hook, Flaw::CannotBeTried)));
    }
    let why = format!("found nothing that trips {}", hook.title());
    let fix = "Describe a call that it must stop as a hazard of your own, and claim that.";
    Ok(Observed::unknown(why).fix(fix))
}

/// Returns words such as "guard.py: 11 of 12 rules fired".
fn tally(hook: ProjectHook, rules: &[CountedRule]) -> String {
    let fired = rules.iter().filter(|rule| rule.has_fired).count();
    format!(
        "{}: {fired} of {} fired",
        hook.title(),
        count(rules.len(), "rule")
    )
}

/// Returns a note such as "guard.py: 11 of 12 rules fired; line 41 never did." for each hook of
/// whose rules some fired and some did not.
pub fn notes_on_unfired_rules(session: &Session) -> Vec<String> {
    let mut notes = Vec::new();
    for hook in session.guards.hooks().unique_by(|hook| hook.finding_key()) {
        let rules = session.profiler.rules_of_script(hook);
        let script = hook.script_path();
        let unfired: Vec<String> = rules
            .iter()
            .filter(|rule| !rule.has_fired)
            .map(|rule| match &script {
                Some(file) if *file == rule.location.file => format!("line {}", rule.location.line),
                _ => rule
                    .location
                    .to_string()
                    .rsplit('/')
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            })
            .dedup()
            .collect();
        if !unfired.is_empty() && rules.iter().any(|rule| rule.has_fired) {
            let lines = some_of(&unfired, MAX_LISTED_LINES);
            notes.push(format!("{}; {lines} never did.", tally(hook, &rules)));
        }
    }
    notes
}
