use super::{BRACES, Language, is_preprocessed};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::is;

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
        number: "(TRIP != null ? (CODE) : 0)",
        ..BRACES.tripwire
    },
    phrases: Phrases {
        yes: r#""".Length == 0"#,
        no: r#""".Length > 0"#,
        abort: "if (true) { throw new global::System.Exception(); }",
        ..BRACES.phrases
    },
    is_test: |code, node| {
        is(node, &["method_declaration"])
            && ["[Fact", "[Theory", "[Test"]
                .iter()
                .any(|mark| code.head(node).starts_with(mark))
    },
    is_conditional: is_preprocessed,
    ..BRACES
};
