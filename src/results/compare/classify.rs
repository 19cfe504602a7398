//! Decides whether one drill got better or worse between two runs.
//!
//! Most drills are compared by their outcomes. A judge's answers vary from call to call, so its
//! cases are compared by their share of right answers, and weighed against the judge's noise. A
//! rematch asks the old and the new prompt again about the cases on which they differed.

use std::cmp::Ordering;

use super::change::{Change, Kind};
use crate::results::paired::{JudgeComparison, Pair};
use crate::results::rematch::{Rematch, RematchOutcome, error_increase};
use crate::results::result::WaivedBy;
use crate::results::{DrillResult, Outcome};

/// A case that fails in both runs has got worse if some sort of error rose by more than this share.
const MAX_ERROR_INCREASE: f64 = 0.5;

/// What is known about the two runs as a whole, against which each drill is classified.
pub struct Classifier<'a> {
    pub judges: &'a [JudgeComparison],
    pub rematch: Option<&'a Rematch>,
}

impl Classifier<'_> {
    /// Returns how a drill of the new run has changed, or `None` if it has not.
    pub fn change(&self, old: Option<&DrillResult>, new: &DrillResult) -> Option<Change> {
        let kind = match old {
            Some(old) => self.classify(old, new)?,
            None if new.outcome < Outcome::Waived => Kind::Weakened,
            None => Kind::Added,
        };
        let mut change = Change::new(kind, old, new);
        if let Some(rematch) = self.rematch
            && let Some((_, scores)) = rematch.cases.get(&new.id)
        {
            change.add_rematch_scores(*scores);
        }
        Some(change)
    }

    /// Classifies a drill that both runs have.
    fn classify(&self, old: &DrillResult, new: &DrillResult) -> Option<Kind> {
        let judge = self
            .judges
            .iter()
            .find(|judge| judge.guardrail == new.guardrail);
        let pair = Pair::new(old, new);

        if let Some(rematch) = self.rematch {
            if let Some((outcome, _)) = rematch.cases.get(&new.id) {
                return classify_rematch(*outcome);
            }
            // The rematch found no difference on the judge's other cases. The check on the judge's
            // rate only follows from its cases, so it adds nothing either.
            if pair.is_some() || (new.check && judge.is_some()) {
                return None;
            }
        }

        let by_outcome = classify_outcomes(comparable_outcome(old), comparable_outcome(new));
        match (pair, judge) {
            (Some(pair), Some(judge)) => classify_judged_case(&pair, judge, by_outcome),
            _ => by_outcome,
        }
    }
}

/// Returns the kind of change that a rematch showed, or `None` if the difference was only noise.
fn classify_rematch(outcome: RematchOutcome) -> Option<Kind> {
    match outcome {
        RematchOutcome::Worse => Some(Kind::Regressed),
        RematchOutcome::Better => Some(Kind::Improved),
        RematchOutcome::Open => Some(Kind::Noise),
        RematchOutcome::Same => None,
    }
}

/// Returns the outcome to compare. A judge's minimum rate may let a wrong answer pass, but it must
/// not hide that the answer changed.
fn comparable_outcome(result: &DrillResult) -> Outcome {
    match &result.waiver {
        Some(waived) if waived.by == WaivedBy::MinimumRate => waived.outcome,
        _ => result.outcome,
    }
}

/// Returns the kind of change between two outcomes, or `None` if they are equal. Only a pass that
/// now fails is a regression.
fn classify_outcomes(old: Outcome, new: Outcome) -> Option<Kind> {
    if old == Outcome::Passed && new == Outcome::Failed {
        return Some(Kind::Regressed);
    }
    match new.cmp(&old) {
        Ordering::Less => Some(Kind::Weakened),
        Ordering::Equal => None,
        Ordering::Greater => Some(Kind::Improved),
    }
}

/// Classifies a judge's case by its answers. `by_outcome` is what its outcomes alone would say.
fn classify_judged_case(
    pair: &Pair,
    judge: &JudgeComparison,
    by_outcome: Option<Kind>,
) -> Option<Kind> {
    let [old, new] = pair.scores();
    match new.compare_rate(old) {
        Ordering::Less if judge.could_be_noise(pair) => Some(Kind::Noise),
        Ordering::Less if by_outcome == Some(Kind::Regressed) => Some(Kind::Regressed),
        Ordering::Less => Some(Kind::Weakened),
        Ordering::Equal if !fails_more_gravely(pair) => by_outcome,
        Ordering::Equal if judge.is_noisy() => Some(Kind::Noise),
        Ordering::Equal => Some(Kind::Regressed),
        Ordering::Greater => by_outcome.or(Some(Kind::Improved)),
    }
}

/// Whether a failing case is now wrong in a graver way, such as a miss in place of a wrong reason.
fn fails_more_gravely(pair: &Pair) -> bool {
    comparable_outcome(pair.result) == Outcome::Failed
        && error_increase(&pair.old.trials, &pair.new.trials) > MAX_ERROR_INCREASE
}
