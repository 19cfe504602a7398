//! Rejects a proposed test without running it: for the file that it writes to, or for what its code
//! holds.

use super::addition::Addition;
use super::inline_tests;
use crate::glob::is_inner_path;
use crate::inspect::quality::{Flaw, Quality, Severity};
use crate::inspect::{ParseError, Subject, Suite};
use crate::mutate::Language;
use crate::mutate::classify::{self, TESTS};
use crate::results::hardening::{CandidateResult, Outcome};
use crate::text::pattern;

/// Python loads these files for every test near them, so code in one could change how the other
/// tests run.
const SHARED_SETUP_FILES: [&str; 3] = ["conftest.py", "__init__.py", "sitecustomize.py"];
/// A file or folder name must have fewer bytes than this, which is safely below what file systems
/// allow.
const NAME_LENGTH_LIMIT: usize = 200;

/// The source file that the mutant, the planted bug which the test should catch, is in.
pub struct SourceUnderTest<'a> {
    pub path: &'a str,
    /// The parsed file. It is `None` in a language that `firedrill check tests` does not know.
    pub subject: Option<Subject>,
}

/// Checks that a path names an ordinary test file inside the project.
pub fn check_path(path: &str) -> Result<(), CandidateResult> {
    let is_well_formed = is_inner_path(path)
        && !path.contains('\n')
        && path.split('/').all(|name| name.len() < NAME_LENGTH_LIMIT);
    let is_test_code = classify::skip_reason_by_path(path) == Some(TESTS)
        && Language::by_extension(path).is_some();
    if is_well_formed && is_test_code && !SHARED_SETUP_FILES.contains(&file_name(path)) {
        return Ok(());
    }
    Err(Outcome::NotOnlyTests.because(format!(
        "it writes to {path}, which is not a test file of this project"
    )))
}

/// Checks the code that `addition` brings to a file which holds `existing`, and returns its number
/// of assertions.
pub fn check_code(
    addition: &Addition,
    existing: &str,
    source: &SourceUnderTest,
) -> Result<usize, CandidateResult> {
    if reads_source_as_text(&addition.text, source.path) {
        let why = format!("it reads {} instead of running it", source.path);
        return Err(Outcome::ChecksTheText.because(why));
    }

    if inline_tests::is_rust_source(&addition.path) {
        if !inline_tests::is_complete_items(&addition.text) {
            return Err(Outcome::NotOnlyTests.because(
                "it does not parse as complete Rust items, so it could break out of the test module",
            ));
        }
        // The compiler rejects a repeated name, so the new tests are checked by themselves.
        return check_test_file(addition, "", &addition.text, None);
    }

    let combined = addition.apply_to(existing.as_bytes());
    let combined = String::from_utf8_lossy(&combined);
    check_test_file(addition, existing, &combined, source.subject.as_ref())
}

/// Whether a test seems to read the source file. It could then fail on the mutant without running
/// any of it.
fn reads_source_as_text(code: &str, source_path: &str) -> bool {
    // Matches a function or program that reads a file, such as `open`, `readFileSync` or `grep`.
    let reader = pattern!(r"\b(open|readFile\w*|read_text|read_to_string|include_str|grep|cat)\b");
    let source_name = file_name(source_path);
    code.lines().any(|line| {
        // Python's `inspect.getsource` needs no file name.
        line.contains("getsource") || (reader.is_match(line) && line.contains(source_name))
    })
}

/// Parses `combined`, which is `existing` followed by the addition, and returns the addition's
/// number of assertions.
///
/// Only flaws in the added lines count against it.
fn check_test_file(
    addition: &Addition,
    existing: &str,
    combined: &str,
    subject: Option<&Subject>,
) -> Result<usize, CandidateResult> {
    let last_old_line = combined.lines().count() - addition.text.lines().count();
    let suite = match Suite::parse(&addition.path, combined) {
        Ok(suite) => suite,
        // The file parsed before, so the syntax error is the addition's.
        Err(error @ ParseError::Syntax { line, .. })
            if Suite::parse(&addition.path, existing).is_ok() =>
        {
            let line_in_addition = line.saturating_sub(last_old_line).max(1);
            let why = format!("line {line_in_addition}: {error}");
            return Err(Outcome::PoorQuality.because(why));
        }
        // The runs alone decide about code that cannot be parsed.
        Err(_) => return Ok(estimate_assertions(&addition.text)),
    };
    check_old_tests_still_run(&suite, last_old_line)?;
    check_quality(&suite, subject, last_old_line)
}

/// Counts the places where "assert" or "expect" occurs, as in `assertEqual` or `EXPECT_TRUE`.
fn estimate_assertions(code: &str) -> usize {
    pattern!(r"(?i)assert|expect").find_iter(code).count()
}

/// Checks that no test after `last_old_line` takes the name of an earlier test, or switches the
/// others off.
fn check_old_tests_still_run(suite: &Suite, last_old_line: usize) -> Result<(), CandidateResult> {
    let (old_tests, new_tests): (Vec<_>, Vec<_>) = suite
        .tests
        .iter()
        .partition(|test| test.line <= last_old_line);

    for name in new_tests.iter().filter_map(|test| test.name.as_ref()) {
        if old_tests.iter().any(|old| old.name.as_ref() == Some(name)) {
            let why = format!("it replaces the test {name}; use a new name");
            return Err(Outcome::NotOnlyTests.because(why));
        }
    }
    if new_tests.iter().any(|test| test.is_exclusive) {
        return Err(Outcome::NotOnlyTests.because("its `only` switches the other tests off"));
    }
    Ok(())
}

/// Applies the rules of `firedrill check tests` to the lines after `last_old_line`, and counts the
/// assertions there.
fn check_quality(
    suite: &Suite,
    subject: Option<&Subject>,
    last_old_line: usize,
) -> Result<usize, CandidateResult> {
    let first_error = Quality::assess(suite, subject)
        .issues
        .into_iter()
        .find(|issue| issue.severity == Severity::Error && issue.line > last_old_line);
    if let Some(issue) = first_error {
        return Err(Outcome::PoorQuality.because(format!("{}: {}", issue.flaw, issue.message)));
    }

    let has_new_test = suite.tests.iter().any(|test| test.line > last_old_line);
    let assertions = suite
        .assertion_lines()
        .filter(|line| *line > last_old_line)
        .count();
    if !has_new_test && assertions == 0 {
        let why = format!("{}: it holds no test and no assertion", Flaw::NoAssertion);
        return Err(Outcome::PoorQuality.because(why));
    }
    Ok(assertions)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_test_files_inside_the_project_may_be_written() {
        for path in ["tests/a.rs", "a.test.js", "tests/run.sh"] {
            assert!(check_path(path).is_ok(), "{path}");
        }
        for path in [
            "shop.py",
            "../test_a.py",
            "/tests/a.py",
            ".git/tests/a.sh",
            "tests/conftest.py",
            "tests/package.json",
        ] {
            assert!(check_path(path).is_err(), "{path}");
        }
    }

    /// Checks one line that is added to a test file, for a mutant in `shop.py`.
    fn check(path: &str, existing: &str, line: &str) -> Result<usize, Outcome> {
        let source = SourceUnderTest {
            path: "shop.py",
            subject: Subject::parse("shop.py", "").ok(),
        };
        let addition = Addition {
            path: path.to_owned(),
            text: format!("{line}\n"),
        };
        check_code(&addition, existing, &source).map_err(|rejection| rejection.outcome)
    }

    #[test]
    fn a_candidate_is_judged_by_its_own_lines_only() {
        let old = "import shop\ndef test_a(): pass\n";
        assert_eq!(
            check("test_a.py", old, "def test_b(): assert shop.f() and 1"),
            Ok(1)
        );
        assert_eq!(
            check("test_a.py", old, "def test_a(): assert shop.f()"),
            Err(Outcome::NotOnlyTests)
        );
        assert_eq!(
            check("test_a.py", old, "shop.f = None"),
            Err(Outcome::PoorQuality)
        );
        assert_eq!(
            check("test_a.py", old, "def test_b(:"),
            Err(Outcome::PoorQuality)
        );
        assert_eq!(
            check("test_a.py", old, "assert '>=' in open('shop.py').read()"),
            Err(Outcome::ChecksTheText)
        );
        assert_eq!(
            check("test_a.py", "", "def test_b(): assert f()"),
            Err(Outcome::PoorQuality)
        );
        assert_eq!(
            check("a.test.js", "", "it.only('a', () => expect(f()).toBe(1))"),
            Err(Outcome::NotOnlyTests)
        );
    }
}
