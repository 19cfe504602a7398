//! The syntax of Swift, and how edits are written in it.

use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::{Phrases, Separator};
use crate::mutate::syntax::{descendants, is_kind};

pub static SWIFT: Language = Language {
    name: "swift",
    extensions: &["swift"],
    grammar: grammar!("swift", tree_sitter_swift::LANGUAGE),
    functions: &[
        "function_declaration",
        "init_declaration",
        "computed_property",
        "lambda_literal",
    ],
    blocks: &["statements"],
    binary: &[
        "equality_expression",
        "comparison_expression",
        "conjunction_expression",
        "disjunction_expression",
        "additive_expression",
        "multiplicative_expression",
        "infix_expression",
    ],
    unary: &["prefix_expression"],
    branches: &["if_statement", "guard_statement", "ternary_expression"],
    results: &["control_transfer_statement", "statements"],
    assignments: &["property_declaration", "assignment"],
    opaque: &["attribute", "directive"],
    tripwire: Tripwire {
        mark: r#"FileManager.default.createFile(atPath: "MARKER", contents: nil)"#,
        fail: None,
        import: "import Foundation; ",
        condition: "(TRIP, CODE).1",
        number: Some("(TRIP, CODE).1"),
        value: None,
        statement: "_ = TRIP; CODE",
    },
    phrases: Phrases {
        disguised_true: r#""".isEmpty"#,
        disguised_false: r#"!"".isEmpty"#,
        if_statement: "if WHEN { CODE }",
        terminator: "",
        separator: Separator::Inline("; "),
        skip_prefix: None,
        ..BRACES.phrases
    },
    can_remove,
    is_test,
    is_conditional,
    ..BRACES
};

/// Whether a statement has others beside it. A lone call may be an implicit return, and a `case`
/// may not be empty.
fn can_remove(_: Code, statement: Node) -> bool {
    statement
        .parent()
        .is_some_and(|block| block.named_child_count() > 1)
}

/// Whether a node is marked `@Test`, or is a class that extends `XCTestCase`.
fn is_test(code: Code, node: Node) -> bool {
    if !is_kind(node, &["class_declaration", "function_declaration"]) {
        return false;
    }
    let head = code.text_prefix(node);
    let first_line = head.lines().next().unwrap_or_default();
    first_line.starts_with("@Test") || first_line.contains("XCTestCase")
}

/// Whether a node is a whole file that has a directive such as `#if` anywhere.
///
/// The grammar does not nest code under `#if`, so any in the file makes all of it suspect.
fn is_conditional(_: Code, node: Node) -> bool {
    is_kind(node, &["source_file"]) && descendants(node).any(|inner| is_kind(inner, &["directive"]))
}
