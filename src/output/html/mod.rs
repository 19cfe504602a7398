//! One self-contained HTML file for an auditor. It has no scripts and loads nothing.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::mutated_files::{self, MutatedFile};
use super::{printable, wording};
use crate::drill::{Direction, Evidence};
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::finding::{Finding, findings};
use crate::results::mutant::Status as Fate;
use crate::results::{DrillResult, Outcome, Report};

/// A longer time between two runs is marked in the history.
const LONG_GAP_DAYS: i64 = 7;

fn badge(status: Status) -> Value {
    json!({ "class": status, "word": wording::status(status) })
}

/// One guardrail's results for one failure mode, in each direction.
fn cell(report: &Report, row: &Coverage, guardrail: &str) -> Value {
    let own = report
        .results
        .iter()
        .filter(|result| result.failure_mode == row.failure_mode && result.guardrail == guardrail && result.counts());
    let side = |direction| {
        let results: Vec<&DrillResult> = own.clone().filter(|result| result.direction == direction).collect();
        let fed = results.iter().copied().filter(|result| !result.check);
        json!({ "share": wording::share(&Tally::of(fed)), "worst": results.iter().filter(|result| !result.check || !result.has_passed()).map(|result| result.outcome).min() })
    };
    let modelled = own
        .clone()
        .any(|result| !result.check && result.evidence == Evidence::Modelled && result.outcome != Outcome::Skipped);
    json!({ "sides": [side(Direction::Sensitivity), side(Direction::Specificity)], "evidence": if modelled { Evidence::Modelled } else { Evidence::Executed } })
}

fn history(runs: &[Report]) -> Value {
    let run = |(index, run): (usize, &Report)| {
        let days = index
            .checked_sub(1)
            .map(|before| (run.timestamp.as_second() - runs[before].timestamp.as_second()) / 86_400);
        let statuses: Value = run.coverage.iter().map(|row| (row.failure_mode.name(), badge(row.status))).collect();
        json!({ "date": run.timestamp.strftime("%F %R").to_string(), "commit": run.commit, "days": days, "isLongGap": days > Some(LONG_GAP_DAYS), "statuses": statuses })
    };
    let drilled = runs.iter().flat_map(|run| &run.coverage).filter(|row| row.status != Status::NotDrilled);
    let modes: std::collections::BTreeSet<&str> = drilled.map(|row| row.failure_mode.name()).collect();
    json!({ "modes": modes, "runs": runs.iter().enumerate().map(run).collect::<Value>(), "longGapDays": LONG_GAP_DAYS })
}

/// Control characters have no place in HTML, and can reorder what is shown.
fn cleaned(value: Value) -> Value {
    match value {
        Value::String(text) => printable(&text).into(),
        Value::Array(items) => items.into_iter().map(cleaned).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (key, cleaned(value))).collect(),
        other => other,
    }
}

/// `runs` are all the runs to show over time, oldest first. It may be empty.
pub fn render(report: &Report, runs: &[Report]) -> Result<String> {
    let mut guardrails: Vec<&str> = Vec::new();
    for name in report.results.iter().map(|result| result.guardrail.as_str()) {
        guardrails.extend((!guardrails.contains(&name)).then_some(name));
    }
    let (drilled, undrilled): (Vec<&Coverage>, Vec<&Coverage>) =
        report.coverage.iter().partition(|row| row.status != Status::NotDrilled);
    let (status, sentence) = wording::verdict(report);
    let context = json!({
        "report": report,
        "date": report.timestamp.strftime("%F %R UTC").to_string(),
        "today": report.timestamp.strftime("%F").to_string(),
        "status": badge(status),
        "sentence": sentence,
        "guardrails": guardrails,
        "matrix": drilled.iter().map(|row| matrix_row(report, row, &guardrails)).collect::<Value>(),
        "undrilled": undrilled.iter().map(|row| row.failure_mode).collect::<Vec<_>>(),
        "problems": findings(&report.results).iter().map(finding).collect::<Value>(),
        "groups": guardrails.iter().map(|name| other_drills(report, name)).collect::<Value>(),
        "definitions": wording::definitions()?,
        "history": history(runs),
    "sources": mutated_files::of(report).iter().filter_map(source).collect::<Value>(),
    });
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.add_filter("percent", wording::percent);
    environment.add_template("style.css", include_str!("style.css"))?;
    environment.add_template("report.html", include_str!("report.html"))?;
    Ok(environment.get_template("report.html")?.render(Serde(cleaned(context)))?)
}

/// A file's lines, each with the survivors on it. `None` if it has none.
fn source(file: &MutatedFile) -> Option<Value> {
    let survivors: Vec<_> = file.mutants.iter().filter(|(_, mutant)| mutant.status == Fate::Survived).collect();
    let line = |(text, number): (&&str, usize)| {
        let here = Value::from_iter(
            survivors.iter().filter(|(_, mutant)| mutant.line == number).map(|(result, _)| json!(result)),
        );
        (file.is_whole || !text.is_empty())
            .then(|| json!({ "number": number, "text": text.replace('\t', "    "), "survivors": here }))
    };
    let lines = || Value::from_iter(file.lines.iter().zip(1..).filter_map(line));
    (!survivors.is_empty())
        .then(|| json!({ "path": file.path, "survivors": survivors.len(), "isWhole": file.is_whole, "lines": lines() }))
}

fn matrix_row(report: &Report, row: &Coverage, guardrails: &[&str]) -> Value {
    json!({
        "mode": row.failure_mode,
        "status": badge(row.status),
        "hazards": row.hazards,
        "evidence": row.evidence,
        "caveats": row.caveats,
        "cells": guardrails.iter().map(|name| cell(report, row, name)).collect::<Value>(),
    })
}

fn finding(finding: &Finding) -> Value {
    json!({
        "label": wording::label(finding), "outcome": finding.outcome(), "title": wording::title(finding), "isList": finding.is_list(),
        "example": finding.example(), "drills": Value::from_iter(finding.results.iter().map(|result| drill(result))),
    })
}

fn drill(result: &DrillResult) -> Value {
    json!({ "result": result, "excuse": wording::excuse(result) })
}

/// A guardrail's drills that are not among the problems.
fn other_drills(report: &Report, name: &str) -> Value {
    let results = report
        .results
        .iter()
        .filter(|result| result.guardrail == name && (result.outcome == Outcome::Passed || !result.counts()));
    json!({ "name": name, "drills": results.map(drill).collect::<Value>() })
}
