//! The source file that some tests are meant to test.

use std::collections::HashSet;

use super::suite::{self, Suite, Unreadable};
use super::tokens::{self, Token};

/// What an import ends in when it names a whole package, which may pass on any of its files.
const ENTRY_POINTS: [&str; 4] = [".", "..", "index", "crate"];

pub struct Subject {
    /// The folders that it is in, and last its name without the extension.
    path: Vec<String>,
    /// The values that it assigns, returns or compares with.
    literals: HashSet<Token>,
}

impl Subject {
    pub fn parse(path: &str, text: &str) -> Result<Self, Unreadable> {
        let (code, tree, _) = suite::parse(path, text)?;
        let mut tokens = tokens::of(code, &[tree.root_node()]);
        tokens.push(Token::Other(String::new()));
        let is_value = |three: &&[Token]| match three {
            [before, _, after] if before.is_any(&["{", ";"]) => after.is_any(&["}"]),
            [Token::Other(before), ..] => {
                before.ends_with('=') || [":", "=>", "return"].contains(&before.as_str())
            }
            _ => false,
        };
        let values = tokens.windows(3).filter(is_value).map(|three| &three[1]);
        let path = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        Ok(Self {
            path: path.split('/').map(str::to_owned).collect(),
            literals: values.filter(|token| token.is_telling()).cloned().collect(),
        })
    }

    pub(super) fn has_literal(&self, token: &Token) -> bool {
        self.literals.contains(token)
    }

    /// Whether the tests import this file, or a package that holds it.
    pub fn is_imported_by(&self, suite: &Suite) -> bool {
        let mut ends = suite.imports.iter().filter_map(|import| import.last());
        ends.any(|end| self.path.contains(end) || ENTRY_POINTS.contains(&end.as_str()))
    }
}
