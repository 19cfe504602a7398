//! Reads the comment `firedrill: ignore REASON`, which excuses code from mutation.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::Node;

use super::language::Code;
use super::syntax::{descendants, is_comment};
use crate::text::pattern;

/// The reason for skipping code that such a comment excuses.
pub const IGNORED: &str = "ignored";

/// The words of an ignore comment, anywhere in a file.
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)firedrill[:\s-]+ignore").expect("a valid pattern"));

/// Whether a file may hold an ignore comment. This quick test spares parsing most files.
pub fn may_have_ignores(bytes: &[u8]) -> bool {
    MENTION.is_match(bytes)
}

/// What the ignore comments of one file say. Rows count from 0.
#[derive(Default)]
pub struct Ignores {
    excused_rows: HashSet<usize>,
    /// The rows of comments that give no reason, and so excuse nothing.
    pub unexplained_rows: Vec<usize>,
}

impl Ignores {
    /// Reads a file's ignore comments. One that follows code excuses its own line, and one that
    /// starts a line excuses the next line of code.
    pub fn find(code: Code, root: Node) -> Self {
        let mut ignores = Self::default();
        if !may_have_ignores(code.bytes) {
            return ignores;
        }

        // Such as `// firedrill: ignore only a tuning value`. The group is the reason.
        let ignore_comment = pattern!(r"(?i)^\W*firedrill[:\s-]+ignore(?:-next-line|-line)?\b(.*)");
        let lines: Vec<&[u8]> = code.bytes.split(|byte| *byte == b'\n').collect();
        for comment in descendants(root).filter(|node| is_comment(*node)) {
            let text = code.text(comment);
            let Some(found) = ignore_comment.captures(&text) else {
                continue;
            };
            let row = comment.start_position().row;
            let has_reason = found[1].contains(char::is_alphanumeric);
            if !has_reason {
                ignores.unexplained_rows.push(row);
            } else if code.starts_its_line(comment) {
                let first = row + 1;
                let preamble = lines[first..]
                    .iter()
                    .take_while(|line| is_preamble(code, line))
                    .count();
                ignores.excused_rows.extend(first..=first + preamble);
            } else {
                ignores.excused_rows.insert(row);
            }
        }
        ignores
    }

    /// Whether a row is excused. A function that starts on such a row is excused as a whole.
    pub fn excuses(&self, row: usize) -> bool {
        self.excused_rows.contains(&row)
    }
}

/// Whether a line may stand between an ignore comment and its code: it is blank, or is a comment,
/// an attribute or a decorator.
fn is_preamble(code: Code, line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.is_empty()
        || [code.language.comment, "#[", "@"]
            .iter()
            .any(|prefix| line.starts_with(prefix.as_bytes()))
}
