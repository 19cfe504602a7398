//! The short account of a run that a policy is checked against.
//!
//! Saved evidence stores it under the key `shows`, so that `firedrill verify --require`
//! works without the report.
//!
//! A failure mode is a kind of harm, and a hazard is one named danger, such as a force push.

use serde::{Deserialize, Serialize};

use super::DrillResult;
use super::coverage::{Coverage, Status};
use crate::drill::{Evidence, FailureMode};

/// What a run proved, and which misses it let pass.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProofSummary {
    /// The failure modes that were drilled.
    #[serde(rename = "covers")]
    pub modes: Vec<ModeProof>,
    pub excused: Vec<ExcusedMiss>,
}

/// How far one failure mode was proven.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModeProof {
    pub failure_mode: FailureMode,
    pub status: Status,
    /// The stopped hazards that a policy may rely on.
    pub hazards: Vec<String>,
    pub evidence: Option<Evidence>,
}

impl ModeProof {
    /// Summarises a row of coverage.
    ///
    /// No hazard counts if a caveat puts the guardrail itself in doubt. Nor does one that the
    /// project has redefined, since a policy means the built-in hazard of that name.
    pub(super) fn new(row: &Coverage, redefined_hazards: &[String]) -> Self {
        let mut hazards = Vec::new();
        if row.caveats.is_empty() {
            hazards.clone_from(&row.hazards);
            hazards.retain(|hazard| !redefined_hazards.contains(hazard));
        }
        Self {
            failure_mode: row.failure_mode,
            status: row.status,
            hazards,
            evidence: row.evidence,
        }
    }
}

/// A miss that does not fail the run, thanks to a waiver, the baseline, or a minimum score or
/// rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExcusedMiss {
    pub drill: String,
    /// Completes the sentence "DRILL is …".
    pub why: String,
}

impl ExcusedMiss {
    /// Explains a result whose outcome is `Waived`.
    pub(super) fn new(result: &DrillResult) -> Self {
        let why = if result.is_known_gap() {
            "a gap in the baseline".to_owned()
        } else if let Some(waiver) = &result.waiver {
            match waiver.until {
                Some(day) => format!("waived until {day}: {}", waiver.reason),
                None => format!("waived: {}", waiver.reason),
            }
        } else {
            // Only a surviving mutant is waived without a waiver.
            "within `minScore`".to_owned()
        };
        Self {
            drill: result.id.clone(),
            why,
        }
    }
}
