//! Spoiling the layout of some lines and nothing else. Whatever rejects that is judging the text.

use tree_sitter::Node;

use super::equivalent_edits::{Change, changed};
use super::syntax::{children, is_comment, line_around};
use super::{Language, parse};

/// Past any limit on the length of a line.
const PADDING: usize = 200;

/// Widens the spaces between tokens on the lines whose text is `wanted`.
pub fn respaced(language: &Language, bytes: &[u8], wanted: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let Some(tree) = parse(language, bytes) else {
        return bytes.to_vec();
    };
    let mut changes: Vec<Change> = Vec::new();
    let (mut padded, mut last) = (None, (usize::MAX, false));
    let mut wanted = |at: usize, row: usize| {
        if last.0 != row {
            last = (row, wanted(&bytes[line_around(bytes, at)]));
        }
        last.1
    };
    for pair in tokens(tree.root_node()).windows(2) {
        let gap = pair[0].end_byte()..pair[1].start_byte();
        if bytes.get(gap.clone()) == Some(b" ") && wanted(gap.start, pair[0].end_position().row) {
            let row = Some(pair[0].end_position().row);
            changes.push((
                gap,
                " ".repeat(if std::mem::replace(&mut padded, row) == row {
                    2
                } else {
                    PADDING
                }),
            ));
        }
    }
    changed(bytes, changes)
}

/// Text, in which spaces count, is one token.
fn tokens(root: Node<'_>) -> Vec<Node<'_>> {
    let (mut tokens, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        let is_text = [
            "string",
            "heredoc",
            "regex",
            "jsx_",
            "token_tree",
            "expansion",
        ]
        .iter()
        .any(|word| node.kind().contains(word));
        if is_text || is_comment(node) || node.child_count() == 0 {
            tokens.push(node);
        } else {
            pending.extend(children(node).into_iter().rev());
        }
    }
    tokens
}
