//! Describes mechanical edits that may fix a finding, which is a group of missed drills with one
//! cause.
//!
//! A kind of guardrail only proposes them. `--fix` tries each on a copy to see whether it works.

/// Edits that must be applied together.
pub type Repair = Vec<Edit>;

/// One change to one file.
#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    /// The path from the project's root.
    pub file: String,
    pub change: Change,
}

/// What to do to a file.
#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    MakeExecutable,
    /// Replaces every match of the regular expression `pattern`, on one line or else in the whole
    /// file. `to` may refer to its groups, as in `$1`.
    Replace {
        line: Option<usize>,
        pattern: String,
        to: String,
    },
    /// Inserts lines before the given line, or at the end if the file is shorter.
    InsertLines {
        before: usize,
        lines: Vec<String>,
    },
    /// Adds items to the list under these two nested keys of a JSON file. Missing keys are created.
    AddToList {
        keys: [&'static str; 2],
        items: Vec<String>,
    },
}

impl Change {
    /// Returns a change that replaces literal text, with no pattern syntax on either side.
    pub fn replacing(line: Option<usize>, from: &str, to: &str) -> Self {
        Self::Replace {
            line,
            pattern: regex::escape(from),
            to: to.replace('$', "$$"),
        }
    }

    /// Returns the edit that makes this change to `file`.
    pub fn in_file(self, file: &str) -> Edit {
        Edit {
            file: file.to_owned(),
            change: self,
        }
    }
}
