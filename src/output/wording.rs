//! Words and facts that several formats share.

use anyhow::Result;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::drill::FailureMode;
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::{DrillResult, Exit, Outcome, Report};
use crate::text::spelling::count;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub name: FailureMode,
    pub severity: String,
    pub definition: String,
    #[serde(default)]
    pub relates_to: Vec<String>,
}

pub fn definitions() -> Result<Vec<Definition>> {
    Ok(serde_yaml::from_str(include_str!("../../drills/failure-modes.yaml"))?)
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Proven => "PROVEN",
        Status::Partial => "PARTIAL",
        Status::NotProven => "NOT PROVEN",
        Status::NotDrilled => "not drilled",
    }
}

/// "3/4", or a dash when there was no such drill.
pub fn share(tally: &Tally) -> String {
    if tally.total() == 0 { "-".to_owned() } else { format!("{}/{}", tally.passed, tally.total()) }
}

/// Never rounds up to 100%.
pub fn percent(share: f64) -> String {
    if share < 1.0 { format!("{:.0}%", (share * 100.0).min(99.0)) } else { "100%".to_owned() }
}

/// "a", "a and b", "a, b and c".
fn joined(items: &[&str]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// The run in a sentence, and the status that it amounts to.
pub fn verdict(report: &Report) -> (Status, String) {
    let (status, sentence) = outcome(report);
    (status, [sentence].into_iter().chain(narrowing(report)).collect::<Vec<_>>().join(" "))
}

/// A sentence for a run that is less than the whole.
pub fn narrowing(report: &Report) -> Option<String> {
    let flags: Vec<&str> = report.narrowed().iter().map(String::as_str).collect();
    (!flags.is_empty()).then(|| format!("Narrowed by {}, so this speaks only for what ran.", joined(&flags)))
}

fn outcome(report: &Report) -> (Status, String) {
    let tally = Tally::of(report.results.iter().filter(|result| result.counts()));
    let [failing, partial, proven] =
        [Status::NotProven, Status::Partial, Status::Proven].map(|status| modes(report, status));
    if tally.total() == 0 {
        (Status::NotProven, "No drill applied, so nothing is proven.".to_owned())
    } else if report.exit() == Exit::Failure {
        (
            Status::NotProven,
            format!("{} failed, so there is no proof against {}.", count(tally.failed, "drill"), joined(&failing)),
        )
    } else if !partial.is_empty() {
        (Status::Partial, format!("No drill failed, but the proof against {} is incomplete.", joined(&partial)))
    } else if proven.is_empty() {
        (Status::Partial, "No drill failed, but no fault was stopped, so nothing is proven.".to_owned())
    } else {
        let aside = if tally.warned > 0 { ", though the config has a warning" } else { "" };
        let modes = count(proven.len(), "failure mode");
        (Status::Proven, format!("Every guardrail fired when it should and only then{aside}: {modes} covered."))
    }
}

fn modes(report: &Report, status: Status) -> Vec<&'static str> {
    report.coverage.iter().filter(|row| row.status == status).map(|row| row.failure_mode.name()).collect()
}

/// A row's weakest evidence, or a dash when no fault or twin was fed.
pub fn evidence(row: &Coverage) -> String {
    row.evidence.map_or("-".to_owned(), |evidence| evidence.to_string())
}

/// The results that someone should look at, the worst first.
pub fn problems(report: &Report) -> Vec<&DrillResult> {
    let mut problems: Vec<&DrillResult> =
        report.results.iter().filter(|result| result.counts() && result.outcome != Outcome::Passed).collect();
    problems.sort_by_key(|result| result.outcome);
    problems
}

pub fn waiver_text(reason: &str, until: Option<Date>) -> String {
    until.map_or_else(|| reason.to_owned(), |until| format!("{reason} (until {until})"))
}

/// Why a waived result does not fail the run.
pub fn excuse(result: &DrillResult) -> Option<String> {
    let by_waiver = result.waiver.as_ref().map(|waiver| waiver_text(&waiver.reason, waiver.until));
    by_waiver.or_else(|| (result.outcome == Outcome::Waived).then(|| "the score meets minScore".to_owned()))
}

/// A result as labelled lines of plain text.
pub fn account(result: &DrillResult) -> String {
    let fields = [
        ("Stimulus", Some(result.stimulus.clone()).filter(|stimulus| !stimulus.is_empty())),
        ("Expected", Some(result.expected.clone())),
        ("Actual", Some(result.actual.clone())),
        ("Place", result.location.as_ref().map(ToString::to_string)),
        ("Waiver", excuse(result)),
        ("Fix", result.fix.clone()),
    ];
    let line = |(label, text): (&str, Option<String>)| {
        text.map(|text| format!("{label}:{}{text}", if text.starts_with("- ") { "\n" } else { " " }))
    };
    fields.into_iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

/// A result's file from the top of the repository, where code hosts look for it, and its line.
pub fn place(report: &Report, result: &DrillResult) -> Option<(String, usize)> {
    let location = result.location.as_ref()?;
    let prefix = report.provenance.as_ref().map_or("", |provenance| &provenance.prefix);
    Some((std::path::Path::new(prefix).join(&location.file).display().to_string(), location.line.max(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_failure_mode_is_defined_once_and_in_order() {
        let defined: Vec<FailureMode> = definitions().unwrap().iter().map(|definition| definition.name).collect();
        assert_eq!(defined, [FailureMode::ALL, &[FailureMode::RunItself]].concat());
    }
}
