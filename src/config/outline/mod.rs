//! The outline of a YAML document: a tree of untyped nodes, each of which knows its line.
//!
//! Every YAML file is parsed into an outline before serde_yaml reads its values. serde_yaml gives
//! no line for a value that parses, lets the last of two equal keys win, and expands aliases
//! without a limit. The outline makes up for all three.

mod parser;
mod size;

use std::sync::Arc;

pub use parser::parse;
use size::Size;

/// The ways to write null in YAML.
const NULL_SPELLINGS: [&str; 5] = ["", "~", "null", "Null", "NULL"];

/// A scalar, a list or a map. An alias shares the node of its anchor.
#[derive(Debug)]
pub struct Node {
    /// The line on which it starts, counted from 1.
    pub line: usize,
    pub value: Value,
    /// Its tag, such as `!secret`, unless that is one of the standard `!!` tags.
    pub tag: Option<String>,
    size: Size,
}

#[derive(Debug)]
pub enum Value {
    Scalar {
        text: String,
        /// Whether it is written bare, and so may be a number, a boolean or null. With quotes, as a
        /// block, or with `!!str` or a custom tag, it is a string.
        plain: bool,
    },
    List(Vec<Arc<Node>>),
    /// Keys with their values, in the order of the file.
    Map(Vec<(Arc<Node>, Arc<Node>)>),
}

/// Why a text cannot be used as YAML.
#[derive(Debug, PartialEq)]
pub struct Problem {
    pub line: usize,
    pub cause: String,
}

impl Problem {
    fn new(line: usize, cause: impl Into<String>) -> Self {
        Self {
            line,
            cause: cause.into(),
        }
    }
}

impl Node {
    /// Returns the text of a scalar, or `None` for a list or a map.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Whether this is null, as the missing value in `key:` is.
    pub fn is_null(&self) -> bool {
        match &self.value {
            Value::Scalar { text, plain: true } => NULL_SPELLINGS.contains(&text.as_str()),
            _ => false,
        }
    }

    /// Returns the items of a list. Any other node has none.
    pub fn items(&self) -> &[Arc<Node>] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Returns the entries of a map, each as the key, the key's line and the value. Any other node
    /// has none.
    pub fn entries(&self) -> impl Iterator<Item = (&str, usize, &Node)> {
        let entries = match &self.value {
            Value::Map(entries) => &entries[..],
            _ => &[],
        };
        entries
            .iter()
            .map(|(key, value)| (key.text().unwrap_or_default(), key.line, &**value))
    }

    /// Looks `key` up in a map, and returns the key's line and the value.
    pub fn get(&self, key: &str) -> Option<(usize, &Node)> {
        let (_, line, value) = self.entries().find(|(name, ..)| *name == key)?;
        Some((line, value))
    }

    /// Returns the first node that has a tag: this one, or an item or value at any depth below it.
    pub fn first_tagged(&self) -> Option<&Node> {
        if self.tag.is_some() {
            return Some(self);
        }
        match &self.value {
            Value::Scalar { .. } => None,
            Value::List(items) => items.iter().find_map(|item| item.first_tagged()),
            Value::Map(entries) => entries.iter().find_map(|(_, value)| value.first_tagged()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the problem for which this text is refused.
    fn problem(text: &str) -> Problem {
        parse(text).unwrap_err()
    }

    fn nested_lists(levels: usize) -> String {
        format!("{}{}", "[".repeat(levels), "]".repeat(levels))
    }

    #[test]
    fn keys_and_items_know_their_lines() {
        let root = parse("# note\r\nlist:\r\n  - a\r\n  - !secrets/**\r\n\r\n# end\r\nlast: 1\r\n")
            .unwrap();
        let (line, list) = root.get("list").unwrap();
        assert_eq!(line, 2);
        assert_eq!(list.items()[0].line, 3);

        let tagged = root.first_tagged().unwrap();
        assert_eq!(tagged.line, 4);
        assert_eq!(tagged.tag.as_deref(), Some("!secrets/**"));
        assert_eq!(tagged.text(), Some(""));
    }

    #[test]
    fn what_serde_yaml_would_let_through_is_refused() {
        assert_eq!(
            problem("a:\n  b: 1\n  b: 2\n"),
            Problem::new(3, "duplicate key `b`")
        );
        assert_eq!(problem("a: 1\n---\na: 2\n").line, 2);
        assert_eq!(problem("# nothing\n").cause, "the file is empty");
        assert!(problem("a:\n  - **/x\n").cause.contains("needs quotes"));
    }

    #[test]
    fn the_error_names_the_limit_that_was_passed() {
        assert!(parse(&nested_lists(64)).is_ok());
        assert!(problem(&nested_lists(65)).cause.contains("64 levels"));

        // Each list holds the one before it ten times.
        let mut bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n".to_owned();
        for n in 1..10 {
            bomb += &format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
        }
        assert!(problem(&bomb).cause.contains("200,000 nodes"));

        let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(200));
        assert!(problem(&wide).cause.contains("16 MiB"));
    }
}
