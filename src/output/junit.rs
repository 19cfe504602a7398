//! JUnit XML: one suite per guardrail, one case per drill.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use super::{printable, wording};
use crate::results::{Outcome, Report};

/// XML forbids two more characters than a terminal does.
fn text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

pub fn render(report: &Report) -> Result<String> {
    let mut junit = quick_junit::Report::new("firedrill");
    for group in report.results.chunk_by(|a, b| a.guardrail == b.guardrail) {
        let mut suite = TestSuite::new(text(&group[0].guardrail));
        suite.add_properties(
            wording::narrowing(report).map(|how| Property::new("narrowed", text(&how))),
        );
        for result in group {
            // JUnit has no warning and no waiver, and neither may read as a pass.
            let mut status = match result.outcome {
                Outcome::Passed => TestCaseStatus::success(),
                Outcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Outcome::Warned | Outcome::Skipped | Outcome::Waived => TestCaseStatus::skipped(),
            };
            status
                .set_message(text(&format!("{}: {}", result.outcome, result.actual)))
                .set_description(text(&wording::account(result)));
            let mut case = TestCase::new(text(&result.id), status);
            case.set_classname(result.failure_mode.name());
            suite.add_test_case(case);
        }
        junit.add_test_suite(suite);
    }
    Ok(junit.to_string()?)
}
