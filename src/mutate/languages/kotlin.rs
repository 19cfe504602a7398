use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::is;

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
        number: "run { TRIP; CODE }",
        ..BRACES.tripwire
    },
    phrases: Phrases {
        choice: "(if (WHEN) THEN else ELSE)",
        end: "",
        gap: "; ",
        ..BRACES.phrases
    },
    // The last call of a branch may be its value; that of a function's body is not.
    can_remove: |code, statement| {
        let in_function = statement
            .parent()
            .and_then(|block| block.parent())
            .is_some_and(|holder| is(holder, &["function_body"]));
        in_function || crate::mutate::operators::is_not_last(code, statement)
    },
    is_test: |code, node| {
        is(node, &["function_declaration"]) && code.head(node).starts_with("@Test")
    },
    ..BRACES
};
