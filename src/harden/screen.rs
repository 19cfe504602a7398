//! What can be held against a candidate without running it.

use super::candidate::Addition;
use super::inline;
use crate::glob::is_inner_path;
use crate::inspect::quality::{Flaw, Issue, Quality, Severity};
use crate::inspect::{Subject, Suite, Unreadable};
use crate::mutate::Language;
use crate::mutate::classify::{self, TESTS};
use crate::results::hardening::{CandidateResult, Outcome};
use crate::text::pattern;

/// Files among tests that are loaded for all of them.
const HOOKS: [&str; 3] = ["conftest.py", "__init__.py", "sitecustomize.py"];

/// The file that the mutant is in.
pub struct Tested<'a> {
    pub path: &'a str,
    /// `None` in a language that `check tests` does not know.
    pub subject: Option<Subject>,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn check_path(path: &str) -> Result<(), CandidateResult> {
    let is_plain =
        is_inner_path(path) && !path.contains('\n') && path.split('/').all(|name| name.len() < 200);
    let is_test = classify::by_path(path) == Some(TESTS) && Language::by_extension(path).is_some();
    if is_plain && is_test && !HOOKS.contains(&file_name(path)) {
        return Ok(());
    }
    Err(Outcome::NotOnlyTests.because(format!(
        "it writes to {path}, which is not a test file of this project"
    )))
}

/// Returns the number of assertions that `addition` brings to a file which holds `existing`.
pub fn check_code(
    addition: &Addition,
    existing: &str,
    tested: &Tested,
) -> Result<usize, CandidateResult> {
    let reads = pattern!(r"\b(open|readFile\w*|read_text|read_to_string|include_str|grep|cat)\b");
    let reads_source = |line: &str| {
        line.contains("getsource")
            || (reads.is_match(line) && line.contains(file_name(tested.path)))
    };
    if addition.text.lines().any(reads_source) {
        return Err(Outcome::ChecksTheText
            .because(format!("it reads {} instead of running it", tested.path)));
    }
    let is_inline = inline::holds_its_tests(&addition.path);
    if is_inline && !inline::stays_inside(&addition.text) {
        return Err(Outcome::NotOnlyTests
            .because("it is not whole items, so it could leave the module of tests"));
    }
    // The compiler rejects a repeated name, so what is in such a file already has no bearing.
    let (existing, subject) = if is_inline {
        ("", None)
    } else {
        (existing, tested.subject.as_ref())
    };
    let whole = if is_inline {
        addition.text.clone()
    } else {
        String::from_utf8_lossy(&addition.onto(existing.as_bytes())).into_owned()
    };
    let offset = whole.lines().count() - addition.text.lines().count();
    let suite = match Suite::parse(&addition.path, &whole) {
        Ok(suite) => suite,
        Err(error @ Unreadable::Syntax { line, .. })
            if Suite::parse(&addition.path, existing).is_ok() =>
        {
            return Err(Outcome::PoorQuality.because(format!(
                "line {}: {error}",
                line.saturating_sub(offset).max(1)
            )));
        }
        // The runs alone decide about code that cannot be looked into.
        Err(_) => {
            return Ok(pattern!(r"(?i)assert|expect")
                .find_iter(&addition.text)
                .count());
        }
    };
    let (old, new): (Vec<_>, Vec<_>) = suite.tests.iter().partition(|test| test.line <= offset);
    let replaces = |name: &&String| old.iter().any(|test| test.name.as_ref() == Some(name));
    if let Some(name) = new
        .iter()
        .filter_map(|test| test.name.as_ref())
        .find(replaces)
    {
        return Err(
            Outcome::NotOnlyTests.because(format!("it replaces the test {name}; use a new name"))
        );
    } else if new.iter().any(|test| test.is_exclusive) {
        return Err(Outcome::NotOnlyTests.because("its `only` switches the other tests off"));
    }
    let assertions = suite.assertions().filter(|line| *line > offset).count();
    let is_its_error = |issue: &Issue| issue.severity == Severity::Error && issue.line > offset;
    match Quality::of(&suite, subject)
        .issues
        .into_iter()
        .find(is_its_error)
    {
        Some(issue) => {
            Err(Outcome::PoorQuality.because(format!("{}: {}", issue.flaw, issue.message)))
        }
        None if new.is_empty() && assertions == 0 => Err(Outcome::PoorQuality.because(format!(
            "{}: it holds no test and no assertion",
            Flaw::NoAssertion
        ))),
        None => Ok(assertions),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_test_files_inside_the_project_may_be_written() {
        assert!(
            ["tests/a.rs", "a.test.js", "tests/run.sh"]
                .iter()
                .all(|path| check_path(path).is_ok())
        );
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

    #[test]
    fn a_candidate_answers_for_its_own_lines_only() {
        let tested = Tested {
            path: "shop.py",
            subject: Subject::parse("shop.py", "").ok(),
        };
        let check = |path: &str, existing, text: &str| {
            let addition = Addition {
                path: path.to_owned(),
                text: format!("{text}\n"),
            };
            check_code(&addition, existing, &tested).map_err(|ruling| ruling.outcome)
        };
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
