//! The report as SARIF 2.1.0, for code scanning: one rule for each failure mode, and one result for
//! each finding.
//!
//! A failure mode is a kind of harm, and a finding is a group of missed drills with one cause.

use std::collections::HashMap;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::glossary::{self, Definition};
use super::{json, wording};
use crate::drill::FailureMode;
use crate::glob::is_inner_path;
use crate::results::finding::{Finding, findings};
use crate::results::{DrillResult, Outcome, Report};
use crate::text::{hash, pattern};

const SCHEMA_URL: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Code scanning refuses a result without a location, so a finding that has none points at this
/// file.
const FALLBACK_FILE: &str = "firedrill.yaml";
/// The number of hex digits in a fingerprint.
const FINGERPRINT_LENGTH: usize = 16;
/// The characters of a path that must be percent-encoded in a URI.
const ENCODED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Renders the report as a SARIF log with one run.
pub fn render(report: &Report) -> Result<String> {
    let rules: Vec<Value> = glossary::definitions().iter().map(rule).collect();
    json::render(&json!({
        "$schema": SCHEMA_URL,
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": { "name": "firedrill", "version": report.version, "rules": rules },
            },
            "properties": { "narrowed": report.narrowed(), "incomplete": report.is_incomplete() },
            "results": sarif_results(report),
        }],
    }))
}

/// Returns the SARIF rule for a failure mode.
fn rule(mode: &Definition) -> Value {
    let help = format!(
        "{} The alert says how to fix the guardrail. `firedrill explain ID` shows a drill, and a waiver in firedrill.yaml accepts it.",
        mode.definition
    );
    json!({
        "id": rule_id(mode.name),
        "name": mode.name.short_name().replace([' ', '-'], ""),
        "help": { "text": help, "markdown": help },
        "shortDescription": { "text": mode.name },
        "fullDescription": { "text": mode.definition },
        "properties": {
            "tags": ["guardrails"],
            "severity": mode.severity,
            "relatesTo": mode.relates_to,
        },
    })
}

/// Returns an id such as `destructive-action`.
fn rule_id(mode: FailureMode) -> String {
    mode.short_name().to_lowercase().replace(' ', "-")
}

/// Returns one SARIF result for each finding that is not waived.
fn sarif_results(report: &Report) -> Vec<Value> {
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let mut results = Vec::new();
    for finding in findings(&report.results) {
        // Code scanning takes no notice of `suppressions`, and would raise an alert for a waived finding.
        if finding.is_waived() {
            continue;
        }
        // Findings that share a fingerprint are told apart by a running number.
        let fingerprint = fingerprint(&finding);
        let occurrence = occurrences.entry(fingerprint.clone()).or_default();
        *occurrence += 1;
        let numbered = format!("{fingerprint}:{occurrence}");
        results.push(sarif_result(report, &finding, &numbered));
    }
    results
}

/// Returns a hash of a finding's cause, by which code scanning knows an alert again in a later run.
///
/// It stays the same whichever drill shows the cause first, and wherever its line moves.
fn fingerprint(finding: &Finding) -> String {
    let cause = if finding.is_list() {
        "not covered"
    } else {
        finding.lead().cause()
    };
    // Matches a line number, such as the `:12:` of `guard.sh:12:`.
    let without_line_numbers = pattern!(r":\d+:").replace_all(cause, ":");
    hash::hex(&[&without_line_numbers])[..FINGERPRINT_LENGTH].to_owned()
}

/// Returns the SARIF result for one finding, placed at the drill that says the most about it.
fn sarif_result(report: &Report, finding: &Finding, fingerprint: &str) -> Value {
    let lead = finding.lead();
    let level = match finding.outcome() {
        Outcome::Failed => "error",
        Outcome::Warned => "warning",
        _ => "note",
    };
    let message = format!(
        "{} {}\n{}",
        lead.id,
        finding.outcome(),
        wording::finding_text(finding)
    );
    let drills: Vec<&String> = finding.results.iter().map(|result| &result.id).collect();
    json!({
        "ruleId": rule_id(lead.failure_mode),
        "level": level,
        "message": { "text": escape_message(&message) },
        "locations": [location(report, lead)],
        "partialFingerprints": {
            "primaryLocationLineHash": fingerprint,
            "drill/v1": hash::hex(&[&lead.id]),
        },
        "properties": {
            "drill": lead.id,
            "drills": drills,
            "finding": finding.concern,
            "evidence": lead.evidence,
        },
    })
}

/// Returns a result's SARIF location, or the top of [`FALLBACK_FILE`] if it has no place inside the
/// repository.
fn location(report: &Report, result: &DrillResult) -> Value {
    let (file, line) = match wording::repository_location(report, result) {
        Some((file, line)) if is_inner_path(&file) => (file, line),
        _ => (FALLBACK_FILE.to_owned(), 1),
    };
    let uri = utf8_percent_encode(&file, ENCODED_IN_URI).to_string();
    json!({
        "physicalLocation": {
            "artifactLocation": { "uri": uri },
            "region": { "startLine": line },
        },
    })
}

/// Escapes text for a SARIF message, in which brackets make links and braces make placeholders.
fn escape_message(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}
