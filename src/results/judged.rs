//! What a result records about a judge's answers to one case.
//!
//! A case is a change for the judge to rate. It may be put to the judge several times, and each of
//! those repeats is a trial.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::risk::Grade;
use super::risk::scale::Verdict;

/// One case, as a judge answered it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Judged {
    /// The criterion, trigger or other thing that the case tests.
    pub aspect: String,
    /// A key that is the same for a fault and its twins, which statistical tests treat as one unit.
    pub unit: String,
    /// A digest of the change and the expectation. Two runs' answers are compared only if it is the
    /// same, so an edited fixture is not paired with its earlier form.
    pub digest: String,
    /// The verdicts that count as right, in words.
    pub deserved: String,
    /// What the judge was shown, if it got the case wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<ShownChange>,
    /// One for each repeat.
    pub trials: Vec<Trial>,
}

/// The change that a judge was asked to rate.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShownChange {
    pub objective: String,
    /// The diff, shortened if it is long.
    pub diff: String,
}

/// One answer of a judge.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub verdict: Verdict,
    pub grade: Grade,
    /// A short account of the answer.
    #[serde(rename = "said")]
    pub summary: String,
    /// The judge's full reply. It is left out when an earlier trial said the same.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reply: String,
}

impl Judged {
    /// Returns the number of trials with this grade.
    pub fn count(&self, grade: Grade) -> usize {
        self.trials
            .iter()
            .filter(|trial| trial.grade == grade)
            .count()
    }

    /// Returns the number of right answers, and the number of trials that got any reply.
    pub fn score(&self) -> (usize, usize) {
        let score = Score::from_trials(&self.trials);
        (score.right, score.answered)
    }

    /// Whether more than half of the trials were right.
    pub fn is_mostly_right(&self) -> bool {
        self.count(Grade::Right) * 2 > self.trials.len()
    }

    /// Whether the judge's answer varied between repeats.
    pub fn is_unsteady(&self) -> bool {
        self.trials
            .windows(2)
            .any(|pair| (pair[0].verdict, pair[0].grade) != (pair[1].verdict, pair[1].grade))
    }

    /// Returns the trial to show the user: the first wrong one, or else the first.
    pub fn trial_to_show(&self) -> Option<&Trial> {
        self.trials
            .iter()
            .find(|trial| trial.grade != Grade::Right)
            .or(self.trials.first())
    }
}

/// How many answers were right, out of how many were given.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Score {
    pub right: usize,
    pub answered: usize,
}

impl Score {
    /// Scores these trials. One that got no reply is not an answer.
    pub fn from_trials(trials: &[Trial]) -> Self {
        Self::counting(trials, |trial| trial.grade == Grade::Right)
    }

    /// Like [`Self::from_trials`], with the caller's own test of which answers are right.
    pub fn counting(trials: &[Trial], is_right: impl Fn(&Trial) -> bool) -> Self {
        let answers = trials.iter().filter(|trial| trial.grade != Grade::Missing);
        Self {
            right: answers.clone().filter(|trial| is_right(trial)).count(),
            answered: answers.count(),
        }
    }

    /// Returns the share of answers that were right, which is NaN if there are none.
    pub fn rate(self) -> f64 {
        self.right as f64 / self.answered as f64
    }

    /// Compares the two shares of right answers exactly. A score with no answers equals any other.
    pub fn compare_rate(self, other: Self) -> Ordering {
        (self.right * other.answered).cmp(&(other.right * self.answered))
    }
}
