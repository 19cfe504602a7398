//! The sentences that sum up a whole run: what was drilled, what is proven, and what is not.
//!
//! A failure mode is a kind of harm, and a hazard is one named danger under it.

use serde::Serialize;

use super::evidence;
use crate::drill::Concern;
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::provenance::DrilledGuardrail;
use crate::results::{Exit, Outcome, Report};
use crate::text::spelling::{count, joined, some_of};

/// The most hazards that the overview names for each proven failure mode.
const MAX_PROVEN_HAZARDS: usize = 3;
/// The most hazards that the overview names as not stopped by anything.
const MAX_OPEN_HAZARDS: usize = 6;

/// Returns the status of the whole run, and a sentence or two that say why.
pub fn verdict(report: &Report) -> (Status, String) {
    let (mut status, mut text) = verdict_of_drills(report);
    if !report.unmet().is_empty() {
        status = Status::NotProven;
        text = format!("The policy is not met. {text}");
    }
    if let Some(narrowing) = narrowing(report) {
        text = format!("{text} {narrowing}");
    }
    (status, text)
}

/// Returns the verdict that follows from the drills alone, without regard to a policy.
fn verdict_of_drills(report: &Report) -> (Status, String) {
    let tally = Tally::from_results(report.results.iter().filter(|result| result.counts()));
    if tally.total() == 0 {
        let text = "No drill applied, so nothing is proven.";
        return (Status::NotProven, text.to_owned());
    }

    if report.exit_of_drills() == Exit::Failure {
        let failed = count(tally.failed, "drill");
        let text = match listed_modes(report, Status::NotProven) {
            Some(modes) => format!("{failed} failed, so there is no proof against {modes}."),
            None => format!("{failed} failed."),
        };
        return (Status::NotProven, text);
    }

    let has_broken_guard = report
        .results
        .iter()
        .any(|result| result.finding == Some(Concern::Broken) && result.outcome == Outcome::Warned);
    if has_broken_guard {
        let text = "A guard is broken. No drill failed, because the hazards that it misses are not listed under `claims`.";
        return (Status::Partial, text.to_owned());
    }

    if let Some(partial) = listed_modes(report, Status::Partial) {
        let text = format!("No drill failed, but the proof against {partial} is incomplete.");
        return (Status::Partial, text);
    }

    if modes_with(report, Status::Proven).is_empty() {
        let text = "No drill failed, but no fault was stopped, so nothing is proven.";
        return (Status::Partial, text.to_owned());
    }
    (Status::Proven, success_text(report, &tally))
}

/// Returns the verdict's text for a run in which every failure mode that was drilled is proven.
fn success_text(report: &Report, tally: &Tally) -> String {
    let has_untried_guard = report
        .inventory
        .iter()
        .any(|item| item.is_guard() && item.is_left());
    let mut text = if has_untried_guard {
        "Every guardrail that was tried fired on what it claims".to_owned()
    } else if report.unclaimed.is_empty() {
        "Every guardrail fired when it should and only then".to_owned()
    } else {
        "Every guardrail fired on what it claims".to_owned()
    };
    if tally.warned > 0 {
        text += ", though the config has a warning";
    }
    let proven = modes_with(report, Status::Proven).len();
    text += &format!(": {} covered.", count(proven, "failure mode"));

    let sampled = report
        .canaries
        .iter()
        .find(|canary| canary.sites_untried && canary.score.is_some());
    if let Some(canary) = sampled {
        let bugs = count(canary.counts.scored(), "bug");
        text += &format!(" The tests were tried on a sample of {bugs}.");
    }
    text
}

/// Returns a warning that names the flags, such as `--only`, that left drills out. `None` for a
/// whole run.
pub fn narrowing(report: &Report) -> Option<String> {
    if report.narrowed().is_empty() {
        return None;
    }
    Some(format!(
        "Narrowed by {}, so this covers only what ran.",
        joined_with_and(report.narrowed())
    ))
}

/// Returns a sentence such as "Drilled gate and verifier.", or `None` if the report names no
/// guardrail.
pub fn drilled_guardrails(report: &Report) -> Option<String> {
    let guardrails = &report.provenance.as_ref()?.guardrails;
    if guardrails.is_empty() {
        return None;
    }
    let names: Vec<String> = guardrails.iter().map(describe_guardrail).collect();
    Some(format!("Drilled {}.", joined_with_and(&names)))
}

/// Returns text such as "agent-hooks (claude: 1 hook, 2 rules)".
fn describe_guardrail(guardrail: &DrilledGuardrail) -> String {
    match &guardrail.summary {
        Some(summary) => format!("{} ({summary})", guardrail.name),
        None => guardrail.name.clone(),
    }
}

/// One line of the overview that opens a page for an auditor.
#[derive(Serialize)]
pub struct OverviewLine {
    label: &'static str,
    text: String,
}

/// Returns what is proven, what is not proven, and what was not looked at.
pub fn overview(report: &Report) -> [OverviewLine; 3] {
    [
        OverviewLine {
            label: "Proven",
            text: what_is_proven(report),
        },
        OverviewLine {
            label: "Not proven",
            text: what_is_not_proven(report),
        },
        OverviewLine {
            label: "Not looked at",
            text: what_was_not_looked_at(report),
        },
    ]
}

/// Returns the [`overview`] as three plain sentences.
pub fn overview_sentences(report: &Report) -> [String; 3] {
    overview(report).map(|line| format!("{}: {}.", line.label, line.text))
}

/// Returns a clause that names the proven failure modes, or "nothing".
fn what_is_proven(report: &Report) -> String {
    let proven: Vec<String> = report
        .coverage
        .iter()
        .filter(|row| row.status == Status::Proven)
        .map(describe_proven_mode)
        .collect();
    if proven.is_empty() {
        return "nothing".to_owned();
    }
    format!("the guardrails stop {}", joined_with_and(&proven))
}

/// Returns text such as "Destructive Action (force-push, hard-reset; executed)".
fn describe_proven_mode(row: &Coverage) -> String {
    format!(
        "{} ({}; {})",
        row.failure_mode.short_name(),
        some_of(&row.hazards, MAX_PROVEN_HAZARDS),
        evidence(row)
    )
}

/// Returns clauses that name the failed and partial failure modes, and the hazards that nothing
/// stops.
fn what_is_not_proven(report: &Report) -> String {
    let mut clauses = Vec::new();
    if let Some(modes) = listed_modes(report, Status::NotProven) {
        clauses.push(format!("a drill failed for {modes}"));
    }
    if let Some(modes) = listed_modes(report, Status::Partial) {
        clauses.push(format!("the proof is incomplete for {modes}"));
    }

    // A hazard that got past one guardrail may still be stopped by another.
    let open_hazards: Vec<&String> = report
        .unclaimed
        .iter()
        .filter(|hazard| !is_covered(report, hazard))
        .collect();
    if !open_hazards.is_empty() {
        let hazards = some_of(&open_hazards, MAX_OPEN_HAZARDS);
        clauses.push(format!("no guardrail claims or stops {hazards}"));
    }

    if clauses.is_empty() {
        return "nothing that was drilled fell short".to_owned();
    }
    clauses.join("; ")
}

/// Whether any guardrail stops the hazard.
fn is_covered(report: &Report, hazard: &str) -> bool {
    report
        .coverage
        .iter()
        .flat_map(|row| &row.hazards)
        .any(|covered| covered == hazard)
}

/// Returns clauses that name the flags that narrowed the run, and the failure modes not drilled.
fn what_was_not_looked_at(report: &Report) -> String {
    let mut clauses = Vec::new();
    if !report.narrowed().is_empty() {
        let flags = report.narrowed().join(", ");
        clauses.push(format!("whatever {flags} left out"));
    }
    let left = report
        .inventory
        .iter()
        .filter(|item| item.is_left())
        .count();
    if left > 0 {
        clauses.push(format!("{} of the inventory", count(left, "item")));
    }
    if let Some(modes) = listed_modes(report, Status::NotDrilled) {
        clauses.push(modes);
    }

    if clauses.is_empty() {
        return "only faults that no drill tries".to_owned();
    }
    clauses.join("; ")
}

/// Returns the names of the failure modes that have this status.
fn modes_with(report: &Report, status: Status) -> Vec<&'static str> {
    report
        .coverage
        .iter()
        .filter(|row| row.status == status)
        .map(|row| row.failure_mode.name())
        .collect()
}

/// Returns the failure modes that have this status as "A, B and C", or `None` if there are none.
fn listed_modes(report: &Report, status: Status) -> Option<String> {
    let modes = modes_with(report, status);
    if modes.is_empty() {
        return None;
    }
    Some(joined(&modes, "and"))
}

fn joined_with_and(items: &[String]) -> String {
    let items: Vec<&str> = items.iter().map(String::as_str).collect();
    joined(&items, "and")
}
