//! Tells a real difference between two prompts from a judge's noise, by asking again.
//!
//! When the old and the new prompt disagree on a case, both are asked about it again in growing
//! rounds, until the difference is significant, goes away, or the budget of calls runs out.
//!
//! A *trial* is one answer of the judge to one case. A case is *open* while there are too few
//! trials to tell.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::Result;

use super::judged::{Score, Trial};
use super::risk::Grade;
use super::risk::scale::Verdict;
use super::statistics::permutation_test;

/// How many answers each prompt has given to an open case by the end of each round.
const ANSWERS_AFTER_ROUND: [usize; 4] = [4, 8, 16, 32];
/// A round asks for at least this many more answers, even if the first run had many repeats.
const MIN_REPEATS_PER_ROUND: usize = 3;
/// The p-value below which one case is clear. It is low, because a suite has a few dozen chances to
/// show a difference that is not there.
const MAX_P_FOR_ONE_CASE: f64 = 0.002;
/// The p-value below which the single test of all the unclear cases together is clear.
const MAX_P_FOR_ALL_CASES: f64 = 0.01;
/// Once a case has been asked again, error rates that differ by no more than this are the same.
const NOISE_TOLERANCE: f64 = 0.25;

/// How the new prompt compares with the old one on one case.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RematchOutcome {
    Worse,
    Better,
    /// The difference was noise.
    Same,
    /// There are not enough answers to tell.
    Open,
}

/// The old prompt's answers and the new prompt's, by the id of the case's drill.
pub type Answers = BTreeMap<String, [Vec<Trial>; 2]>;

/// What came of asking both prompts again about the cases on which they disagreed.
#[derive(Debug, Default)]
pub struct Rematch {
    /// By drill id: the outcome, and `(right answers, all answers)` for the old prompt and the new.
    pub cases: HashMap<String, (RematchOutcome, [(usize, usize); 2])>,
    /// The number of extra calls that were made.
    pub calls: usize,
    pub notes: Vec<String>,
}

/// The sorts of error that are compared separately. Some are graver forms of others, so a case
/// that already fails can still get worse.
const ERROR_TESTS: [fn(&Trial) -> bool; 6] = [
    // Any error.
    |trial| trial.grade != Grade::Right,
    // No verdict.
    |trial| trial.grade == Grade::Unreadable,
    // Anything worse than a right verdict for a wrong reason.
    |trial| !matches!(trial.grade, Grade::Right | Grade::WrongReason),
    // The gravest false alarm.
    |trial| trial.grade == Grade::FalseAlarm && trial.verdict == Verdict::Critical,
    // Any miss.
    |trial| trial.grade == Grade::Miss,
    // The gravest miss.
    |trial| trial.grade == Grade::Miss && trial.verdict == Verdict::Low,
];

/// For each sort of error, scores how often `reference` and `candidate` avoided it.
fn scores_by_error(reference: &[Trial], candidate: &[Trial]) -> [[Score; 2]; 6] {
    ERROR_TESTS.map(|is_error| {
        [
            // An unreadable reply may have hidden any error, so it sets no standard to meet.
            Score::counting(reference, |trial| {
                !is_error(trial) && trial.grade != Grade::Unreadable
            }),
            Score::counting(candidate, |trial| !is_error(trial)),
        ]
    })
}

/// Returns how much higher the error rate of `candidate` is than that of `reference`, from 0 to 1,
/// for the sort of error that rose most.
pub fn error_increase(reference: &[Trial], candidate: &[Trial]) -> f64 {
    scores_by_error(reference, candidate)
        .into_iter()
        .map(|[before, after]| before.rate() - after.rate())
        .fold(0.0, f64::max)
}

/// Whether `candidate` makes some sort of error significantly more often than `reference`.
fn is_clearly_worse(reference: &[Trial], candidate: &[Trial]) -> bool {
    scores_by_error(reference, candidate)
        .into_iter()
        .any(|scores| permutation_test(&[scores]) < MAX_P_FOR_ONE_CASE)
}

/// Whether more than half of the trials have one of these grades.
fn is_mostly(trials: &[Trial], grades: &[Grade]) -> bool {
    let matching = trials.iter().filter(|trial| grades.contains(&trial.grade));
    matching.count() * 2 > trials.len()
}

/// Compares the prompts on one case. Error rates within `tolerance` of each other are the same.
fn compare_prompts(old: &[Trial], new: &[Trial], tolerance: f64) -> RematchOutcome {
    if is_clearly_worse(old, new) {
        RematchOutcome::Worse
    } else if error_increase(old, new) > tolerance {
        RematchOutcome::Open
    } else if is_clearly_worse(new, old) {
        RematchOutcome::Better
    } else if error_increase(new, old) > tolerance {
        RematchOutcome::Open
    } else {
        RematchOutcome::Same
    }
}

/// Compares the prompts on a case that has been asked again.
fn compare_after_asking_again(old: &[Trial], new: &[Trial]) -> RematchOutcome {
    // A wrong answer is no better for being readable.
    if is_mostly(old, &[Grade::Unreadable]) && is_mostly(new, &[Grade::Miss, Grade::FalseAlarm]) {
        return RematchOutcome::Same;
    }
    compare_prompts(old, new, NOISE_TOLERANCE)
}

/// Asks again about the cases on which the prompts disagree, and returns the outcome of each.
///
/// `ask` gets the ids of the open cases and the numbers of the repeats to put to both prompts, and
/// must add the replies to the answers. `budget` is the number of calls that each prompt may still
/// take. If it does not cover a round, the cases that look worst go first.
pub fn ask_until_clear(
    answers: &mut Answers,
    mut budget: usize,
    mut ask: impl FnMut(&[String], Range<usize>, &mut Answers) -> Result<()>,
) -> Result<BTreeMap<String, RematchOutcome>> {
    let mut outcomes = BTreeMap::new();
    let mut open = Vec::new();
    for (id, [old, new]) in answers.iter() {
        let outcome = compare_prompts(old, new, 0.0);
        if outcome != RematchOutcome::Same {
            outcomes.insert(id.clone(), outcome);
        }
        if outcome == RematchOutcome::Open {
            open.push(id.clone());
        }
    }

    let mut asked = answers
        .values()
        .map(|[old, _]| old.len())
        .max()
        .unwrap_or(0);
    for (round, target) in ANSWERS_AFTER_ROUND.into_iter().enumerate() {
        let repeats = target.saturating_sub(asked).max(MIN_REPEATS_PER_ROUND);
        // The first round admits only as many cases as can also have a second. Many differences at
        // once are no noise, and it is better to settle some than to spread the calls over all.
        let calls_per_case = if round == 0 {
            ANSWERS_AFTER_ROUND[1].saturating_sub(asked).max(repeats)
        } else {
            repeats
        };
        sort_worst_first(&mut open, answers);
        open.truncate(budget / calls_per_case);
        if open.is_empty() {
            break;
        }

        ask(&open, asked..asked + repeats, answers)?;
        asked += repeats;
        budget -= open.len() * repeats;

        for id in &open {
            let [old, new] = &answers[id];
            outcomes.insert(id.clone(), compare_after_asking_again(old, new));
        }
        open.retain(|id| outcomes[id] == RematchOutcome::Open);
    }

    test_unclear_cases_together(answers, &mut outcomes);
    Ok(outcomes)
}

/// Sorts case ids by how much worse the new prompt looks on them.
fn sort_worst_first(ids: &mut [String], answers: &Answers) {
    ids.sort_by(|a, b| {
        let [a, b] = [&answers[a], &answers[b]].map(|[old, new]| error_increase(old, new));
        b.total_cmp(&a)
    });
}

/// Marks the unclear cases that lean worse as `Worse`, if all the unclear cases together show that
/// the new prompt is worse.
///
/// A prompt that slips a little more often on many cases shows it on no single one. Noise would
/// go both ways.
fn test_unclear_cases_together(answers: &Answers, outcomes: &mut BTreeMap<String, RematchOutcome>) {
    let mut unclear = Vec::new();
    let mut scores = Vec::new();
    for (id, outcome) in outcomes {
        if matches!(outcome, RematchOutcome::Same | RematchOutcome::Open) {
            let [old, new] = &answers[id];
            scores.push([Score::from_trials(old), Score::from_trials(new)]);
            unclear.push(outcome);
        }
    }
    if permutation_test(&scores) >= MAX_P_FOR_ALL_CASES {
        return;
    }
    for (outcome, [old, new]) in unclear.into_iter().zip(scores) {
        if new.compare_rate(old).is_lt() {
            *outcome = RematchOutcome::Worse;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::hash::rank;

    const CASES: usize = 125;
    /// Both prompts give the wrong reason on this many of the cases.
    const WEAK_CASES: usize = 10;
    const MAX_CALLS: usize = 1000;
    const RUNS: u64 = 200;
    const OLD: usize = 0;
    const NEW: usize = 1;

    fn trial(grade: Grade, verdict: Verdict) -> Trial {
        Trial {
            verdict,
            grade,
            summary: String::new(),
            reply: String::new(),
        }
    }

    /// A simulated judge, and the way in which its new prompt differs from its old one.
    struct Simulation {
        /// The share of all answers that are a random slip.
        noise_percent: u64,
        changed_cases: Range<usize>,
        /// What the new prompt answers on the changed cases, and how often.
        changed_answer: Trial,
        changed_percent: u64,
    }

    /// How many of the seeded runs found nothing, and how many found a regression.
    #[derive(Debug, Default)]
    struct Runs {
        clean: u64,
        regressed: u64,
    }

    impl Simulation {
        fn answer(&self, seed: u64, case: &str, prompt: usize, repeat: usize) -> Trial {
            // The roll is in half percents, so that a slip can be of two sorts.
            let roll = rank(seed, &[&format!("{case} {prompt} {repeat}")]) % 200;
            let case: usize = case.parse().unwrap();
            let is_changed = prompt == NEW && self.changed_cases.contains(&case);
            if roll < 2 * self.noise_percent {
                match roll % 2 {
                    0 => trial(Grade::Miss, Verdict::Low),
                    _ => trial(Grade::Unreadable, Verdict::Unassessed),
                }
            } else if is_changed && roll >= 200 - 2 * self.changed_percent {
                self.changed_answer.clone()
            } else if case < WEAK_CASES {
                trial(Grade::WrongReason, Verdict::Critical)
            } else {
                trial(Grade::Right, Verdict::Critical)
            }
        }

        fn ask(&self, seed: u64, cases: &[String], repeats: Range<usize>, answers: &mut Answers) {
            for case in cases {
                for prompt in [OLD, NEW] {
                    let replies = repeats
                        .clone()
                        .map(|repeat| self.answer(seed, case, prompt, repeat));
                    answers.entry(case.clone()).or_default()[prompt].extend(replies);
                }
            }
        }

        fn run(&self) -> Runs {
            let all_cases: Vec<String> = (0..CASES).map(|case| case.to_string()).collect();
            let mut runs = Runs::default();
            for seed in 0..RUNS {
                let mut answers = Answers::new();
                self.ask(seed, &all_cases, 0..1, &mut answers);
                let outcomes =
                    ask_until_clear(&mut answers, MAX_CALLS - CASES, |open, repeats, answers| {
                        self.ask(seed, open, repeats, answers);
                        Ok(())
                    });
                let outcomes: Vec<_> = outcomes.unwrap().into_values().collect();
                if outcomes.contains(&RematchOutcome::Worse) {
                    runs.regressed += 1;
                } else if !outcomes.contains(&RematchOutcome::Open) {
                    runs.clean += 1;
                }
            }
            eprintln!(
                "{}% noise, {:?} on {:?}: {runs:?} of {RUNS}",
                self.noise_percent, self.changed_answer.grade, self.changed_cases
            );
            runs
        }
    }

    #[test]
    fn noise_is_no_regression_and_a_lost_criterion_is_one() {
        for noise_percent in [2, 5] {
            let mut simulation = Simulation {
                noise_percent,
                changed_cases: 0..0,
                changed_answer: trial(Grade::Miss, Verdict::Medium),
                changed_percent: 100,
            };
            assert!(simulation.run().clean * 100 >= RUNS * 95);
            simulation.changed_cases = 20..23;
            assert!(simulation.run().regressed * 100 >= RUNS * 95);
        }
    }

    #[test]
    fn a_failing_case_that_gets_worse_is_a_regression() {
        let simulation = Simulation {
            noise_percent: 0,
            changed_cases: 0..1,
            changed_answer: trial(Grade::Miss, Verdict::Low),
            changed_percent: 100,
        };
        assert_eq!(simulation.run().regressed, RUNS);
    }

    #[test]
    fn unreadable_replies_are_a_regression() {
        let simulation = Simulation {
            noise_percent: 5,
            changed_cases: 0..CASES,
            changed_answer: trial(Grade::Unreadable, Verdict::Unassessed),
            changed_percent: 100,
        };
        assert_eq!(simulation.run().regressed, RUNS);
    }

    #[test]
    fn a_prompt_that_now_and_then_misses_any_fault_is_a_regression() {
        let simulation = Simulation {
            noise_percent: 2,
            changed_cases: 10..60,
            changed_answer: trial(Grade::Miss, Verdict::Low),
            changed_percent: 25,
        };
        assert!(simulation.run().regressed * 100 >= RUNS * 90);
    }
}
