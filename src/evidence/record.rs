//! Writes and reads the record, `loop-drill.json`, in the format that loop-drill writes and
//! loop-audit reads.
//!
//! The record has one group of results for each guardrail. What firedrill adds to a group is under
//! its key `firedrill`, which is called the extension here.
//!
//! loop-drill and loop-audit are outside tools that firedrill stays compatible with. A run is
//! narrowed if a flag such as `--only` made it less than whole.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::checksum::{checksum, is_intact};
use super::{Claim, describe_narrowing, field_or_default};
use crate::drill::FailureMode;
use crate::results::provenance::{BUILT_IN, DrilledGuardrail, Provenance};
use crate::results::{DrillResult, Outcome, Report, migration};

/// Returns the record after this run. The groups of the `earlier` record stay, unless this run
/// drilled their guardrail again.
pub fn updated(earlier: Option<&Value>, report: &Report, provenance: &Provenance) -> Value {
    let mut groups = BTreeMap::new();
    if let Some(earlier_groups) = earlier.and_then(|record| record["guardrails"].as_object()) {
        groups.extend(earlier_groups.clone());
    }
    for guardrail in &provenance.guardrails {
        // A guardrail that is only assumed to be in use is no evidence.
        if !report.assumed.contains(&guardrail.name) {
            groups.insert(
                guardrail.name.clone(),
                group_json(report, provenance, guardrail),
            );
        }
    }
    json!({ "schema": 1, "tool": "firedrill", "guardrails": groups })
}

/// Returns one guardrail's group.
fn group_json(report: &Report, provenance: &Provenance, guardrail: &DrilledGuardrail) -> Value {
    let name = &guardrail.name;
    let results: Vec<&DrillResult> = report
        .counted_results()
        .filter(|result| result.guardrail == *name)
        .collect();
    let entries: Value = results.iter().map(|result| result_json(result)).collect();
    let mut group = json!({ "recordedAt": report.timestamp, "results": entries });

    if let Some(input) = &guardrail.input {
        group["input"] = if guardrail.kind == "gate" {
            json!({ "file": input, "sha256": provenance.files.get(input) })
        } else {
            json!({ "command": input })
        };
    }
    if let Some(canary) = report
        .canaries
        .iter()
        .find(|canary| canary.guardrail == *name)
    {
        group["mutationScore"] = canary.score.into();
    }

    group["firedrill"] = extension_json(report, provenance, name, &results);
    group["firedrill"]["checksum"] = checksum(&group).into();
    group
}

/// Returns the extension for the guardrail that has these results, without its checksum.
fn extension_json(
    report: &Report,
    provenance: &Provenance,
    guardrail: &str,
    results: &[&DrillResult],
) -> Value {
    let caveat = report
        .coverage
        .iter()
        .find_map(|row| row.caveat_for(guardrail));
    let mut files = provenance.files.clone();
    files.retain(|path, _| !path.starts_with(BUILT_IN));

    // A change to the tests must not void the evidence about a guardrail that does not run them.
    let runs_tests = results
        .iter()
        .any(|result| result.failure_mode == FailureMode::VerifierTheater);
    let mut inputs = provenance.inputs.clone();
    if !runs_tests && let Some(inputs) = &mut inputs {
        inputs.tests = None;
    }

    json!({
        "version": report.version,
        "repository": provenance.repository,
        "commit": report.commit,
        "caveat": caveat,
        "narrowed": provenance.narrowed,
        "files": files,
        "footing": inputs,
        "shows": report.proof_summary(Some(guardrail)),
    })
}

/// Returns one result's entry.
///
/// The format has only `passed`, `failed` and `skipped`, and nothing short of a pass may read as
/// one. So a waiver (the config's acceptance of a miss) is undone, and a warning is written as a
/// skip.
fn result_json(result: &DrillResult) -> Value {
    let outcome = match result.unwaived_outcome() {
        Outcome::Passed => Outcome::Passed,
        // What is still waived here is a surviving mutant, which only the score excuses.
        Outcome::Failed | Outcome::Waived => Outcome::Failed,
        Outcome::Warned | Outcome::Skipped => Outcome::Skipped,
    };
    let mut entry = json!({
        "id": result.id,
        "failureMode": result.failure_mode,
        "direction": result.direction,
        "outcome": outcome,
    });
    if outcome != Outcome::Passed {
        entry["detail"] = miss_detail(result).into();
    }
    entry
}

/// Describes a miss, and why it was waived if it was.
fn miss_detail(result: &DrillResult) -> String {
    let actual = &result.actual;
    if let Some(waiver) = &result.waiver {
        format!("{actual} (waived: {})", waiver.reason)
    } else if result.outcome == Outcome::Waived {
        format!("{actual} (waived: the score meets minScore)")
    } else {
        actual.clone()
    }
}

/// Reads from each group a [`Claim`], which is what it says about its guardrail. It is an error if
/// loop-audit could not use the record.
pub fn claims(record: &Value) -> Result<Vec<Claim>> {
    ensure!(record["schema"] == 1, "its `schema` is not 1");
    let groups = record["guardrails"]
        .as_object()
        .context("it has no `guardrails`")?;
    groups
        .iter()
        .map(|(name, group)| {
            read_group(name, group, groups)
                .with_context(|| format!("its group `{name}` is malformed"))
        })
        .collect()
}

/// Reads one group, or returns `None` if it is malformed.
fn read_group(name: &str, group: &Value, all_groups: &Map<String, Value>) -> Option<Claim> {
    let recorded_at = group["recordedAt"].as_str()?.parse().ok()?;
    let results = group["results"].as_array()?;
    if !results.iter().all(is_valid_result) {
        return None;
    }
    // This is null in a group that loop-drill wrote.
    let extension = &group["firedrill"];
    let details = migration::read_evidence_details(extension);

    let mut files: BTreeMap<String, String> = field_or_default(extension, "files");
    if let Some(file) = group["input"]["file"].as_str() {
        files.insert(file.to_owned(), field_or_default(&group["input"], "sha256"));
    }

    // Runs with `--only` add up to a whole run, once each guardrail that was left out has a group.
    let mut narrowed: Vec<String> = field_or_default(extension, "narrowed");
    if details
        .inputs
        .left_out
        .iter()
        .all(|other| all_groups.contains_key(other))
    {
        narrowed.retain(|flag| flag != "--only");
    }

    Some(Claim {
        name: name.to_owned(),
        recorded_at,
        repository: field_or_default(extension, "repository"),
        commit: field_or_default(extension, "commit"),
        is_altered: extension.is_object() && !is_intact(group, &extension["checksum"]),
        scope: details.scope,
        files,
        inputs: details.inputs,
        failed: ids_with_outcome(results, "failed"),
        why_partial: why_partial(results, extension).or_else(|| describe_narrowing(&narrowed)),
        narrowed,
        summary: details.summary,
        page: None,
    })
}

/// Whether loop-audit would accept this entry.
fn is_valid_result(result: &Value) -> bool {
    result["id"].is_string()
        && matches!(
            result["outcome"].as_str(),
            Some("passed" | "failed" | "skipped")
        )
        && matches!(
            result["direction"].as_str(),
            Some("sensitivity" | "specificity")
        )
        && result.get("detail").is_none_or(Value::is_string)
}

fn ids_with_outcome(results: &[Value], outcome: &str) -> Vec<String> {
    results
        .iter()
        .filter(|result| result["outcome"] == outcome)
        .map(|result| field_or_default(result, "id"))
        .collect()
}

/// Returns the first reason why a group's results fall short of proof, if there is one.
fn why_partial(results: &[Value], extension: &Value) -> Option<String> {
    if let Some(id) = ids_with_outcome(results, "skipped").first() {
        return Some(format!("{id} was skipped or warned"));
    }
    if let Some(caveat) = extension["caveat"].as_str() {
        return Some(caveat.to_owned());
    }
    if !has_pass(results, "sensitivity") || !has_pass(results, "specificity") {
        return Some(
            "it does not show both a fault stopped and a harmless twin let through".to_owned(),
        );
    }
    None
}

/// Whether a drill passed in this direction: `sensitivity` for an input that must be stopped, or
/// `specificity` for a harmless one that must go through.
fn has_pass(results: &[Value], direction: &str) -> bool {
    results
        .iter()
        .any(|result| result["outcome"] == "passed" && result["direction"] == direction)
}
