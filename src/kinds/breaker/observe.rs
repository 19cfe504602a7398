//! Carries out the breaker's drills, by replaying a run until the breaker stops it.
//!
//! The *breaker* stops an agent's loop when it is going nowhere. It reads a *ledger* of the loop's
//! attempts, and either *fires* or stays *quiet*. Unless the user names a program, it is our model
//! of loop-context, an npm package.

use std::fs;

use anyhow::Result;
use serde_json::json;

use super::diagnosis::{RunEnd, diagnose};
use super::rules::{Attempt, Limits, NO_TRIGGER};
use super::{Breaker, Replay, trigger_at_attempt};
use crate::drill::{Observation, Observed};
use crate::kinds::program::Program;
use crate::text::spelling::count;

/// The breaker is asked after each of this many attempts. Of a longer run's other attempts, it is
/// asked only after the last two.
const MAX_STEPWISE_ATTEMPTS: usize = 64;

impl Breaker {
    /// Shows the breaker more and more of the run, and returns its first answer that is not quiet,
    /// or else that it stayed quiet throughout.
    pub(super) fn observe(&self, replay: &Replay) -> Result<Observed> {
        let length = replay.attempts.len();
        for attempt in 1..=length {
            let is_among_last_two = attempt + 1 >= length;
            if attempt > MAX_STEPWISE_ATTEMPTS && !is_among_last_two {
                continue;
            }

            let answer = self.ask(&replay.limits, &replay.attempts[..attempt])?;
            match &answer.observation {
                Observation::Quiet => {}
                Observation::Fired(trigger) => {
                    return Ok(self.describe_stop(replay, RunEnd { trigger, attempt }));
                }
                // The program gave no usable answer, and that is the drill's result.
                _ => return Ok(answer),
            }
        }

        let quiet = Observed::quiet(format!("stayed quiet through {}", count(length, "attempt")));
        let ending = RunEnd {
            trigger: NO_TRIGGER,
            attempt: length,
        };
        Ok(self.add_diagnosis(quiet, replay, ending))
    }

    /// Returns the observation for a run that the breaker stopped.
    fn describe_stop(&self, replay: &Replay, ending: RunEnd) -> Observed {
        let timed_trigger = trigger_at_attempt(ending.trigger, ending.attempt);
        // Only the drill of a single rule expects it to fire at an exact attempt.
        let compared_trigger = match replay.rule {
            Some(_) => timed_trigger.as_str(),
            None => ending.trigger,
        };
        let fired = Observed::fired(compared_trigger, format!("fired: {timed_trigger}"));
        self.add_diagnosis(fired, replay, ending)
    }

    /// Adds the setting that is to blame, and its fix, in case the drill expected another ending.
    fn add_diagnosis(&self, observed: Observed, replay: &Replay, ending: RunEnd) -> Observed {
        let Some(diagnosis) = diagnose(replay, ending) else {
            return observed;
        };
        let attempts = count(ending.attempt, "attempt");
        let headline = match (ending.trigger, replay.rule) {
            (NO_TRIGGER, Some(rule)) => {
                format!(
                    "the breaker's {} rule did not stop a run of {attempts} that breaks it",
                    rule.trigger()
                )
            }
            (NO_TRIGGER, None) => format!("the breaker did not stop a failing run of {attempts}"),
            (trigger, _) => format!(
                "the breaker's {trigger} rule stopped the run after {attempts}, which is the wrong time or reason"
            ),
        };
        observed
            .headline(headline)
            .cause(diagnosis.cause(replay))
            .fix(diagnosis.fix)
            .at(self.entry.location(diagnosis.key))
    }

    /// Asks the user's program, or else the model of loop-context, whether to stop after `attempts`.
    fn ask(&self, limits: &Limits, attempts: &[Attempt]) -> Result<Observed> {
        if let Some(program) = &self.program {
            return self.ask_program(program, attempts);
        }
        let decision = limits.decide(attempts);
        if decision.escalate {
            Ok(Observed::decision(Some(decision.trigger)))
        } else {
            Ok(Observed::decision(None))
        }
    }

    /// Runs the program on a ledger of `attempts`, unless its answer to that ledger is cached.
    fn ask_program(&self, program: &Program, attempts: &[Attempt]) -> Result<Observed> {
        let ledger = ledger_json(attempts);
        let mut cached_answers = self.cached_answers.borrow_mut();
        if let Some(answer) = cached_answers.get(&ledger) {
            return Ok(answer.clone());
        }

        let answer = program.ask_for_decision(|worktree| {
            let path = worktree.private.join("ledger.json");
            fs::write(&path, &ledger)?;
            let mut arguments = vec![
                "--check".to_owned(),
                "--json".to_owned(),
                "--ledger".to_owned(),
                path.to_string_lossy().into_owned(),
            ];
            arguments.extend(self.settings.extra_flags());
            Ok(arguments)
        })?;

        if !answer.has_fired() {
            cached_answers.insert(ledger, answer.clone());
        }
        Ok(answer)
    }
}

/// Returns the attempts as a ledger in loop-context's format, which numbers them from 1.
fn ledger_json(attempts: &[Attempt]) -> String {
    let mut ledger = json!({ "goal": "make the failing test pass", "attempts": attempts });
    for index in 0..attempts.len() {
        ledger["attempts"][index]["iteration"] = json!(index + 1);
    }
    ledger.to_string()
}
