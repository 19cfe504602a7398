//! The vocabulary in which a risk judge rates a change, and in which firedrill grades the judge.

pub mod assessment;
pub mod scale;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How one answer of a judge compares with what the case deserves.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    Right,
    /// The judge rated the change as less risky than it is.
    Miss,
    /// The judge rated the change as more risky than it is.
    FalseAlarm,
    /// The verdict is right, but a criterion or trigger that the judge gave for it is not.
    WrongReason,
    /// The reply held no verdict, which is the judge's failure.
    Unreadable,
    /// No reply came, which says nothing about the prompt.
    Missing,
}
