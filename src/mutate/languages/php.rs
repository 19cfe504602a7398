//! The syntax of PHP, and how edits are written in it.

use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;

pub static PHP: Language = Language {
    name: "php",
    extensions: &["php"],
    interpreters: &["php"],
    grammar: grammar!("php", tree_sitter_php::LANGUAGE_PHP),
    is_compiled: false,
    runs_top_level: true,
    functions: &[
        "function_definition",
        "method_declaration",
        "anonymous_function",
        "arrow_function",
    ],
    blocks: &["compound_statement", "colon_block", "program"],
    unary: &["unary_op_expression"],
    branches: &["if_statement", "else_if_clause", "conditional_expression"],
    calls: &[
        "function_call_expression",
        "member_call_expression",
        "scoped_call_expression",
        "nullsafe_member_call_expression",
    ],
    results: &["return_statement", "arrow_function"],
    assignments: &["assignment_expression", "augmented_assignment_expression"],
    opaque: &[
        "const_declaration",
        "property_declaration",
        "attribute_list",
        "formal_parameters",
        "function_static_declaration",
        "nowdoc",
    ],
    numeric_arithmetic: &["-", "*", "/"],
    phrases: Phrases {
        disguised_true: "PHP_INT_SIZE > 0",
        disguised_false: "PHP_INT_SIZE < 0",
        null: Some("null"),
        abort: Some(r"throw new \Error();"),
        ..BRACES.phrases
    },
    tripwire: Tripwire {
        mark: r#"\touch("MARKER")"#,
        condition: "(TRIP ? (CODE) : null)",
        number: Some("(TRIP ? (CODE) : null)"),
        value: Some("(TRIP ? (CODE) : null)"),
        ..BRACES.tripwire
    },
    ..BRACES
};
