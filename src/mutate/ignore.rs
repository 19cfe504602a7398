//! The comment `firedrill: ignore REASON`, which excuses code from mutation.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::language::Code;
use super::syntax::{descendants, is_comment};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\W*firedrill[:\s-]+ignore(?:-next-line|-line)?\b(.*)")
        .expect("a valid pattern")
});
static MENTION: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
    regex::bytes::Regex::new(r"(?i-u)firedrill[:\s-]+ignore").expect("a valid pattern")
});

/// Rows count from 0.
#[derive(Default)]
pub struct Ignores {
    /// The rows that are excused, along with any function that starts on one.
    pub rows: HashSet<usize>,
    /// The rows of comments that give no reason, and so excuse nothing.
    pub unexplained: Vec<usize>,
}

/// A quick test that spares parsing most files.
pub fn may_have_ignores(bytes: &[u8]) -> bool {
    MENTION.is_match(bytes)
}

impl Ignores {
    pub fn find(code: Code, root: Node) -> Self {
        let mut ignores = Self::default();
        if !may_have_ignores(code.bytes) {
            return ignores;
        }
        let lines: Vec<&[u8]> = code
            .bytes
            .split(|byte| *byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .collect();
        let is_preamble = |line: &[u8]| {
            line.is_empty()
                || [code.language.comment, "#[", "@"]
                    .iter()
                    .any(|start| line.starts_with(start.as_bytes()))
        };
        for comment in descendants(root).filter(|node| is_comment(*node)) {
            let text = code.text(comment);
            let Some(found) = COMMENT.captures(&text) else {
                continue;
            };
            let row = comment.start_position().row;
            if !found[1].contains(char::is_alphanumeric) {
                ignores.unexplained.push(row);
            } else if code.starts_its_line(comment) {
                let preamble = lines[row + 1..]
                    .iter()
                    .take_while(|line| is_preamble(line))
                    .count();
                ignores.rows.extend(row + 1..=row + 1 + preamble);
            } else {
                ignores.rows.insert(row);
            }
        }
        ignores
    }
}
