//! The syntax of C and C++, and how edits are written in them.

use tree_sitter::Node;

use super::{BRACES, Language, is_preprocessor_if};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::Phrases;

/// What C and C++ share.
const FAMILY: Language = Language {
    functions: &["function_definition", "lambda_expression"],
    blocks: &["compound_statement"],
    assignments: &["init_declarator", "assignment_expression"],
    opaque: &[
        "array_declarator",
        "enumerator_list",
        "template_argument_list",
        "static_assert_declaration",
        "sizeof_expression",
    ],
    // C89 has no line comments, and the call may hold a block comment.
    removed_statement: "if (0) { CODE }",
    numeric_arithmetic: &["*", "/"],
    tripwire: Tripwire {
        // A name of our own for mkdir needs no header, and cannot clash with the one in a header.
        mark: r#"(void) __extension__ ({ extern int firedrill_mark(const char *, unsigned) __asm__("mkdir"); firedrill_mark("MARKER", 0700); })"#,
        ..BRACES.tripwire
    },
    phrases: Phrases {
        always: "1",
        never: "0",
        disguised_true: "sizeof(char) == 1",
        disguised_false: "sizeof(char) == 0",
        skip_prefix: Some("if (0) "),
        ..BRACES.phrases
    },
    is_conditional: is_preprocessor_if,
    ..BRACES
};

pub static C: Language = Language {
    name: "c",
    extensions: &["c", "h"],
    grammar: grammar!("c", tree_sitter_c::LANGUAGE),
    ..FAMILY
};

pub static CPP: Language = Language {
    name: "cpp",
    extensions: &["cc", "cpp", "cxx", "hh", "hpp", "hxx"],
    grammar: grammar!("cpp", tree_sitter_cpp::LANGUAGE),
    removed_statement: "// CODE",
    // Any sign may be overloaded.
    numeric_arithmetic: &[],
    is_test,
    ..FAMILY
};

/// Whether a node is a test such as GoogleTest's `TEST(Suite, Name) { … }`, which parses as a
/// function.
fn is_test(code: Code, node: Node) -> bool {
    node.kind() == "function_definition" && code.text_prefix(node).starts_with("TEST")
}
