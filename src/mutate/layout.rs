//! Spoils the spacing of some lines and changes nothing else.
//!
//! It is a control: a test command that rejects the result is judging the text, not the behaviour.

use tree_sitter::Node;

use super::splice::apply_changes;
use super::syntax::{children, is_comment, kind_contains, line_around};
use super::{Language, parse};

/// The new width of a line's first space. It takes the line past any limit on length.
const FIRST_GAP_WIDTH: usize = 200;
/// The new width of its other spaces.
const OTHER_GAP_WIDTH: usize = 2;

/// Words in the kinds of nodes inside which spaces may have a meaning.
const TEXT_KINDS: [&str; 6] = [
    "string",
    "heredoc",
    "regex",
    "jsx_",
    "token_tree",
    "expansion",
];

/// Returns the file with wider spaces between the tokens of each line whose text is `wanted`.
pub fn respaced(language: &Language, bytes: &[u8], wanted: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let Some(tree) = parse(language, bytes) else {
        return bytes.to_vec();
    };

    let mut changes = Vec::new();
    let mut current_row = None;
    let mut is_row_wanted = false;
    for pair in tokens(tree.root_node()).windows(2) {
        let gap = pair[0].end_byte()..pair[1].start_byte();
        if bytes.get(gap.clone()) != Some(b" ") {
            continue;
        }

        let row = pair[0].end_position().row;
        let mut width = OTHER_GAP_WIDTH;
        if current_row != Some(row) {
            current_row = Some(row);
            is_row_wanted = wanted(&bytes[line_around(bytes, gap.start)]);
            width = FIRST_GAP_WIDTH;
        }
        if is_row_wanted {
            changes.push((gap, " ".repeat(width)));
        }
    }
    apply_changes(bytes, changes)
}

/// Returns the tokens of a tree in source order. A comment or a piece of text counts as one.
fn tokens(root: Node<'_>) -> Vec<Node<'_>> {
    let mut tokens = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if kind_contains(node, &TEXT_KINDS) || is_comment(node) || node.child_count() == 0 {
            tokens.push(node);
        } else {
            pending.extend(children(node).into_iter().rev());
        }
    }
    tokens
}
