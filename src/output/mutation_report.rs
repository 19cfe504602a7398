//! The mutants as JSON in the mutation-testing-report schema, which Stryker's viewer and dashboard
//! read.
//!
//! A mutant is a small planted bug. A verifier is the command that should reject it, usually the
//! tests, and a canary is one verifier's run of mutants.

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::json;
use super::mutated_files::{self, MutatedFile};
use crate::mutate::Language;
use crate::results::mutant::{MutantRecord, Reach, Status};
use crate::results::{DrillResult, Report};

/// Stryker's default for the percentage below which its viewer shows a score in red.
const LOW_THRESHOLD: u8 = 60;

/// Renders the mutants of every verifier. It is an error if none was drilled.
pub fn render(report: &Report) -> Result<String> {
    let Some(first_canary) = report.canaries.first() else {
        bail!("--mutation-report needs a verifier, and none was drilled");
    };
    let required_percent = (first_canary.min_score.clamp(0.0, 1.0) * 100.0).round() as u8;

    let mut files = Map::new();
    for file in mutated_files::in_report(report) {
        files.insert(file.path.to_owned(), file_entry(report, &file));
    }
    json::render(&json!({
        "schemaVersion": "2",
        "thresholds": { "high": required_percent, "low": required_percent.min(LOW_THRESHOLD) },
        "framework": { "name": "firedrill", "version": report.version },
        "files": files,
    }))
}

/// Returns the schema's entry for one file: its language, its source and its mutants.
fn file_entry(report: &Report, file: &MutatedFile) -> Value {
    let language = Language::by_extension(file.path).map_or("text", |language| language.name);
    let mutants: Vec<Value> = file
        .mutants
        .iter()
        .map(|(result, mutant)| mutant_entry(report, result, mutant))
        .collect();
    json!({ "language": language, "source": file.lines.join("\n"), "mutants": mutants })
}

/// Returns the schema's entry for one mutant: its edit, its place and what became of it.
fn mutant_entry(report: &Report, result: &DrillResult, mutant: &MutantRecord) -> Value {
    let replacement = Replacement::of(mutant);
    json!({
        "id": result.id,
        "mutatorName": mutant.operator,
        "replacement": replacement.text,
        "location": {
            "start": { "line": mutant.line, "column": replacement.start_column },
            "end": { "line": mutant.line, "column": replacement.end_column },
        },
        "status": schema_status(report, result, mutant),
        "statusReason": result.actual,
    })
}

/// Returns the schema's word for what became of a mutant.
fn schema_status(report: &Report, result: &DrillResult, mutant: &MutantRecord) -> &'static str {
    let has_score = report
        .canaries
        .iter()
        .any(|canary| canary.guardrail == result.guardrail && canary.score.is_some());
    match mutant.status {
        // If the verifier got no score, its rejections prove nothing, and the viewer must not show them as kills.
        Status::Caught | Status::Timeout if !has_score => "Ignored",
        Status::Caught => "Killed",
        Status::Timeout => "Timeout",
        Status::Survived => match mutant.reach {
            Some(Reach::OtherCopy) => "Ignored",
            Some(Reach::NeverReached) => "NoCoverage",
            _ => "Survived",
        },
        Status::Crashed => "RuntimeError",
        Status::Unviable => "CompileError",
        Status::NotBuilt => "Ignored",
    }
}

/// The part of a line that a mutant replaces, and its new text. Columns count UTF-16 units from 1,
/// as the viewer does.
struct Replacement {
    start_column: usize,
    /// The first column after the replaced part.
    end_column: usize,
    text: String,
}

impl Replacement {
    /// Works out what a mutant replaces, from its columns and its line before and after the edit.
    fn of(mutant: &MutantRecord) -> Self {
        let before: Vec<char> = mutant.before.chars().collect();
        let after: Vec<char> = mutant.after.chars().collect();
        let [start, mut end] = mutant
            .columns
            .unwrap_or([1, 1])
            .map(|column| column.saturating_sub(1).min(before.len()));
        // An edit that only adds code has an empty range, so it is shown as replacing the rest of its line.
        if end <= start {
            end = before.len();
        }

        let unchanged_tail = before.len() - end;
        let new_end = after.len().saturating_sub(unchanged_tail);
        let text = after.get(start..new_end).unwrap_or_default();
        Self {
            start_column: utf16_length(&before[..start]) + 1,
            end_column: utf16_length(&before[..end]) + 1,
            text: text.iter().collect(),
        }
    }
}

fn utf16_length(characters: &[char]) -> usize {
    characters.iter().map(|c| c.len_utf16()).sum()
}
