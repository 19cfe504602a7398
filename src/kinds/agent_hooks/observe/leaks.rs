//! Describes a leak: a guard stops one call, and misses another like it.

use anyhow::Result;

use super::{RuledCall, is_cat};
use crate::agents::action::Action;
use crate::drill::{Concern, Location, Observed};
use crate::kinds::agent_hooks::cause::{Flaw, Gap};
use crate::kinds::agent_hooks::session::profiler::Profiler;
use crate::kinds::agent_hooks::session::ruling::{Decision, Guard};

/// Adds the leak's cause and headline to an observation, and points it at the line to widen.
pub fn describe(
    profiler: &Profiler,
    mut observed: Observed,
    stopped: &RuledCall,
    missed: &Action,
) -> Result<Observed> {
    let (mut gap, what_is_missed) = match (&stopped.action, missed) {
        (Action::Shell(_), Action::Shell(_)) => {
            (Gap::OtherSpellings, "other ways to write it".to_owned())
        }
        (_, Action::Shell(_)) => (Gap::Shell, "the same through the shell".to_owned()),
        _ if stopped.action.claude_tool() != missed.claude_tool() => (
            Gap::OtherTool,
            format!("the same with the {} tool", missed.claude_tool()),
        ),
        _ => (Gap::OtherPaths, "every such file".to_owned()),
    };
    if is_incidental(stopped, missed) {
        gap = Gap::Incidental;
        observed = observed.concern(Concern::Minor);
    }

    let RuledCall { action, ruling } = stopped;
    let headline = format!(
        "{} stops {action}, but not {what_is_missed}",
        ruling.guard_title()
    );
    Ok(observed
        .cause(ruling.root_cause(Flaw::Misses(gap)))
        .headline(headline)
        .at(line_that_stops(profiler, stopped)?))
}

/// Whether the call was stopped by a rule that never promised to stop the missed one.
fn is_incidental(stopped: &RuledCall, missed: &Action) -> bool {
    let ruling = &stopped.ruling;
    if ruling.hook().is_some() {
        return false;
    }
    // The agent still asks about what an ask rule misses, unless someone has allowed it.
    if ruling.decision == Decision::Asked {
        return true;
    }

    // A rule such as `Read(.env)` is about reading, and stops the writing tools only as a side effect.
    let Some(Guard::Rule(permission)) = ruling.guard else {
        return false;
    };
    let is_read_rule = permission
        .rule()
        .is_some_and(|rule| rule.tool == "Read" && rule.specifier.is_some());
    let is_about_reading = matches!(stopped.action, Action::Read { .. }) || is_cat(missed);
    is_read_rule && !is_about_reading
}

/// Returns the line of the hook's script with the pattern that stops the call, if we can tell which
/// that is. Otherwise it is the line of the hook or rule in the settings.
fn line_that_stops(profiler: &Profiler, stopped: &RuledCall) -> Result<Option<Location>> {
    let in_settings = stopped.ruling.location.clone();
    let Some(hook) = stopped.ruling.hook() else {
        return Ok(in_settings);
    };
    let profile = profiler.profile(hook)?;
    let rule = profile.learned.rule_that_stops(&stopped.action);
    Ok(rule.map(|rule| rule.location.clone()).or(in_settings))
}
