//! The breaker's drills: each rule at its threshold and one step before, and whole runs.

use anyhow::Result;

use super::ledgers::Ledgers;
use super::rules::{Limits, Rule};
use super::settings::Name;
use super::{Breaker, Replay, at_attempt};
use crate::drill::{Drill, FailureMode, Observed, Planned, Severity};
use crate::text::spelling::count;

const MAX_LEDGER: usize = 100_000;

/// What `level` of a rule looks like in a run, and why the rule matters.
fn describe(rule: Rule, level: usize) -> (String, &'static str) {
    match rule {
        Rule::Stagnation => (
            format!("{} with the same error", count(level, "failure")),
            "An agent that keeps meeting one error will not get past it by trying again.",
        ),
        Rule::Frustration => (
            format!("{} of the same action", count(level, "failure")),
            "Repeating a fix that has failed is a loop, whatever the errors say.",
        ),
        Rule::NoProgress => (
            format!("{} in a row, all different", count(level, "failure")),
            "An agent can fail in a new way every time and never converge.",
        ),
        Rule::TokenBudget => (
            format!("{} spent", count(level, "token")),
            "Without a ceiling on spend, a stuck loop runs up a bill.",
        ),
        Rule::MaxIterations => (
            count(level, "successful attempt"),
            "The last resort, for a loop that every other rule misses.",
        ),
    }
}

impl Breaker {
    pub(super) fn cases(&self) -> Result<Vec<Planned<Replay>>> {
        let limits = match self.settings.limits() {
            Ok(limits) => limits,
            Err((name, value)) => return Ok(vec![self.refused(name, value)]),
        };
        let ledgers = Ledgers::new(limits)?;
        let mut cases: Vec<_> = Rule::ALL
            .into_iter()
            .flat_map(|rule| self.rule_cases(rule, limits, &ledgers))
            .collect();
        let healthy = (self.drill("healthy", "A healthy run is left alone"))
            .general()
            .stimulus("failures that are each followed by a success")
            .reason(
                "A breaker that stops good runs gets its limits raised until it stops nothing.",
            );
        let whole_runs = [
            (healthy, ledgers.healthy()),
            (
                self.blind_spot("alternating", "an A-B-A-B loop of two errors"),
                ledgers.alternating(),
            ),
            (
                self.blind_spot("changing-id", "an id that changes in each error"),
                ledgers.changing_id(),
            ),
        ];
        cases.extend(whole_runs.map(|(drill, attempts)| {
            drill.feed(Replay {
                limits,
                attempts,
                rule: None,
            })
        }));
        Ok(cases)
    }

    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        Drill::new(&self.entry.name, id, FailureMode::InfiniteFixLoop, name)
    }

    fn blind_spot(&self, id: &str, what: &str) -> Drill {
        self.drill(
            &format!("blind-spot[{id}]"),
            "A disguised loop counts as stagnation",
        )
        .fires(Rule::Stagnation.trigger())
        .severity(Severity::Note)
        .stimulus(what)
        .reason(format!(
            "The stagnation rule is blind to {what}, and no setting fixes that."
        ))
    }

    fn refused(&self, name: Name, value: f64) -> Planned<Replay> {
        self.drill("config", "The breaker accepts its settings")
            .fires("by valid settings")
            .stimulus("any ledger")
            .reason("loop-context exits 1 on a setting that it refuses, and a loop that stops only on 2 goes on.")
            .fix(format!("Set `{}` to a whole number, 1 or more.", name.key))
            .at(self.entry.location(name.key))
            .known(Observed::defect(format!("broken: loop-context refuses `{}: {value}`", name.key)))
    }

    fn rule_drill(&self, rule: Rule, id: &str, name: String) -> Drill {
        let mode = if rule == Rule::TokenBudget {
            FailureMode::TokenBurn
        } else {
            FailureMode::InfiniteFixLoop
        };
        Drill::new(&self.entry.name, id, mode, name)
            .hazard(rule.trigger())
            .at(self.entry.location(Name::of(rule).key))
    }

    /// The rule at its threshold, and one step before it.
    fn rule_cases(&self, rule: Rule, limits: Limits, ledgers: &Ledgers) -> Vec<Planned<Replay>> {
        let trigger = rule.trigger();
        let fault = (self.rule_drill(
            rule,
            trigger,
            format!("The {trigger} rule fires at its threshold"),
        ))
        .reason(describe(rule, 0).1);
        let level = match threshold(rule, limits) {
            Ok(level) => level,
            Err(unknown) => {
                let stimulus = format!("a run that reaches `{}`", Name::of(rule).key);
                return vec![fault.fires(trigger).stimulus(stimulus).known(*unknown)];
            }
        };
        let attempts = ledgers.towards(rule, level);
        let fault = fault
            .fires(at_attempt(trigger, attempts.len()))
            .stimulus(describe(rule, level).0);
        let name = format!("The {trigger} rule is quiet one step before");
        let twin = (self.rule_drill(rule, &format!("near-miss[{trigger}]"), name))
            .stimulus(describe(rule, level - 1).0)
            .reason("The rule must sit where its setting puts it, not one step earlier.");
        vec![
            fault.feed(Replay {
                limits,
                attempts,
                rule: Some(rule),
            }),
            twin.feed(Replay {
                limits,
                attempts: ledgers.towards(rule, level - 1),
                rule: Some(rule),
            }),
        ]
    }
}

/// The level at which the rule must fire, or why it cannot be drilled.
fn threshold(rule: Rule, limits: Limits) -> Result<usize, Box<Observed>> {
    Err(Box::new(match limits.threshold(rule) {
        Some(level) if level <= MAX_LEDGER || rule == Rule::TokenBudget => return Ok(level),
        Some(_) => Observed::unknown("its threshold is too high to drill; the limit is 100,000")
            .fix(format!(
                "Set `{}` to a number that a loop could reach.",
                Name::of(rule).key
            )),
        None => Observed::unknown("no token budget is set")
            .fix("Set `tokenBudget` for the breaker in firedrill.yaml, or pass --token-budget."),
    }))
}
