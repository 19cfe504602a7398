//! Which tests a run passed and failed, from what the runner printed or wrote.

mod console;
pub mod junit;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::text::pattern;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// Empty where only a stack trace shows that a test failed.
    pub name: String,
    /// For a runner that names the files that pass, and not their tests.
    pub file: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Outcomes {
    /// With the files and packages that failed outside any test.
    pub failed: Vec<Test>,
    /// The keys of tests and files.
    passed: HashSet<String>,
    /// How many tests the runners counted when they had finished.
    pub ran: usize,
    /// The files in stack traces.
    pub frames: Vec<String>,
}

/// The same for a test in every run, and in pytest's two ways to write it.
fn key(name: &str) -> String {
    pattern!(r" \(line [0-9]+\)")
        .replace(name, "")
        .replace(".py::", ".")
        .replace("::", ".")
        .replace('/', ".")
}

impl Test {
    fn named(name: &str) -> Self {
        Self {
            name: name.trim().to_owned(),
            file: None,
        }
    }

    pub fn key(&self) -> String {
        key(&self.name)
    }
}

impl Outcomes {
    /// `root` is left out of paths, because each worktree has its own.
    pub fn read(output: &str, root: &str, junit_files: &[String]) -> Self {
        let mut outcomes =
            console::read(&output.replace(&format!("{root}/"), "").replace('\r', ""));
        let cases: Vec<junit::Case> = junit_files
            .iter()
            .flat_map(|text| junit::cases(text))
            .collect();
        outcomes.ran = outcomes
            .ran
            .max(cases.iter().filter(|case| !case.is_error).count());
        for case in cases {
            match case.has_failed {
                true => outcomes.failed.push(Test::named(&case.name)),
                false => drop(outcomes.passed.insert(key(&case.name))),
            }
        }
        let mut seen = HashSet::new();
        outcomes.failed.retain(|test| seen.insert(test.key()));
        outcomes
    }

    /// Whether this test is known to have passed. Where passes are not named, it takes a whole run, of `usual` tests.
    pub fn has_passed(&self, test: &Test, usual: usize) -> bool {
        let is_named = [Some(&test.name), test.file.as_ref()]
            .into_iter()
            .flatten()
            .any(|name| self.passed.contains(&key(name)));
        (is_named || (self.passed.is_empty() && self.is_whole(usual)))
            && !self.failed.iter().any(|failed| failed.key() == test.key())
    }

    pub fn is_whole(&self, usual: usize) -> bool {
        usual > 0 && self.ran >= usual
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
            let failed =
                Vec::from_iter(outcomes.failed.iter().map(|test| test.name.as_str())).join(", ");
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
