//! The syntax of C#, and how edits are written in it.

use tree_sitter::Node;

use super::{BRACES, Language, is_preprocessor_if};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::is_kind;

pub static CSHARP: Language = Language {
    name: "csharp",
    extensions: &["cs"],
    grammar: grammar!("csharp", tree_sitter_c_sharp::LANGUAGE),
    functions: &[
        "method_declaration",
        "constructor_declaration",
        "local_function_statement",
        "operator_declaration",
        "property_declaration",
        "lambda_expression",
    ],
    unary: &["prefix_unary_expression"],
    calls: &["invocation_expression"],
    results: &[
        "return_statement",
        "arrow_expression_clause",
        "lambda_expression",
    ],
    opaque: &[
        "attribute_list",
        "constant_pattern",
        "relational_pattern",
        "parameter_list",
    ],
    mixed_arithmetic: &["+"],
    tripwire: Tripwire {
        mark: r#"global::System.IO.Directory.CreateDirectory("MARKER")"#,
        condition: "(TRIP != null && (CODE))",
        number: Some("(TRIP != null ? (CODE) : 0)"),
        ..BRACES.tripwire
    },
    phrases: Phrases {
        disguised_true: r#""".Length == 0"#,
        disguised_false: r#""".Length > 0"#,
        abort: Some("if (true) { throw new global::System.Exception(); }"),
        ..BRACES.phrases
    },
    is_test,
    is_conditional: is_preprocessor_if,
    ..BRACES
};

/// Whether a node is a method whose first attribute marks a test in xUnit, NUnit or MSTest.
fn is_test(code: Code, node: Node) -> bool {
    is_kind(node, &["method_declaration"])
        && code.starts_with_any(node, &["[Fact", "[Theory", "[Test"])
}
