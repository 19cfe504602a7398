//! The words that several report formats share, so that all of them say the same thing.

mod finding;
mod inventory;
mod verdict;

use jiff::civil::Date;

use crate::results::canary::MutationRun;
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::{DrillResult, Outcome, Report};

pub use finding::{explained_title, finding_details, finding_text, label, next_step, title};
pub use inventory::{inventory_summary, untried_items};
pub use verdict::{drilled_guardrails, narrowing, overview, overview_sentences, verdict};

/// Returns the word for a coverage status, such as "PROVEN".
pub fn status_word(status: Status) -> &'static str {
    match status {
        Status::Proven => "PROVEN",
        Status::Partial => "PARTIAL",
        Status::NotProven => "NOT PROVEN",
        Status::NotDrilled => "not drilled",
    }
}

/// Returns the passed drills over all drills, such as "3/4", or a dash if there were none.
pub fn passed_of_total(tally: &Tally) -> String {
    if tally.total() == 0 {
        return "-".to_owned();
    }
    format!("{}/{}", tally.passed, tally.total())
}

/// Formats a fraction as a whole percentage. Anything below 1 is at most 99%, so that 100% always
/// means "all".
pub fn percent(fraction: f64) -> String {
    if fraction < 1.0 {
        format!("{:.0}%", (fraction * 100.0).min(99.0))
    } else {
        "100%".to_owned()
    }
}

/// Returns the word for the weakest evidence under a coverage row, such as "modelled". It is a dash
/// if no guardrail was fed a fault, which it must stop, or a twin, which it must allow.
pub fn evidence(row: &Coverage) -> String {
    match row.evidence {
        Some(evidence) => evidence.to_string(),
        None => "-".to_owned(),
    }
}

/// Returns a mutation score such as "60% (3 of 5; 95% interval 23% to 88%)", if one was measured.
pub fn mutation_score(canary: &MutationRun) -> Option<String> {
    let score = canary.score?;
    let [low, high] = canary.interval?;
    Some(format!(
        "{} ({} of {}; 95% interval {} to {})",
        percent(score),
        canary.counts.rejected(),
        canary.counts.scored(),
        percent(low),
        percent(high)
    ))
}

/// Returns how the run stands against the policy of `report --require`: first what is unmet, then
/// what is excused.
pub fn policy_lines(report: &Report) -> Vec<String> {
    let Some(policy) = &report.policy else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    if policy.unmet.is_empty() {
        lines.push("The policy is met.".to_owned());
    }
    for requirement in &policy.unmet {
        lines.push(format!("Not met: {requirement}."));
    }
    for exception in &policy.excused {
        lines.push(format!("Excused: {exception}"));
    }
    lines
}

/// Returns a waiver's reason, followed by its expiry date if it has one.
pub fn waiver_text(reason: &str, until: Option<Date>) -> String {
    match until {
        Some(until) => format!("{reason} (until {until})"),
        None => reason.to_owned(),
    }
}

/// Returns why a waived result does not fail the run, or `None` if it is not waived.
pub fn waiver_reason(result: &DrillResult) -> Option<String> {
    if let Some(waiver) = &result.waiver {
        return Some(waiver_text(&waiver.reason, waiver.until));
    }
    // A miss is also waived, with no waiver, when its guardrail's score is high enough.
    if result.outcome == Outcome::Waived {
        return Some("the score meets minScore".to_owned());
    }
    None
}

/// Describes one drill's result as labelled lines of plain text.
pub fn result_text(result: &DrillResult) -> String {
    let mut lines = LabelledLines::default();
    if !result.stimulus.is_empty() {
        lines.add("Stimulus", &result.stimulus);
    }
    lines.add("Expected", &result.expected);
    lines.add("Actual", &result.actual);
    lines.add_if_present("Place", result.location.as_ref());
    lines.add_if_present("Waiver", waiver_reason(result));
    lines.add_if_present("Fix", result.fix.as_ref());
    lines.finish()
}

/// Returns a result's file, named from the top of the repository, and its line.
///
/// A result names its file from the project's root, which may be a subfolder. Code hosts expect the
/// path from the top.
pub fn repository_location(report: &Report, result: &DrillResult) -> Option<(String, usize)> {
    let location = result.location.as_ref()?;
    let prefix = report
        .provenance
        .as_ref()
        .map_or("", |provenance| &provenance.prefix);

    let mut folder = std::path::PathBuf::from(prefix);
    let mut file = location.file.as_str();
    while let Some(rest) = file.strip_prefix("../") {
        let has_parent = folder.pop();
        if !has_parent {
            break;
        }
        file = rest;
    }
    let path = folder.join(file).display().to_string();
    Some((path, location.line.max(1)))
}

/// Builds plain text of the form `Label: value`, one label to a line.
#[derive(Default)]
struct LabelledLines(Vec<String>);

impl LabelledLines {
    fn add(&mut self, label: &str, value: &str) {
        // A diff or a list starts on a line of its own, so that its signs line up.
        let separator = if value.starts_with("- ") { '\n' } else { ' ' };
        self.0.push(format!("{label}:{separator}{value}"));
    }

    fn add_if_present(&mut self, label: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add(label, &value.to_string());
        }
    }

    /// Returns the lines as one text, without a final newline.
    fn finish(self) -> String {
        self.0.join("\n")
    }
}
