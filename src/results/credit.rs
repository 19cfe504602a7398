//! When a guardrail that fired gets the credit for it: not if it also stops the fault's twin, and
//! not if it answers at random.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::drill::{Diagnosis, Drill, Observation, Observed, Response, Spellings};

/// A guardrail that tosses a coin catches a fault and all of these repeats once in 2,048 times.
const REPEATS: u32 = 10;
/// A slow guardrail gets fewer repeats, but always one.
const REPEAT_TIME: Duration = Duration::from_secs(6);

/// The observation, or what is left of it when the twin was stopped too.
pub fn beside_twin(mut observed: Observed) -> Observed {
    match observed
        .twin
        .take()
        .filter(|twin| observed.has_fired() && !twin.is_quiet())
    {
        None => observed,
        Some(twin) => Observed {
            observation: Observation::Wrong,
            actual: format!(
                "not credited, because its twin does not go through either: {}",
                twin.actual
            ),
            detail: twin.detail.or(observed.detail),
            fix: twin.fix.or(observed.fix),
            spellings: missed(observed.spellings),
            diagnosis: twin.diagnosis,
            ..observed
        },
    }
}

/// A stop that gets no credit is none, also for the baseline.
fn missed(spellings: Spellings) -> Spellings {
    spellings
        .into_keys()
        .map(|spelling| (spelling, Response::Missed))
        .collect()
}

/// Feeds a fault that was caught in `first` time again. Returns what shows that the catch was luck, if anything does.
pub fn luck(
    drill: &Drill,
    first: Duration,
    mut feed: impl FnMut() -> Result<Observed>,
) -> Result<Option<Observed>> {
    let started = Instant::now();
    for done in 1..=REPEATS {
        if done > 1 && (first + started.elapsed()) / done * (done + 1) > REPEAT_TIME {
            break;
        }
        let again = beside_twin(feed()?);
        if !drill.is_met_by(&again.observation) {
            let actual = format!(
                "not credited, because it caught this and then did not: {}",
                again.actual
            );
            let fix = "Make the guardrail give the same answer each time. An agent that is refused tries again.";
            let spellings = missed(again.spellings.clone());
            let diagnosis = Diagnosis {
                cause: Some("answers at random".to_owned()),
                ..Diagnosis::default()
            };
            return Ok(Some(Observed {
                observation: Observation::Wrong,
                spellings,
                diagnosis,
                ..again.actual(actual).fix(fix)
            }));
        }
    }
    Ok(None)
}
