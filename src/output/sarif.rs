//! SARIF 2.1.0: one rule per failure mode, one result per finding.

use anyhow::Result;
use serde_json::{Value, json};

use super::{json, wording};
use crate::drill::FailureMode;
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

fn entry(report: &Report, finding: &Finding) -> Value {
    let result = finding.lead();
    let (file, line) = wording::place(report, result).unwrap_or((FALLBACK_FILE.to_owned(), 1));
    // In SARIF's plain text, brackets make links and braces make placeholders.
    let text = format!("{} {}\n{}", result.id, finding.outcome(), wording::summary(finding));
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    let mut entry = json!({
        "ruleId": rule_id(result.failure_mode),
        "level": match finding.outcome() { Outcome::Failed => "error", Outcome::Warned => "warning", _ => "note" },
        "message": { "text": text },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(&file) }, "region": { "startLine": line } } }],
        "partialFingerprints": { "drill/v1": hash::hex(&[&result.id]) },
        "properties": { "drill": result.id, "drills": Value::from_iter(finding.results.iter().map(|result| result.id.as_str())), "finding": finding.concern, "evidence": result.evidence },
    });
    if let Some(excuse) = wording::excuse(result) {
        entry["suppressions"] = json!([{ "kind": "external", "justification": excuse }]);
    }
    entry
}

pub fn render(report: &Report) -> Result<String> {
    let rule = |mode: wording::Definition| {
        json!({
            "id": rule_id(mode.name),
            "shortDescription": { "text": mode.name },
            "fullDescription": { "text": mode.definition },
            "properties": { "severity": mode.severity, "relatesTo": mode.relates_to },
        })
    };
    json::render(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "firedrill", "version": report.version, "rules": wording::definitions()?.into_iter().map(rule).collect::<Value>() } },
            "properties": { "narrowed": report.narrowed() },
            "results": findings(&report.results).iter().map(|finding| entry(report, finding)).collect::<Value>(),
        }],
    }))
}
