//! The syntax of Kotlin, and how edits are written in it.

use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::{Phrases, Separator};
use crate::mutate::syntax::{is_kind, named_children};

pub static KOTLIN: Language = Language {
    name: "kotlin",
    extensions: &["kt"],
    grammar: grammar!("kotlin", tree_sitter_kotlin_ng::LANGUAGE),
    functions: &[
        "function_declaration",
        "anonymous_function",
        "anonymous_initializer",
        "secondary_constructor",
        "getter",
        "setter",
        "lambda_literal",
    ],
    branches: &["if_expression"],
    results: &["return_expression", "function_body"],
    assignments: &["property_declaration", "assignment"],
    opaque: &["annotation"],
    mixed_arithmetic: &["+"],
    tripwire: Tripwire {
        mark: r#"java.io.File("MARKER").mkdir()"#,
        condition: "((TRIP || true) && (CODE))",
        number: Some("run { TRIP; CODE }"),
        ..BRACES.tripwire
    },
    phrases: Phrases {
        ternary: Some("(if (WHEN) THEN else ELSE)"),
        terminator: "",
        separator: Separator::Inline("; "),
        ..BRACES.phrases
    },
    can_remove,
    is_test,
    ..BRACES
};

/// Whether a statement is not the value of its block. The last call of a branch may be that, but
/// the last call of a function's body is not.
fn can_remove(_: Code, statement: Node) -> bool {
    let Some(block) = statement.parent() else {
        return false;
    };
    let is_function_body = block
        .parent()
        .is_some_and(|holder| is_kind(holder, &["function_body"]));
    is_function_body || named_children(block).last() != Some(&statement)
}

/// Whether a node is a function whose first annotation marks a test.
fn is_test(code: Code, node: Node) -> bool {
    is_kind(node, &["function_declaration"]) && code.text_prefix(node).starts_with("@Test")
}
