use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::is;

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
    removed: "nil",
    mixed_arithmetic: &["*"],
    tripwire: Tripwire {
        mark: r#"::File.write("MARKER", "")"#,
        condition: "(TRIP; CODE)",
        number: "(TRIP; CODE)",
        value: "(TRIP; CODE)",
        ..BRACES.tripwire
    },
    phrases: Phrases {
        yes: r#""".empty?"#,
        no: r#"!"".empty?"#,
        choice: "(WHEN ? (THEN) : (ELSE))",
        guard: "if WHEN then CODE end",
        end: "",
        gap: "; ",
        skip: "false and ",
        nothing: "nil",
        abort: "raise Exception;",
        filler: [
            "def checked(flag)\n  total = 0\n  if flag\nLINES  end\n  total\nend\n\nchecked(false)\nchecked(WHEN)\n",
            "    total += 1\n",
        ],
        ..BRACES.phrases
    },
    is_test: |code, node| {
        is(node, &["class"])
            && node
                .child_by_field_name("superclass")
                .is_some_and(|parent| code.head(parent).contains("Test"))
    },
    ..BRACES
};
