use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::syntax::is;

/// Under pytest, the marker gets a folder for each test file that runs the code, with `|` for `/`.
/// What has been marked is remembered, so that a hot loop stays quick.
const MARK: &str = concat!(
    r#"(lambda os, seen: (lambda path: None if path in seen else "#,
    r#"os.makedirs("MARKER/" + path[1].replace("/", "|")[:200], exist_ok=True) or seen.add(path))"#,
    r#"(("MARKER", os.getenv("PYTEST_CURRENT_TEST", "").partition("::")[0])))"#,
    r#"(__import__("os"), __import__("sys").__dict__.setdefault("firedrill_marked", {0}))"#,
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
    not: "not ",
    removed: "pass",
    mixed_arithmetic: &["*"],
    tripwire: Tripwire { mark: MARK, condition: "(TRIP or (CODE))", number: "(TRIP or (CODE))", ..BRACES.tripwire },
    is_test: |code, node| {
        let head = if is(node, &["function_definition", "class_definition"]) { code.head(node) } else { return false };
        head.starts_with("def test_")
            || (head.starts_with("class ") && head.lines().next().is_some_and(|line| line.contains("TestCase)")))
    },
    ..BRACES
};
