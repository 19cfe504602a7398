//! Finds the signs of a test that cannot fail, and scores a file of tests by them.

use std::fmt;

use serde::Serialize;

use super::dialects::Assertion;
use super::tokens::{self, Token};
use super::{Subject, Suite};

/// The lowest score that passes.
pub const PASS_MARK: usize = 60;
/// The score of a file with no issue.
const FULL_SCORE: usize = 100;

/// The number of assertions on each side of one that count as its neighbours.
const NEIGHBOUR_DISTANCE: usize = 2;

/// The verdict on one file of tests. It serialises to the output of `check tests --json`.
#[derive(Debug, Serialize)]
pub struct Quality {
    pub passed: bool,
    /// From 0 to 100.
    pub score: usize,
    /// How many tests were found.
    pub tests: usize,
    /// In the order of their lines.
    pub issues: Vec<Issue>,
}

/// One flaw, on one line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Issue {
    pub line: usize,
    #[serde(rename = "type")]
    pub flaw: Flaw,
    pub severity: Severity,
    pub message: &'static str,
}

/// A sign that a test protects nothing. The variants sort from the surest sign to the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    /// A value is compared with itself, or a constant is asserted to be true.
    TautologicalAssertion,
    /// A comparison stands as a statement, so nothing uses its result.
    DiscardedComparison,
    EmptyTestBody,
    /// The file does not import the source file under test.
    NoSourceImport,
    /// Neither the test nor a helper in its file asserts anything.
    NoAssertion,
    /// The expected value is a literal that also appears in the source file under test.
    MirroredAssertion,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Quality {
    /// Finds the issues in a file of tests, and scores it. Without a `subject`, which is the source
    /// file under test, imports and copied values are not checked.
    pub fn assess(suite: &Suite, subject: Option<&Subject>) -> Self {
        let mut issues = find_issues(suite, subject);

        let is_blank =
            suite.tests.is_empty() && suite.assertions.is_empty() && !suite.may_inherit_tests;
        if is_blank {
            issues.push(Issue {
                line: 1,
                flaw: Flaw::NoAssertion,
                severity: Severity::Error,
                message: "this file holds no test and no assertion",
            });
        }

        // A flaw that occurs twice on one line counts once.
        issues.sort_unstable();
        issues.dedup();

        let penalty = issues.iter().map(|issue| issue.severity.penalty()).sum();
        let score = FULL_SCORE.saturating_sub(penalty);
        Self {
            passed: score >= PASS_MARK && !is_blank,
            score,
            tests: suite.tests.len(),
            issues,
        }
    }
}

impl Issue {
    /// Returns an issue with the flaw's usual severity and message.
    fn new(flaw: Flaw, line: usize) -> Self {
        let (severity, message) = match flaw {
            Flaw::TautologicalAssertion => (
                Severity::Error,
                "this is true whatever the code does; compare a result with a known answer",
            ),
            Flaw::DiscardedComparison => (
                Severity::Error,
                "the result of this comparison is thrown away; assert it",
            ),
            Flaw::EmptyTestBody => (
                Severity::Error,
                "this test runs nothing; write it or remove it",
            ),
            Flaw::NoSourceImport => (
                Severity::Error,
                "nothing here imports the source file; test it, and not a copy",
            ),
            // A crash still fails such a test, and a helper from another file may assert.
            Flaw::NoAssertion => (
                Severity::Warning,
                "only a crash can fail this test; assert a result",
            ),
            Flaw::MirroredAssertion => (
                Severity::Warning,
                "the expected value is a literal in the source; check that it comes from the \
                 requirements",
            ),
        };
        Self {
            line,
            flaw,
            severity,
            message,
        }
    }
}

impl Severity {
    /// Returns the points that one issue of this severity costs.
    fn penalty(self) -> usize {
        match self {
            Self::Error => 20,
            Self::Warning => 5,
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Returns the issues of a file's assertions, tests, comparisons and imports, unsorted.
fn find_issues(suite: &Suite, subject: Option<&Subject>) -> Vec<Issue> {
    let mut issues = Vec::new();

    for (index, (line, assertion)) in suite.assertions.iter().enumerate() {
        let Some(flaw) = assertion_flaw(assertion, subject) else {
            continue;
        };
        let mut issue = Issue::new(flaw, *line);
        if is_reflexivity_test(suite, index) {
            issue.severity = Severity::Warning;
            issue.message = "this shows only that the value is equal to itself";
        }
        issues.push(issue);
    }

    for test in &suite.tests {
        if test.is_empty {
            issues.push(Issue::new(Flaw::EmptyTestBody, test.line));
        } else if !test.can_fail {
            issues.push(Issue::new(Flaw::NoAssertion, test.line));
        }
    }

    for line in &suite.discarded_comparisons {
        issues.push(Issue::new(Flaw::DiscardedComparison, *line));
    }

    if subject.is_some_and(|subject| !subject.is_imported_by(suite)) {
        issues.push(Issue::new(Flaw::NoSourceImport, 1));
    }
    issues
}

/// Returns what is wrong with an assertion, if anything.
fn assertion_flaw(assertion: &Assertion, subject: Option<&Subject>) -> Option<Flaw> {
    let (left, right) = match assertion {
        Assertion::TrueConstant => return Some(Flaw::TautologicalAssertion),
        Assertion::Other => return None,
        Assertion::Equal(left, right) => (left, right),
    };
    // `hash(x) == hash(x)` is no tautology: it tests that `hash` gives the same answer twice.
    if left == right && tokens::is_repeatable(left) {
        return Some(Flaw::TautologicalAssertion);
    }
    if let Some(subject) = subject
        && (is_literal_from(subject, left) || is_literal_from(subject, right))
    {
        return Some(Flaw::MirroredAssertion);
    }
    None
}

/// Whether one side of an assertion is nothing but a literal that the source file also has.
fn is_literal_from(subject: &Subject, side: &[Token]) -> bool {
    matches!(side, [only] if subject.has_literal(only))
}

/// Whether the assertion at `index` compares a value with itself in order to test its type's own
/// `==`. The sign of that is a neighbouring assertion that compares it with another object.
fn is_reflexivity_test(suite: &Suite, index: usize) -> bool {
    let (_, Assertion::Equal(left, right)) = &suite.assertions[index] else {
        return false;
    };
    if !suite.overloads_equality || left != right {
        return false;
    }
    let start = index.saturating_sub(NEIGHBOUR_DISTANCE);
    let end = suite.assertions.len().min(index + NEIGHBOUR_DISTANCE + 1);
    suite.assertions[start..end]
        .iter()
        .any(|(_, neighbour)| compares_with_another_object(neighbour, left))
}

/// Whether an assertion compares `value` with something else, and neither is a literal.
fn compares_with_another_object(assertion: &Assertion, value: &[Token]) -> bool {
    let Assertion::Equal(left, right) = assertion else {
        return false;
    };
    left != right
        && (left == value || right == value)
        && starts_with_name(left)
        && starts_with_name(right)
}

fn starts_with_name(expression: &[Token]) -> bool {
    expression.first().is_some_and(Token::is_name)
}
