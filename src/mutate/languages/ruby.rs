//! The syntax of Ruby, and how edits are written in it.

use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::{Filler, Phrases, Separator};
use crate::mutate::syntax::is_kind;

pub static RUBY: Language = Language {
    name: "ruby",
    extensions: &["rb"],
    interpreters: &["ruby"],
    grammar: grammar!("ruby", tree_sitter_ruby::LANGUAGE),
    comment: "#",
    is_compiled: false,
    runs_top_level: true,
    functions: &["method", "singleton_method"],
    blocks: &[
        "program",
        "body_statement",
        "block_body",
        "then",
        "else",
        "do",
        "begin",
    ],
    binary: &["binary"],
    unary: &["unary"],
    branches: &[
        "if",
        "elsif",
        "unless",
        "if_modifier",
        "unless_modifier",
        "conditional",
    ],
    calls: &["call"],
    results: &["return", "body_statement", "then", "else"],
    assignments: &["assignment", "operator_assignment"],
    opaque: &["subshell"],
    removed_statement: "nil",
    mixed_arithmetic: &["*"],
    tripwire: Tripwire {
        mark: r#"::File.write("MARKER", "")"#,
        condition: "(TRIP; CODE)",
        number: Some("(TRIP; CODE)"),
        value: Some("(TRIP; CODE)"),
        ..BRACES.tripwire
    },
    phrases: Phrases {
        disguised_true: r#""".empty?"#,
        disguised_false: r#"!"".empty?"#,
        ternary: Some("(WHEN ? (THEN) : (ELSE))"),
        if_statement: "if WHEN then CODE end",
        terminator: "",
        separator: Separator::Inline("; "),
        skip_prefix: Some("false and "),
        null: Some("nil"),
        abort: Some("raise Exception;"),
        filler: Some(Filler {
            function: "def checked(flag)\n  total = 0\n  if flag\nLINES  end\n  total\nend\n\nchecked(false)\nchecked(WHEN)\n",
            line: "    total += 1\n",
        }),
        ..BRACES.phrases
    },
    is_test,
    ..BRACES
};

/// Whether a node is a class that extends one such as `Minitest::Test`.
fn is_test(code: Code, node: Node) -> bool {
    is_kind(node, &["class"])
        && node
            .child_by_field_name("superclass")
            .is_some_and(|superclass| code.text_prefix(superclass).contains("Test"))
}
