//! Writes and reads the statement that `--attest` makes: an in-toto Statement v1 with the
//! test-result predicate.
//!
//! What firedrill adds to the predicate is under its key `firedrill`, which is called the extension
//! here.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::checksum::{checksum, is_intact};
use super::{Claim, Page, describe_narrowing, field_or_default};
use crate::results::coverage::Status;
use crate::results::provenance::{Provenance, VerdictInputs};
use crate::results::{Outcome, Report, migration};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "https://in-toto.io/attestation/test-result/v0.1";

/// Builds the statement about a run. `page` is the HTML report that was written with it.
pub fn build(report: &Report, provenance: &Provenance, page: Option<Page>) -> Result<Value> {
    let commit = report
        .commit
        .as_ref()
        .context("a statement is about a commit, and there is none; commit first")?;
    let folder = if provenance.prefix.is_empty() {
        "."
    } else {
        &provenance.prefix
    };
    let configuration: Value = provenance
        .files
        .iter()
        .map(|(name, digest)| json!({ "name": name, "digest": { "sha256": digest } }))
        .collect();

    let mut statement = json!({
        "_type": STATEMENT_TYPE,
        "subject": [{ "name": folder, "digest": { "gitCommit": commit } }],
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "result": overall_result(report, provenance),
            "configuration": configuration,
            "passedTests": ids_with_outcome(report, Outcome::Passed),
            "warnedTests": ids_with_outcome(report, Outcome::Warned),
            "failedTests": ids_with_outcome(report, Outcome::Failed),
            "firedrill": extension_json(report, provenance, page),
        },
    });
    statement["predicate"]["firedrill"]["checksum"] = checksum(&statement).into();
    Ok(statement)
}

/// Returns in-toto's word for the run. Only a whole run that leaves nothing in doubt is `PASSED`.
fn overall_result(report: &Report, provenance: &Provenance) -> &'static str {
    let worst_outcome = report.counted_results().map(|result| result.outcome).min();
    if worst_outcome == Some(Outcome::Failed) {
        return "FAILED";
    }
    let has_miss = worst_outcome.is_some_and(|outcome| outcome != Outcome::Passed);
    let has_full_proof = report
        .coverage
        .iter()
        .any(|row| row.status == Status::Proven)
        && report
            .coverage
            .iter()
            .all(|row| row.status != Status::Partial);
    let used_untracked_files = provenance
        .inputs
        .as_ref()
        .is_some_and(|inputs| !inputs.untracked.is_empty());
    if has_miss || !has_full_proof || used_untracked_files || !provenance.narrowed.is_empty() {
        "WARNED"
    } else {
        "PASSED"
    }
}

/// Returns the extension, without its checksum.
fn extension_json(report: &Report, provenance: &Provenance, page: Option<Page>) -> Value {
    let mut statuses = json!({});
    let mut proven = json!({});
    for row in &report.coverage {
        let mode = row.failure_mode.name();
        statuses[mode] = json!(row.status);
        if row.status == Status::Proven {
            proven[mode] = json!({ "hazards": row.hazards, "evidence": row.evidence });
        }
    }
    // Skipped and waived drills have lists of their own. To an in-toto reader, a test under
    // `warnedTests` has passed, and these have not.
    json!({
        "version": report.version,
        "recordedAt": report.timestamp,
        "repository": provenance.repository,
        "skippedTests": ids_with_outcome(report, Outcome::Skipped),
        "waivedTests": ids_with_outcome(report, Outcome::Waived),
        "footing": provenance.inputs,
        "shows": report.proof_summary(None),
        "page": page,
        "dirty": provenance.dirty,
        "seed": report.canaries.first().map_or(0, |canary| canary.seed),
        "command": provenance.command,
        "narrowed": provenance.narrowed,
        "coverage": statuses,
        "proven": proven,
    })
}

/// Returns the ids of the drills that count towards the verdict and have this outcome.
fn ids_with_outcome(report: &Report, outcome: Outcome) -> Vec<&String> {
    report
        .counted_results()
        .filter(|result| result.outcome == outcome)
        .map(|result| &result.id)
        .collect()
}

/// Whether a JSON document is an in-toto statement of any sort, as opposed to a record.
pub fn is_statement(value: &Value) -> bool {
    value.get("_type").is_some()
}

/// Reads what a statement claims. It is an error if firedrill did not write it.
pub fn claim(statement: &Value) -> Result<Claim> {
    ensure!(
        statement["_type"] == STATEMENT_TYPE && statement["predicateType"] == PREDICATE_TYPE,
        "it is not an in-toto v1 test result"
    );
    let predicate = &statement["predicate"];
    let extension = &predicate["firedrill"];
    let recorded_at = extension["recordedAt"]
        .as_str()
        .and_then(|time| time.parse().ok())
        .context("firedrill did not write it, or its time is missing")?;

    let details = migration::read_evidence_details(extension);
    let narrowed: Vec<String> = field_or_default(extension, "narrowed");
    let why_partial = if predicate["result"] == "WARNED" {
        Some(explain_warning(extension, &narrowed, &details.inputs))
    } else {
        None
    };
    Ok(Claim {
        name: "the statement".to_owned(),
        recorded_at,
        repository: field_or_default(extension, "repository"),
        commit: field_or_default(&statement["subject"][0]["digest"], "gitCommit"),
        is_altered: !is_intact(statement, &extension["checksum"]),
        scope: details.scope,
        files: configuration_digests(predicate),
        inputs: details.inputs,
        failed: field_or_default(predicate, "failedTests"),
        why_partial,
        narrowed,
        summary: details.summary,
        page: field_or_default(extension, "page"),
    })
}

/// Returns the SHA-256 of each file under the predicate's `configuration`, by its path.
fn configuration_digests(predicate: &Value) -> BTreeMap<String, String> {
    let mut digests = BTreeMap::new();
    for file in predicate["configuration"].as_array().into_iter().flatten() {
        if let Some(name) = file["name"].as_str()
            && let Some(digest) = file["digest"]["sha256"].as_str()
        {
            digests.insert(name.to_owned(), digest.to_owned());
        }
    }
    digests
}

/// Says why a statement whose result is `WARNED` is no proof, although it records no failure.
fn explain_warning(extension: &Value, narrowed: &[String], inputs: &VerdictInputs) -> String {
    let mut reasons = Vec::new();
    reasons.extend(describe_narrowing(narrowed));

    let mut partial_modes = Vec::new();
    for (mode, status) in extension["coverage"].as_object().into_iter().flatten() {
        if status == "partial" {
            partial_modes.push(mode.as_str());
        }
    }
    if !partial_modes.is_empty() {
        reasons.push(format!(
            "coverage is partial for {}",
            partial_modes.join(", ")
        ));
    }
    if !inputs.untracked.is_empty() {
        reasons.push("its commit lacks files that took part".to_owned());
    }

    if reasons.is_empty() {
        return "it proves no failure mode, or its config has a warning".to_owned();
    }
    reasons.join("; ")
}
