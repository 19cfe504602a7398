//! SARIF 2.1.0: one rule per failure mode, one result per finding.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::{json, wording};
use crate::drill::FailureMode;
use crate::glob::is_inner_path;
use crate::results::finding::{Finding, findings};
use crate::results::{Outcome, Report};
use crate::text::hash;

/// Code scanning refuses a result without a place, so one that has none goes here.
const FALLBACK_FILE: &str = "firedrill.yaml";

fn rule_id(mode: FailureMode) -> String {
    mode.short_name().to_lowercase().replace(' ', "-")
}

fn uri(path: &str) -> String {
    let encoded = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().map(encoded).collect()
}

/// It stays while the cause does, whichever drill shows it first and wherever its line moves.
fn fingerprint(finding: &Finding) -> String {
    let cause = if finding.is_list() {
        "not covered"
    } else {
        finding.lead().cause()
    };
    hash::hex(&[&crate::text::pattern!(r":\d+:").replace_all(cause, ":")])[..16].to_owned()
}

/// `seen` counts the fingerprints so far.
fn entry(report: &Report, finding: &Finding, seen: &mut HashMap<String, usize>) -> Value {
    let own = fingerprint(finding);
    let number = *seen
        .entry(own.clone())
        .and_modify(|count| *count += 1)
        .or_insert(1);
    let result = finding.lead();
    let (file, line) = wording::place(report, result)
        .filter(|(file, _)| is_inner_path(file))
        .unwrap_or((FALLBACK_FILE.to_owned(), 1));
    // In SARIF's plain text, brackets make links and braces make placeholders.
    let text = format!(
        "{} {}\n{}",
        result.id,
        finding.outcome(),
        wording::summary(finding)
    );
    let text = text
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({
        "ruleId": rule_id(result.failure_mode),
        "level": match finding.outcome() { Outcome::Failed => "error", Outcome::Warned => "warning", _ => "note" },
        "message": { "text": text },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(&file) }, "region": { "startLine": line } } }],
        "partialFingerprints": { "primaryLocationLineHash": format!("{own}:{number}"), "drill/v1": hash::hex(&[&result.id]) },
        "properties": { "drill": result.id, "drills": Value::from_iter(finding.results.iter().map(|result| result.id.as_str())), "finding": finding.concern, "evidence": result.evidence },
    })
}

pub fn render(report: &Report) -> Result<String> {
    // Code scanning takes no notice of `suppressions`, and would raise an alert for a waived finding.
    let (mut open, mut seen) = (findings(&report.results), HashMap::new());
    open.retain(|finding| !finding.is_waived());
    let rule = |mode: wording::Definition| {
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
            "properties": { "tags": ["guardrails"], "severity": mode.severity, "relatesTo": mode.relates_to },
        })
    };
    json::render(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "firedrill", "version": report.version, "rules": wording::definitions()?.into_iter().map(rule).collect::<Value>() } },
            "properties": { "narrowed": report.narrowed() },
            "results": open.iter().map(|finding| entry(report, finding, &mut seen)).collect::<Value>(),
        }],
    }))
}
