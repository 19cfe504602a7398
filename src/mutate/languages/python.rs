//! The syntax of Python, and how edits are written in it.

use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::{Filler, Phrases, Separator};
use crate::mutate::syntax::is_kind;

/// An expression that creates the file `MARKER`, and whose value is `None`.
///
/// Under pytest, the marker gets a line for each test file that runs the code. It is written
/// through `posix`, because tests often mock `os`. What has been marked is remembered, so that a
/// hot loop stays quick.
const MARK: &str = concat!(
    r#"(lambda px, seen, mark: None if mark in seen else "#,
    r#"(lambda fd: [px.write(fd, mark[1].encode() + b"\n"), px.close(fd), seen.add(mark)][2])"#,
    r#"(px.open(mark[0], px.O_WRONLY | px.O_CREAT | px.O_APPEND)))"#,
    r#"(__import__("posix"), __import__("sys").__dict__.setdefault("firedrill_marked", {0}), "#,
    r#"("MARKER", __import__("os").environ.get("PYTEST_CURRENT_TEST", "").partition("::")[0]))"#,
);

pub static PYTHON: Language = Language {
    name: "python",
    extensions: &["py"],
    interpreters: &["python", "pytest"],
    grammar: grammar!("python", tree_sitter_python::LANGUAGE),
    comment: "#",
    is_compiled: false,
    runs_top_level: true,
    functions: &["function_definition"],
    blocks: &["block", "module"],
    binary: &["comparison_operator", "boolean_operator", "binary_operator"],
    unary: &["not_operator"],
    branches: &["if_statement", "elif_clause", "conditional_expression"],
    calls: &["call"],
    results: &["return_statement", "lambda"],
    assignments: &["assignment", "augmented_assignment"],
    opaque: &["type", "decorator", "case_pattern"],
    negation: Some("not "),
    removed_statement: "pass",
    mixed_arithmetic: &["*"],
    tripwire: Tripwire {
        mark: MARK,
        condition: "(TRIP or (CODE))",
        number: Some("(TRIP or (CODE))"),
        value: Some("(TRIP or (CODE))"),
        ..BRACES.tripwire
    },
    phrases: Phrases {
        always: "True",
        never: "False",
        disguised_true: "__name__",
        disguised_false: "not __name__",
        ternary: Some("(THEN if WHEN else ELSE)"),
        if_statement: "if WHEN:GAP    CODE",
        terminator: "",
        separator: Separator::LineBreak,
        skip_prefix: Some("if False: "),
        null: Some("None"),
        abort: Some("raise BaseException"),
        filler: Some(Filler {
            function: "def _checked(flag: bool) -> int:\n    total = 0\n    if flag:\nLINES    return total\n\n\n_checked(False)\n_checked(WHEN)\n",
            line: "        total += 1\n",
        }),
    },
    is_test,
    ..BRACES
};

/// Whether a node is a function named `test_…`, or a class that extends a `TestCase`.
fn is_test(code: Code, node: Node) -> bool {
    if !is_kind(node, &["function_definition", "class_definition"]) {
        return false;
    }
    let head = code.text_prefix(node);
    let first_line = head.lines().next().unwrap_or_default();
    first_line.starts_with("def test_")
        || (first_line.starts_with("class ") && first_line.contains("TestCase)"))
}
