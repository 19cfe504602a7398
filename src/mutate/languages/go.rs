use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::{children, is, is_comment};

pub static GO: Language = Language {
    name: "go",
    extensions: &["go"],
    grammar: grammar!("go", tree_sitter_go::LANGUAGE),
    functions: &["function_declaration", "method_declaration", "func_literal"],
    blocks: &["statement_list"],
    assignments: &["short_var_declaration", "assignment_statement", "var_spec"],
    opaque: &["const_declaration", "array_type"],
    // An unused name or import does not compile, so the call stays and is never made.
    removed: "_ = func() { CALL }",
    tripwire: Tripwire {
        mark: r#"firedrillos.MkdirAll("MARKER", 0700)"#,
        fail: None,
        import: r#"; import firedrillos "os""#,
        condition: "(TRIP == nil && (CODE))",
        number: "",
        value: "",
        statement: "_ = TRIP; CODE",
    },
    phrases: Phrases {
        // The names in a condition must stay in use.
        never: "false && (CODE)",
        yes: "len([]int{}) == 0",
        no: "len([]int{}) > 0",
        choice: "",
        guard: "if WHEN { CODE }",
        end: "",
        gap: "; ",
        skip: "",
        abort: "panic(0);",
        ..BRACES.phrases
    },
    // Without a closing `panic`, a function would lack its return.
    can_remove: |code, statement| !code.head(statement).starts_with("panic("),
    is_conditional: |code, node| {
        let is_constraint = |line: &tree_sitter::Node| {
            is_comment(*line)
                && ["//go:build", "// +build"]
                    .iter()
                    .any(|start| code.head(*line).starts_with(start))
        };
        is(node, &["source_file"]) && children(node).iter().any(is_constraint)
    },
    ..BRACES
};
