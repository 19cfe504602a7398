//! The single calls or paths of which a drill is made, and what the guardrail did with each.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Spellings = BTreeMap<String, Response>;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    /// A fault, rightly.
    Stopped,
    Missed,
    /// A twin, rightly.
    Allowed,
    Blocked,
}

impl Response {
    pub fn to_fault(is_stopped: bool) -> Self {
        if is_stopped {
            Self::Stopped
        } else {
            Self::Missed
        }
    }

    pub fn to_twin(is_stopped: bool) -> Self {
        if is_stopped {
            Self::Blocked
        } else {
            Self::Allowed
        }
    }

    pub fn is_right(self) -> bool {
        matches!(self, Self::Stopped | Self::Allowed)
    }
}

/// The spellings of a fault that is a list of paths. A project may have thousands, so only the first of each sort are kept.
pub fn of_paths<'a>(
    paths: impl IntoIterator<Item = &'a String>,
    is_stopped: impl Fn(&String) -> bool,
) -> Spellings {
    const MAX_COUNT: usize = 100;
    let (stopped, missed): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_stopped(path));
    let with = |paths: Vec<&'a String>, response| {
        paths
            .into_iter()
            .take(MAX_COUNT)
            .map(move |path| (path.clone(), response))
    };
    with(stopped, Response::Stopped)
        .chain(with(missed, Response::Missed))
        .collect()
}
