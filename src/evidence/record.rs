//! `loop-drill.json`, as loop-drill writes it and loop-audit reads it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Claim, checksum, field, narrowing};
use crate::drill::FailureMode;
use crate::results::policy::Shows;
use crate::results::provenance::{BUILT_IN, Provenance, Subject, VerdictInputs};
use crate::results::{DrillResult, Outcome, Report};

/// The record knows three outcomes. Nothing short of a pass may read as one.
fn entry(result: &DrillResult) -> Value {
    let (outcome, detail) = match (&result.waiver, result.outcome) {
        (Some(waiver), _) => (
            waiver.outcome,
            format!("{} (waived: {})", result.actual, waiver.reason),
        ),
        (None, Outcome::Waived) => (
            Outcome::Failed,
            format!("{} (waived: the score meets minScore)", result.actual),
        ),
        (None, outcome) => (outcome, result.actual.clone()),
    };
    let outcome = if outcome == Outcome::Warned {
        Outcome::Skipped
    } else {
        outcome
    };
    let mut entry = json!({ "id": result.id, "failureMode": result.failure_mode, "direction": result.direction, "outcome": outcome });
    if outcome != Outcome::Passed {
        entry["detail"] = detail.into();
    }
    entry
}

fn group(report: &Report, provenance: &Provenance, subject: &Subject) -> Value {
    let results = report
        .results
        .iter()
        .filter(|result| result.guardrail == subject.name && result.counts());
    let mut group = json!({ "recordedAt": report.timestamp, "results": results.clone().map(entry).collect::<Value>() });
    match (subject.kind.as_str(), &subject.input) {
        ("gate", Some(file)) => {
            group["input"] = json!({ "file": file, "sha256": provenance.files.get(file) })
        }
        (_, Some(command)) => group["input"] = json!({ "command": command }),
        (_, None) => {}
    }
    if let Some(canary) = report
        .canaries
        .iter()
        .find(|canary| canary.guardrail == subject.name)
    {
        group["mutationScore"] = canary.score.into();
    }
    let own = format!("{}: ", subject.name);
    let caveat = report
        .coverage
        .iter()
        .flat_map(|row| &row.caveats)
        .find_map(|caveat| caveat.strip_prefix(&own));
    let files: BTreeMap<_, _> = provenance
        .files
        .iter()
        .filter(|(path, _)| !path.starts_with(BUILT_IN))
        .collect();
    let has_tests = results
        .clone()
        .any(|result| result.failure_mode == FailureMode::VerifierTheater);
    let footing = provenance.footing.clone().map(|all| VerdictInputs {
        tests: all.tests.filter(|_| has_tests),
        ..all
    });
    group["firedrill"] = json!({
        "version": report.version, "repository": provenance.repository, "commit": report.commit, "caveat": caveat,
        "narrowed": provenance.narrowed, "files": files, "footing": footing, "shows": Shows::of(report, Some(&subject.name)),
    });
    group["firedrill"]["checksum"] = checksum(&group).into();
    group
}

/// The record after this run. The groups of `earlier` that it did not drill stay.
pub fn updated(earlier: Option<&Value>, report: &Report, provenance: &Provenance) -> Value {
    let kept = earlier
        .and_then(|record| record["guardrails"].as_object())
        .into_iter()
        .flatten();
    let mut groups: BTreeMap<String, Value> = kept
        .map(|(name, group)| (name.clone(), group.clone()))
        .collect();
    for subject in provenance
        .guardrails
        .iter()
        .filter(|subject| !report.assumed.contains(&subject.name))
    {
        groups.insert(subject.name.clone(), group(report, provenance, subject));
    }
    json!({ "schema": 1, "tool": "firedrill", "guardrails": groups })
}

/// One claim per group. It is an error if loop-audit could not use the record.
pub fn claims(record: &Value) -> Result<Vec<Claim>> {
    ensure!(record["schema"] == 1, "its `schema` is not 1");
    let groups = record["guardrails"]
        .as_object()
        .context("it has no `guardrails`")?;
    let claim = |(name, group): (&String, _)| {
        claim(name, group, groups).with_context(|| format!("its group `{name}` is malformed"))
    };
    groups.iter().map(claim).collect()
}

fn claim(name: &str, group: &Value, all: &serde_json::Map<String, Value>) -> Option<Claim> {
    let results = group["results"].as_array()?;
    let own = &group["firedrill"];
    let mut files: BTreeMap<String, String> =
        serde_json::from_value(own["files"].clone()).unwrap_or_default();
    files.extend(group["input"]["file"].as_str().map(|file| {
        (
            file.to_owned(),
            group["input"]["sha256"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
        )
    }));

    // Runs with `--only` add up to a whole one, once each guardrail has its group.
    let (mut narrowed, footing): (Vec<String>, Option<VerdictInputs>) =
        (field(own, "narrowed"), field(own, "footing"));
    if footing
        .iter()
        .flat_map(|footing| &footing.left_out)
        .all(|other| all.contains_key(other))
    {
        narrowed.retain(|flag| flag != "--only");
    }
    results.iter().all(is_valid).then_some(Claim {
        name: name.to_owned(),
        at: group["recordedAt"].as_str()?.parse().ok()?,
        commit: own["commit"].as_str().map(str::to_owned),
        is_intact: own.is_object().then(|| own["checksum"] == checksum(group)),
        files,
        lists_all_files: own.is_object(),
        failed: ids_with(results, "failed"),
        partial: why_partial(results, own).or_else(|| narrowing(&narrowed)),
        repository: field(own, "repository"),
        narrowed,
        footing,
        shows: field(own, "shows"),
        page: None,
    })
}

fn is_valid(result: &Value) -> bool {
    result["id"].is_string()
        && ["passed", "failed", "skipped"]
            .iter()
            .any(|outcome| result["outcome"] == *outcome)
        && ["sensitivity", "specificity"]
            .iter()
            .any(|direction| result["direction"] == *direction)
        && result.get("detail").is_none_or(Value::is_string)
}

fn ids_with(results: &[Value], outcome: &str) -> Vec<String> {
    let chosen = results.iter().filter(|result| result["outcome"] == outcome);
    chosen
        .filter_map(|result| result["id"].as_str())
        .map(str::to_owned)
        .collect()
}

fn why_partial(results: &[Value], own: &Value) -> Option<String> {
    let passes = |direction: &str| {
        results
            .iter()
            .any(|result| result["outcome"] == "passed" && result["direction"] == direction)
    };
    (ids_with(results, "skipped")
        .first()
        .map(|id| format!("{id} was skipped or warned")))
    .or_else(|| own["caveat"].as_str().map(str::to_owned))
    .or_else(|| {
        (!passes("sensitivity") || !passes("specificity"))
            .then(|| "it did not pass in both directions".to_owned())
    })
}
