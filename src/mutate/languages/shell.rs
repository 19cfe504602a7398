use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::edit::{Edit, Operator, Shape};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::operators::swapped;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::{ancestors, children, descendants, is, parts};

/// A redirection creates the marker without changing `$?`.
const GROUP: &str = "{ CODE; } TRIP";

pub static SHELL: Language = Language {
    name: "shell",
    extensions: &["sh", "bash"],
    interpreters: &["sh", "bash", "dash"],
    grammar: grammar!("shell", tree_sitter_bash::LANGUAGE),
    comment: "#",
    is_compiled: false,
    runs_top_level: true,
    functions: &["function_definition"],
    blocks: &[
        "program",
        "compound_statement",
        "do_group",
        "if_statement",
        "elif_clause",
        "else_clause",
    ],
    binary: &[],
    unary: &[],
    branches: &["if_statement", "elif_clause", "list"],
    calls: &["command"],
    results: &[],
    assignments: &[],
    not: "",
    removed: ":",
    tripwire: Tripwire {
        mark: r#"9>"MARKER""#,
        fail: None,
        import: "",
        condition: GROUP,
        number: GROUP,
        value: GROUP,
        statement: GROUP,
    },
    phrases: Phrases {
        // Unlike `if`, `case` leaves `$?` alone.
        never: "",
        yes: "[0-9]*",
        no: "none",
        choice: "case $$ in WHEN) THEN ;; *) ELSE ;; esac",
        guard: "case $$ in WHEN) CODE ;; esac",
        skip: "",
        abort: "exit 1;",
        ..BRACES.phrases
    },
    // Without a `cd` or a `set -e`, what follows could do harm, so only the script's own functions go.
    can_remove: |code, call| {
        let defines_it = |node: Node| {
            is(node, &["function_definition"])
                && code.function_name(node) == Some(code.callee(call))
        };
        ancestors(call)
            .last()
            .is_some_and(|root| children(root).into_iter().any(defines_it))
    },
    own_edit,
    ..BRACES
};

const COMMANDS: [&str; 6] = [
    "test_command",
    "command",
    "list",
    "negated_command",
    "declaration_command",
    "variable_assignment",
];

/// The whole command that holds `node`, which is what a tripwire can go around.
fn command_around(node: Node<'_>) -> Option<Node<'_>> {
    let is_part = |node: &Node| {
        is(*node, &["variable_assignment"])
            && node.parent().is_some_and(|parent| {
                is(
                    parent,
                    &["declaration_command", "command", "c_style_for_statement"],
                )
            })
    };
    std::iter::once(node)
        .chain(ancestors(node))
        .find(|outer| (is(*outer, &COMMANDS) && !is_part(outer)) || is_arithmetic_command(*outer))
}

fn is_arithmetic_command(node: Node) -> bool {
    node.child(0).is_some_and(|first| first.kind() == "((")
}

fn own_edit<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let (operator, token, replacement) = match node.kind() {
        "list" => children(node)
            .into_iter()
            .find_map(|token| swap(code, token, false))?,
        "binary_expression" | "unary_expression" | "negated_command" => {
            let computes = ancestors(node)
                .any(|outer| is(outer, &["arithmetic_expansion"]) || is_arithmetic_command(outer));
            let token = node.child_by_field_name("operator").or(node.child(0))?;
            if code.head(token) == "!" {
                let range = token.start_byte()..token.next_sibling()?.start_byte();
                return Some(Edit {
                    range,
                    ..Edit::of(Operator::DroppedNegation, token, "", command_around(node)?)
                });
            }
            swap(code, token, computes)?
        }
        "command" => match (&*code.callee(node), &parts(node)[1..]) {
            ("test" | "[", [_, token, _, ..] | [token, _]) => swap(code, *token, false)?,
            ("return", [status]) if code.head(*status) == "0" => {
                (Operator::BooleanFlip, *status, "1")
            }
            ("return", [status]) if code.head(*status) == "1" => {
                (Operator::BooleanFlip, *status, "0")
            }
            _ => return None,
        },
        "if_statement" | "elif_clause" => return negated(code, *parts(node).first()?),
        _ => return None,
    };
    let shape = if operator == Operator::ArithmeticSwap {
        Shape::Number
    } else {
        Shape::Condition
    };
    Some(Edit {
        shape,
        ..Edit::of(operator, token, replacement, command_around(node)?)
    })
}

/// The same sign means one thing in a test and another where the shell `computes`.
fn swap<'a>(
    code: Code,
    token: Node<'a>,
    computes: bool,
) -> Option<(Operator, Node<'a>, &'static str)> {
    let (replacement, operator) = match (&*code.head(token), computes) {
        ("=", false) => ("!=", Operator::EqualityFlip),
        ("!=", false) => ("=", Operator::EqualityFlip),
        ("<" | ">" | "is" | "and" | "or", false) => return None,
        ("+", true) => ("-", Operator::ArithmeticSwap),
        ("-", true) => ("+", Operator::ArithmeticSwap),
        ("*", true) => ("/", Operator::ArithmeticSwap),
        ("/", true) => ("*", Operator::ArithmeticSwap),
        (sign, _) => swapped(sign)?,
    };
    Some((operator, token, replacement))
}

fn negated<'a>(code: Code<'a>, condition: Node<'a>) -> Option<Edit<'a>> {
    let is_simple = is(condition, &["command", "test_command"])
        && !descendants(condition).any(|inner| inner.kind().contains("heredoc"));
    is_simple.then(|| {
        Edit::of(
            Operator::NegatedCondition,
            condition,
            &format!("! {}", code.text(condition)),
            condition,
        )
    })
}
