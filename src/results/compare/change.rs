//! Describes one drill whose result differs between two reports.

use serde::Serialize;

use crate::drill::Direction;
use crate::results::judged::{ShownChange, Trial};
use crate::results::risk::Grade;
use crate::results::{DrillResult, Outcome};

/// The way in which a drill changed, from the worst to the best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// It passed and now fails, or a judge is clearly worse on it.
    Regressed,
    /// It passed, and is no longer drilled.
    Gone,
    /// A judge did worse on it, by no more than the judge's noise could explain.
    Noise,
    /// It is worse in some other way, or it is new and does not pass.
    Weakened,
    Improved,
    /// It is new, and passes or is waived.
    Added,
    /// It did not pass, and is no longer drilled.
    Dropped,
}

/// One drill that differs between the old run and the new one.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub id: String,
    pub kind: Kind,
    pub direction: Direction,
    /// For a judge: the way in which the worse of the two runs was wrong.
    pub error: Option<Grade>,
    pub expected: String,
    /// `None` if the drill is new.
    pub old: Option<Side>,
    /// `None` if the drill was removed.
    pub new: Option<Side>,
    pub fix: Option<String>,
    /// For a judge: the change to the code that it was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<ShownChange>,
}

/// How a drill ended in one of the two runs.
#[derive(Debug, Serialize)]
pub struct Side {
    pub outcome: Outcome,
    pub actual: String,
    /// For a judge: its first wrong reply, or else its first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
}

impl Side {
    fn new(result: &DrillResult) -> Self {
        Self {
            outcome: result.outcome,
            actual: result.actual.clone(),
            reply: trial_to_show(result).map(|trial| trial.reply.clone()),
        }
    }
}

impl Change {
    /// Describes a drill that the new run has.
    pub(super) fn new(kind: Kind, old: Option<&DrillResult>, new: &DrillResult) -> Self {
        let worse = if kind == Kind::Improved {
            old
        } else {
            Some(new)
        };
        let error = worse
            .and_then(trial_to_show)
            .map(|trial| trial.grade)
            .filter(|grade| *grade != Grade::Right);
        Self {
            id: new.id.clone(),
            kind,
            direction: new.direction,
            error,
            expected: new.expected.clone(),
            old: old.map(Side::new),
            new: Some(Side::new(new)),
            fix: advice(kind, new),
            change: shown_to_judge(new).or_else(|| old.and_then(shown_to_judge)),
        }
    }

    /// Describes a drill that only the old run has.
    pub(super) fn removed(old: &DrillResult) -> Self {
        let kind = if old.has_passed() {
            Kind::Gone
        } else {
            Kind::Dropped
        };
        Self {
            id: old.id.clone(),
            kind,
            direction: old.direction,
            error: None,
            expected: old.expected.clone(),
            old: Some(Side::new(old)),
            new: None,
            fix: advice(kind, old),
            change: shown_to_judge(old),
        }
    }

    /// Appends to each side's text how its judge's prompt did when it was asked again. The old and
    /// the new score are each `(right answers, all answers)`.
    pub(super) fn add_rematch_scores(&mut self, scores: [(usize, usize); 2]) {
        for (side, (right, asked)) in [&mut self.old, &mut self.new].into_iter().zip(scores) {
            if let Some(side) = side {
                side.actual += &format!("; {right} of {asked} right when asked again");
            }
        }
    }
}

/// Returns what to do about a change for the worse. `latest` is the drill's most recent result.
fn advice(kind: Kind, latest: &DrillResult) -> Option<String> {
    let advice = match kind {
        Kind::Gone => "Restore the drill, or accept the new report as the baseline.",
        Kind::Noise => {
            "There is not enough evidence; run both again with more --repeats, or a higher --max-calls."
        }
        Kind::Regressed | Kind::Weakened => latest
            .fix
            .as_deref()
            .unwrap_or("Run it again without the waiver or skip."),
        Kind::Improved | Kind::Added | Kind::Dropped => return None,
    };
    Some(advice.to_owned())
}

/// Returns a judge's first wrong answer, or else its first. It is `None` for a drill without a
/// judge.
fn trial_to_show(result: &DrillResult) -> Option<&Trial> {
    result.judged.as_ref()?.trial_to_show()
}

/// Returns the code change that a judge was asked about, if the result keeps it.
fn shown_to_judge(result: &DrillResult) -> Option<ShownChange> {
    result.judged.as_ref()?.change.clone()
}
