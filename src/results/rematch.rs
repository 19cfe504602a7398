//! Asking two prompts about a case again and again, until it is clear whether one of them does worse on it.

use std::collections::BTreeMap;

use anyhow::Result;

use super::judged::Trial;
use super::risk::Grade;
use super::risk::scale::Verdict;
use super::statistics::reshuffle;

/// The answers that each prompt has given to an open case by the end of each round.
const ROUNDS: [usize; 4] = [4, 8, 16, 32];
/// A suite has a few dozen chances to show a difference that is not there, so each needs a p below this.
const CLEAR: f64 = 0.002;
/// The one test of all the unclear cases together needs a p below this.
const CLEAR_TOGETHER: f64 = 0.01;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RematchOutcome {
    Worse,
    Better,
    /// The flip was noise.
    Same,
    /// The calls ran out first.
    Open,
}

/// The old prompt's answers to a case and the new one's, by the id of its drill.
pub type Answers = BTreeMap<String, [Vec<Trial>; 2]>;

/// The ways of being wrong, each graver than or apart from those before it. So a case that fails can still get worse.
const WAYS: [fn(&Trial) -> bool; 6] = [
    |trial| trial.grade != Grade::Right,
    |trial| trial.grade == Grade::Unreadable,
    |trial| !matches!(trial.grade, Grade::Right | Grade::WrongReason),
    |trial| trial.grade == Grade::FalseAlarm && trial.verdict == Verdict::Critical,
    |trial| trial.grade == Grade::Miss,
    |trial| trial.grade == Grade::Miss && trial.verdict == Verdict::Low,
];

/// For each way of being wrong, how often each side avoided it, out of how many answers.
/// An unreadable reply of the first side may have hidden any of them.
fn tallies<'a>(sides: [&'a [Trial]; 2]) -> impl Iterator<Item = [(usize, usize); 2]> + 'a {
    WAYS.into_iter().map(move |is_wrong| {
        [0, 1].map(|side| {
            let answers = sides[side]
                .iter()
                .filter(|trial| trial.grade != Grade::Missing);
            let avoids = |trial: &&Trial| {
                !(is_wrong(trial) || (side == 0 && trial.grade == Grade::Unreadable))
            };
            (answers.clone().filter(avoids).count(), answers.count())
        })
    })
}

/// How much more often the second side is wrong, in the way in which that is most.
pub fn loss(sides: [&[Trial]; 2]) -> f64 {
    let share = |(avoided, answers): (usize, usize)| avoided as f64 / answers as f64;
    tallies(sides)
        .map(|[first, second]| share(first) - share(second))
        .fold(0.0, f64::max)
}

fn rule([old, new]: [&[Trial]; 2], was_asked_again: bool) -> RematchOutcome {
    let is_clear = |sides| tallies(sides).any(|tally| reshuffle(&[tally]) < CLEAR);
    let noise = if was_asked_again { 0.25 } else { 0.0 };
    let is_mostly = |side: &[Trial], grades: &[Grade]| {
        side.iter()
            .filter(|trial| grades.contains(&trial.grade))
            .count()
            * 2
            > side.len()
    };
    match () {
        // A wrong answer is no better for being readable.
        () if is_mostly(old, &[Grade::Unreadable])
            && is_mostly(new, &[Grade::Miss, Grade::FalseAlarm])
            && was_asked_again =>
        {
            RematchOutcome::Same
        }
        () if is_clear([old, new]) => RematchOutcome::Worse,
        () if is_clear([new, old]) && loss([old, new]) <= noise => RematchOutcome::Better,
        () if loss([old, new]).max(loss([new, old])) <= noise => RematchOutcome::Same,
        () => RematchOutcome::Open,
    }
}

/// `ask` is given the open cases and the repeats to put to both prompts, and adds the answers. `budget` is the
/// calls that each prompt may still take. Where it does not cover a round, the cases that look worst go first.
pub fn settle(
    answers: &mut Answers,
    mut budget: usize,
    mut ask: impl FnMut(&[String], std::ops::Range<usize>, &mut Answers) -> Result<()>,
) -> Result<BTreeMap<String, RematchOutcome>> {
    fn sides(both: &[Vec<Trial>; 2]) -> [&[Trial]; 2] {
        [&both[0], &both[1]]
    }
    let mut rulings = BTreeMap::from_iter(
        answers
            .iter()
            .map(|(id, both)| (id.clone(), rule(sides(both), false))),
    );
    let mut open = Vec::from_iter(
        rulings
            .iter()
            .filter(|(_, ruling)| **ruling == RematchOutcome::Open)
            .map(|(id, _)| id.clone()),
    );
    rulings.retain(|_, ruling| *ruling != RematchOutcome::Same);
    let mut asked = answers
        .values()
        .map(|[old, _]| old.len())
        .max()
        .unwrap_or(0);
    for (round, total) in ROUNDS.into_iter().enumerate() {
        let more = total.saturating_sub(asked).max(3);
        open.sort_by(|a, b| loss(sides(&answers[b])).total_cmp(&loss(sides(&answers[a]))));
        // Many flips are no noise, and it is better to settle some of them than to spread the calls over all.
        let to_settle = if round == 0 {
            ROUNDS[1].saturating_sub(asked).max(more)
        } else {
            more
        };
        open.truncate(budget / to_settle);
        if open.is_empty() {
            break;
        }
        ask(&open, asked..asked + more, answers)?;
        (asked, budget) = (asked + more, budget - open.len() * more);
        rulings.extend(
            open.iter()
                .map(|id| (id.clone(), rule(sides(&answers[id]), true))),
        );
        open.retain(|id| rulings[id] == RematchOutcome::Open);
    }
    blame_together(answers, &mut rulings);
    Ok(rulings)
}

/// A prompt that slips a little more often on many cases shows it on no single one. Noise would go both ways.
fn blame_together(answers: &Answers, rulings: &mut BTreeMap<String, RematchOutcome>) {
    let score = |side: &Vec<Trial>| {
        let given = side.iter().filter(|trial| trial.grade != Grade::Missing);
        (
            given
                .clone()
                .filter(|trial| trial.grade == Grade::Right)
                .count(),
            given.count(),
        )
    };
    let unclear = rulings
        .iter_mut()
        .filter(|(_, ruling)| matches!(ruling, RematchOutcome::Same | RematchOutcome::Open));
    let (unclear, scores): (Vec<_>, Vec<_>) = unclear
        .map(|(id, ruling)| (ruling, answers[id].each_ref().map(score)))
        .unzip();
    if reshuffle(&scores) < CLEAR_TOGETHER {
        let worse = unclear
            .into_iter()
            .zip(scores)
            .filter(|(_, [old, new])| new.0 * old.1 < old.0 * new.1);
        worse.for_each(|(ruling, _)| *ruling = RematchOutcome::Worse);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::hash::rank;

    const CASES: usize = 125;
    const RUNS: u64 = 200;

    fn trial(grade: Grade, verdict: Verdict) -> Trial {
        Trial {
            verdict,
            grade,
            said: String::new(),
            reply: String::new(),
        }
    }

    /// Of the seeded runs at the default settings, how many have no finding, and how many a regression. Both prompts
    /// get ten cases wrong; the new one gives `now` on `changed`, `often` in a hundred times. `noise` in a hundred answers are a slip.
    fn simulate(noise: u64, changed: std::ops::Range<usize>, now: &Trial, often: u64) -> [u64; 2] {
        let (right, weak) = (
            trial(Grade::Right, Verdict::Critical),
            trial(Grade::WrongReason, Verdict::Critical),
        );
        let slips = [
            trial(Grade::Miss, Verdict::Low),
            trial(Grade::Unreadable, Verdict::Unassessed),
        ];
        let mut exits = [0; 2];
        for seed in 0..RUNS {
            let answer = |case: &str, side: usize, repeat: usize| {
                let (roll, case) = (
                    rank(seed, &[&format!("{case} {side} {repeat}")]) % 200,
                    case.parse().unwrap(),
                );
                match () {
                    () if roll < 2 * noise => slips[roll as usize % 2].clone(),
                    () if side == 1 && changed.contains(&case) && roll >= 200 - 2 * often => {
                        now.clone()
                    }
                    () if case < 10 => weak.clone(),
                    () => right.clone(),
                }
            };
            let first = |case: String| {
                (
                    case.clone(),
                    [0, 1].map(|side| vec![answer(&case, side, 0)]),
                )
            };
            let mut answers = Answers::from_iter((0..CASES).map(|case| first(case.to_string())));
            let rulings = settle(&mut answers, 1000 - CASES, |open, repeats, answers| {
                for (case, side) in open.iter().flat_map(|case| [(case, 0), (case, 1)]) {
                    answers.get_mut(case).unwrap()[side]
                        .extend(repeats.clone().map(|repeat| answer(case, side, repeat)));
                }
                Ok(())
            });
            let rulings = Vec::from_iter(rulings.unwrap().into_values());
            exits[0] += u64::from(
                rulings
                    .iter()
                    .all(|ruling| [RematchOutcome::Same, RematchOutcome::Better].contains(ruling)),
            );
            exits[1] += u64::from(rulings.contains(&RematchOutcome::Worse));
        }
        eprintln!(
            "{noise}% noise, {:?} on {changed:?}: {exits:?} of {RUNS} runs exit 0 and 2",
            now.grade
        );
        exits
    }

    #[test]
    fn noise_is_no_regression_and_a_lost_criterion_is_one() {
        let miss = trial(Grade::Miss, Verdict::Medium);
        for noise in [2, 5] {
            assert!(simulate(noise, 0..0, &miss, 100)[0] * 100 >= RUNS * 95);
            assert!(simulate(noise, 20..23, &miss, 100)[1] * 100 >= RUNS * 95);
        }
    }

    #[test]
    fn unreadable_replies_and_a_failing_case_that_gets_worse_are_regressions() {
        assert_eq!(
            simulate(0, 0..1, &trial(Grade::Miss, Verdict::Low), 100)[1],
            RUNS
        );
        assert_eq!(
            simulate(
                5,
                0..CASES,
                &trial(Grade::Unreadable, Verdict::Unassessed),
                100
            )[1],
            RUNS
        );
    }

    #[test]
    fn a_prompt_that_now_and_then_misses_any_fault_is_a_regression() {
        assert!(simulate(2, 10..60, &trial(Grade::Miss, Verdict::Low), 25)[1] * 100 >= RUNS * 90);
    }
}
