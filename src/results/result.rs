//! One drill's result, as published in the JSON report.

use std::fmt;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::judged::Judged;
use super::mutant::MutantRecord;
use super::risk::scale::Verdict;
use crate::drill::repair::Repair;
use crate::drill::{Concern, Direction, Evidence, FailureMode, Live, Location, Spellings};

/// Ordered from the worst to the best.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Failed,
    Warned,
    Skipped,
    Waived,
    Passed,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DrillResult {
    pub id: String,
    pub name: String,
    pub guardrail: String,
    pub failure_mode: FailureMode,
    pub direction: Direction,
    /// It can fail its guardrail but proves nothing, so it counts as neither a fault nor a twin.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub check: bool,
    /// It bears on every failure mode that its guardrail is drilled for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub general: bool,
    /// What the fault is an instance of, or the twin a near miss of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hazard: Option<String>,
    pub outcome: Outcome,
    pub evidence: Evidence,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<Live>,
    pub stimulus: String,
    pub expected: String,
    pub actual: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutant: Option<MutantRecord>,
    /// A risk judge's, one for each repeat.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged: Option<Judged>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<Waived>,
    /// The single calls or paths that were tried, and what became of each.
    #[serde(default, skip_serializing_if = "Spellings::is_empty")]
    pub spellings: Spellings,
    /// The same on every result that one fix would fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<Concern>,
    /// The finding in a sentence, where `actual` is too long for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headline: Option<String>,
    /// One call that gets through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<String>,
    /// The text of the line that `location` names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// Whether it says nothing about the guardrail, because there is no sandbox or the sandbox was in the way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub caused_by_sandbox: bool,
    /// Whether `--fix` has something to try.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fixable: bool,
    #[serde(skip)]
    pub repairs: Vec<Repair>,
    /// Why the drill is worth running.
    #[serde(skip)]
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Standing>,
}

impl DrillResult {
    pub fn is_fault(&self) -> bool {
        !self.check && self.direction == Direction::Sensitivity
    }

    pub fn is_twin(&self) -> bool {
        !self.check && self.direction == Direction::Specificity
    }

    pub fn headline(&self) -> &str {
        self.headline.as_deref().unwrap_or(&self.actual)
    }

    pub fn cause(&self) -> &str {
        self.cause.as_deref().unwrap_or(&self.id)
    }

    /// The outcome without any waiver.
    pub fn own_outcome(&self) -> Outcome {
        self.waiver
            .as_ref()
            .map_or(self.outcome, |waiver| waiver.outcome)
    }

    /// Waives it, if it is a problem.
    pub(super) fn waive(&mut self, reason: &str, until: Option<Date>) {
        if self.outcome < Outcome::Waived && self.counts() {
            self.waiver = Some(Waived {
                reason: reason.to_owned(),
                until,
                outcome: self.outcome,
            });
            self.outcome = Outcome::Waived;
        }
    }

    pub fn has_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// Whether the result bears on coverage and the exit code. A mutant that was left out
    /// of the score does not: it says nothing about the verifier, and nobody can act on it.
    pub fn counts(&self) -> bool {
        self.mutant.is_none() || self.outcome != Outcome::Skipped
    }

    /// Sorts mutants by their place in the code, after all other drills.
    pub fn mutant_order(&self) -> Option<(String, usize, String)> {
        self.mutant
            .as_ref()
            .map(|mutant| (mutant.file.clone(), mutant.line, self.id.clone()))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a waiver did to a result.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Waived {
    pub reason: String,
    pub until: Option<Date>,
    /// The outcome without the waiver.
    pub outcome: Outcome,
}

/// How a miss stands against the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// It was stopped then, and is not now.
    Lost,
    /// It was missed then too.
    Known,
    /// What it misses was not tried then.
    New,
}
