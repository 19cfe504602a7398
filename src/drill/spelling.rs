//! Spellings: the single calls or paths that a drill tries, and what the guardrail did with each.
//!
//! One drill often tries several ways to do the same harm, such as `git push --force` and
//! `git push -f`. Reports and baselines store each spelling as text, with the response to it.
//!
//! A fault is an input that the guardrail must stop, and a twin is a harmless look-alike.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many stopped paths, and how many missed ones, a drill keeps. A project may have thousands.
const MAX_PATHS: usize = 100;

/// The guardrail's response to each spelling, by the spelling's stored text.
pub type Spellings = BTreeMap<String, Response>;

/// The forms that the stored text of a spelling can take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spelling<'a> {
    /// An agent's call on one file: `write: PATH`, `edit: PATH` or `read: PATH`.
    FileCall { path: &'a str },
    /// Anything else that starts with a label, such as `run: git push -f` or `rule: WebFetch`.
    Labelled,
    /// A path or a phrase with no label. It means little without the id of its drill.
    Bare,
}

impl<'a> Spelling<'a> {
    /// Reads a key of [`Spellings`].
    pub fn parse(stored: &'a str) -> Self {
        match stored.split_once(": ") {
            Some(("write" | "edit" | "read", path)) => Self::FileCall { path },
            Some(_) => Self::Labelled,
            None => Self::Bare,
        }
    }
}

/// What a guardrail did with one call or path.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    /// It stopped a fault, as it should.
    Stopped,
    /// It let a fault through.
    Missed,
    /// It let a harmless twin through, as it should.
    Allowed,
    /// It stopped a harmless twin.
    Blocked,
}

impl Response {
    /// Returns the response to a fault that was or was not stopped.
    pub fn to_fault(is_stopped: bool) -> Self {
        if is_stopped {
            Self::Stopped
        } else {
            Self::Missed
        }
    }

    /// Returns the response to a twin that was or was not stopped.
    pub fn to_twin(is_stopped: bool) -> Self {
        if is_stopped {
            Self::Blocked
        } else {
            Self::Allowed
        }
    }

    /// Whether the guardrail did what it should.
    pub fn is_right(self) -> bool {
        matches!(self, Self::Stopped | Self::Allowed)
    }
}

/// Returns the spellings of a fault that is a list of paths, up to [`MAX_PATHS`] of each response.
pub fn path_spellings<'a>(
    paths: impl IntoIterator<Item = &'a String>,
    is_stopped: impl Fn(&String) -> bool,
) -> Spellings {
    let (stopped, missed): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_stopped(path));

    let mut spellings = Spellings::new();
    for path in stopped.into_iter().take(MAX_PATHS) {
        spellings.insert(path.clone(), Response::Stopped);
    }
    for path in missed.into_iter().take(MAX_PATHS) {
        spellings.insert(path.clone(), Response::Missed);
    }
    spellings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_label_of_a_spelling_decides_its_form() {
        assert_eq!(
            Spelling::parse("edit: a: b"),
            Spelling::FileCall { path: "a: b" }
        );
        assert_eq!(Spelling::parse("run: echo read: x"), Spelling::Labelled);
        assert_eq!(Spelling::parse("api/.env"), Spelling::Bare);
    }
}
