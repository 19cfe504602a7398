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
    /// Rejected by a compiler, linter or formatter.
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
pub struct MutantRecord {
    pub file: String,
    pub line: usize,
    pub operator: String,
    /// The whole line, without its ending.
    pub before: String,
    pub after: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    pub cached: bool,
}

impl Status {
    pub fn is_scored(self) -> bool {
        !matches!(self, Self::Crashed | Self::Unviable | Self::NotBuilt)
    }
}
