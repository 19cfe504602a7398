//! An in-toto Statement v1 with the test-result predicate.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Claim, checksum, narrowing};
use crate::results::coverage::{Coverage, Status};
use crate::results::provenance::Provenance;
use crate::results::{Outcome, Report};

const TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE: &str = "https://in-toto.io/attestation/test-result/v0.1";

pub fn of(report: &Report, provenance: &Provenance) -> Result<Value> {
    let commit = report.commit.as_ref().context("a statement is about a commit, and there is none; commit first")?;
    let (failed, warned) =
        (ids_with(report, &[Outcome::Failed]), ids_with(report, &[Outcome::Warned, Outcome::Skipped, Outcome::Waived]));
    let has = |status| report.coverage.iter().any(|row| row.status == status);
    let is_partial =
        !warned.is_empty() || has(Status::Partial) || !has(Status::Proven) || !provenance.narrowed.is_empty();
    let mut statement = json!({
        "_type": TYPE,
        "subject": [{ "name": if provenance.prefix.is_empty() { "." } else { &provenance.prefix }, "digest": { "gitCommit": commit } }],
        "predicateType": PREDICATE,
        "predicate": {
            "result": if !failed.is_empty() { "FAILED" } else if is_partial { "WARNED" } else { "PASSED" },
            "configuration": provenance.files.iter().map(|(name, digest)| json!({ "name": name, "digest": { "sha256": digest } })).collect::<Value>(),
            "passedTests": ids_with(report, &[Outcome::Passed]),
            "warnedTests": warned,
            "failedTests": failed,
            "firedrill": {
                "version": report.version,
                "recordedAt": report.timestamp,
                "dirty": provenance.dirty,
                "seed": report.canaries.first().map_or(0, |canary| canary.seed),
                "command": provenance.command,
                "narrowed": provenance.narrowed,
                "coverage": report.coverage.iter().map(|row| (row.failure_mode.name(), json!(row.status))).collect::<Value>(),
                "proven": report.coverage.iter().filter(|row| row.status == Status::Proven).map(proven).collect::<Value>(),
            },
        },
    });
    statement["predicate"]["firedrill"]["checksum"] = checksum(&statement).into();
    Ok(statement)
}

/// What a failure mode is proven for, and how strongly.
fn proven(row: &Coverage) -> (&'static str, Value) {
    (row.failure_mode.name(), json!({ "hazards": row.hazards, "evidence": row.evidence }))
}

/// Why a statement that records no failure is no proof either.
fn shortfall(own: &Value) -> String {
    let modes = own["coverage"].as_object().into_iter().flatten().filter(|(_, status)| *status == "partial");
    let modes: Vec<&str> = modes.map(|(mode, _)| mode.as_str()).collect();
    let partial = (!modes.is_empty()).then(|| format!("coverage is partial for {}", modes.join(", ")));
    let reasons: Vec<String> = narrowing(own).into_iter().chain(partial).collect();
    if reasons.is_empty() {
        "it proves no failure mode, or its config has a warning".to_owned()
    } else {
        reasons.join("; ")
    }
}

pub fn is_statement(value: &Value) -> bool {
    value.get("_type").is_some()
}

pub fn claim(statement: &Value) -> Result<Claim> {
    ensure!(
        statement["_type"] == TYPE && statement["predicateType"] == PREDICATE,
        "it is not an in-toto v1 test result"
    );
    let (predicate, own) = (&statement["predicate"], &statement["predicate"]["firedrill"]);
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let list = |key: &str| predicate[key].as_array().into_iter().flatten();

    Ok(Claim {
        name: "the statement".to_owned(),
        at: own["recordedAt"]
            .as_str()
            .and_then(|time| time.parse().ok())
            .context("firedrill did not write it, or its time is missing")?,
        commit: text(&statement["subject"][0]["digest"]["gitCommit"]),
        is_intact: Some(own["checksum"] == checksum(statement)),
        files: list("configuration")
            .filter_map(|file| text(&file["name"]).zip(text(&file["digest"]["sha256"])))
            .collect(),
        lists_all_files: true,
        failed: list("failedTests").filter_map(text).collect(),
        partial: (predicate["result"] == "WARNED").then(|| shortfall(own)),
        note: None,
    })
}

fn ids_with<'a>(report: &'a Report, outcomes: &[Outcome]) -> Vec<&'a String> {
    let chosen = report.results.iter().filter(|result| result.counts() && outcomes.contains(&result.outcome));
    chosen.map(|result| &result.id).collect()
}
