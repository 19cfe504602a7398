//! What a result records about its mutant: the seeded bug, and what the verifier made of it.
//!
//! The verifier is the command that decides whether a change is good, usually the project's tests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the verifier did with a mutant.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The verifier rejected it.
    Caught,
    /// The verifier accepted it.
    Survived,
    /// The verifier was stopped at the limit on time, memory or output. This counts as a rejection.
    Timeout,
    /// The verifier gave no answer: a signal ended it, or a program that it calls is missing.
    Crashed,
    /// It was rejected for its form and not its behaviour, as by a compiler, linter or formatter.
    Unviable,
    /// It is in code that this platform or set of features leaves out.
    NotBuilt,
}

/// Whether the tests run the line of a mutant that survived.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// The tests run the line, but do not check what it does.
    RunButNotChecked,
    /// No test runs the line.
    NeverReached,
    /// The tests load another copy of the file.
    OtherCopy,
    /// It could not be determined.
    Unknown,
}

/// One seeded bug, and what became of it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MutantRecord {
    pub file: String,
    pub line: usize,
    /// The name of the rule that made the edit.
    pub operator: String,
    /// The whole original line, without its line ending.
    pub before: String,
    /// What replaces that line, which may be two lines.
    pub after: String,
    /// The first column that is replaced and the first after it that is not, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<[usize; 2]>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caught_by: Option<CaughtBy>,
    /// With `--since`: whether it also survives the tests of the merge base, so that the change is
    /// not to blame.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
    /// Whether the status was taken from an earlier run.
    pub cached: bool,
}

/// What rejected a mutant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CaughtBy {
    pub kind: Catcher,
    /// The failing test's name, where the runner gives one.
    pub test: Option<String>,
}

/// The sort of check that rejected a mutant.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Catcher {
    /// A test failed.
    Test,
    /// The code compiled, but the tests that use it did not.
    Types,
    /// No runner named a test.
    Unknown,
}

impl Status {
    /// Whether a mutant with this status counts towards the mutation score.
    pub fn is_scored(self) -> bool {
        !matches!(self, Self::Crashed | Self::Unviable | Self::NotBuilt)
    }
}
