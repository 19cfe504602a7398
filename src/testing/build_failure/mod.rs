//! Tells whether code was rejected by a compiler, linter or formatter, and not by a test.
//!
//! Exit codes do not separate the two, so this goes by what the common tools print.
//!
//! A *complaint* is a line in which such a tool rejects the code.

mod complaints;
mod locations;

use std::collections::HashSet;

use complaints::{Complaint, complaints};
pub use locations::{error_files, go_errors, rustc_errors};

/// What passing runs of a command print that looks like a failure, and so means nothing in other
/// runs either.
#[derive(Debug, Default)]
pub struct UsualOutput {
    /// The complaints, without their numbers.
    complaints: HashSet<String>,
    reports_failed_rust_tests: bool,
}

impl UsualOutput {
    /// Remembers what looks like a failure in the output of a run that passed, so that
    /// [`Self::build_failure`] ignores it.
    pub fn learn(&mut self, accepted_output: &str) {
        for complaint in complaints(accepted_output) {
            self.complaints.insert(without_numbers(complaint.line));
        }
        self.reports_failed_rust_tests |= reports_failed_rust_tests(accepted_output);
    }

    /// Returns the first complaint in the output that the passing runs did not print as well.
    ///
    /// It returns `None` if Rust tests failed that usually do not, because then the code was built.
    pub fn build_failure<'a>(&self, output: &'a str) -> Option<Complaint<'a>> {
        // Tests that failed were built, even if they print a compiler's errors, as a compiler's own tests do.
        if !self.reports_failed_rust_tests && reports_failed_rust_tests(output) {
            return None;
        }
        complaints(output)
            .find(|complaint| !self.complaints.contains(&without_numbers(complaint.line)))
    }
}

fn reports_failed_rust_tests(output: &str) -> bool {
    output
        .lines()
        .any(|line| line.trim_start().starts_with("test result: FAILED."))
}

/// Removes the digits from a line, because line numbers move when a file is edited.
fn without_numbers(line: &str) -> String {
    line.replace(|c: char| c.is_ascii_digit(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compilers_and_linters_are_recognised() {
        for (tool, output) in [
            (
                "rustc",
                "error[E0308]: mismatched types\nerror: could not compile `a` (lib) due to 1 previous error",
            ),
            (
                "tsc",
                "src/a.ts(3,7): error TS2367: This comparison appears to be unintentional",
            ),
            (
                "go",
                "# a\n./a.go:4:2: declared and not used: x\r\nFAIL\ta [build failed]",
            ),
            (
                "javac",
                "src/A.java:5: error: variable x might not have been initialized",
            ),
            ("javac", "[ERROR] COMPILATION ERROR : "),
            (
                "kotlinc",
                "e: file:///p/A.kt:3:5 Only safe calls are allowed",
            ),
            (
                "the C# compiler",
                "A.cs(4,9): error CS0165: Use of unassigned local variable",
            ),
            ("swiftc", "/p/A.swift:3:9: error: cannot find 'x' in scope"),
            (
                "the C or C++ compiler",
                "a.c:3:9: error: unused variable 'x' [-Werror=unused-variable]",
            ),
            ("Python's parser", "E   SyntaxError: invalid syntax"),
            (
                "a Python type checker",
                "a.py:3: error: Item \"None\" has no attribute \"x\"  [union-attr]",
            ),
            ("a Python linter", "a.py:1:8: F401 `os` imported but unused"),
            ("eslint", "\n✖ 1 problem (1 error, 0 warnings)"),
            ("a formatter", "Diff in /p/src/lib.rs:3:"),
        ] {
            assert_eq!(
                UsualOutput::default()
                    .build_failure(output)
                    .map(|found| found.tool),
                Some(tool),
                "{output}"
            );
        }
    }

    #[test]
    fn failing_tests_are_not_build_failures() {
        for output in [
            "thread 'a' panicked at src/lib.rs:4:5:\nerror: test failed, to rerun pass `--lib`",
            "--- FAIL: TestA (0.00s)\n    a_test.go:9: got 1, want 2",
            "/p/Tests/A.swift:12: error: ATests.testA : XCTAssertEqual failed",
            "a: a.c:9: main: Assertion `f(1) == 2' failed.",
            "SyntaxError: Unexpected end of JSON input",
            "tests/test_a.py:4: AssertionError",
            "✖ 3 problems (0 errors, 3 warnings)\nnot ok 1",
        ] {
            assert_eq!(
                UsualOutput::default().build_failure(output),
                None,
                "{output}"
            );
        }
    }

    #[test]
    fn complaints_that_a_passing_run_prints_are_noise() {
        let mut usual = UsualOutput::default();
        usual.learn("fixture.c:3:1: error: expected ';'");
        assert_eq!(
            usual.build_failure("fixture.c:4:1: error: expected ';'\nFAILED"),
            None
        );
        let found = usual
            .build_failure("ok\n  main.c:4:1: error: x undeclared\nmore")
            .unwrap();
        assert_eq!(found.line, "main.c:4:1: error: x undeclared");
    }

    #[test]
    fn a_failing_test_that_quotes_a_compiler_was_built() {
        let output = "left: a.c:3:9: error: unused\ntest result: FAILED. 1 passed; 1 failed";
        let mut usual = UsualOutput::default();
        assert_eq!(usual.build_failure(output), None);
        usual.learn("test result: FAILED. 0 passed; 1 failed");
        assert!(usual.build_failure(output).is_some());
    }
}
