//! The syntax of the shell, and how edits are written in it.
//!
//! The shell has commands where other languages have expressions, so most of its edits are made
//! here and not by the shared operators.

use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::edit::{Edit, Operator, Shape, counterpart};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::operators::swapped_sign;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::{
    ancestors, children, descendants, is_kind, named_children, self_and_ancestors,
};

/// The template of a tripwire, which is added code that shows whether a command ran. It is a
/// redirection, which creates a marker file without changing `$?`.
const COMMAND_TRIPWIRE: &str = "{ CODE; } TRIP";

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
    negation: None,
    removed_statement: ":",
    tripwire: Tripwire {
        mark: r#"9>"MARKER""#,
        fail: None,
        import: "",
        condition: COMMAND_TRIPWIRE,
        number: Some(COMMAND_TRIPWIRE),
        value: Some(COMMAND_TRIPWIRE),
        statement: COMMAND_TRIPWIRE,
    },
    phrases: Phrases {
        // Unlike `if`, `case` leaves `$?` alone. So these two conditions are patterns, which do and
        // do not match the process id `$$`.
        disguised_true: "[0-9]*",
        disguised_false: "none",
        ternary: Some("case $$ in WHEN) THEN ;; *) ELSE ;; esac"),
        if_statement: "case $$ in WHEN) CODE ;; esac",
        skip_prefix: None,
        abort: Some("exit 1;"),
        ..BRACES.phrases
    },
    can_remove,
    special_edit,
    ..BRACES
};

/// The kinds of node that are a whole command.
const COMMANDS: [&str; 6] = [
    "test_command",
    "command",
    "list",
    "negated_command",
    "declaration_command",
    "variable_assignment",
];

/// Where a sign, such as `=` or `+`, stands, which decides what it means.
#[derive(Clone, Copy)]
enum Context {
    /// Inside `(( … ))` or `$(( … ))`.
    Arithmetic,
    /// In a test such as `[ … ]`, or between two commands.
    Test,
}

/// Whether a command calls one of the script's own functions. Only those are removed, because
/// without a `cd` or a `set -e`, what follows could do harm.
fn can_remove(code: Code, command: Node) -> bool {
    let Some(root) = ancestors(command).last() else {
        return false;
    };
    let name = Some(code.callee(command));
    children(root)
        .into_iter()
        .any(|node| is_kind(node, &["function_definition"]) && code.function_name(node) == name)
}

/// Returns the edit, if any, for a list of commands, an expression, a command or a branch.
fn special_edit<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    match node.kind() {
        // Commands that are joined by `&&` or `||`.
        "list" => children(node)
            .into_iter()
            .find_map(|child| sign_edit(code, node, child, Context::Test)),
        "binary_expression" | "unary_expression" | "negated_command" => expression_edit(code, node),
        "command" => command_edit(code, node),
        "if_statement" | "elif_clause" => negated_condition(code, *named_children(node).first()?),
        _ => None,
    }
}

/// Drops the `!` of an expression, or swaps any other sign.
fn expression_edit<'a>(code: Code<'a>, expression: Node<'a>) -> Option<Edit<'a>> {
    let sign = expression
        .child_by_field_name("operator")
        .or_else(|| expression.child(0))?;
    if code.text_prefix(sign) == "!" {
        let range = sign.start_byte()..sign.next_sibling()?.start_byte();
        let command = command_around(expression)?;
        return Some(Edit::new(
            Operator::DroppedNegation,
            range,
            "",
            command,
            Shape::Condition,
        ));
    }

    let is_arithmetic = ancestors(expression)
        .any(|outer| is_kind(outer, &["arithmetic_expansion"]) || is_arithmetic_command(outer));
    let context = if is_arithmetic {
        Context::Arithmetic
    } else {
        Context::Test
    };
    sign_edit(code, expression, sign, context)
}

/// Swaps the sign of `test a = b` or `test -z a`, or flips the status of `return 0` or `return 1`.
fn command_edit<'a>(code: Code<'a>, command: Node<'a>) -> Option<Edit<'a>> {
    let words = named_children(command);
    let arguments = words.get(1..)?;
    match (&*code.callee(command), arguments) {
        ("test" | "[", [_, sign, _, ..] | [sign, _]) => {
            sign_edit(code, command, *sign, Context::Test)
        }
        ("return", [status]) => {
            let flipped = counterpart(&[["0", "1"]], &code.text_prefix(*status))?;
            Some(Edit::new(
                Operator::BooleanFlip,
                status.byte_range(),
                flipped,
                command_around(command)?,
                Shape::Condition,
            ))
        }
        _ => None,
    }
}

/// Replaces `sign`, which is a child of `parent`, if it has a mutant in this context.
fn sign_edit<'a>(code: Code, parent: Node<'a>, sign: Node, context: Context) -> Option<Edit<'a>> {
    let (replacement, operator) = match (context, &*code.text_prefix(sign)) {
        (Context::Test, "=") => ("!=", Operator::EqualityFlip),
        (Context::Test, "!=") => ("=", Operator::EqualityFlip),
        // A test has no `<=` or `>=`, and these words are not signs in the shell.
        (Context::Test, "<" | ">" | "is" | "and" | "or") => return None,
        (Context::Arithmetic, "+") => ("-", Operator::ArithmeticSwap),
        (Context::Arithmetic, "-") => ("+", Operator::ArithmeticSwap),
        (Context::Arithmetic, "*") => ("/", Operator::ArithmeticSwap),
        (Context::Arithmetic, "/") => ("*", Operator::ArithmeticSwap),
        (_, other) => swapped_sign(other)?,
    };
    let shape = match operator {
        Operator::ArithmeticSwap => Shape::Number,
        _ => Shape::Condition,
    };
    let command = command_around(parent)?;
    Some(Edit::new(
        operator,
        sign.byte_range(),
        replacement,
        command,
        shape,
    ))
}

/// Puts `!` before the condition of an `if`, if that is one command without a here-document.
fn negated_condition<'a>(code: Code<'a>, condition: Node<'a>) -> Option<Edit<'a>> {
    if !is_kind(condition, &["command", "test_command"])
        || descendants(condition).any(|inner| inner.kind().contains("heredoc"))
    {
        return None;
    }
    let negated = format!("! {}", code.text(condition));
    Some(Edit::replace(
        Operator::NegatedCondition,
        condition,
        &negated,
        Shape::Condition,
    ))
}

/// Returns the whole command that holds `node`, which is what a tripwire can go around.
fn command_around(node: Node<'_>) -> Option<Node<'_>> {
    self_and_ancestors(node).find(|outer| {
        (is_kind(*outer, &COMMANDS) && !is_embedded_assignment(*outer))
            || is_arithmetic_command(*outer)
    })
}

/// Whether a node is an assignment that is only part of a command, as in `local a=1` or `a=1 make`.
fn is_embedded_assignment(node: Node) -> bool {
    let holders = ["declaration_command", "command", "c_style_for_statement"];
    is_kind(node, &["variable_assignment"])
        && node
            .parent()
            .is_some_and(|parent| is_kind(parent, &holders))
}

/// Whether a node is `(( … ))`.
fn is_arithmetic_command(node: Node) -> bool {
    node.child(0).is_some_and(|first| first.kind() == "((")
}
