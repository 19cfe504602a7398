//! Helpers for syntax trees and lines of source text that do not depend on the language.

use std::ops::Range;

use tree_sitter::Node;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Returns all children of a node, including punctuation, keywords and comments.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

/// Returns the named children of a node, without comments.
pub fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| !is_comment(*child))
        .collect()
}

/// Returns the nodes around this one, from its parent to the root.
pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

/// Returns the node itself, and then its [`ancestors`].
pub(super) fn self_and_ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::once(node).chain(ancestors(node))
}

/// Returns the node and everything below it, in source order.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(children(next).into_iter().rev());
        Some(next)
    })
}

/// Whether a node is of one of these kinds. A keyword that is spelt like a kind does not count.
pub fn is_kind(node: Node, kinds: &[&str]) -> bool {
    node.is_named() && kinds.contains(&node.kind())
}

/// Whether the name of a node's kind contains one of these words. Grammars name the same thing
/// in slightly different ways.
pub(super) fn kind_contains(node: Node, words: &[&str]) -> bool {
    let kind = node.kind();
    words.iter().any(|word| kind.contains(word))
}

pub fn is_comment(node: Node) -> bool {
    node.kind().ends_with("comment")
}

/// Whether a node is a whole string literal, and not a piece of one.
pub fn is_string(node: Node) -> bool {
    is_kind(node, &["string", "template_string", "encapsed_string"])
        || (node.is_named() && node.kind().ends_with("string_literal"))
}

/// Returns the expression inside any number of parentheses.
pub fn without_parentheses(node: Node<'_>) -> Node<'_> {
    let is_wrapper = node.kind().starts_with("parenthesized_")
        || is_kind(node, &["condition_clause", "tuple_expression"]);
    if is_wrapper && let [inner] = named_children(node)[..] {
        return without_parentheses(inner);
    }
    node
}

/// Returns the range of the line that holds offset `at`, without its ending or a byte order mark.
pub fn line_around(bytes: &[u8], at: usize) -> Range<usize> {
    let start = match bytes[..at].iter().rposition(|byte| *byte == b'\n') {
        Some(newline) => newline + 1,
        None if bytes.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len().min(at),
        None => 0,
    };
    let end = bytes[at..]
        .iter()
        .position(|byte| matches!(byte, b'\n' | b'\r'))
        .map_or(bytes.len(), |length| at + length);
    start..end
}

/// Returns the line ending that a file uses, going by its first line.
pub fn newline(bytes: &[u8]) -> &'static str {
    match bytes.get(line_around(bytes, 0).end) {
        Some(b'\r') => "\r\n",
        _ => "\n",
    }
}

/// Returns the white space at the start of the line that holds offset `at`.
pub(super) fn indent(bytes: &[u8], at: usize) -> &[u8] {
    let line = &bytes[line_around(bytes, at)];
    &line[..line.len() - line.trim_ascii_start().len()]
}

/// Returns the file's line ending, followed by the indent of the line that holds offset `at`.
pub fn line_break(bytes: &[u8], at: usize) -> String {
    let indent = String::from_utf8_lossy(indent(bytes, at));
    format!("{}{indent}", newline(bytes))
}

/// Returns how many line breaks a text holds.
pub(super) fn count_newlines(text: &[u8]) -> usize {
    text.iter().filter(|byte| **byte == b'\n').count()
}
