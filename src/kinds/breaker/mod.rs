//! The `breaker` kind: the circuit breaker that stops a loop which is going nowhere.

mod ledgers;
pub mod rules;
mod settings;
pub mod signature;
#[cfg(test)]
mod vectors;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::json;

use super::program::Program;
use super::{Guardrail, Kind, Probe, gate};
use crate::config::{Context, Entry};
use crate::drill::{Case, Drill, Evidence, FailureMode, Observation, Observed, Stake, Step};
use crate::results::Findings;
use crate::text::spelling::count;
use ledgers::Ledgers;
use rules::{Attempt, Limits, Rule};
use settings::{Name, SIMILARITY, Settings};

/// A ledger is replayed step by step this far, and after that only at its last two steps.
const STEPWISE: usize = 64;
const LONGEST_LEDGER: usize = 100_000;

pub(super) const KIND: Kind = Kind {
    name: "breaker",
    settings: <Settings as schemars::JsonSchema>::json_schema,
    implied: |context| {
        let asked_for =
            context.config.is_none() && context.flags.only.iter().any(|name| name.eq_ignore_ascii_case("breaker"));
        context.flags.token_budget.is_some() || asked_for || gate::is_found(context)
    },
    build,
    failure_mode: FailureMode::InfiniteFixLoop,
    hint: "List `breaker` and its settings under `guardrails` in firedrill.yaml.",
};

struct Breaker {
    entry: Entry,
    settings: Settings,
    program: Option<Program>,
    /// The program's answers by ledger. A twin's ledger is the start of its fault's.
    answers: Mutex<HashMap<String, Observed>>,
}

struct Replay {
    limits: Limits,
    attempts: Vec<Attempt>,
    /// The rule under test, if there is one.
    rule: Option<Rule>,
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let mut settings: Settings = entry.settings()?;
    settings.token_budget = context.flags.token_budget.map(|budget| budget.0 as f64).or(settings.token_budget);
    let program = settings.command.clone().map(|command| Program::new(command, context.stage(entry)));
    Ok(Box::new(Breaker { entry: entry.clone(), settings, program, answers: Mutex::default() }))
}

/// A trigger together with its moment, because a rule that fires early or late has failed.
fn at_attempt(trigger: &str, attempt: usize) -> String {
    format!("{trigger} at attempt {attempt}")
}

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
        Rule::TokenBudget => {
            (format!("{} spent", count(level, "token")), "Without a ceiling on spend, a stuck loop runs up a bill.")
        }
        Rule::MaxIterations => {
            (count(level, "successful attempt"), "The last resort, for a loop that every other rule misses.")
        }
    }
}

impl Probe for Breaker {
    type Stimulus = Replay;

    fn cases(&self) -> Result<Vec<Case<Replay>>> {
        let limits = match self.settings.limits() {
            Ok(limits) => limits,
            Err((name, value)) => return Ok(vec![self.refused(name, value)]),
        };
        let ledgers = Ledgers::new(limits)?;
        let mut cases: Vec<Case<Replay>> =
            Rule::ALL.into_iter().flat_map(|rule| self.rule_cases(rule, limits, &ledgers)).collect();
        let replay = |drill, attempts| Case { drill, step: Step::Feed(Replay { limits, attempts, rule: None }) };
        let healthy = (self.drill("healthy", "A healthy run is left alone"))
            .stimulus("failures that are each followed by a success")
            .reason("A breaker that stops good runs gets its limits raised until it stops nothing.");
        cases.push(replay(healthy, ledgers.healthy()));
        for (id, what, attempts) in [
            ("alternating", "an A-B-A-B loop of two errors", ledgers.alternating()),
            ("changing-id", "an id that changes in each error", ledgers.changing_id()),
        ] {
            let drill = (self.drill(&format!("blind-spot[{id}]"), "A disguised loop counts as stagnation"))
                .fires(Rule::Stagnation.trigger())
                .stake(Stake::Note)
                .stimulus(what)
                .reason(format!("The stagnation rule is blind to {what}, and no setting mends that."));
            cases.push(replay(drill, attempts));
        }
        Ok(cases)
    }

    fn observe(&self, replay: &Replay) -> Result<Observed> {
        let length = replay.attempts.len();
        for step in (1..=length).filter(|step| *step <= STEPWISE || step + 1 >= length) {
            let observed = self.ask(&replay.limits, &replay.attempts[..step])?;
            match &observed.observation {
                Observation::Quiet => {}
                Observation::Broken(_) => return Ok(observed),
                Observation::Fired(trigger) => {
                    let timed = at_attempt(trigger, step);
                    let seen = if replay.rule.is_some() { &timed } else { trigger };
                    let observed = Observed::from(Observation::Fired(seen.clone())).actual(format!("fired: {timed}"));
                    return Ok(self.with_cause(observed, replay, Some((trigger, step))));
                }
            }
        }
        let observed =
            Observed::from(Observation::Quiet).actual(format!("stayed quiet through {}", count(length, "attempt")));
        Ok(self.with_cause(observed, replay, None))
    }

    fn evidence(&self) -> Evidence {
        if self.program.is_some() { Evidence::Executed } else { Evidence::Modelled }
    }

    fn conclude(&self, findings: &mut Findings) {
        findings.notes.extend(self.program.iter().flat_map(|program| program.stage.close()));
        if !self.entry.is_configured() {
            findings.assumed.push(self.entry.name.clone());
            findings.notes.push(
                "The breaker is assumed, with loop-context's default settings. If your loop has one, list `breaker` and its settings in firedrill.yaml."
                    .to_owned(),
            );
        }
    }
}

impl Breaker {
    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        Drill::new(&self.entry.name, id, FailureMode::InfiniteFixLoop, name)
    }

    fn refused(&self, name: Name, value: f64) -> Case<Replay> {
        let drill = (self.drill("config", "The breaker accepts its settings"))
            .fires("by valid settings")
            .stimulus("any ledger")
            .reason("loop-context exits 1 on a setting that it refuses, and a loop that stops only on 2 goes on.")
            .fix(format!("Set `{}` to a whole number, 1 or more.", name.key))
            .at(self.entry.location(name.key));
        Case {
            drill,
            step: Step::Known(Observation::Broken(format!("loop-context refuses `{}: {value}`", name.key)).into()),
        }
    }

    /// The rule at its threshold, and one step before it.
    fn rule_cases(&self, rule: Rule, limits: Limits, ledgers: &Ledgers) -> Vec<Case<Replay>> {
        let (trigger, key) = (rule.trigger(), Name::of(rule).key);
        let failure_mode =
            if rule == Rule::TokenBudget { FailureMode::TokenBurn } else { FailureMode::InfiniteFixLoop };
        let drill =
            |id: &str, name: String| Drill { failure_mode, ..self.drill(id, name) }.at(self.entry.location(key));
        let fault = drill(trigger, format!("The {trigger} rule fires at its threshold")).reason(describe(rule, 0).1);
        let skip = |why: &str, fix: String| {
            let drill = fault.clone().fires(trigger).stimulus(format!("a run that reaches `{key}`")).fix(fix);
            vec![Case { drill, step: Step::Skip(why.to_owned()) }]
        };
        let level = match limits.threshold(rule) {
            None => {
                return skip(
                    "no token budget is set",
                    "Set `tokenBudget` for the breaker in firedrill.yaml, or pass --token-budget.".to_owned(),
                );
            }
            Some(level) if level > LONGEST_LEDGER && rule != Rule::TokenBudget => {
                return skip(
                    "its threshold is too high to drill; the limit is 100,000",
                    format!("Set `{key}` to a number that a loop could reach."),
                );
            }
            Some(level) => level,
        };
        let replay =
            |drill: Drill, attempts| Case { drill, step: Step::Feed(Replay { limits, attempts, rule: Some(rule) }) };
        let attempts = ledgers.towards(rule, level);
        let fault = fault.fires(at_attempt(trigger, attempts.len())).stimulus(describe(rule, level).0);
        let twin = drill(&format!("near-miss[{trigger}]"), format!("The {trigger} rule is quiet one step before"))
            .stimulus(describe(rule, level - 1).0)
            .reason("The rule must sit where its setting puts it, not one step earlier.");
        vec![replay(fault, attempts), replay(twin, ledgers.towards(rule, level - 1))]
    }

    fn ask(&self, limits: &Limits, attempts: &[Attempt]) -> Result<Observed> {
        let Some(program) = &self.program else {
            let decision = limits.decide(attempts);
            return Ok(if decision.escalate {
                Observation::Fired(decision.trigger.to_owned())
            } else {
                Observation::Quiet
            }
            .into());
        };
        let mut ledger = json!({ "goal": "make the failing test pass", "attempts": attempts });
        (0..attempts.len()).for_each(|n| ledger["attempts"][n]["iteration"] = json!(n + 1));
        let ledger = ledger.to_string();
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = answers.get(&ledger) {
            return Ok(known.clone());
        }
        let observed = program.ask(|worktree| {
            let path = worktree.private.join("ledger.json");
            std::fs::write(&path, &ledger)?;
            let arguments = ["--check", "--json", "--ledger", &path.to_string_lossy()].map(str::to_owned);
            Ok([&arguments[..], &self.settings.flags()].concat())
        })?;
        answers.insert(ledger, observed.clone());
        Ok(observed)
    }

    /// Names the setting to blame, in case this is not what the drill expected.
    fn with_cause(&self, observed: Observed, replay: &Replay, fired: Option<(&str, usize)>) -> Observed {
        let limits = &replay.limits;
        let step = fired.map_or(replay.attempts.len(), |(_, step)| step);
        let trigger = fired.map_or("ok", |(trigger, _)| trigger);
        let culprit = Rule::ALL.into_iter().find(|rule| rule.trigger() == trigger);
        let compares = |rule| matches!(rule, Some(Rule::Stagnation | Rule::Frustration));
        let similarity = limits.similarity_threshold;
        let (key, fix) = if limits.decide(&replay.attempts[..step]).trigger != trigger {
            ("command", "The program does not follow these settings. Check which flags it reads; loop-context has none for `frustrationThreshold`.".to_owned())
        } else if compares(replay.rule) && (similarity > 1.0 || similarity.is_nan()) {
            (
                SIMILARITY.key,
                format!(
                    "Set `{}` to a fraction such as 0.85: at {similarity}, not even equal texts are alike.",
                    SIMILARITY.key
                ),
            )
        } else if compares(culprit) && culprit.and_then(|rule| limits.threshold(rule)) > Some(1) {
            (
                SIMILARITY.key,
                format!("Raise `{}` to about 0.85: at {similarity}, unrelated texts are alike.", SIMILARITY.key),
            )
        } else if let Some(culprit) = culprit {
            let key = Name::of(culprit).key;
            let other =
                replay.rule.filter(|rule| *rule != culprit).map(|rule| format!(", or lower `{}`", Name::of(rule).key));
            (
                key,
                format!("Raise `{key}`{}: {trigger} ends the run first, at attempt {step}.", other.unwrap_or_default()),
            )
        } else {
            return observed;
        };
        observed.fix(fix).at(self.entry.location(key))
    }
}
