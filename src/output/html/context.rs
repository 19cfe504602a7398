//! Gathers the values that the templates in `report/` show. Each JSON key here is a variable there.
//!
//! A drill feeds a guardrail a fault, which it must stop, or a harmless twin, which it must allow.
//! A survivor is a planted bug, or mutant, that the tests missed.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::drill::Evidence;
use crate::output::mutated_files::{self, MutatedFile};
use crate::output::{glossary, judges, wording};
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::finding::{Finding, findings};
use crate::results::judging::JudgeSummary;
use crate::results::mutant::Status as MutantStatus;
use crate::results::{DrillResult, Outcome, PastRun, Report};

/// A longer time between two runs is marked as a gap in the history.
const LONG_GAP_DAYS: i64 = 7;
const SECONDS_PER_DAY: i64 = 86_400;

/// Returns the values for a report's page. `runs` are the runs to show over time, oldest first.
pub fn for_report(report: &Report, runs: &[PastRun]) -> Value {
    let (status, verdict) = wording::verdict(report);
    let guardrails: Vec<&str> = report
        .results
        .iter()
        .map(|result| result.guardrail.as_str())
        .unique()
        .collect();
    let coverage: Vec<Value> = report
        .coverage
        .iter()
        .filter(|row| row.status != Status::NotDrilled)
        .map(|row| coverage_row(report, row, &guardrails))
        .collect();
    let findings: Vec<Value> = findings(&report.results).iter().map(finding).collect();
    let judges: Vec<Value> = report.judges.iter().map(judge).collect();
    let files_with_survivors: Vec<Value> = mutated_files::in_report(report)
        .iter()
        .filter_map(file_with_survivors)
        .collect();
    let other_drills: Vec<Value> = guardrails
        .iter()
        .map(|guardrail| drills_without_findings(report, guardrail))
        .collect();

    json!({
        "report": report,
        "project": report.provenance.as_ref().map(|provenance| provenance.project()),
        "date": report.timestamp.strftime("%F %R UTC").to_string(),
        "today": report.timestamp.strftime("%F").to_string(),
        "status": status,
        "verdict": verdict,
        "overview": wording::overview(report),
        "inventory": wording::inventory_summary(report),
        "untried": wording::untried_items(report),
        "policy": wording::policy_lines(report),
        "findings": findings,
        "coverage": coverage,
        "history": history(runs),
        "judges": judges,
        "filesWithSurvivors": files_with_survivors,
        "otherDrills": other_drills,
        "definitions": glossary::definitions(),
    })
}

/// Returns the template's values for one finding, which is a group of missed drills with one cause.
fn finding(finding: &Finding) -> Value {
    let drills: Vec<Value> = finding.results.iter().map(|result| drill(result)).collect();
    json!({
        "label": wording::label(finding),
        "outcome": finding.outcome(),
        "title": wording::explained_title(finding),
        "meaning": glossary::failure_mode_meaning(finding.lead().failure_mode),
        "isList": finding.is_list(),
        "example": finding.example(),
        "drills": drills,
    })
}

/// Returns one drill's result, with why it is waived and, for a judge, the reply that says the
/// most.
fn drill(result: &DrillResult) -> Value {
    let reply = result
        .judged
        .as_ref()
        .and_then(|judged| judged.trial_to_show())
        .map(|trial| &trial.reply);
    json!({
        "result": result,
        "waiverReason": wording::waiver_reason(result),
        "reply": reply,
    })
}

/// Returns a guardrail's drills that passed, and its mutants that were not scored.
fn drills_without_findings(report: &Report, guardrail: &str) -> Value {
    let drills: Vec<Value> = report
        .results
        .iter()
        .filter(|result| result.guardrail == guardrail)
        .filter(|result| result.has_passed() || !result.counts())
        .map(drill)
        .collect();
    json!({ "guardrail": guardrail, "drills": drills })
}

/// Returns one failure mode's row of the coverage table, with how each guardrail did on it.
fn coverage_row(report: &Report, row: &Coverage, guardrails: &[&str]) -> Value {
    let hazards: Vec<String> = row
        .hazards
        .iter()
        .map(|hazard| glossary::hazard_with_meaning(row.failure_mode, hazard))
        .collect();
    let tallies: Vec<Value> = guardrails
        .iter()
        .filter_map(|guardrail| guardrail_tally(report, row, guardrail))
        .collect();
    json!({
        "mode": row.failure_mode,
        "meaning": glossary::failure_mode_meaning(row.failure_mode),
        "status": row.status,
        "hazards": hazards,
        "evidence": row.evidence,
        "openHazards": row.open_hazards,
        "caveats": row.caveats,
        "guardrails": tallies,
    })
}

/// Returns how one guardrail did on the faults and twins of a row's failure mode, or `None` if it
/// has no drill there.
fn guardrail_tally(report: &Report, row: &Coverage, guardrail: &str) -> Option<Value> {
    let results: Vec<&DrillResult> = report
        .results
        .iter()
        .filter(|result| result.failure_mode == row.failure_mode && result.guardrail == guardrail)
        .filter(|result| result.counts())
        .collect();
    let worst_outcome = results.iter().map(|result| result.outcome).min()?;
    let faults = Tally::from_results(results.iter().copied().filter(|result| result.is_fault()));
    let twins = Tally::from_results(results.iter().copied().filter(|result| result.is_twin()));
    let is_modelled = results.iter().any(|result| {
        !result.check && result.evidence == Evidence::Modelled && result.outcome != Outcome::Skipped
    });
    Some(json!({
        "name": guardrail,
        "worstOutcome": worst_outcome,
        "hasOnlyChecks": faults.total() == 0 && twins.total() == 0,
        "faults": wording::passed_of_total(&faults),
        "twins": wording::passed_of_total(&twins),
        "isModelled": is_modelled,
    }))
}

/// Returns a judge's rates. `whyNoRates` is set if they should not be shown.
fn judge(summary: &JudgeSummary) -> Value {
    if judges::never_gave_a_verdict(summary) {
        return json!({ "summary": summary, "whyNoRates": judges::NO_RATES });
    }
    json!({ "summary": summary })
}

/// Returns the table of coverage over time: a row for each run, and a column for each failure mode
/// that any run drilled.
fn history(runs: &[PastRun]) -> Value {
    let modes: BTreeSet<&str> = runs
        .iter()
        .flat_map(|run| &run.coverage)
        .filter(|row| row.status != Status::NotDrilled)
        .map(|row| row.failure_mode.name())
        .collect();

    let mut rows = Vec::new();
    let mut previous_time = None;
    for run in runs {
        rows.push(history_row(run, previous_time));
        previous_time = Some(run.timestamp);
    }
    json!({ "modes": modes, "runs": rows, "longGapDays": LONG_GAP_DAYS })
}

/// Returns one run's row of the history: its date, commit and statuses, and the days since the run
/// at `previous_time`.
fn history_row(run: &PastRun, previous_time: Option<Timestamp>) -> Value {
    let days_since_previous = previous_time
        .map(|previous| (run.timestamp.as_second() - previous.as_second()) / SECONDS_PER_DAY);
    let statuses: Value = run
        .coverage
        .iter()
        .map(|row| (row.failure_mode.name(), json!(row.status)))
        .collect();
    json!({
        "date": run.timestamp.strftime("%F %R").to_string(),
        "commit": run.commit,
        "days": days_since_previous,
        "isLongGap": days_since_previous.is_some_and(|days| days > LONG_GAP_DAYS),
        "statuses": statuses,
    })
}

/// Returns a file's lines, each with the mutants that survived on it. `None` if none survived in
/// the file.
fn file_with_survivors(file: &MutatedFile) -> Option<Value> {
    let survivors_by_line = file
        .mutants
        .iter()
        .filter(|(_, mutant)| mutant.status == MutantStatus::Survived)
        .map(|(result, mutant)| (mutant.line, *result))
        .into_group_map();
    if survivors_by_line.is_empty() {
        return None;
    }

    let mut lines = Vec::new();
    for (text, number) in file.lines.iter().zip(1_usize..) {
        // Without the source, an empty line only stands in for one that is not known.
        if text.is_empty() && !file.has_source {
            continue;
        }
        let survivors = survivors_by_line.get(&number).map(Vec::as_slice);
        lines.push(json!({
            "number": number,
            "text": text.replace('\t', "    "),
            "survivors": survivors.unwrap_or_default(),
        }));
    }
    Some(json!({
        "path": file.path,
        "survivorCount": survivors_by_line.values().flatten().count(),
        "hasSource": file.has_source,
        "lines": lines,
    }))
}
