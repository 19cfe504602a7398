//! Writes the notes that tell a reader how far a comparison can be trusted.
//!
//! A rematch asks a judge's old and new prompts again about the cases on which they differed.

use crate::results::Report;
use crate::results::paired::{JudgeComparison, Pair};
use crate::results::rematch::{Rematch, RematchOutcome};
use crate::results::risk::Grade;
use crate::text::spelling::count;

/// Returns a note if, on most of a judge's cases, most of its new replies held no verdict.
pub fn on_unreadable_replies(guardrail: &str, pairs: &[Pair]) -> Option<String> {
    let unreadable_cases = pairs
        .iter()
        .filter(|pair| pair.new.count(Grade::Unreadable) * 2 > pair.new.trials.len())
        .count();
    if unreadable_cases * 2 <= pairs.len() {
        return None;
    }
    Some(format!(
        "Most replies of {guardrail} hold no verdict, so this shows nothing about the prompt. \
         Describe its answers under `reply`."
    ))
}

/// Returns notes on the rematch, on how the two runs were set up, and on failures in the new run.
pub fn on_runs(
    old: &Report,
    new: &Report,
    judges: &[JudgeComparison],
    rematch: Option<&Rematch>,
) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(rematch) = rematch {
        if rematch.calls > 0 {
            notes.push(on_rematch(rematch));
        }
        notes.extend_from_slice(&rematch.notes);
    }

    for judge in judges {
        let name = &judge.guardrail;
        if let Some(before) = old.judge_usage(name)
            && let Some(after) = new.judge_usage(name)
            && before.judge != after.judge
        {
            notes.push(format!(
                "The judge of {name} was {}, and is now {}.",
                before.judge, after.judge
            ));
        }

        let [old_repeats, new_repeats] = judge.repeats;
        if old_repeats != new_repeats {
            notes.push(format!(
                "{name} ran with {old_repeats} and {new_repeats} repeats; \
                 the paired tests need the same number."
            ));
        } else if new_repeats == 1 && rematch.is_none() {
            notes.push(format!(
                "With one repeat the noise of {name} is unknown, so every flip counts. \
                 To tell a flip from noise, use `compare --against REF`, which asks again, \
                 or save both runs with --repeats 3."
            ));
        }
    }

    if new.failed > 0 {
        notes.push(format!(
            "{} of the new run's drills fail. A comparison is only about what changed.",
            new.failed
        ));
    }
    notes
}

/// Returns a note on how many cases were asked again, in how many calls, and how many were only
/// noise.
fn on_rematch(rematch: &Rematch) -> String {
    let noise = rematch
        .cases
        .values()
        .filter(|(outcome, _)| *outcome == RematchOutcome::Same)
        .count();
    format!(
        "{} flipped, and both prompts were asked again in {}. Noise explains {noise}.",
        count(rematch.cases.len(), "case"),
        count(rematch.calls, "call")
    )
}
