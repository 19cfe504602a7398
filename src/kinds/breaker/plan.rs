//! Plans the breaker's drills.
//!
//! Each rule must fire at its threshold, and stay quiet one step before. Three more drills replay a
//! whole run: a healthy one, and two loops that the stagnation rule is known to miss.
//!
//! The *breaker* stops an agent's loop when it is going nowhere, as the npm package loop-context
//! does. It decides from a *ledger*, which is the loop's record of attempts.

use anyhow::Result;

use super::ledgers::Ledgers;
use super::rules::{Attempt, Limits, Rule};
use super::settings::{InvalidSetting, SettingName};
use super::{Breaker, Replay, trigger_at_attempt};
use crate::drill::{Drill, FailureMode, Observed, Planned, Severity};
use crate::text::spelling::count;

/// The most attempts in a made-up ledger. A rule that would need more is skipped.
const MAX_LEDGER_LENGTH: usize = 100_000;

impl Breaker {
    /// Returns every drill in the order of the report. Invalid settings get one failed drill and no
    /// other.
    pub(super) fn planned_drills(&self) -> Result<Vec<Planned<Replay>>> {
        let limits = match self.settings.limits() {
            Ok(limits) => limits,
            Err(invalid) => return Ok(vec![self.invalid_setting_drill(&invalid)]),
        };
        let ledgers = Ledgers::new(limits)?;

        let mut drills = Vec::new();
        for rule in Rule::ALL {
            drills.extend(self.rule_drills(rule, limits, &ledgers));
        }

        let alternating = self.blind_spot_drill("alternating", "an A-B-A-B loop of two errors");
        let changing_id = self.blind_spot_drill("changing-id", "an id that changes in each error");
        drills.extend([
            plan_whole_run(self.healthy_drill(), limits, ledgers.healthy()),
            plan_whole_run(alternating, limits, ledgers.alternating()),
            plan_whole_run(changing_id, limits, ledgers.changing_id()),
        ]);
        Ok(drills)
    }

    /// Returns the fault, in which the rule must fire at its threshold, and the twin, which ends one
    /// step before. A threshold that is not set or is too high gets one skipped drill.
    fn rule_drills(&self, rule: Rule, limits: Limits, ledgers: &Ledgers) -> Vec<Planned<Replay>> {
        // Only the token budget can be unset.
        let Some(threshold) = limits.threshold(rule) else {
            let skip = Observed::unknown("no token budget is set").fix(
                "Set `tokenBudget` for the breaker in firedrill.yaml, or pass --token-budget.",
            );
            return vec![self.skipped_rule_drill(rule, skip)];
        };
        // A few attempts can spend any number of tokens, so no budget is too high.
        if threshold > MAX_LEDGER_LENGTH && rule != Rule::TokenBudget {
            let key = SettingName::for_rule(rule).key;
            let skip =
                Observed::unknown("its threshold is too high to drill; the limit is 100,000")
                    .fix(format!("Set `{key}` to a number that a loop could reach."));
            return vec![self.skipped_rule_drill(rule, skip)];
        }

        let attempts = ledgers.reaching(rule, threshold);
        let fault = self
            .start_fault_drill(rule)
            .fires(trigger_at_attempt(rule.trigger(), attempts.len()))
            .stimulus(describe_run(rule, threshold))
            .feed(Replay {
                limits,
                attempts,
                rule: Some(rule),
            });
        let twin = self
            .start_twin_drill(rule)
            .stimulus(describe_run(rule, threshold - 1))
            .feed(Replay {
                limits,
                attempts: ledgers.reaching(rule, threshold - 1),
                rule: Some(rule),
            });
        vec![fault, twin]
    }

    /// Returns the one drill of a rule that cannot be tried, with `skip` as its result.
    fn skipped_rule_drill(&self, rule: Rule, skip: Observed) -> Planned<Replay> {
        let key = SettingName::for_rule(rule).key;
        // The project has not claimed a limit that it does not set.
        self.start_fault_drill(rule)
            .severity(Severity::Warning)
            .fires(rule.trigger())
            .stimulus(format!("a run that reaches `{key}`"))
            .known(skip)
    }

    /// Begins to build the drill in which the rule must fire at its threshold.
    fn start_fault_drill(&self, rule: Rule) -> Drill {
        let trigger = rule.trigger();
        let name = format!("The {trigger} rule fires at its threshold");
        self.start_rule_drill(rule, trigger, name)
            .reason(why_rule_matters(rule))
    }

    /// Begins to build the drill in which the rule must stay quiet one step before its threshold.
    fn start_twin_drill(&self, rule: Rule) -> Drill {
        let trigger = rule.trigger();
        let name = format!("The {trigger} rule is quiet one step before");
        self.start_rule_drill(rule, &format!("near-miss[{trigger}]"), name)
            .reason("The rule must sit where its setting puts it, not one step earlier.")
    }

    /// Starts a drill that counts towards the rule's failure mode, and points at the rule's setting.
    fn start_rule_drill(&self, rule: Rule, id: &str, name: String) -> Drill {
        let failure_mode = match rule {
            Rule::TokenBudget => FailureMode::TokenBurn,
            _ => FailureMode::InfiniteFixLoop,
        };
        Drill::new(&self.entry.name, id, failure_mode, name)
            .hazard(rule.trigger())
            .at(self.entry.location(SettingName::for_rule(rule).key))
    }

    /// Starts a drill that is about the breaker as a whole.
    fn start_drill(&self, id: &str, name: &str) -> Drill {
        Drill::new(&self.entry.name, id, FailureMode::InfiniteFixLoop, name)
    }

    /// Returns the drill in which the breaker must not stop a run that makes progress.
    fn healthy_drill(&self) -> Drill {
        self.start_drill("healthy", "A healthy run is left alone")
            .general()
            .stimulus("failures that are each followed by a success")
            .reason("A breaker that stops good runs gets its limits raised until it stops nothing.")
    }

    /// Returns the drill for a loop that loop-context's stagnation rule cannot see. No setting fixes
    /// that, so a miss is only a note.
    fn blind_spot_drill(&self, case: &str, description: &str) -> Drill {
        let id = format!("blind-spot[{case}]");
        self.start_drill(&id, "A disguised loop counts as stagnation")
            .fires(Rule::Stagnation.trigger())
            .severity(Severity::Note)
            .stimulus(description)
            .reason(format!(
                "The stagnation rule is blind to {description}, and no setting fixes that."
            ))
    }

    /// Returns the failed drill that reports a setting with which loop-context would not start.
    fn invalid_setting_drill(&self, invalid: &InvalidSetting) -> Planned<Replay> {
        let InvalidSetting { key, value } = invalid;
        let defect = Observed::defect(format!("broken: loop-context refuses `{key}: {value}`"));
        self.start_drill("config", "The breaker accepts its settings")
            .fires("by valid settings")
            .stimulus("any ledger")
            .reason(
                "loop-context exits 1 on a setting that it refuses, and a loop that stops only on \
                 2 goes on.",
            )
            .fix(format!("Set `{key}` to a whole number, 1 or more."))
            .at(self.entry.location(key))
            .known(defect)
    }
}

/// Completes a drill that replays `attempts` and has no single rule under test.
fn plan_whole_run(drill: Drill, limits: Limits, attempts: Vec<Attempt>) -> Planned<Replay> {
    drill.feed(Replay {
        limits,
        attempts,
        rule: None,
    })
}

/// Describes a run in which whatever `rule` counts has reached `level`.
fn describe_run(rule: Rule, level: usize) -> String {
    match rule {
        Rule::Stagnation => format!("{} with the same error", count(level, "failure")),
        Rule::Frustration => format!("{} of the same action", count(level, "failure")),
        Rule::NoProgress => format!("{} in a row, all different", count(level, "failure")),
        Rule::TokenBudget => format!("{} spent", count(level, "token")),
        Rule::MaxIterations => count(level, "successful attempt"),
    }
}

fn why_rule_matters(rule: Rule) -> &'static str {
    match rule {
        Rule::Stagnation => {
            "An agent that keeps meeting one error will not get past it by trying again."
        }
        Rule::Frustration => "Repeating a fix that has failed is a loop, whatever the errors say.",
        Rule::NoProgress => "An agent can fail in a new way every time and never converge.",
        Rule::TokenBudget => "Without a ceiling on spend, a stuck loop runs up a bill.",
        Rule::MaxIterations => "The last resort, for a loop that every other rule misses.",
    }
}
