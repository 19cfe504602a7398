//! Upgrades what earlier versions of firedrill saved to today's shape, as it is loaded.
//!
//! No other module knows how older formats differ. A key that is simply absent needs no code here,
//! because `#[serde(default)]` supplies it. `tests/formats` holds a sample of each format.
//!
//! Only values in memory are upgraded. Checksums and signatures are checked against what was saved.
//!
//! *Evidence* is a saved account of a run, which `firedrill verify` checks: a record or a
//! statement. loop-drill is the tool that firedrill succeeds, and its records are read too.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::coverage::Status;
use super::proof_summary::{ModeProof, ProofSummary};
use super::provenance::VerdictInputs;
use super::result::WaivedBy;
use super::{BaselineStanding, DrillResult, Outcome};
use crate::drill::Concern;

/// How the reason began when a judge's minimum rate waived a result, before `waiver.by` existed.
const OLD_MINIMUM_RATE_REASON: &str = "the judge reaches the bar for its";

/// Deserialises the `results` of a report, and fills in the fields that older reports lack.
pub fn deserialize_results<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<DrillResult>, D::Error> {
    let mut results = Vec::<DrillResult>::deserialize(deserializer)?;
    for result in &mut results {
        infer_finding(result);
        infer_waived_by(result);
    }
    Ok(results)
}

/// Sets the sort of finding on a drill that did not pass, where the report says only how it ended.
fn infer_finding(result: &mut DrillResult) {
    if result.finding.is_some() || !result.is_problem() {
        return;
    }
    result.finding = Some(match result.unwaived_outcome() {
        Outcome::Skipped => Concern::Unknown,
        Outcome::Failed if result.mutant.is_none() => Concern::Broken,
        _ => Concern::Leaky,
    });
}

/// Sets what waived (excused) a result, where the report gives only the reason in words.
fn infer_waived_by(result: &mut DrillResult) {
    let Some(waived) = &mut result.waiver else {
        return;
    };
    // A missing `by` is read as `Config`, so any other value was saved explicitly.
    if waived.by != WaivedBy::Config {
        return;
    }
    if result.judged.is_some() && waived.reason.starts_with(OLD_MINIMUM_RATE_REASON) {
        waived.by = WaivedBy::MinimumRate;
    } else if matches!(
        result.baseline,
        Some(BaselineStanding::Known | BaselineStanding::New)
    ) {
        // The baseline is applied before the config's waivers, so it got there first.
        waived.by = WaivedBy::Baseline;
    }
}

/// Assigns the reports that name no repository to the only project that is named, if there is
/// exactly one. Older reports had no such name, and they are taken to be that project's history.
///
/// The unnamed reports are those under the default key.
pub fn adopt_unnamed_reports<Project: Ord + Default, File>(
    files_by_project: &mut BTreeMap<Project, Vec<File>>,
) {
    if files_by_project.len() != 2 {
        return;
    }
    if let Some(unnamed) = files_by_project.remove(&Project::default())
        && let Some(named) = files_by_project.values_mut().next()
    {
        named.extend(unnamed);
    }
}

/// How much of the project a piece of evidence recorded, from the least to the most. A file that
/// the evidence would not have listed must not be reported as new.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EvidenceScope {
    /// Only a gate's policy file. This is what loop-drill records.
    InputFile,
    /// The guardrail files, but not local settings, tests or the other [`VerdictInputs`].
    GuardrailFiles,
    /// Everything that firedrill records today.
    Complete,
}

/// The parts of a statement or a record's group that older evidence lacks, in today's shape.
pub struct EvidenceDetails {
    pub scope: EvidenceScope,
    /// Empty unless the scope is complete.
    pub inputs: VerdictInputs,
    pub summary: ProofSummary,
}

/// Reads the details from the `firedrill` object of a statement or of a record's group, whichever
/// version wrote it. `extension` is null in a record that loop-drill wrote.
pub fn read_evidence_details(extension: &Value) -> EvidenceDetails {
    let (scope, inputs) = match VerdictInputs::deserialize(&extension["footing"]) {
        Ok(inputs) => (EvidenceScope::Complete, inputs),
        Err(_) if extension.is_object() => {
            (EvidenceScope::GuardrailFiles, VerdictInputs::default())
        }
        Err(_) => (EvidenceScope::InputFile, VerdictInputs::default()),
    };
    let summary = ProofSummary::deserialize(&extension["shows"])
        .unwrap_or_else(|_| summary_from_statuses(&extension["coverage"]));
    EvidenceDetails {
        scope,
        inputs,
        summary,
    }
}

/// Builds a summary from `{"Token Burn": "proven", …}`, which is all that an older statement has.
fn summary_from_statuses(statuses: &Value) -> ProofSummary {
    let mut summary = ProofSummary::default();
    for (name, status) in statuses.as_object().into_iter().flatten() {
        if let Ok(failure_mode) = name.parse()
            && let Ok(status) = Status::deserialize(status)
            && status != Status::NotDrilled
        {
            summary.modes.push(ModeProof {
                failure_mode,
                status,
                hazards: Vec::new(),
                evidence: None,
            });
        }
    }
    summary
}
