//! The mutation operators that remove a statement.

use tree_sitter::Node;

use crate::mutate::edit::{Edit, Operator, Shape};
use crate::mutate::language::Code;
use crate::mutate::syntax::{ancestors, descendants, is_kind, line_around, named_children};

const ASSIGNMENTS: [&str; 3] = [
    "assignment",
    "assignment_expression",
    "assignment_statement",
];

/// Statements that are removed only in scripting languages. Elsewhere a compiler may need them.
const SCRIPT_STATEMENTS: [&str; 4] = [
    "raise_statement",
    "throw_statement",
    "delete_statement",
    "continue_statement",
];

/// How the kinds of loops begin.
const LOOP_PREFIXES: [&str; 4] = ["while", "until", "do_", "for_"];

/// Removes a statement that is only a call.
pub fn removed_call<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    if !is_plain_call(code, node) || !is_removable(code, node) {
        return None;
    }
    Some(removal(code, Operator::RemovedCall, node))
}

/// Removes an assignment that declares nothing, a call of several lines, or one of
/// [`SCRIPT_STATEMENTS`].
pub fn removed_statement<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let is_multiline = node.start_position().row != node.end_position().row;
    let is_eligible = is_removable_assignment(code, node)
        || (code.language.runs_top_level && is_kind(node, &SCRIPT_STATEMENTS))
        || (is_multiline && is_plain_call(code, node));
    if !is_eligible || !is_removable(code, node) {
        return None;
    }

    if is_multiline {
        // An edit must stay on one line, so the statement is left in place and never run.
        let prefix = code.language.phrases.skip_prefix?;
        Some(Edit::insert_before(
            Operator::RemovedStatement,
            node,
            prefix,
        ))
    } else {
        Some(removal(code, Operator::RemovedStatement, node))
    }
}

/// Returns the edit that replaces a statement with the language's way of doing nothing.
fn removal<'a>(code: Code<'a>, operator: Operator, statement: Node<'a>) -> Edit<'a> {
    let replacement = code
        .language
        .removed_statement
        .replace("CODE", &code.text(statement));
    Edit::replace(operator, statement, &replacement, Shape::Statement)
}

/// Whether a node is a statement that has its lines to itself, and that the language can do
/// without.
fn is_removable(code: Code, node: Node) -> bool {
    let line_end = line_around(code.bytes, node.end_byte()).end;
    let rest_of_line = code.bytes[node.end_byte()..line_end].trim_ascii();
    let ends_its_line =
        rest_of_line.is_empty() || rest_of_line.starts_with(code.language.comment.as_bytes());
    ends_its_line
        && code.is_statement(node)
        && code.starts_its_line(node)
        && (code.language.can_remove)(code, node)
}

/// Whether a statement is only a call, and not one of another constructor.
fn is_plain_call<'a>(code: Code<'a>, statement: Node<'a>) -> bool {
    code.call_in(statement)
        .is_some_and(|call| !matches!(&*code.callee(call), "super" | "this"))
}

/// Whether a statement assigns to something that exists without it, and that no loop waits on.
fn is_removable_assignment(code: Code, statement: Node) -> bool {
    let expression = if is_kind(statement, &["expression_statement"]) {
        named_children(statement).first().copied()
    } else {
        Some(statement)
    };
    let Some(assignment) = expression.filter(|node| is_kind(*node, &ASSIGNMENTS)) else {
        return false;
    };
    let Some(target) = assignment.child_by_field_name("left") else {
        return false;
    };

    // In Python and Ruby, assigning to a name also declares it.
    let is_name = target.kind() == "identifier" || target.kind().contains("pattern");
    let declares = is_name && assignment.kind() == "assignment";
    !declares && !is_loop_variable(code, target) && code.text_prefix(target) != "_"
}

/// Whether a loop around this variable tests it. Then a mutant that left it unchanged would only
/// hang.
pub fn is_loop_variable(code: Code, variable: Node) -> bool {
    let name = code.text_prefix(variable);
    ancestors(variable)
        .filter_map(|outer| loop_condition(code, outer))
        .flat_map(descendants)
        .any(|node| code.text_prefix(node) == name)
}

/// Returns what a loop tests, and `None` for any other node.
fn loop_condition<'a>(code: Code, node: Node<'a>) -> Option<Node<'a>> {
    let is_loop = LOOP_PREFIXES
        .iter()
        .any(|prefix| node.kind().starts_with(prefix));
    if !is_loop {
        return None;
    }
    match node.child_by_field_name("condition") {
        // Go's grammar does not label what stands between `for` and the body.
        None if code.language.name == "go" => named_children(node)
            .first()
            .copied()
            .filter(|first| first.kind() != "block"),
        condition => condition,
    }
}
