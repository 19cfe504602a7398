//! What a result holds about its mutant.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Caught,
    Survived,
    /// Stopped at the limit on time, memory or output.
    Timeout,
    /// The verifier gave no answer: a signal ended it, or a program that it calls is missing.
    Crashed,
    /// Rejected for its form, as by a compiler, linter or formatter.
    Unviable,
    /// In code that this platform or set of features leaves out.
    NotBuilt,
}

/// What a tripwire showed about a survivor's line.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    RunButNotChecked,
    NeverReached,
    /// The tests load another copy of the file.
    OtherCopy,
    Unknown,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MutantRecord {
    pub file: String,
    pub line: usize,
    pub operator: String,
    /// The whole line, without its ending.
    pub before: String,
    /// What takes its place, which may be two lines.
    pub after: String,
    /// The first character that is replaced and the first that is not, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<[usize; 2]>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caught_by: Option<CaughtBy>,
    /// With `--since`, it survives the tests of the merge base too, so the change is not to blame.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
    pub cached: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CaughtBy {
    pub kind: Catcher,
    /// The failing test's name, where the runner gives one.
    pub test: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Catcher {
    Test,
    /// The code built, and the tests that use it did not.
    Types,
    /// No runner named a test.
    Unknown,
}

impl Status {
    pub fn is_scored(self) -> bool {
        !matches!(self, Self::Crashed | Self::Unviable | Self::NotBuilt)
    }
}
