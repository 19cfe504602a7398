//! Findings as GitHub Actions workflow commands, which GitHub shows beside the offending lines.
//!
//! A finding is a group of results that did not pass and have one cause. A waived one is accepted,
//! and does not fail the run.

use super::{printable, wording};
use crate::results::finding::{Finding, findings};
use crate::results::{Outcome, Report};
use crate::text::spelling::count;

/// GitHub shows no more than this many errors, and this many warnings, for a step.
const MAX_PER_LEVEL: usize = 10;

/// Renders the worst findings that are not waived, and a notice that counts the rest.
pub fn render(report: &Report) -> String {
    let (errors, warnings): (Vec<Finding>, Vec<Finding>) = findings(&report.results)
        .into_iter()
        .filter(|finding| !finding.is_waived())
        .partition(|finding| finding.outcome() == Outcome::Failed);

    let mut text = String::new();
    let mut left_out = 0;
    for (level, group) in [("error", errors), ("warning", warnings)] {
        for finding in group.iter().take(MAX_PER_LEVEL) {
            text += &annotation(report, finding, level);
        }
        left_out += group.len().saturating_sub(MAX_PER_LEVEL);
    }
    if left_out > 0 {
        let rest = count(left_out, "lesser finding");
        text += &format!("::notice title=firedrill::The report has {rest}.\n");
    }
    text
}

/// Returns a line such as `::error file=gate.yaml,line=5,title=ID::MESSAGE`.
fn annotation(report: &Report, finding: &Finding, level: &str) -> String {
    let place = match wording::repository_location(report, finding.lead()) {
        Some((file, line)) => format!("file={},line={line},", escape_property(&file)),
        None => String::new(),
    };
    let title = escape_property(&finding.lead().id);
    let message = escape_message(&wording::finding_text(finding));
    format!("::{level} {place}title={title}::{message}\n")
}

/// Escapes a command's message, which must stay on one line.
fn escape_message(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

/// Escapes the value of a property, which a colon or a comma would end.
fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}
