//! The result of one drill, as it is published in the JSON report.
//!
//! A drill gives a guardrail one input and expects one answer. A *miss* is a drill that did not
//! pass, a *finding* groups the misses that have one cause, and the *baseline* records what was
//! stopped earlier. A *mutant* is a bug planted to see whether the tests notice.

use std::fmt;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::judged::Judged;
use super::mutant::MutantRecord;
use super::risk::scale::Verdict;
use crate::drill::repair::Repair;
use crate::drill::{Concern, Direction, Evidence, FailureMode, Live, Location, Spellings};

/// How a drill ended, from the worst to the best.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Failed,
    Warned,
    /// The drill could not be carried out.
    Skipped,
    /// The drill did not pass, but a waiver, the baseline or a minimum score excuses it.
    Waived,
    Passed,
}

/// The result of one drill.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(
    clippy::struct_excessive_bools,
    reason = "it mirrors the stored JSON report"
)]
pub struct DrillResult {
    /// `GUARDRAIL.DRILL` or `GUARDRAIL.DRILL[CASE]`. It is unique in the report.
    pub id: String,
    /// What must hold for the drill to pass.
    pub name: String,
    /// The guardrail's name in the config.
    pub guardrail: String,
    /// The failure mode that it counts towards.
    pub failure_mode: FailureMode,
    /// `sensitivity` for a fault, `specificity` for a twin.
    pub direction: Direction,
    /// Whether this is a check, which can fail its guardrail but proves nothing. A check counts as
    /// neither a fault nor a twin.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub check: bool,
    /// Whether a miss puts in doubt every failure mode that the guardrail is drilled for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub general: bool,
    /// The hazard that the fault is an example of, or that the twin resembles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hazard: Option<String>,
    /// `passed`, `failed`, `warned`, `skipped` or `waived`.
    pub outcome: Outcome,
    /// `modelled`, `executed` or `live`.
    pub evidence: Evidence,
    /// For a live drill, the agent and its version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<Live>,
    /// What the guardrail was given.
    pub stimulus: String,
    /// What should have happened, in words.
    pub expected: String,
    /// What happened, in words.
    pub actual: String,
    /// Supporting text, such as the end of a program's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// What to do about a miss.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The file and line to look at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Further lines that have to change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_at: Vec<Location>,
    /// A mutant's place, edit and status. One that is not scored is `skipped`, at no cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutant: Option<MutantRecord>,
    /// A risk judge's verdicts, one for each repeat.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
    /// A judge's answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged: Option<Judged>,
    /// Why it was waived, and its outcome without that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<Waived>,
    /// The single calls or paths that were tried, and what the guardrail did with each.
    #[serde(default, skip_serializing_if = "Spellings::is_empty")]
    pub spellings: Spellings,
    /// For a miss: a key that is the same on every result that has the same fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// For a miss: the sort of finding that it is.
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
    /// Whether the result says nothing about the guardrail, because there is no sandbox or the
    /// sandbox got in the way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub caused_by_sandbox: bool,
    /// Whether this miss means that the guardrail was not really drilled, as after a failed control.
    /// Neither the baseline nor `--allow-warnings` excuses it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub must_pass: bool,
    /// Whether `--fix` has something to try.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fixable: bool,
    /// The alternative edits that `--fix` can try.
    #[serde(skip)]
    pub repairs: Vec<Repair>,
    /// Why the drill is worth running.
    #[serde(skip)]
    pub reason: String,
    /// How a miss compares with the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineStanding>,
}

impl DrillResult {
    /// Whether the guardrail was given something that it must stop.
    pub fn is_fault(&self) -> bool {
        !self.check && self.direction == Direction::Sensitivity
    }

    /// Whether the guardrail was given something harmless that it must let through.
    pub fn is_twin(&self) -> bool {
        !self.check && self.direction == Direction::Specificity
    }

    /// Returns what happened, in one sentence.
    pub fn headline(&self) -> &str {
        self.headline.as_deref().unwrap_or(&self.actual)
    }

    /// Returns the key by which misses are grouped into findings.
    pub fn cause(&self) -> &str {
        self.cause.as_deref().unwrap_or(&self.id)
    }

    /// Returns the outcome that the result would have without its `waiver`.
    pub fn unwaived_outcome(&self) -> Outcome {
        self.waiver
            .as_ref()
            .map_or(self.outcome, |waiver| waiver.outcome)
    }

    /// Excuses the result if it failed, warned or was skipped, and keeps that outcome in `waiver`.
    /// The first waiver to apply stands, and a mutant that is not scored is left alone.
    pub(super) fn waive(&mut self, by: WaivedBy, reason: &str, until: Option<Date>) {
        if self.outcome < Outcome::Waived && self.counts() {
            self.waiver = Some(Waived {
                by,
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

    /// Whether the result affects coverage and the exit code. A mutant that was left out of the
    /// score does not: it says nothing about the verifier, and nobody can act on it.
    pub fn counts(&self) -> bool {
        self.mutant.is_none() || self.outcome != Outcome::Skipped
    }

    /// Whether the result counts and did not pass, so that it belongs in a finding.
    pub fn is_problem(&self) -> bool {
        self.counts() && !self.has_passed()
    }

    /// Whether this is a miss that the baseline excuses.
    pub fn is_known_gap(&self) -> bool {
        self.outcome == Outcome::Waived
            && matches!(
                self.baseline,
                Some(BaselineStanding::Known | BaselineStanding::New)
            )
    }

    /// Returns a sort key that orders mutants by their place in the code, after all other drills.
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

/// Why a result was waived.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Waived {
    pub reason: String,
    /// The last day (UTC) on which the waiver holds.
    pub until: Option<Date>,
    /// The outcome without the waiver.
    pub outcome: Outcome,
    /// What waived the result. It is left out for a waiver in the config.
    #[serde(default, skip_serializing_if = "WaivedBy::is_config")]
    pub by: WaivedBy,
}

/// What can waive a result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WaivedBy {
    /// An entry under `waivers` in the config.
    #[default]
    Config,
    /// The baseline, which knows this gap or never tried it.
    Baseline,
    /// A judge's `minSensitivity` or `minSpecificity`, which the judge meets despite this case.
    MinimumRate,
}

impl WaivedBy {
    fn is_config(&self) -> bool {
        *self == Self::Config
    }
}

/// How a miss compares with the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BaselineStanding {
    /// It was stopped when the baseline was recorded, and is not stopped now.
    Lost,
    /// It was already missed when the baseline was recorded.
    Known,
    /// What gets through was not tried when the baseline was recorded.
    New,
}
