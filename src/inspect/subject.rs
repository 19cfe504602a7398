//! Describes the source file that some tests are meant to test, to tell whether they import it and
//! whether they copy their expected values from it.

use std::collections::HashSet;

use super::suite::{ParseError, ParsedFile, Suite};
use super::tokens::{Token, tokenize};

/// An import that ends in one of these names a whole package, which may re-export any of its files.
const PACKAGE_ENTRY_POINTS: [&str; 4] = [".", "..", "index", "crate"];

/// The source file under test.
pub struct Subject {
    /// The parts of its path without the extension, such as `["src", "shop"]`.
    path_parts: Vec<String>,
    /// The distinctive strings and numbers that it assigns, returns or compares with.
    literals: HashSet<Token>,
}

impl Subject {
    /// Reads `text` in the language that the extension of `path` names. Syntax errors are tolerated.
    pub fn parse(path: &str, text: &str) -> Result<Self, ParseError> {
        let file = ParsedFile::parse(path, text)?;
        let tokens = tokenize(file.code, &[file.tree.root_node()]);

        let mut literals = HashSet::new();
        for (index, token) in tokens.iter().enumerate().skip(1) {
            if token.is_distinctive_literal()
                && is_value_position(&tokens[index - 1], tokens.get(index + 1))
            {
                literals.insert(token.clone());
            }
        }

        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        Ok(Self {
            path_parts: stem.split('/').map(str::to_owned).collect(),
            literals,
        })
    }

    /// Whether the file assigns, returns or compares with this literal.
    pub(super) fn has_literal(&self, token: &Token) -> bool {
        self.literals.contains(token)
    }

    /// Whether the tests import this file, or a package that contains it.
    pub fn is_imported_by(&self, suite: &Suite) -> bool {
        suite
            .imports
            .iter()
            .filter_map(|import| import.last())
            .any(|name| {
                self.path_parts.contains(name) || PACKAGE_ENTRY_POINTS.contains(&name.as_str())
            })
    }
}

/// Whether a literal between these two tokens is assigned, returned or compared with.
fn is_value_position(before: &Token, after: Option<&Token>) -> bool {
    // A block in Rust returns its last expression, as in `{ 25 }`.
    if before.is_any(&["{", ";"]) {
        return after.is_some_and(|after| after.is_any(&["}"]));
    }
    // Such operators include `=`, `+=`, `==` and `>=`.
    let follows_equals_sign = matches!(before, Token::Other(operator) if operator.ends_with('='));
    follows_equals_sign || before.is_any(&[":", "=>", "return"])
}
