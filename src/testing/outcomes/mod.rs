//! Works out which tests passed and failed in a run, from the runner's output and its JUnit files.

mod console;
pub mod junit;
pub mod skipped;

use std::collections::HashSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::text::pattern;
use junit::CaseStatus;

/// A test, as its runner names it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// Empty where a test is known to have failed but was not named, as when only a stack trace
    /// shows it.
    pub name: String,
    /// The test's file, for a runner that names the files that pass and not their tests.
    pub file: Option<String>,
}

impl Test {
    fn named(name: &str) -> Self {
        Self {
            name: name.trim().to_owned(),
            file: None,
        }
    }

    /// Returns what identifies this test across runs, and across the console and JUnit files.
    pub fn key(&self) -> String {
        key_for(&self.name)
    }
}

/// Normalises the name of a test or file, so that pytest's `t/a.py::test_b` equals `t.a.test_b` in
/// its JUnit file.
fn key_for(name: &str) -> String {
    // The name of a Rust doc-test holds its line, as in ` (line 12)`, which moves when the file is edited.
    pattern!(r" \(line [0-9]+\)")
        .replace(name, "")
        .replace(".py::", ".")
        .replace("::", ".")
        .replace('/', ".")
}

/// What one run reported about its tests.
#[derive(Debug, Clone, Default)]
pub struct Outcomes {
    /// The tests that failed, and the files and packages that failed outside any test. Each is
    /// listed once.
    pub failed: Vec<Test>,
    /// The keys of the tests and files that were named as passing.
    passed: HashSet<String>,
    /// How many tests the runners counted when they had finished.
    pub ran: usize,
    /// The files that appear in stack traces.
    pub stack_trace_files: Vec<String>,
}

impl Outcomes {
    /// Reads a run's output, and the text of the JUnit files that it wrote.
    ///
    /// `root` is removed from the paths in the output, because each throwaway copy of the project
    /// has a different one.
    pub fn read(output: &str, root: &str, junit_reports: &[String]) -> Self {
        let output = output.replace(&format!("{root}/"), "").replace('\r', "");
        let mut outcomes = console::read(&output);

        let mut ran_by_junit = 0;
        for case in junit_reports.iter().flat_map(|xml| junit::parse_cases(xml)) {
            if case.status != CaseStatus::Error {
                ran_by_junit += 1;
            }
            if case.status == CaseStatus::Passed {
                outcomes.passed.insert(key_for(&case.name));
            } else {
                outcomes.failed.push(Test::named(&case.name));
            }
        }

        outcomes.ran = outcomes.ran.max(ran_by_junit);
        outcomes.failed = outcomes.failed.into_iter().unique_by(Test::key).collect();
        outcomes
    }

    /// Whether this test is known to have passed.
    ///
    /// A runner that names no passing test shows this only by finishing a whole suite of
    /// `suite_size` tests.
    pub fn has_passed(&self, test: &Test, suite_size: usize) -> bool {
        let key = test.key();
        if self.failed.iter().any(|failed| failed.key() == key) {
            return false;
        }
        if self.passed.is_empty() {
            return self.ran_whole_suite(suite_size);
        }
        self.passed.contains(&key)
            || test
                .file
                .as_ref()
                .is_some_and(|file| self.passed.contains(&key_for(file)))
    }

    /// Whether the run got through a whole suite of `suite_size` tests. A size of 0 is unknown, and
    /// gives `false`.
    pub fn ran_whole_suite(&self, suite_size: usize) -> bool {
        suite_size > 0 && self.ran >= suite_size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_failures_are_named_and_its_tests_counted() {
        for (output, names, ran) in [
            (
                "FAILED t/a.py::test_b[x - y] - assert 0\nERROR t/c.py\n=== 1 failed, 2 passed, 1 error in 0.1s ===",
                "t/a.py::test_b[x - y], t/c.py",
                3,
            ),
            (
                "SUBFAILED(n=1) t/a.py::A::test_b\n1 failed, 9 subtests passed in 0.1s",
                "t/a.py::A::test_b",
                1,
            ),
            (
                "FAIL: test_a (t.A.test_a) (n=1)\nERROR: test_b (t.A)\nRan 4 tests in 0.0s",
                "t.A.test_a, t.A.test_b",
                4,
            ),
            (
                "failures:\n\n---- a::b stdout ----\n\nfailures:\n    a::b\n    c\n\ntest result: FAILED. 1 passed; 2 failed;",
                "a::b, c",
                3,
            ),
            (
                "        FAIL [   0.1s] (2/2) shop tests::a\n     Summary [   0.2s] 2 tests run: 1 passed, 1 failed",
                "tests::a",
                2,
            ),
            (
                "--- FAIL: TestA (0.00s)\nFAIL\tshop\t0.1s\nok  \tshop/b\t(cached)",
                "TestA, shop",
                1,
            ),
            (
                "{\"Time\":\"t\",\"Action\":\"fail\",\"Package\":\"p\",\"Test\":\"TestA\",\"Elapsed\":0}",
                "TestA",
                0,
            ),
            (
                "FAIL ./a.test.js\n  ● Console\n  ● cart › adds\nTests:       1 failed, 1 passed, 2 total",
                "cart › adds",
                2,
            ),
            (
                " FAIL  a.test.ts > cart > adds\n      Tests  1 failed | 2 passed (3)",
                "a.test.ts > cart > adds",
                3,
            ),
            (
                "  1 passing (4ms)\n  1 failing\n\n  1) cart\n       adds:\n     Error: no",
                "cart adds",
                2,
            ),
            ("✖ adds (1.2ms)\nℹ tests 1", "adds", 1),
            (
                "TAP version 13\n# Subtest: adds\nnot ok 1 - adds\nnot ok 2 - later # TODO\nnot ok 3 - /w/t.js\n1..3",
                "adds, t.js",
                3,
            ),
            (
                "TAP version 13\n# adds\nok 1 should be equal\nnot ok 2 should be equal\n1..2",
                "adds",
                2,
            ),
            ("1..2\nok 1 one\nnot ok 2 two words", "two words", 2),
            (
                "3 examples, 1 failure\nrspec ./spec/a_spec.rb:4 # Cart adds",
                "Cart adds",
                3,
            ),
            (
                "FAIL Required test coverage of 100% not reached.\nERROR: Coverage failure\n2 passed in 0.1s",
                "",
                2,
            ),
        ] {
            let outcomes = Outcomes::read(output, "/w", &[]);
            let failed = outcomes.failed.iter().map(|test| &test.name).join(", ");
            assert_eq!((&*failed, outcomes.ran), (names, ran), "{output}");
        }
    }

    #[test]
    fn a_junit_file_adds_what_the_console_left_out() {
        let xml = r#"<testsuite><testcase classname="t.a" name="test_b"><failure/></testcase><testcase classname="t.a" name="test_c"/>
            <testcase name="x &amp; y"><error>no</error></testcase><testcase name="later"><skipped/></testcase></testsuite>"#;
        let outcomes = Outcomes::read(
            "FAILED t/a.py::test_b",
            "/w",
            &[xml.to_owned(), "not <xml".to_owned()],
        );
        assert_eq!(
            outcomes.failed,
            ["t/a.py::test_b", "x & y"].map(Test::named)
        );
        assert_eq!(
            ["t/a.py::test_c", "later"].map(|name| outcomes.has_passed(&Test::named(name), 9)),
            [true, false]
        );
    }
}
