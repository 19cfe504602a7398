//! The words in which a risk judge rates a change, as they stand in the JSON.

pub mod assessment;
pub mod scale;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    Right,
    Miss,
    FalseAlarm,
    /// The verdict is in range, but a stated criterion or trigger is not.
    WrongReason,
    /// A reply came and held no verdict, which is the judge's failure.
    Unreadable,
    /// No reply came, which says nothing about the prompt.
    Missing,
}
