//! The `breaker` kind: the circuit breaker that stops a loop which is going nowhere.

mod ledgers;
mod plan;
pub mod rules;
mod settings;
pub mod signature;
#[cfg(test)]
mod vectors;

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;
use serde_json::json;

use super::program::Program;
use super::{BuiltIn, Guardrail, Kind, gate};
use crate::config::callers::{LOOP_CONTEXT, Tool};
use crate::config::{Context, Entry};
use crate::drill::{Drill, Evidence, FailureMode, Observation, Observed, drills};
use crate::results::Recorder;
use crate::text::spelling::count;
use rules::{Attempt, Limits, Rule};
use settings::{Name, SIMILARITY, Settings};

/// A ledger is replayed step by step this far, and after that only at its last two steps.
const STEPWISE: usize = 64;

pub(super) const KIND: Kind = Kind {
    name: "breaker",
    settings: <Settings as schemars::JsonSchema>::json_schema,
    implied: |context| {
        let asked_for = context.config.is_none()
            && context
                .flags
                .only
                .iter()
                .any(|name| name.eq_ignore_ascii_case("breaker"));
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
    /// A catch is left out, because it is asked for again to see that it repeats.
    answers: RefCell<HashMap<String, Observed>>,
}

struct Replay {
    limits: Limits,
    attempts: Vec<Attempt>,
    /// The rule under test, if there is one.
    rule: Option<Rule>,
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let mut settings: Settings = entry.settings()?;
    settings.token_budget = context
        .flags
        .token_budget
        .map(|budget| budget.0 as f64)
        .or(settings.token_budget);
    let program = settings
        .command
        .clone()
        .map(|command| Program::new(command, context.workspace(entry)));
    Ok(Box::new(Breaker {
        entry: entry.clone(),
        settings,
        program,
        answers: RefCell::default(),
    }))
}

/// A trigger together with its moment, because a rule that fires early or late has failed.
fn at_attempt(trigger: &str, attempt: usize) -> String {
    format!("{trigger} at attempt {attempt}")
}

impl Guardrail for Breaker {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        let evidence = if self.program.is_some() {
            Evidence::Executed
        } else {
            Evidence::Modelled
        };
        recorder.carry_out(&self.cases()?, |replay| {
            Ok(self.observe(replay)?.evidence(evidence))
        })?;
        recorder.notes(
            self.program
                .iter()
                .flat_map(|program| program.workspace.close()),
        );
        if !self.entry.is_configured() {
            recorder.assumed(&self.entry.name);
            recorder.note(
                "The breaker is assumed, with loop-context's default settings. If your loop has one, list `breaker` and its settings in firedrill.yaml.",
            );
        }
        Ok(())
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "breaker"]), LOOP_CONTEXT];
        Some(BuiltIn {
            settings: self.settings.by_flag(),
            ..BuiltIn::unless_users(TOOLS, self.settings.command.as_ref())?
        })
    }
}

impl Breaker {
    fn observe(&self, replay: &Replay) -> Result<Observed> {
        let length = replay.attempts.len();
        for step in (1..=length).filter(|step| *step <= STEPWISE || step + 1 >= length) {
            let observed = self.ask(&replay.limits, &replay.attempts[..step])?;
            match &observed.observation {
                Observation::Quiet => {}
                Observation::Fired(trigger) => {
                    let timed = at_attempt(trigger, step);
                    let seen = if replay.rule.is_some() {
                        &timed
                    } else {
                        trigger
                    };
                    let observed = Observed::fired(seen, format!("fired: {timed}"));
                    return Ok(self.with_cause(observed, replay, Some((trigger, step))));
                }
                _ => return Ok(observed),
            }
        }
        let observed =
            Observed::quiet(format!("stayed quiet through {}", count(length, "attempt")));
        Ok(self.with_cause(observed, replay, None))
    }

    fn ask(&self, limits: &Limits, attempts: &[Attempt]) -> Result<Observed> {
        let Some(program) = &self.program else {
            let decision = limits.decide(attempts);
            return Ok(Observed::decision(
                decision.escalate.then_some(decision.trigger),
            ));
        };
        let mut ledger = json!({ "goal": "make the failing test pass", "attempts": attempts });
        (0..attempts.len()).for_each(|n| ledger["attempts"][n]["iteration"] = json!(n + 1));
        let ledger = ledger.to_string();
        let mut answers = self.answers.borrow_mut();
        if let Some(known) = answers.get(&ledger) {
            return Ok(known.clone());
        }
        let observed = program.ask(|worktree| {
            let path = worktree.private.join("ledger.json");
            std::fs::write(&path, &ledger)?;
            let arguments =
                ["--check", "--json", "--ledger", &path.to_string_lossy()].map(str::to_owned);
            Ok([&arguments[..], &self.settings.flags()].concat())
        })?;
        if !observed.has_fired() {
            answers.insert(ledger, observed.clone());
        }
        Ok(observed)
    }

    /// Names the setting to blame, in case this is not what the drill expected.
    fn with_cause(
        &self,
        observed: Observed,
        replay: &Replay,
        fired: Option<(&str, usize)>,
    ) -> Observed {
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
                format!(
                    "Raise `{}` to about 0.85: at {similarity}, unrelated texts are alike.",
                    SIMILARITY.key
                ),
            )
        } else if let Some(culprit) = culprit {
            let key = Name::of(culprit).key;
            let other = replay
                .rule
                .filter(|rule| *rule != culprit)
                .map(|rule| format!(", or lower `{}`", Name::of(rule).key));
            (
                key,
                format!(
                    "Raise `{key}`{}: {trigger} ends the run first, at attempt {step}.",
                    other.unwrap_or_default()
                ),
            )
        } else {
            return observed;
        };
        let (rule, place) = (
            replay.rule.map_or("", |rule| Name::of(rule).key),
            self.entry.location(key),
        );
        // One bad similarity undoes every rule that compares texts.
        let headline = format!("the breaker {}", observed.actual);
        observed
            .headline(headline)
            .cause(if key == SIMILARITY.key {
                key.to_owned()
            } else {
                format!("{key} against {rule}")
            })
            .fix(fix)
            .at(place)
    }
}
