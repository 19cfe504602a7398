//! The syntax of Java, and how edits are written in it.

use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::is_kind;

pub static JAVA: Language = Language {
    name: "java",
    extensions: &["java"],
    grammar: grammar!("java", tree_sitter_java::LANGUAGE),
    functions: &[
        "method_declaration",
        "constructor_declaration",
        "compact_constructor_declaration",
        "lambda_expression",
    ],
    blocks: &["block", "constructor_body"],
    calls: &["method_invocation"],
    results: &["return_statement", "lambda_expression"],
    opaque: &["annotation", "switch_label"],
    numeric_arithmetic: &["-", "*", "/"],
    mixed_arithmetic: &["+"],
    tripwire: Tripwire {
        mark: r#"new java.io.File("MARKER").mkdir()"#,
        condition: "((TRIP || true) && (CODE))",
        number: Some("(TRIP || true ? (CODE) : 0)"),
        ..BRACES.tripwire
    },
    phrases: Phrases {
        abort: Some("if (true) { throw new Error(); }"),
        ..BRACES.phrases
    },
    is_test,
    ..BRACES
};

/// Whether a node is a method whose first annotation marks a JUnit test.
fn is_test(code: Code, node: Node) -> bool {
    is_kind(node, &["method_declaration"])
        && code.starts_with_any(node, &["@Test", "@ParameterizedTest"])
}
