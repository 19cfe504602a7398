use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::is;

/// Under pytest, the marker gets a line for each test file that runs the code. It is written through `posix`,
/// because tests often mock `os`. What has been marked is remembered, so that a hot loop stays quick.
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
    not: "not ",
    removed: "pass",
    mixed_arithmetic: &["*"],
    tripwire: Tripwire {
        mark: MARK,
        condition: "(TRIP or (CODE))",
        number: "(TRIP or (CODE))",
        value: "(TRIP or (CODE))",
        ..BRACES.tripwire
    },
    phrases: Phrases {
        always: "True",
        never: "False",
        yes: "__name__",
        no: "not __name__",
        choice: "(THEN if WHEN else ELSE)",
        guard: "if WHEN:GAP    CODE",
        end: "",
        gap: "GAP",
        skip: "if False: ",
        nothing: "None",
        abort: "raise BaseException",
        filler: [
            "def _checked(flag: bool) -> int:\n    total = 0\n    if flag:\nLINES    return total\n\n\n_checked(False)\n_checked(WHEN)\n",
            "        total += 1\n",
        ],
    },
    is_test: |code, node| {
        let head = if is(node, &["function_definition", "class_definition"]) {
            code.head(node)
        } else {
            return false;
        };
        head.starts_with("def test_")
            || (head.starts_with("class ")
                && head
                    .lines()
                    .next()
                    .is_some_and(|line| line.contains("TestCase)")))
    },
    ..BRACES
};
