//! One self-contained HTML file for an auditor. It has no scripts and loads nothing.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::mutated_files::{self, MutatedFile};
use super::{comparison, printable, wording};
use crate::drill::Evidence;
use crate::results::compare::Comparison;
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::finding::{Finding, findings};
use crate::results::mutant::Status as Fate;
use crate::results::{DrillResult, Outcome, Past, Report};

/// A longer time between two runs is marked in the history.
const LONG_GAP_DAYS: i64 = 7;

/// One guardrail's results for one failure mode, in each direction. `None` if it has none.
fn cell(report: &Report, row: &Coverage, guardrail: &str) -> Option<Value> {
    let own = report.results.iter().filter(|result| {
        result.failure_mode == row.failure_mode && result.guardrail == guardrail && result.counts()
    });
    let share = |is_counted: fn(&DrillResult) -> bool| {
        wording::share(&Tally::of(own.clone().filter(|result| is_counted(result))))
    };
    let worst = own.clone().map(|result| result.outcome).min()?;
    let modelled = own.clone().any(|result| {
        !result.check && result.evidence == Evidence::Modelled && result.outcome != Outcome::Skipped
    });
    Some(
        json!({ "name": guardrail, "worst": worst, "faults": share(DrillResult::is_fault), "twins": share(DrillResult::is_twin), "isModelled": modelled }),
    )
}

fn history(runs: &[Past]) -> Value {
    let run = |(index, run): (usize, &Past)| {
        let days = index.checked_sub(1).map(|before| {
            (run.timestamp.as_second() - runs[before].timestamp.as_second()) / 86_400
        });
        let statuses: Value = run
            .coverage
            .iter()
            .map(|row| (row.failure_mode.name(), json!(row.status)))
            .collect();
        json!({ "date": run.timestamp.strftime("%F %R").to_string(), "commit": run.commit, "days": days, "isLongGap": days > Some(LONG_GAP_DAYS), "statuses": statuses })
    };
    let drilled = runs
        .iter()
        .flat_map(|run| &run.coverage)
        .filter(|row| row.status != Status::NotDrilled);
    let modes: std::collections::BTreeSet<&str> =
        drilled.map(|row| row.failure_mode.name()).collect();
    json!({ "modes": modes, "runs": runs.iter().enumerate().map(run).collect::<Value>(), "longGapDays": LONG_GAP_DAYS })
}

/// Control characters have no place in HTML, and can reorder what is shown.
fn cleaned(value: Value) -> Value {
    match value {
        Value::String(text) => printable(&text).into(),
        Value::Array(items) => items.into_iter().map(cleaned).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, cleaned(value)))
            .collect(),
        other => other,
    }
}

/// `runs` are all the runs to show over time, oldest first. It may be empty.
pub fn render(report: &Report, runs: &[Past]) -> Result<String> {
    let mut guardrails: Vec<&str> = Vec::new();
    for name in report
        .results
        .iter()
        .map(|result| result.guardrail.as_str())
    {
        guardrails.extend((!guardrails.contains(&name)).then_some(name));
    }
    let (drilled, undrilled): (Vec<&Coverage>, Vec<&Coverage>) = report
        .coverage
        .iter()
        .partition(|row| row.status != Status::NotDrilled);
    let (status, sentence) = wording::verdict(report);
    let context = json!({
        "report": report,
        "date": report.timestamp.strftime("%F %R UTC").to_string(),
        "today": report.timestamp.strftime("%F").to_string(),
        "status": json!(status),
        "sentence": sentence,
        "project": report.provenance.as_ref().map(|provenance| provenance.project()),
        "summary": wording::three_sentences(report),
        "policy": wording::policy(report),
                "matrix": drilled.iter().map(|row| matrix_row(report, row, &guardrails)).collect::<Value>(),
        "undrilled": undrilled.iter().map(|row| row.failure_mode).collect::<Vec<_>>(),
        "problems": findings(&report.results).iter().map(finding).collect::<Value>(),
        "groups": guardrails.iter().map(|name| other_drills(report, name)).collect::<Value>(),
        "definitions": wording::definitions()?,
        "history": history(runs),
        "sources": mutated_files::of(report).iter().filter_map(source).collect::<Value>(),
    });
    page(include_str!("report.html"), context)
}

pub fn comparison(compared: &Comparison) -> Result<String> {
    let judge = |judge| json!({ "conclusion": comparison::conclusion(judge), "grids": Vec::from_iter(comparison::grids(judge)) });
    let context = json!({
        "headline": comparison::headline(compared),
        "exitCode": compared.exit_code,
        "groups": comparison::groups(compared),
        "judges": Value::from_iter(compared.judges.iter().map(judge)),
        "notes": comparison::footnotes(compared),
    });
    page(include_str!("comparison.html"), context)
}

/// `template` extends `frame.html`, and may use `parts.html`.
pub fn page(template: &'static str, context: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.add_filter("percent", wording::percent);
    environment.add_template("style.css", include_str!("style.css"))?;
    environment.add_template("frame.html", include_str!("frame.html"))?;
    environment.add_template("parts.html", include_str!("parts.html"))?;
    environment.add_template("page.html", template)?;
    Ok(environment
        .get_template("page.html")?
        .render(Serde(cleaned(context)))?)
}

/// A file's lines, each with the survivors on it. `None` if it has none.
fn source(file: &MutatedFile) -> Option<Value> {
    let survivors: Vec<_> = file
        .mutants
        .iter()
        .filter(|(_, mutant)| mutant.status == Fate::Survived)
        .collect();
    let line = |(text, number): (&&str, usize)| {
        let here = Value::from_iter(
            survivors
                .iter()
                .filter(|(_, mutant)| mutant.line == number)
                .map(|(result, _)| json!(result)),
        );
        (file.is_whole || !text.is_empty()).then(
            || json!({ "number": number, "text": text.replace('\t', "    "), "survivors": here }),
        )
    };
    let lines = || Value::from_iter(file.lines.iter().zip(1..).filter_map(line));
    (!survivors.is_empty())
        .then(|| json!({ "path": file.path, "survivors": survivors.len(), "isWhole": file.is_whole, "lines": lines() }))
}

fn matrix_row(report: &Report, row: &Coverage, guardrails: &[&str]) -> Value {
    json!({
        "mode": row.failure_mode,
        "status": json!(row.status),
        "hazards": row.hazards,
        "evidence": row.evidence,
        "caveats": row.caveats,
        "cells": guardrails.iter().filter_map(|name| cell(report, row, name)).collect::<Value>(),
    })
}

fn finding(finding: &Finding) -> Value {
    json!({
        "label": wording::label(finding), "outcome": finding.outcome(), "title": wording::title(finding), "isList": finding.is_list(),
        "example": finding.example(), "drills": Value::from_iter(finding.results.iter().map(|result| drill(result))),
    })
}

fn drill(result: &DrillResult) -> Value {
    let reply = result
        .judged
        .as_ref()
        .and_then(|judged| judged.telling_trial())
        .map(|trial| &trial.reply);
    json!({ "result": result, "excuse": wording::excuse(result), "reply": reply })
}

/// A guardrail's drills that are not among the problems.
fn other_drills(report: &Report, name: &str) -> Value {
    let results = report.results.iter().filter(|result| {
        result.guardrail == name && (result.outcome == Outcome::Passed || !result.counts())
    });
    json!({ "name": name, "drills": results.map(drill).collect::<Value>() })
}
