use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::{descendants, is};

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
        number: "(TRIP, CODE).1",
        value: "",
        statement: "_ = TRIP; CODE",
    },
    phrases: Phrases {
        yes: r#""".isEmpty"#,
        no: r#"!"".isEmpty"#,
        guard: "if WHEN { CODE }",
        end: "",
        gap: "; ",
        skip: "",
        ..BRACES.phrases
    },
    // A lone call may be an implicit return, and a `case` may not be empty.
    can_remove: |_, statement| {
        statement
            .parent()
            .is_some_and(|block| block.named_child_count() > 1)
    },
    is_test: |code, node| {
        let head = if is(node, &["class_declaration", "function_declaration"]) {
            code.head(node)
        } else {
            return false;
        };
        head.starts_with("@Test")
            || head
                .lines()
                .next()
                .is_some_and(|line| line.contains("XCTestCase"))
    },
    // The grammar does not nest code under `#if`, so any in the file makes all of it suspect.
    is_conditional: |_, node| {
        is(node, &["source_file"]) && descendants(node).any(|inner| is(inner, &["directive"]))
    },
    ..BRACES
};
