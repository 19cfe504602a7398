//! Telling a rejection by a compiler, linter or formatter from one by a test.
//!
//! Exit codes do not separate them, so this goes by what the common tools print.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// The tool, and a line that only it prints.
const SIGNS: &[(&str, &str)] = &[
    (
        "rustc",
        r"^error: could not compile |^error: aborting due to ",
    ),
    (
        "tsc",
        r"\berror TS[0-9]+:|\berror +TS[0-9]+|TSError: .*Unable to compile",
    ),
    (
        "a JavaScript bundler",
        r"Transform failed with [0-9]+ error|Build failed with [0-9]+ error",
    ),
    ("go", r"\[build failed\]|^(vet: )?[^ ]+\.go:[0-9]+:[0-9]+: "),
    (
        "javac",
        r"\.java:[0-9]+: error: |COMPILATION ERROR|Compilation failed; see |^error: warnings found and -Werror",
    ),
    ("kotlinc", r"^e: .*\.kts?\b|\.kts?:[0-9]+:[0-9]+: error: "),
    ("the C# compiler", r"\berror (CS|CA|IDE)[0-9]{4}:"),
    ("swiftc", r"\.swift:[0-9]+:[0-9]+: error: "),
    (
        "the C or C++ compiler",
        r"\.(c|cc|cpp|cxx|h|hh|hpp|hxx):[0-9]+:[0-9]+: (fatal )?error: |\berror C[0-9]{4}:",
    ),
    (
        "the linker",
        r"undefined reference to |^collect2: error|linker command failed",
    ),
    (
        "Python's parser",
        r"^(E +)?(IndentationError|TabError): |^(E +)?SyntaxError: (invalid syntax|expected |unmatched )",
    ),
    ("Ruby's parser", r"\.rb:[0-9]+: syntax error"),
    ("PHP's parser", r"^(PHP )?Parse error: "),
    ("the shell's parser", r": (line )?[0-9]+: [Ss]yntax error"),
    (
        "a Python type checker",
        r"\.py:[0-9]+(:[0-9]+)?(:| -) error: ",
    ),
    (
        "a Python linter",
        r"\.py:[0-9]+:[0-9]+: [A-Z]+[0-9]{3,4}\b|^ *--> [^ ]+\.py:[0-9]+:[0-9]+",
    ),
    (
        "eslint",
        r"^✖ [0-9]+ problems? \([1-9]|^ESLint found too many warnings|^standard: Use ",
    ),
    ("shellcheck", r"\^-*\^? SC[0-9]{4}\b|\[SC[0-9]{4}\]$"),
    ("rubocop", r"inspected, [1-9][0-9]* offenses? detected"),
    (
        "a formatter",
        r"^Diff in .*\.rs|^[Ww]ould reformat|Code style issues found|code should be clang-formatted",
    ),
];

const FAILED_TESTS: &str = "test result: FAILED.";

static MATCHERS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    SIGNS
        .iter()
        .map(|(tool, sign)| {
            (
                *tool,
                Regex::new(&format!("(?mR){sign}")).expect("a valid pattern"),
            )
        })
        .collect()
});

/// The lines that look like build failures in a run that was accepted, and so mean nothing.
#[derive(Debug, Default)]
pub struct UsualOutput(HashSet<String>);

/// A tool's complaint about the form of the code.
#[derive(Debug, PartialEq)]
pub struct Complaint<'a> {
    pub tool: &'static str,
    pub line: &'a str,
}

impl UsualOutput {
    pub fn learn(&mut self, accepted_output: &str) {
        self.0
            .extend(complaints(accepted_output).map(|complaint| shape(complaint.line)));
        self.0.extend(failed_rust_tests(accepted_output).map(shape));
    }

    /// The first complaint that the accepted runs did not print as well.
    pub fn build_failure<'a>(&self, output: &'a str) -> Option<Complaint<'a>> {
        let is_new = |line| !self.0.contains(&shape(line));
        // Tests that ran were built, whatever compiler's words they print, as a compiler's own tests do.
        let was_built = failed_rust_tests(output).any(is_new);
        complaints(output).find(|complaint| !was_built && is_new(complaint.line))
    }
}

fn failed_rust_tests(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| {
        line.trim_start()
            .get(..FAILED_TESTS.len())
            .filter(|start| *start == FAILED_TESTS)
    })
}

fn complaints(output: &str) -> impl Iterator<Item = Complaint<'_>> {
    MATCHERS.iter().flat_map(move |(tool, sign)| {
        sign.find_iter(output).map(move |found| {
            let start = output[..found.start()]
                .rfind('\n')
                .map_or(0, |newline| newline + 1);
            Complaint {
                tool,
                line: output[start..].lines().next().unwrap_or_default().trim(),
            }
        })
    })
}

/// The file and line of each error in cargo's output.
pub fn rustc_errors(output: &str) -> Vec<(String, usize)> {
    let output = pattern!(r"\x1b\[[0-9;]*m").replace_all(output, "");
    let errors =
        pattern!(r"(?m)^error.*\n(?: .*\n)*? *--> (.+):([0-9]+):[0-9]+$").captures_iter(&output);
    errors
        .filter_map(|found| Some((found[1].to_owned(), found[2].parse().ok()?)))
        .collect()
}

/// The same for the Go compiler and `go vet`.
pub fn go_errors(output: &str) -> Vec<(String, usize)> {
    let errors =
        pattern!(r"(?m)^(?:vet: )?(?:\./)?(\S.*?\.go):([0-9]+):[0-9]+: ").captures_iter(output);
    errors
        .filter_map(|found| Some((found[1].to_owned(), found[2].parse().ok()?)))
        .collect()
}

/// The file of each error from rustc or tsc.
pub fn error_files(output: &str) -> Vec<String> {
    let of_tsc = pattern!(r"(?m)^([^ \n]+?)(?:\([0-9,]+\):|:[0-9]+:[0-9]+ -) error TS")
        .captures_iter(output);
    rustc_errors(output)
        .into_iter()
        .map(|(file, _)| file)
        .chain(of_tsc.map(|found| found[1].to_owned()))
        .collect()
}

/// A line without its numbers, which move when a file is edited.
fn shape(line: &str) -> String {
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
    fn rustc_errors_are_placed_and_warnings_are_not() {
        let output = "warning: unused\n --> src/a.rs:1:2\n\n\x1b[1merror[E0015]\x1b[0m: not const\n  --> src/b.rs:12:5\n\nerror: could not compile";
        assert_eq!(rustc_errors(output), [("src/b.rs".to_owned(), 12)]);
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
