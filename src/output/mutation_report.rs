//! The mutation-testing-report schema, which Stryker's viewer and dashboard read.

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::{json, mutated_files};
use crate::mutate::Language;
use crate::results::mutant::{MutantRecord, Reach, Status};
use crate::results::{DrillResult, Report};

/// Without a score no rejection is a catch, and the viewer must not show one.
fn status(mutant: &MutantRecord, is_measured: bool) -> &'static str {
    match mutant.status {
        Status::Caught | Status::Timeout if !is_measured => "Ignored",
        Status::Caught => "Killed",
        Status::Timeout => "Timeout",
        Status::Survived if mutant.reach == Some(Reach::OtherCopy) => "Ignored",
        Status::Survived if mutant.reach == Some(Reach::NeverReached) => "NoCoverage",
        Status::Survived => "Survived",
        Status::Crashed => "RuntimeError",
        Status::Unviable => "CompileError",
        Status::NotBuilt => "Ignored",
    }
}

/// The columns, in UTF-16 units, and what replaces them. An edit that only adds code takes the rest of its line along.
fn span(mutant: &MutantRecord) -> ([usize; 2], String) {
    let (before, after): (Vec<char>, Vec<char>) = (
        mutant.before.chars().collect(),
        mutant.after.chars().collect(),
    );
    let [start, end] = mutant
        .columns
        .unwrap_or([1, 1])
        .map(|column| column.saturating_sub(1).min(before.len()));
    let end = if end <= start { before.len() } else { end };
    let replacement = after
        .get(start..after.len().saturating_sub(before.len() - end))
        .unwrap_or_default();
    (
        [start, end].map(|at| before[..at].iter().map(|c| c.len_utf16()).sum::<usize>() + 1),
        replacement.iter().collect(),
    )
}

fn entry(report: &Report, result: &DrillResult, mutant: &MutantRecord) -> Value {
    let is_measured = report
        .canaries
        .iter()
        .any(|canary| canary.guardrail == result.guardrail && canary.score.is_some());
    let ([start, end], replacement) = span(mutant);
    json!({
        "id": result.id,
        "mutatorName": mutant.operator,
        "replacement": replacement,
        "location": { "start": { "line": mutant.line, "column": start }, "end": { "line": mutant.line, "column": end } },
        "status": status(mutant, is_measured),
        "statusReason": result.actual,
    })
}

pub fn render(report: &Report) -> Result<String> {
    ensure!(
        !report.canaries.is_empty(),
        "--mutation-report needs a verifier, and none was drilled"
    );
    let mut files = Map::new();
    for file in mutated_files::of(report) {
        let mutants = Value::from_iter(
            file.mutants
                .iter()
                .map(|(result, mutant)| entry(report, result, mutant)),
        );
        let language = Language::by_extension(file.path).map_or("text", |language| language.name);
        files.insert(
            file.path.to_owned(),
            json!({ "language": language, "source": file.lines.join("\n"), "mutants": mutants }),
        );
    }
    let mark = (report.canaries[0].min_score.clamp(0.0, 1.0) * 100.0).round() as u8;
    json::render(&json!({
        "schemaVersion": "2",
        "thresholds": { "high": mark, "low": mark.min(60) },
        "framework": { "name": "firedrill", "version": report.version },
        "files": files,
    }))
}
