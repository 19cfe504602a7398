//! Decides whether a guardrail that fired on a fault gets credit for the catch. A fault is an input
//! that it must stop.
//!
//! It gets none if it also stops the fault's harmless twin, or if it answers at random.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::drill::{Diagnosis, Drill, Observation, Observed, Response};

/// How often a catch is repeated. A guardrail that tosses a coin catches a fault and all of these
/// repeats once in 2,048 times.
const MAX_REPEATS: u32 = 10;
/// The time allowed for a catch and its repeats. A slow guardrail gets fewer, but at least one.
const TIME_BUDGET: Duration = Duration::from_secs(6);

const RANDOM_ANSWER_FIX: &str =
    "Make the guardrail give the same answer each time. An agent that is refused tries again.";

/// Turns a catch into a wrong answer if the guardrail did not let the fault's twin through.
/// Any other observation is returned as it is, without its twin.
pub fn require_quiet_twin(mut observed: Observed) -> Observed {
    let Some(twin) = observed.twin.take() else {
        return observed;
    };
    if !observed.has_fired() || twin.is_quiet() {
        return observed;
    }
    withdraw_credit(Observed {
        actual: format!(
            "not credited, because its twin does not go through either: {}",
            twin.actual
        ),
        detail: twin.detail.or(observed.detail),
        fix: twin.fix.or(observed.fix),
        diagnosis: twin.diagnosis,
        ..observed
    })
}

/// Feeds a caught fault to the guardrail again several times, and returns the first repeat that it
/// misses, as a wrong answer. `first_run` is how long the original catch took.
pub fn find_missed_repeat(
    drill: &Drill,
    first_run: Duration,
    mut feed: impl FnMut() -> Result<Observed>,
) -> Result<Option<Observed>> {
    let started = Instant::now();
    for runs_so_far in 1..=MAX_REPEATS {
        let average = (first_run + started.elapsed()) / runs_so_far;
        if runs_so_far > 1 && average * (runs_so_far + 1) > TIME_BUDGET {
            break;
        }
        let repeat = require_quiet_twin(feed()?);
        if !drill.is_met_by(&repeat.observation) {
            return Ok(Some(as_random_answer(repeat)));
        }
    }
    Ok(None)
}

/// Rewords a missed repeat to say that the guardrail answers at random.
fn as_random_answer(repeat: Observed) -> Observed {
    withdraw_credit(Observed {
        actual: format!(
            "not credited, because the guardrail caught this fault and then missed it on a repeat: {}",
            repeat.actual
        ),
        fix: Some(RANDOM_ANSWER_FIX.to_owned()),
        diagnosis: Diagnosis {
            cause: Some("answers at random".to_owned()),
            ..Diagnosis::default()
        },
        ..repeat
    })
}

/// Marks the observation as a wrong answer, and all its spellings (the calls or paths tried) as
/// missed, so that a baseline does not record them as stopped either.
fn withdraw_credit(mut observed: Observed) -> Observed {
    observed.observation = Observation::Wrong;
    for response in observed.spellings.values_mut() {
        *response = Response::Missed;
    }
    observed
}
