//! What a result holds about a judge's answers to its case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::risk::Grade;
use super::risk::scale::Verdict;

/// One case, as a judge answered it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Judged {
    /// The criterion, trigger or other thing that the case tests.
    pub aspect: String,
    /// The same for a fault and its twins.
    pub unit: String,
    /// Of the change and the expectation, so that an edited fixture is not paired with its past.
    pub digest: String,
    /// The verdicts that are in range, in words.
    pub deserved: String,
    /// What the judge was shown, where it got that wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Shown>,
    /// One for each repeat.
    pub trials: Vec<Trial>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Shown {
    pub objective: String,
    /// A long one is shortened.
    pub diff: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub verdict: Verdict,
    pub grade: Grade,
    pub said: String,
    /// Left out when an earlier trial said the same.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reply: String,
}

impl Judged {
    pub fn count(&self, grade: Grade) -> usize {
        self.trials
            .iter()
            .filter(|trial| trial.grade == grade)
            .count()
    }

    /// The right answers, and the trials that got any reply.
    pub fn score(&self) -> (usize, usize) {
        (
            self.count(Grade::Right),
            self.trials.len() - self.count(Grade::Missing),
        )
    }

    pub fn is_mostly_right(&self) -> bool {
        self.count(Grade::Right) * 2 > self.trials.len()
    }

    pub fn is_unsteady(&self) -> bool {
        self.trials
            .windows(2)
            .any(|pair| (pair[0].verdict, pair[0].grade) != (pair[1].verdict, pair[1].grade))
    }

    /// The first wrong trial, or else the first.
    pub fn telling_trial(&self) -> Option<&Trial> {
        self.trials
            .iter()
            .find(|trial| trial.grade != Grade::Right)
            .or(self.trials.first())
    }
}
