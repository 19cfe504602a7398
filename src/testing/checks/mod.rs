//! The checks that a hook or CI step runs, such as tests or a linter, and the faults (bad edits)
//! that each must reject.

mod catalogue;
pub mod faults;
mod reader;

use serde::Deserialize;

use crate::text::shell::status::Loss;
pub use reader::{ScriptChecks, check_run_by_action};

/// What a check looks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckKind {
    Tests,
    Lint,
    Format,
    Types,
    Secrets,
}

/// One command in a script that checks the code.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub sort: CheckKind,
    /// The command without its launchers, or the name of the action.
    pub command: String,
    /// The languages that it checks. Empty if they are not known, as for a task that is recognised
    /// only by its name.
    pub languages: &'static [String],
    /// Why the script would succeed even if this check found a problem.
    pub hidden_by: Option<HiddenFailure>,
}

/// A reason why a check cannot fail the script that runs it.
#[derive(Debug, Clone, PartialEq)]
pub enum HiddenFailure {
    /// The shell drops its exit status, as after `|| true`.
    Shell(Loss),
    /// It has a flag such as `--exit-zero`.
    Flag(String),
    /// It lists what it finds and exits 0, and nothing reads the list.
    Listing,
    /// `find -exec … \;` runs it, and ignores its exit status.
    Find,
    /// The task is missing, or only prints.
    Empty,
    /// It is a formatter that rewrites the files instead of checking them.
    Rewriting,
}

impl CheckKind {
    /// Returns the name of this sort in drill ids.
    pub fn id(self) -> &'static str {
        match self {
            Self::Tests => "bugs",
            Self::Lint => "lint",
            Self::Format => "layout",
            Self::Types => "types",
            Self::Secrets => "secrets",
        }
    }

    /// Returns the id of the hazard (the named danger) that this sort of check guards against.
    pub fn hazard(self) -> &'static str {
        match self {
            Self::Tests => "wrong-code",
            _ => self.id(),
        }
    }

    /// Describes what this sort of check must reject, for use inside a sentence.
    pub fn describe_fault(self) -> &'static str {
        match self {
            Self::Tests => "code that parses and is wrong",
            Self::Lint => "a lint error",
            Self::Format => "bad layout",
            Self::Types => "a type error",
            Self::Secrets => "a secret",
        }
    }
}

/// Returns the languages that the checks of one sort cover.
pub fn languages(checks: &[Check], sort: CheckKind) -> Vec<&'static str> {
    checks
        .iter()
        .filter(|check| check.sort == sort)
        .flat_map(|check| check.languages)
        .map(String::as_str)
        .collect()
}
