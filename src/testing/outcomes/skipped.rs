//! Reads from a test runner's summary how many tests it skipped.
//!
//! What a runner prints is trusted here, because a skip can only take from a proof.

use crate::text::pattern;

/// What a run of tests left out.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Skipped {
    pub tests: usize,
    /// Whether the runner says that a whole file of tests was among them.
    pub has_whole_suite: bool,
}

impl Skipped {
    /// Reads the output of a run in which no test failed.
    pub fn read(output: &str) -> Self {
        let output = pattern!(r"\x1b\[[0-9;]*m").replace_all(output, "");
        // Matches `3 skipped`, `3 ignored;` and `3 pending`, and `# skipped 3`, `skipped=3` and `Skipped: 3`.
        let count = pattern!(
            r"(?m)\b(\d+) (?:skipped|ignored;|pending|skips)|(?:^[#ℹ] skipped |skipped=|Skipped: +)(\d+)"
        );
        let counts = count
            .captures_iter(&output)
            .filter_map(|found| found.get(1).or(found.get(2))?.as_str().parse().ok());
        let skipped_in_go = output.matches("--- SKIP").count();

        // Matches the summaries of jest and vitest, and pytest's line for a file with nothing but skips.
        let whole_suite =
            pattern!(r"(?m)^\s*Test (Suites:|Files) .*\d+ skipped|^\S+\.py s+\s*(\[.*\])?$");
        Self {
            tests: counts.max().unwrap_or(0).max(skipped_in_go),
            has_whole_suite: whole_suite.is_match(&output),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_summary_gives_its_skips() {
        for (output, tests, has_whole_suite) in [
            ("# pass 1\n# skipped 2\n", 2, false),
            ("ℹ skipped 0\n", 0, false),
            ("OK (skipped=3)", 3, false),
            (
                "test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured",
                1,
                false,
            ),
            ("--- SKIP: TestA (0.00s)", 1, false),
            (
                "tests/test_a.py .s   [ 50%]\n1 passed, 1 skipped in 0.1s",
                1,
                false,
            ),
            (
                "tests/test_a.py ss   [ 50%]\n2 passed, 2 skipped in 0.1s",
                2,
                true,
            ),
            (
                "Test Suites: 1 skipped, 1 passed\nTests: 4 skipped, 1 passed",
                4,
                true,
            ),
        ] {
            assert_eq!(
                Skipped::read(output),
                Skipped {
                    tests,
                    has_whole_suite
                },
                "{output}"
            );
        }
    }
}
