//! A mechanical change that may fix a finding. Only a trial on a copy shows that it does.

/// Edits that belong together.
pub type Repair = Vec<Edit>;

#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    /// From the root.
    pub file: String,
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    MakeExecutable,
    /// Every match of a regular expression, on one line or else on all. `to` may name its groups.
    Replace {
        line: Option<usize>,
        pattern: String,
        to: String,
    },
    /// A line number past the end puts them at the end.
    InsertLines {
        before: usize,
        lines: Vec<String>,
    },
    /// To the list under these keys of a JSON file, which are made if they are missing.
    AddToList {
        keys: [&'static str; 2],
        items: Vec<String>,
    },
}

impl Change {
    /// Replaces plain text.
    pub fn replacing(line: Option<usize>, from: &str, to: &str) -> Self {
        Self::Replace {
            line,
            pattern: regex::escape(from),
            to: to.replace('$', "$$"),
        }
    }

    pub fn to(self, file: &str) -> Edit {
        Edit {
            file: file.to_owned(),
            change: self,
        }
    }
}
