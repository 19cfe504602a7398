//! Source files and suites of tests that a run could pass over without a word.

use super::sound;
use crate::project::{Project, Report};

const TAX: &str = "exports.tax = (price) => (price > 10 ? 2 : 1);\n";
const WORKFLOW: &str = ".github/workflows/ci.yml";

fn drill_tests(project: Project) -> Report {
    project
        .committed()
        .drill("--only verifier --verifier-cmd 'node --test test/'")
}

/// Asserts that the item which holds `text` is what keeps the tests from being proven.
fn assert_in_the_way(report: &Report, text: &str) {
    let item = report.item(text);
    assert_eq!(item["status"], "not-exercised", "{item}");
    assert_eq!(item["bearsOn"][0], "Verifier Theater", "{item}");
}

#[test]
#[ignore = "needs node"]
fn a_suite_that_the_verifier_never_runs_is_not_exercised() {
    let report =
        drill_tests(sound("node").file("e2e/test_api.py", "def test_a():\n    assert False\n"));
    assert_in_the_way(&report, "suite of python tests");
    assert_eq!(
        report.item("suite of javascript tests")["status"],
        "exercised"
    );
}

#[test]
#[ignore = "needs node"]
fn a_file_whose_tests_are_all_skipped_is_named() {
    let test = "const test = require('node:test');\ntest.skip('a', () => {});\n";
    let report = drill_tests(sound("node").file("test/b.test.js", test));
    assert_in_the_way(&report, "test/b.test.js");
}

#[test]
fn ci_that_runs_no_tests_or_only_some_for_a_pull_request_is_in_the_way() {
    for (event, step, item) in [
        ("workflow_dispatch", "run: npm test", "only on other events"),
        (
            "pull_request",
            "run: node --test test/smoke.test.js",
            "names some test files",
        ),
        ("pull_request", "uses: ./.github/actions/all", "the CI file"),
    ] {
        let workflow =
            format!("on: {event}\njobs:\n  a:\n    runs-on: x\n    steps:\n      - {step}\n");
        let report = sound("node")
            .file("test/smoke.test.js", "")
            .file(WORKFLOW, workflow)
            .committed()
            .drill("--only git-hooks");
        assert_in_the_way(&report, item);
    }
}

#[test]
#[ignore = "needs node"]
fn tooling_is_mutated_once_the_product_imports_it() {
    let project = || sound("node").file("tools/tax.js", TAX);
    assert_eq!(drill_tests(project()).exit(), 0);

    let report = drill_tests(project().file(
        "src/all.js",
        "module.exports = require('../tools/tax.js');\n",
    ));
    assert_eq!(report.item("tools/tax.js")["status"], "exercised");
    assert_eq!(report.exit(), 2);
}

#[test]
#[ignore = "needs node"]
fn source_that_the_config_leaves_out_gets_no_mutants_and_is_shown() {
    for (config, reason) in [
        (
            " }\nexclude: [{ path: 'legacy/**', reason: Never shipped }]",
            "Never shipped",
        ),
        (", scope: [src] }", "it is outside the verifier's scope"),
    ] {
        let report = sound("node")
            .file("legacy/tax.js", TAX)
            .guardrails(&format!("verifier: {{ command: node --test{config}"))
            .committed()
            .drill("");
        let item = report.item("legacy/tax.js");
        assert_eq!(
            (&item["status"], &item["reason"]),
            (&"excluded".into(), &reason.into())
        );
        assert_eq!(report.ids("failed"), [""; 0]);
    }
}

#[test]
fn a_ci_job_with_no_known_check_is_listed_beside_one_that_has_some() {
    let workflow = "on: pull_request\njobs:\n  a:\n    runs-on: x\n    steps:\n      - run: npm test\n  \
                    licences:\n    runs-on: x\n    steps:\n      - run: bin/frobnicate\n";
    let report = sound("node")
        .file(WORKFLOW, workflow)
        .committed()
        .drill("--only git-hooks");
    let item = report.item("the CI job licences");
    assert_eq!(item["status"], "not-exercised");
    assert_eq!(item["line"], 10);
}
