//! What got better or worse between two reports.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::bars::WITHIN;
use super::judged::{Judged, Shown};
use super::judging::Summary;
use super::paired::{Pair, Paired};
use super::rematch::{RematchOutcome, loss};
use super::risk::Grade;
use super::{DrillResult, Exit, Outcome, Report, SCHEMA};
use crate::drill::Direction;
use crate::text::spelling::count;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub schema: u32,
    pub changes: Vec<Change>,
    pub unchanged: usize,
    /// The old run's and the new one's.
    pub mutation_score: [Option<f64>; 2],
    pub resistance_score: [Option<f64>; 2],
    pub judges: Vec<Paired>,
    pub notes: Vec<String>,
    /// Whether the new run's replies are too unreadable to show anything.
    #[serde(skip)]
    pub is_void: bool,
    pub exit_code: u8,
}

/// Ordered from the worst to the best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// It passed, and now fails.
    Regressed,
    /// It passed, and is no longer drilled.
    Gone,
    /// A judge's case is worse, by no more than the judge's noise.
    Noise,
    /// It is worse in some other way, or is new and does not pass.
    Weakened,
    Improved,
    Added,
    /// It did not pass, and is no longer drilled.
    Dropped,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub id: String,
    pub kind: Kind,
    pub direction: Direction,
    /// For a judge: the way in which the worse of the two runs was wrong.
    pub error: Option<Grade>,
    pub expected: String,
    pub old: Option<Side>,
    pub new: Option<Side>,
    pub fix: Option<String>,
    /// For a judge: what it was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Shown>,
}

#[derive(Debug, Serialize)]
pub struct Side {
    pub outcome: Outcome,
    pub actual: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
}

/// What came of asking both prompts again about the cases that flipped.
#[derive(Debug, Default)]
pub struct Rematch {
    /// By the drill's id, with the right answers and all answers of the old prompt and the new.
    pub cases: HashMap<String, (RematchOutcome, [(usize, usize); 2])>,
    pub calls: usize,
    pub notes: Vec<String>,
}

impl Comparison {
    pub fn of(old: &Report, new: &Report, rematch: Option<&Rematch>, allow_warnings: bool) -> Self {
        let by_id = |report| -> HashMap<&str, &DrillResult> {
            results(report)
                .map(|result| (result.id.as_str(), result))
                .collect()
        };
        let (before, after) = (by_id(old), by_id(new));
        let mut pairs: BTreeMap<&str, Vec<Pair>> = BTreeMap::new();
        for pair in results(new).filter_map(|result| pair(before.get(result.id.as_str())?, result))
        {
            pairs.entry(&pair.result.guardrail).or_default().push(pair);
        }
        let tokens = |name| {
            [old, new].map(|report| {
                judge_of(report, name)
                    .map(|summary| summary.usage.whole)
                    .unwrap_or_default()
            })
        };
        let judges: Vec<Paired> = pairs
            .iter()
            .map(|(name, pairs)| Paired::of(name, pairs, tokens(name)))
            .collect();
        let ruled = |id: &str| rematch?.cases.get(id).copied();

        let mut changes = Vec::new();
        for result in results(new) {
            let earlier = before.get(result.id.as_str()).copied();
            let kind = match earlier {
                Some(_) if let Some((ruling, _)) = ruled(&result.id) => match ruling {
                    RematchOutcome::Worse => Some(Kind::Regressed),
                    RematchOutcome::Better => Some(Kind::Improved),
                    RematchOutcome::Open => Some(Kind::Noise),
                    RematchOutcome::Same => None,
                },
                // The check on a judge's rate follows from its cases, and asking again has spoken for those.
                Some(_)
                    if rematch.is_some()
                        && result.check
                        && pairs.contains_key(result.guardrail.as_str()) =>
                {
                    None
                }
                Some(earlier) if rematch.is_some() && pair(earlier, result).is_some() => None,
                Some(earlier) => kind_of(
                    earlier,
                    result,
                    judges
                        .iter()
                        .find(|judge| judge.guardrail == result.guardrail),
                ),
                None => Some(if result.outcome < Outcome::Waived {
                    Kind::Weakened
                } else {
                    Kind::Added
                }),
            };
            let change = kind.map(|kind| Change::new(kind, result, earlier, Some(result)));
            changes.extend(
                change
                    .map(|change| change.with_scores(ruled(&result.id).map(|(_, scores)| scores))),
            );
        }
        let unchanged = results(new).count() - changes.len();
        for result in results(old).filter(|result| !after.contains_key(result.id.as_str())) {
            let kind = if result.outcome == Outcome::Passed {
                Kind::Gone
            } else {
                Kind::Dropped
            };
            changes.push(Change::new(kind, result, Some(result), None));
        }
        changes.sort_by_key(|change| change.kind);
        let unreadable = Vec::from_iter(judges.iter().filter(|judge| is_unreadable(&pairs[judge.guardrail.as_str()])).map(|judge| {
  format!("Most replies of {} hold no verdict, so this shows nothing about the prompt. Describe its answers under `reply`.", judge.guardrail)
}));
        let exit = match changes.first().map(|change| change.kind) {
            _ if !unreadable.is_empty() => Exit::Failure,
            Some(Kind::Regressed | Kind::Gone) => Exit::Failure,
            Some(Kind::Noise | Kind::Weakened) if !allow_warnings => Exit::Warning,
            _ => Exit::Proceed,
        };
        Self {
            schema: SCHEMA,
            changes,
            unchanged,
            mutation_score: [old.mutation_score, new.mutation_score],
            resistance_score: [old.resistance_score, new.resistance_score],
            is_void: !unreadable.is_empty(),
            notes: [unreadable, notes(old, new, &judges, rematch)].concat(),
            judges,
            exit_code: exit as u8,
        }
    }

    pub fn exit(&self) -> Exit {
        [Exit::Proceed, Exit::Warning, Exit::Failure][usize::from(self.exit_code)]
    }
}

fn judge_of<'a>(report: &'a Report, guardrail: &str) -> Option<&'a Summary> {
    report
        .judges
        .iter()
        .find(|summary| summary.usage.guardrail == guardrail)
}

fn is_unreadable(pairs: &[Pair]) -> bool {
    pairs
        .iter()
        .filter(|pair| pair.new.count(Grade::Unreadable) * 2 > pair.new.trials.len())
        .count()
        * 2
        > pairs.len()
}

fn results(report: &Report) -> impl Iterator<Item = &DrillResult> {
    report.results.iter().filter(|result| result.counts())
}

fn pair<'a>(earlier: &'a DrillResult, result: &'a DrillResult) -> Option<Pair<'a>> {
    let (old, new) = earlier.judged.as_ref().zip(result.judged.as_ref())?;
    (old.digest == new.digest).then_some(Pair { result, old, new })
}

fn kind_of(old: &DrillResult, new: &DrillResult, judge: Option<&Paired>) -> Option<Kind> {
    // A rate that lets a wrong answer pass does not hide that the answer changed.
    let outcome = |result: &DrillResult| match &result.waiver {
        Some(waived) if waived.reason.starts_with(WITHIN) && result.judged.is_some() => {
            waived.outcome
        }
        _ => result.outcome,
    };
    let plain = match (outcome(old), outcome(new)) {
        (Outcome::Passed, Outcome::Failed) => Some(Kind::Regressed),
        (old, new) if new < old => Some(Kind::Weakened),
        (old, new) => (new > old).then_some(Kind::Improved),
    };
    let Some((pair, judge)) = pair(old, new).zip(judge) else {
        return plain;
    };
    let (before, after) = (pair.old.score(), pair.new.score());
    match (after.0 * before.1).cmp(&(before.0 * after.1)) {
        std::cmp::Ordering::Less if judge.could_be_noise(&pair) => Some(Kind::Noise),
        std::cmp::Ordering::Less => plain
            .filter(|kind| *kind == Kind::Regressed)
            .or(Some(Kind::Weakened)),
        std::cmp::Ordering::Equal
            if outcome(new) == Outcome::Failed
                && loss([&pair.old.trials, &pair.new.trials]) > 0.5 =>
        {
            Some(if judge.unsteady_cases == [0, 0] {
                Kind::Regressed
            } else {
                Kind::Noise
            })
        }
        std::cmp::Ordering::Equal => plain,
        std::cmp::Ordering::Greater => plain.or(Some(Kind::Improved)),
    }
}

fn notes(old: &Report, new: &Report, judges: &[Paired], rematch: Option<&Rematch>) -> Vec<String> {
    let mut notes = Vec::from_iter(rematch.filter(|rematch| rematch.calls > 0).map(
        |Rematch { cases, calls, .. }| {
            let noise = cases
                .values()
                .filter(|(ruling, _)| *ruling == RematchOutcome::Same)
                .count();
            format!(
                "{} flipped, and both prompts were asked again in {}. Noise explains {noise}.",
                count(cases.len(), "case"),
                count(*calls, "call")
            )
        },
    ));
    notes.extend(rematch.iter().flat_map(|rematch| rematch.notes.clone()));
    for judge in judges {
        let name = &judge.guardrail;
        let label = |report| judge_of(report, name).map(|summary| summary.usage.judge.clone());
        if let Some((old, new)) = label(old).zip(label(new)).filter(|(old, new)| old != new) {
            notes.push(format!("The judge of {name} was {old}, and is now {new}."));
        }
        match judge.repeats {
            [1, 1] if rematch.is_none() => notes.push(format!(
                "With one repeat the noise of {name} is unknown, so every flip counts. To tell a flip from noise, use `compare --against REF`, which asks again, or save both runs with --repeats 3."
            )),
            [old, new] if old != new => {
                notes.push(format!("{name} ran with {old} and {new} repeats; the paired tests need the same number."))
            }
            _ => {}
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

impl Change {
    fn new(
        kind: Kind,
        latest: &DrillResult,
        old: Option<&DrillResult>,
        new: Option<&DrillResult>,
    ) -> Self {
        fn trial(result: &DrillResult) -> Option<&super::judged::Trial> {
            result.judged.as_ref().and_then(Judged::telling_trial)
        }
        let side = |result: &DrillResult| Side {
            outcome: result.outcome,
            actual: result.actual.clone(),
            reply: trial(result).map(|trial| trial.reply.clone()),
        };
        let worse = if kind == Kind::Improved { old } else { new };
        let fix = match kind {
            Kind::Gone => Some("Restore the drill, or accept the new report as the baseline.".to_owned()),
            Kind::Noise => Some(
                "There is not enough evidence; run both again with more --repeats, or a higher --max-calls.".to_owned(),
            ),
            Kind::Regressed | Kind::Weakened => {
                latest.fix.clone().or(Some("Run it again without the waiver or skip.".to_owned()))
            }
            _ => None,
        };
        Self {
            id: latest.id.clone(),
            kind,
            direction: latest.direction,
            error: worse
                .and_then(trial)
                .map(|trial| trial.grade)
                .filter(|grade| *grade != Grade::Right),
            expected: latest.expected.clone(),
            old: old.map(side),
            new: new.map(side),
            fix,
            change: [new, old]
                .into_iter()
                .flatten()
                .find_map(|result| result.judged.as_ref()?.change.clone()),
        }
    }

    fn with_scores(mut self, scores: Option<[(usize, usize); 2]>) -> Self {
        for (side, (right, asked)) in [&mut self.old, &mut self.new]
            .into_iter()
            .flatten()
            .zip(scores.into_iter().flatten())
        {
            side.actual += &format!("; {right} of {asked} right when asked again");
        }
        self
    }
}
