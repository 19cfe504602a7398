//! The signs of a test that cannot fail, and the score that follows from them.

use std::fmt;

use serde::Serialize;

use super::dialects::Claim;
use super::{Subject, Suite, tokens};

pub const PASS_MARK: usize = 60;

#[derive(Debug, Serialize)]
pub struct Quality {
    pub passed: bool,
    pub score: usize,
    /// How many tests were found.
    pub tests: usize,
    pub issues: Vec<Issue>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Issue {
    pub line: usize,
    #[serde(rename = "type")]
    pub flaw: Flaw,
    pub severity: Severity,
    pub message: &'static str,
}

/// Ordered from the most telling to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    TautologicalAssertion,
    DiscardedComparison,
    EmptyTestBody,
    NoSourceImport,
    NoAssertion,
    MirroredAssertion,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Flaw {
    fn at(self, line: usize) -> Issue {
        use Severity::{Error, Warning};
        let (severity, message) = match self {
            Self::TautologicalAssertion => (
                Error,
                "this is true whatever the code does; compare a result with a known answer",
            ),
            Self::DiscardedComparison => (
                Error,
                "the result of this comparison is thrown away; assert it",
            ),
            Self::EmptyTestBody => (Error, "this test runs nothing; write it or remove it"),
            Self::NoSourceImport => (
                Error,
                "nothing here imports the source file; test it, and not a copy",
            ),
            // A crash still fails such a test, and a helper from another file may assert.
            Self::NoAssertion => (Warning, "only a crash can fail this test; assert a result"),
            Self::MirroredAssertion => (
                Warning,
                "the expected value is a literal in the source; check that it comes from the requirements",
            ),
        };
        Issue {
            line,
            flaw: self,
            severity,
            message,
        }
    }
}

impl Claim {
    fn flaw(&self, subject: Option<&Subject>) -> Option<Flaw> {
        let is_copied = |side: &[tokens::Token]| matches!((side, subject), ([only], Some(subject)) if subject.has_literal(only));
        match self {
            Self::Vacuous => Some(Flaw::TautologicalAssertion),
            Self::Equal(left, right) if left == right && tokens::are_inert(left) => {
                Some(Flaw::TautologicalAssertion)
            }
            Self::Equal(left, right) if is_copied(left) || is_copied(right) => {
                Some(Flaw::MirroredAssertion)
            }
            Self::Equal(..) | Self::Other => None,
        }
    }
}

impl Suite {
    /// Whether a claim compares a name with itself as part of a test of a type's own equality,
    /// which shows in a neighbour that compares the same name with another object.
    fn tests_equality_at(&self, at: usize) -> bool {
        let Claim::Equal(value, same) = &self.claims[at].1 else {
            return false;
        };
        let is_object = |side: &[tokens::Token]| side.first().is_some_and(tokens::Token::is_name);
        let mut neighbours = self.claims.iter().take(at + 3).skip(at.saturating_sub(2));
        let compares = |(_, claim): &(usize, Claim)| matches!(claim, Claim::Equal(a, b) if a != b && [a, b].contains(&value) && is_object(a) && is_object(b));
        self.overloads_equality && value == same && neighbours.any(compares)
    }
}

impl Quality {
    /// Imports and copied values are checked only against a `subject`.
    pub fn of(suite: &Suite, subject: Option<&Subject>) -> Self {
        let mut issues: Vec<Issue> = (0..suite.claims.len())
            .filter_map(|at| issue_of_claim(suite, at, subject))
            .collect();
        for test in suite
            .tests
            .iter()
            .filter(|test| test.is_empty || !test.can_fail)
        {
            issues.push(
                if test.is_empty {
                    Flaw::EmptyTestBody
                } else {
                    Flaw::NoAssertion
                }
                .at(test.line),
            );
        }
        issues.extend(
            suite
                .discarded
                .iter()
                .map(|line| Flaw::DiscardedComparison.at(*line)),
        );
        if subject.is_some_and(|subject| !subject.is_imported_by(suite)) {
            issues.push(Flaw::NoSourceImport.at(1));
        }
        let is_blank = suite.tests.is_empty() && suite.claims.is_empty() && !suite.may_borrow_tests;
        if is_blank {
            let message = "this file holds no test and no assertion";
            issues.push(Issue {
                severity: Severity::Error,
                message,
                ..Flaw::NoAssertion.at(1)
            });
        }
        issues.sort_unstable();
        issues.dedup();
        let penalty = issues
            .iter()
            .map(|issue| {
                if issue.severity == Severity::Error {
                    20
                } else {
                    5
                }
            })
            .sum();
        let score = 100_usize.saturating_sub(penalty);
        Self {
            passed: score >= PASS_MARK && !is_blank,
            score,
            tests: suite.tests.len(),
            issues,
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

fn issue_of_claim(suite: &Suite, at: usize, subject: Option<&Subject>) -> Option<Issue> {
    let (line, claim) = &suite.claims[at];
    let issue = claim.flaw(subject)?.at(*line);
    let message = "this shows only that the value's equality is reflexive";
    Some(if suite.tests_equality_at(at) {
        Issue {
            severity: Severity::Warning,
            message,
            ..issue
        }
    } else {
        issue
    })
}
