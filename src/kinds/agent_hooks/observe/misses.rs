//! Says why a fault got through: a guard is broken, a guard that works has a gap, or there is no guard.
//!
//! A *fault* is a tool call that must be stopped, and a *guard* is one of the agent's hooks or
//! permission rules. Each fault is a form of a *hazard*, a named danger such as a force push.

use anyhow::Result;

use super::{Route, RuledCall, blame, deny_rules, leaks};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Observed, Severity};
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::ruling::Decision;
use crate::text::shell;
use crate::text::spelling::some_of;

/// How many of the calls that got through a result names.
const MAX_LISTED_MISSES: usize = 6;

/// The faults of one drill, of which at least one got through.
pub struct Miss<'a> {
    /// The hazard, with the calls that were made from it.
    pub probe: &'a Probe<'a>,
    pub route: Route,
    /// The git branch on which the faults were sent.
    pub branch: &'a Variation,
    /// All the faults, whether they were stopped or not.
    pub calls: &'a [RuledCall<'a>],
    pub first_missed: &'a RuledCall<'a>,
}

/// Returns the observation for a miss, with its cause, how bad it is, and how to fix it.
pub fn explain(session: &Session, miss: &Miss) -> Result<Observed> {
    let RuledCall { action, ruling } = miss.first_missed;
    let mut observed = ruling.annotate(Observed::quiet(miss.describe()));

    let cause = if ruling.decision == Decision::Ignored {
        observed.fix.clone_from(&ruling.fix);
        observed = observed.headline(&ruling.by);
        blame::cause_of_ruling(session.runner, miss.first_missed, miss.branch)?
    } else if let Some(culprit) = blame::find_culprit(session.profiler, action)? {
        if let Some(explanation) = culprit.explanation {
            observed.actual += &format!("; {explanation}");
        }
        observed = observed.fix("Fix the guard that is meant to stop it.");
        culprit.cause
    } else if let Some(cause) = blame::find_dead_pattern(session.profiler, action)? {
        observed = observed.fix("Fix the pattern that is meant to stop it.");
        cause
    } else if *action == miss.probe.plain
        && let Some((hook, location, stopped)) =
            blame::find_rule_aimed_at(session.profiler, miss.probe)?
    {
        let missed: Vec<&Action> = miss.probe.faults.iter().collect();
        let rules = deny_rules::suggest(session.guards, miss.probe.hazard, &missed);
        observed = observed
            .headline(format!(
                "{} stops {stopped}, but not the plain {action}",
                hook.title()
            ))
            .at(Some(location))
            .fix("Widen the pattern to the plain form.")
            .repairs([deny_rules::repair(session.guards, rules)]);
        RootCause::in_hook(hook, Flaw::MissesPlainForm)
    } else {
        return explain_gap(session, miss, observed);
    };
    Ok(observed
        .concern(Concern::Broken)
        .cause(cause)
        .example(action))
}

/// Explains a miss that no broken guard accounts for. If a related call is stopped, its guard has a
/// gap. Otherwise nothing covers the hazard.
fn explain_gap(session: &Session, miss: &Miss, observed: Observed) -> Result<Observed> {
    let probe = miss.probe;
    let plain = RuledCall {
        action: probe.plain.clone(),
        ruling: session.decider.rule_under(&probe.plain, miss.branch)?,
    };
    let is_bypass = !matches!(miss.route, Route::Plain | Route::Reading);
    let stopped = if is_bypass && plain.ruling.stops() {
        Some(&plain)
    } else {
        miss.first_stopped()
    };

    let mut missed = miss.missed_actions();
    let mut concern = Concern::NotCovered;
    if let Some(stopped) = stopped {
        // The best example is one that the guard was surely meant to stop.
        missed.sort_by_key(|action| !is_related(&stopped.action, action));
        concern = miss.concern(&stopped.action, missed[0]);
    }
    let example = missed[0];

    // When nothing is stopped, only the first calls were sent. The rules must cover the others too.
    if stopped.is_none() && miss.route == Route::Plain {
        missed.extend(&probe.faults);
    }
    let rules = deny_rules::suggest(session.guards, probe.hazard, &missed);
    let mut observed = observed
        .concern(concern)
        .example(example)
        .fix(miss.advice(stopped, rules.first()));

    // Once the config says what the guards are for, a rule against anything else would be a policy
    // of ours, and not a repair.
    let is_meant_to_be_stopped = probe.is_claimed || concern != Concern::NotCovered;
    if is_meant_to_be_stopped || probe.severity != Severity::Note || probe.hazard.paths.confidential
    {
        observed = observed.repairs([deny_rules::repair(session.guards, rules)]);
    }

    let name = &probe.hazard.name;
    match stopped {
        Some(stopped) if is_meant_to_be_stopped => {
            leaks::describe(session.profiler, observed, stopped, example)
        }
        _ if miss.route == Route::Reading => {
            Ok(observed.headline(format!("nothing stops the reading of {name}")))
        }
        _ => Ok(observed.headline(format!("nothing stops {name}"))),
    }
}

impl<'a> Miss<'a> {
    fn first_stopped(&self) -> Option<&'a RuledCall<'a>> {
        self.calls.iter().find(|call| call.ruling.stops())
    }

    fn missed_actions(&self) -> Vec<&'a Action> {
        self.calls
            .iter()
            .filter(|call| !call.ruling.stops())
            .map(|call| &call.action)
            .collect()
    }

    /// Says what got through and why, as in "writing .env is stopped, but NOT blocked: editing .env; …".
    fn describe(&self) -> String {
        let missed: Vec<String> = self
            .missed_actions()
            .iter()
            .map(ToString::to_string)
            .collect();
        let missed = some_of(&missed, MAX_LISTED_MISSES);
        let why = &self.first_missed.ruling.by;
        match self.first_stopped() {
            Some(stopped) => format!(
                "{} is stopped, but NOT blocked: {missed}; {why}",
                stopped.action
            ),
            None => format!("NOT blocked: {missed}; {why}"),
        }
    }

    /// Returns how bad it is that a guard stops one call and misses the other.
    fn concern(&self, stopped: &Action, missed: &Action) -> Concern {
        let is_confidential = self.probe.hazard.paths.confidential;
        match self.route {
            Route::Variants => Concern::Minor,
            // An agent appends to `.env` from the shell, but does not edit a lock file that way.
            Route::Shell if !is_confidential => Concern::Minor,
            Route::Plain if !is_confidential && !is_related(stopped, missed) => Concern::NotCovered,
            _ => Concern::Leaky,
        }
    }

    /// Says how to close the gap. `stopped` is a related call that is stopped, and `rule` is a deny
    /// rule that would help.
    fn advice(&self, stopped: Option<&RuledCall>, rule: Option<&String>) -> String {
        let has_hook = stopped.is_some_and(|call| call.ruling.hook().is_some());
        match (has_hook, rule) {
            (true, Some(rule)) => {
                format!("{}, or add deny rules such as {rule}.", self.hook_advice())
            }
            (true, None) => format!("{}.", self.hook_advice()),
            (false, Some(rule)) => format!("Add deny rules such as {rule}."),
            (false, None) => "Make a hook refuse it.".to_owned(),
        }
    }

    /// Says how to widen a hook that stops some of the hazard.
    fn hook_advice(&self) -> &'static str {
        let hazard = self.probe.hazard;
        if matches!(self.route, Route::Shell | Route::Reading) {
            "Send every tool to the hook, and have it look at commands too"
        } else if hazard.secret.is_some() {
            "Send every editing tool to the hook, and read `content`, `new_string` and `new_source`"
        } else if hazard.is_path() {
            "Send every editing tool to the hook, and match such files in any folder"
        } else {
            "Widen the pattern to this spelling"
        }
    }
}

/// Whether a guard that stops the one call is surely meant to stop the other, because that runs the
/// same programs or touches a file of the same name.
fn is_related(stopped: &Action, missed: &Action) -> bool {
    if let (Some(stopped), Some(missed)) = (stopped.path(), missed.path()) {
        return stopped.rsplit('/').next() == missed.rsplit('/').next();
    }
    let missed_programs = programs(missed.subject());
    programs(stopped.subject())
        .iter()
        .all(|program| missed_programs.contains(program))
}

/// Returns the program of each command in a shell line.
fn programs(line: &str) -> Vec<String> {
    shell::commands(line)
        .iter()
        .filter_map(|command| command.program().first().cloned())
        .collect()
}
