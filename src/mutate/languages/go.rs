//! The syntax of Go, and how edits are written in it.

use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::{Phrases, Separator};
use crate::mutate::syntax::{children, is_comment, is_kind};

pub static GO: Language = Language {
    name: "go",
    extensions: &["go"],
    grammar: grammar!("go", tree_sitter_go::LANGUAGE),
    functions: &["function_declaration", "method_declaration", "func_literal"],
    blocks: &["statement_list"],
    assignments: &["short_var_declaration", "assignment_statement", "var_spec"],
    opaque: &["const_declaration", "array_type"],
    // An unused name or import does not compile, so the call stays and is never made.
    removed_statement: "_ = func() { CODE }",
    tripwire: Tripwire {
        mark: r#"firedrillos.MkdirAll("MARKER", 0700)"#,
        fail: None,
        import: r#"; import firedrillos "os""#,
        condition: "(TRIP == nil && (CODE))",
        number: None,
        value: None,
        statement: "_ = TRIP; CODE",
    },
    phrases: Phrases {
        // The names in a condition must stay in use.
        never: "false && (CODE)",
        disguised_true: "len([]int{}) == 0",
        disguised_false: "len([]int{}) > 0",
        ternary: None,
        if_statement: "if WHEN { CODE }",
        terminator: "",
        separator: Separator::Inline("; "),
        skip_prefix: None,
        abort: Some("panic(0);"),
        ..BRACES.phrases
    },
    can_remove,
    is_conditional,
    ..BRACES
};

/// Whether a statement is anything but a `panic`, without which a function may lack its return.
fn can_remove(code: Code, statement: Node) -> bool {
    !code.text_prefix(statement).starts_with("panic(")
}

/// Whether a node is a whole file that has a build constraint, such as `//go:build linux`.
fn is_conditional(code: Code, node: Node) -> bool {
    is_kind(node, &["source_file"])
        && children(node).into_iter().any(|child| {
            is_comment(child) && code.starts_with_any(child, &["//go:build", "// +build"])
        })
}
