//! The checks that a script runs, such as tests or a linter, and a fault of each one's own sort.

mod catalogue;
pub mod faults;
mod finding;

use serde::Deserialize;

use crate::text::shell::status::Loss;
pub use finding::{Reader, of_action};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    Tests,
    Lint,
    Format,
    Types,
    Secrets,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub sort: Sort,
    pub command: String,
    /// Empty if only a task's name tells its sort.
    pub languages: &'static [String],
    /// What keeps its failure from the script's exit status.
    pub hidden_by: Option<Hiding>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Hiding {
    Shell(Loss),
    /// A flag such as `--exit-zero`.
    Flag(String),
    /// It lists what it finds and exits 0, and nothing reads the list.
    Listing,
    /// `find` runs it once for each file.
    Find,
    /// The task is missing, or only prints.
    Empty,
    /// A formatter that is not told to check.
    Rewriting,
}

impl Sort {
    /// The case of a drill's id.
    pub fn id(self) -> &'static str {
        match self {
            Self::Tests => "bugs",
            Self::Lint => "lint",
            Self::Format => "layout",
            Self::Types => "types",
            Self::Secrets => "secrets",
        }
    }

    pub fn hazard(self) -> &'static str {
        if self == Self::Tests {
            "wrong-code"
        } else {
            self.id()
        }
    }

    /// What it is there to stop.
    pub fn fault(self) -> &'static str {
        match self {
            Self::Tests => "code that parses and is wrong",
            Self::Lint => "a lint error",
            Self::Format => "bad layout",
            Self::Types => "a type error",
            Self::Secrets => "a secret",
        }
    }
}

/// The languages of the checks of one sort.
pub fn languages(checks: &[Check], sort: Sort) -> Vec<&'static str> {
    checks
        .iter()
        .filter(|check| check.sort == sort)
        .flat_map(|check| check.languages)
        .map(String::as_str)
        .collect()
}
