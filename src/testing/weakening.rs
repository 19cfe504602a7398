//! Tells whether an edit to tests, or to their settings, may make them check less. It goes by the
//! text alone.

use std::collections::HashSet;

use crate::mutate::classify::{self, TESTS, TestSettings};
use crate::text::pattern;

/// Whether the `new` content of a file may check less than the `old`.
///
/// That is so if it has fewer assertions or more ways to skip a test. A file that holds only tests,
/// as against source code with tests inside, is also suspect if it has lost a line.
pub fn may_be_weaker(old: &[u8], new: &[u8], is_test_file: bool) -> bool {
    let old = String::from_utf8_lossy(old);
    let new = String::from_utf8_lossy(new);
    // Matches `assertEqual`, `expect(…)`, `should`, and the `t.Fatal` or `t.deepEqual` of Go and tape.
    let assertion = pattern!(r"(?i)assert|expect|should|\bt\.(error|fatal|\w*equal|ok)");
    let skip = if is_test_file {
        pattern!(r"(?i)skip|xfail|ignore|\.only\b|\breturn\b|\bexit 0\b")
    } else {
        // Words such as `return` are ordinary in source code.
        pattern!(r"#\[ignore")
    };

    assertion.find_iter(&new).count() < assertion.find_iter(&old).count()
        || skip.find_iter(&new).count() > skip.find_iter(&old).count()
        || (is_test_file && has_lost_a_line(&old, &new))
}

/// Whether a line of `old`, other than an import, is nowhere in `new`. Indentation does not count.
fn has_lost_a_line(old: &str, new: &str) -> bool {
    let import = pattern!(r"^\s*(import|from|use)\b|require\(");
    let new_lines: HashSet<&str> = new.lines().map(str::trim).collect();
    old.lines()
        .any(|line| !new_lines.contains(line.trim()) && !import.is_match(line))
}

/// Returns the lines of a settings file that may choose which tests run: all of them in a test
/// runner's own file.
///
/// Indentation and trailing commas are removed, so that adding an entry beside a line does not
/// change that line.
pub fn test_selection_lines(text: &str, settings: TestSettings) -> String {
    text.lines()
        .filter(|line| settings == TestSettings::Runner || may_choose_tests(line))
        .map(|line| format!("{}\n", line.trim().trim_end_matches(',')))
        .collect()
}

/// Whether a line of a manifest or task file may affect which tests run, or whether their failure
/// counts.
fn may_choose_tests(line: &str) -> bool {
    // Matches `"test": "jest"`, `addopts = "-k fast"` and `pytest || true`.
    let about_tests =
        pattern!(r"(?i)test|spec|skip|ignore|select|exclude|addopts|grep|members|\|\| *(true|:)");
    // Matches `"vitest": "^1.2"` and `pytest>=8.0`, which only name a dependency.
    let version = pattern!(r#"["=:] *"?[\^~<>=]*\d+\.\d"#);
    about_tests.is_match(line) && !version.is_match(line)
}

/// The role that a file plays in a project's tests.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TestRole {
    /// It holds tests, or data for them.
    Tests,
    /// It configures the tests.
    Settings(TestSettings),
    /// It is Rust source code, which may end in a module of tests.
    Inline,
}

impl TestRole {
    /// Returns the role of the file at `path`, or `None` if it has nothing to do with tests.
    pub fn of(path: &str) -> Option<Self> {
        if let Some(settings) = classify::test_settings(path) {
            return Some(Self::Settings(settings));
        }
        match classify::skip_reason_by_path(path) {
            Some(TESTS) => Some(Self::Tests),
            None if path.ends_with(".rs") => Some(Self::Inline),
            _ => None,
        }
    }

    /// Returns the part of a file's text that is about tests, if there is any.
    pub fn test_text(self, file_text: &str) -> Option<String> {
        match self {
            Self::Tests => Some(file_text.to_owned()),
            Self::Settings(settings) => {
                Some(test_selection_lines(file_text, settings)).filter(|lines| !lines.is_empty())
            }
            Self::Inline => {
                // Matches `#[cfg(test)] mod tests {`, `#[test]` and `#[tokio::test]`.
                let tests_start =
                    pattern!(r"(?m)^\s*#\[(cfg\(test\)\]\s*mod \w+ \{|(\w+::)?test\])");
                let start = tests_start.find(file_text)?.start();
                Some(file_text[start..].to_owned())
            }
        }
    }
}
