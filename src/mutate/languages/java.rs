use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::is;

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
        number: "(TRIP || true ? (CODE) : 0)",
        ..BRACES.tripwire
    },
    phrases: Phrases {
        abort: "if (true) { throw new Error(); }",
        ..BRACES.phrases
    },
    is_test: |code, node| {
        is(node, &["method_declaration"])
            && ["@Test", "@ParameterizedTest"]
                .iter()
                .any(|mark| code.head(node).starts_with(mark))
    },
    ..BRACES
};
