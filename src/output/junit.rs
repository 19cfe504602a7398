//! The report as JUnit XML: one suite for each guardrail, and one case for each drill.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use super::{printable, wording};
use crate::results::{DrillResult, Outcome, Report};

/// Renders the report as a JUnit XML document.
pub fn render(report: &Report) -> Result<String> {
    let narrowing = wording::narrowing(report);
    let mut junit = quick_junit::Report::new("firedrill");
    for results in report.results.chunk_by(|a, b| a.guardrail == b.guardrail) {
        let mut suite = TestSuite::new(xml_safe(&results[0].guardrail));
        if let Some(narrowing) = &narrowing {
            suite.add_property(Property::new("narrowed", xml_safe(narrowing)));
        }
        for result in results {
            suite.add_test_case(test_case(result));
        }
        junit.add_test_suite(suite);
    }
    Ok(junit.to_string()?)
}

/// Returns the JUnit case for one drill's result. A warned or waived drill is shown as skipped.
fn test_case(result: &DrillResult) -> TestCase {
    let mut status = match result.outcome {
        Outcome::Passed => TestCaseStatus::success(),
        Outcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        // JUnit has no warning and no waiver, and neither may read as a pass.
        Outcome::Warned | Outcome::Skipped | Outcome::Waived => TestCaseStatus::skipped(),
    };
    status.set_message(xml_safe(&format!("{}: {}", result.outcome, result.actual)));
    status.set_description(xml_safe(&wording::result_text(result)));

    let mut case = TestCase::new(xml_safe(&result.id), status);
    case.set_classname(result.failure_mode.name());
    case
}

/// Returns printable text in which U+FFFE and U+FFFF, which XML also forbids, are replaced.
fn xml_safe(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
