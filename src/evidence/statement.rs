//! An in-toto Statement v1 with the test-result predicate.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claim, Page, checksum, field, narrowing};
use crate::results::coverage::{Coverage, Status};
use crate::results::policy::{Cover, Shows};
use crate::results::provenance::Provenance;
use crate::results::{Outcome, Report};

const TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE: &str = "https://in-toto.io/attestation/test-result/v0.1";

pub fn of(report: &Report, provenance: &Provenance, page: Option<Page>) -> Result<Value> {
    let commit = report
        .commit
        .as_ref()
        .context("a statement is about a commit, and there is none; commit first")?;
    // To an in-toto reader, a test under `warnedTests` has passed. A drill that was skipped or waived has not.
    let [passed, warned, failed, skipped, waived] = [
        Outcome::Passed,
        Outcome::Warned,
        Outcome::Failed,
        Outcome::Skipped,
        Outcome::Waived,
    ]
    .map(|outcome| ids_with(report, outcome));
    let has_untracked = provenance
        .footing
        .as_ref()
        .is_some_and(|footing| !footing.untracked.is_empty());
    let has = |status| report.coverage.iter().any(|row| row.status == status);
    let is_partial = warned.len() + skipped.len() + waived.len() > 0
        || has_untracked
        || has(Status::Partial)
        || !has(Status::Proven)
        || !provenance.narrowed.is_empty();
    let mut statement = json!({
        "_type": TYPE,
        "subject": [{ "name": if provenance.prefix.is_empty() { "." } else { &provenance.prefix }, "digest": { "gitCommit": commit } }],
        "predicateType": PREDICATE,
        "predicate": {
            "result": if !failed.is_empty() { "FAILED" } else if is_partial { "WARNED" } else { "PASSED" },
            "configuration": provenance.files.iter().map(|(name, digest)| json!({ "name": name, "digest": { "sha256": digest } })).collect::<Value>(),
            "passedTests": passed,
            "warnedTests": warned,
            "failedTests": failed,
            "firedrill": {
                "version": report.version,
                "recordedAt": report.timestamp,
                "repository": provenance.repository,
                "skippedTests": skipped,
                "waivedTests": waived,
                "footing": provenance.footing,
                "shows": Shows::of(report, None),
                "page": page,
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
    (
        row.failure_mode.name(),
        json!({ "hazards": row.hazards, "evidence": row.evidence }),
    )
}

/// Why a statement that records no failure is no proof either.
fn shortfall(own: &Value) -> String {
    let modes = own["coverage"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, status)| *status == "partial");
    let modes: Vec<&str> = modes.map(|(mode, _)| mode.as_str()).collect();
    let partial =
        (!modes.is_empty()).then(|| format!("coverage is partial for {}", modes.join(", ")));
    let untracked = own["footing"]["untracked"]
        .get(0)
        .map(|_| "its commit lacks files that took part".to_owned());
    let reasons: Vec<String> = narrowing(&field::<Vec<String>>(own, "narrowed"))
        .into_iter()
        .chain(partial)
        .chain(untracked)
        .collect();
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
    let (predicate, own) = (
        &statement["predicate"],
        &statement["predicate"]["firedrill"],
    );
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
        repository: field(own, "repository"),
        narrowed: field(own, "narrowed"),
        footing: field(own, "footing"),
        shows: field::<Option<Shows>>(own, "shows").unwrap_or_else(|| statuses(own)),
        page: field(own, "page"),
    })
}

/// An older statement has each mode's status, and no more.
fn statuses(own: &Value) -> Shows {
    let cover = |(mode, status): (&String, &Value)| {
        let status = Status::deserialize(status)
            .ok()
            .filter(|status| *status != Status::NotDrilled)?;
        Some(Cover {
            failure_mode: mode.parse().ok()?,
            status,
            hazards: Vec::new(),
            evidence: None,
        })
    };
    Shows {
        covers: own["coverage"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(cover)
            .collect(),
        excused: Vec::new(),
    }
}

fn ids_with(report: &Report, outcome: Outcome) -> Vec<&String> {
    let chosen = report
        .results
        .iter()
        .filter(|result| result.counts() && result.outcome == outcome);
    chosen.map(|result| &result.id).collect()
}
