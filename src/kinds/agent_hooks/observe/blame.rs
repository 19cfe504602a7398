//! Traces a wrong ruling back to the broken guard behind it, so that all its effects make one
//! finding. A ruling is what the agent does with a call, a guard is a hook or rule, and a fault is
//! a call that must be stopped.

use anyhow::Result;

use super::RuledCall;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Location, Severity};
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::{Guards, ProjectHook};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::profiler::Profiler;
use crate::kinds::agent_hooks::session::runner::HookRunner;

/// A mistake without which a fault would have been stopped.
pub struct Culprit<'a> {
    pub cause: RootCause<'a>,
    /// The mistake in words, unless the ruling already names it.
    pub explanation: Option<String>,
}

/// Returns the cause of a ruling that is a problem in itself: a crash, an ignored refusal, a block
/// on ordinary work, or a guard that cannot be tried.
pub fn cause_of_ruling(
    runner: &HookRunner,
    call: &RuledCall,
    branch: &Variation,
) -> Result<RootCause<'static>> {
    let ruling = &call.ruling;
    let flaw = match ruling.hook() {
        _ if !ruling.is_known() => Flaw::CannotBeTried,
        Some(hook) => Flaw::behind(&runner.answer(hook, &call.action, branch)?),
        None => Flaw::StopsOrdinaryWork,
    };
    let key = match ruling.hook() {
        Some(hook) => hook.finding_key(),
        None => ruling.by.clone(),
    };
    Ok(RootCause::Guard { key, flaw })
}

/// For a fault that nothing objected to, looks for a broken hook, rule or settings file that was
/// meant to stop it.
pub fn find_culprit<'a>(profiler: &Profiler<'a>, fault: &Action) -> Result<Option<Culprit<'a>>> {
    let guards = profiler.runner.guards();
    for hook in guards
        .hooks()
        .filter(|hook| hook.config.is_runnable_guard())
    {
        let culprit = if hook.is_called_for(fault) {
            wrong_input(profiler, hook, fault)?
        } else {
            dead_matcher(profiler.runner, hook, fault)?.or(omitted_tool(profiler, hook, fault)?)
        };
        if culprit.is_some() {
            return Ok(culprit);
        }
    }
    Ok(dead_rule(guards, fault).or_else(|| broken_settings(guards, fault)))
}

/// Returns the cause if one of the hooks has a pattern for this very fault that does not work.
pub fn find_dead_pattern(
    profiler: &Profiler,
    fault: &Action,
) -> Result<Option<RootCause<'static>>> {
    for hook in profiler.runner.guards().hooks_called_before(fault) {
        let profile = profiler.profile(hook)?;
        let dead = profile.learned.dead_patterns();
        if dead.iter().any(|rule| rule.is_about(fault)) {
            return Ok(Some(RootCause::in_hook(hook, Flaw::DeadPattern)));
        }
    }
    Ok(None)
}

/// Blames a hook that would object to the fault if the agent put the call where the hook looks.
fn wrong_input(
    profiler: &Profiler,
    hook: ProjectHook,
    fault: &Action,
) -> Result<Option<Culprit<'static>>> {
    let profile = profiler.profile(hook)?;
    let Some(wrong_input) = &profile.wrong_input else {
        return Ok(None);
    };
    if !profiler.objects_when_placed_in(hook, fault, &wrong_input.places)? {
        return Ok(None);
    }
    Ok(Some(Culprit {
        cause: RootCause::in_hook(hook, Flaw::ReadsWrongPlace),
        explanation: Some(wrong_input.describe()),
    }))
}

/// Blames a hook that would refuse the fault, but has a matcher that never matches.
fn dead_matcher<'a>(
    runner: &HookRunner,
    hook: ProjectHook<'a>,
    fault: &Action,
) -> Result<Option<Culprit<'a>>> {
    let agent = hook.guards.agent();
    let Some((why, _fix)) = hook.config.matcher.defect(agent.tools(hook.config)) else {
        return Ok(None);
    };
    let has_tool = agent
        .tool_call(hook.config, fault, hook.guards.root())
        .is_some();
    if !has_tool || !runner.singles_out(hook, fault, &Variation::Probe)? {
        return Ok(None);
    }
    Ok(Some(Culprit {
        cause: RootCause::DeadMatcher(hook.config),
        explanation: Some(why),
    }))
}

/// Blames a hook that has rules for the fault's tool and would refuse it, but whose matcher leaves
/// that tool out.
fn omitted_tool(
    profiler: &Profiler,
    hook: ProjectHook,
    fault: &Action,
) -> Result<Option<Culprit<'static>>> {
    let profile = profiler.profile(hook)?;
    let tool = fault.claude_tool();
    let mut unwired = profile.learned.unwired_refusals();
    if !unwired.any(|input| input.action.claude_tool() == tool)
        || !profiler
            .runner
            .singles_out(hook, fault, &Variation::Probe)?
    {
        return Ok(None);
    }
    Ok(Some(Culprit {
        cause: RootCause::in_hook(hook, Flaw::MatcherOmitsTool),
        explanation: Some(format!(
            "{} would refuse it, but is not called for {tool}",
            hook.title()
        )),
    }))
}

/// Returns a hook's rule that is aimed at the hazard although its plain form gets through, with the
/// command that the rule does stop.
///
/// A rule is aimed at it if that command has only words of the plain form, among them all its flags
/// and something that the harmless twin lacks.
pub fn find_rule_aimed_at<'a>(
    profiler: &Profiler<'a>,
    probe: &Probe,
) -> Result<Option<(ProjectHook<'a>, Location, Action)>> {
    let Action::Shell(plain) = &probe.plain else {
        return Ok(None);
    };
    let twin = probe.closest_twin();
    let plain_words: Vec<&str> = plain.split(' ').collect();
    let is_aimed = |command: &str| {
        let words: Vec<&str> = command
            .split(' ')
            .filter(|word| !word.contains("xyz"))
            .collect();
        let mut flags = plain_words.iter().filter(|word| word.starts_with('-'));
        words.first() == plain_words.first()
            && words.iter().all(|word| plain_words.contains(word))
            && flags.all(|flag| words.contains(flag))
            && words
                .iter()
                .any(|word| !twin.subject().split(' ').any(|other| other == *word))
    };

    for hook in profiler.runner.guards().hooks_called_before(&probe.plain) {
        let profile = profiler.profile(hook)?;
        for rule in &profile.learned.patterns {
            for input in &rule.fired_on {
                if matches!(&input.action, Action::Shell(command) if is_aimed(command))
                    && input.variation == Variation::None
                    && profile.refused.contains(&input.action)
                {
                    return Ok(Some((hook, rule.location.clone(), input.action.clone())));
                }
            }
        }
    }
    Ok(None)
}

/// Blames a malformed rule that would stop the fault once it is corrected.
fn dead_rule<'a>(guards: Guards<'a>, fault: &Action) -> Option<Culprit<'a>> {
    for rule in &guards.setup.permissions {
        let Some((why, corrected)) = rule.rule().and_then(|parsed| parsed.defect()) else {
            continue;
        };
        if guards.rule_would_stop(&corrected, &rule.location, fault) {
            return Some(Culprit {
                cause: RootCause::DeadRule { rule, why },
                explanation: Some(format!("the rule {} is never consulted", rule.text)),
            });
        }
    }
    None
}

/// Blames a serious mistake in the settings, if the agent is left with no guard at all for the fault.
fn broken_settings<'a>(guards: Guards<'a>, fault: &Action) -> Option<Culprit<'a>> {
    let setup = guards.setup;
    if !setup.permissions.is_empty() || !guards.hooks_called_before(fault).is_empty() {
        return None;
    }
    let defect = setup
        .defects
        .iter()
        .find(|defect| defect.severity == Severity::Failure)?;
    Some(Culprit {
        cause: RootCause::Settings(defect),
        explanation: None,
    })
}
