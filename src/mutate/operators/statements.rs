//! The operators that take a statement out.

use tree_sitter::Node;

use crate::mutate::edit::{Edit, Operator, Shape};
use crate::mutate::language::Code;
use crate::mutate::syntax::{ancestors, descendants, is, line_around, parts};

const ASSIGNMENTS: [&str; 3] = [
    "assignment",
    "assignment_expression",
    "assignment_statement",
];
const JUMPS: [&str; 4] = [
    "raise_statement",
    "throw_statement",
    "delete_statement",
    "continue_statement",
];

/// Whether the statement has its lines to itself, and the code builds without it.
fn is_removable(code: Code, node: Node) -> bool {
    let rest =
        code.bytes[node.end_byte()..line_around(code.bytes, node.end_byte()).end].trim_ascii();
    let is_alone = rest.is_empty() || rest.starts_with(code.language.comment.as_bytes());
    is_alone
        && code.is_statement(node)
        && code.starts_its_line(node)
        && (code.language.can_remove)(code, node)
}

fn removal<'a>(code: Code<'a>, operator: Operator, statement: Node<'a>) -> Edit<'a> {
    let replacement = code.language.removed.replace("CALL", &code.text(statement));
    Edit {
        shape: Shape::Statement,
        ..Edit::of(operator, statement, &replacement, statement)
    }
}

fn plain_call<'a>(code: Code<'a>, statement: Node<'a>) -> Option<Node<'a>> {
    code.call_in(statement)
        .filter(|call| !["super", "this"].contains(&&*code.callee(*call)))
}

pub fn removed_call<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    (plain_call(code, node).is_some() && is_removable(code, node))
        .then(|| removal(code, Operator::RemovedCall, node))
}

/// An assignment that declares nothing, a jump, or a call of several lines.
pub fn removed<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let inner = if is(node, &["expression_statement"]) {
        *parts(node).first()?
    } else {
        node
    };
    let target = inner
        .child_by_field_name("left")
        .filter(|_| is(inner, &ASSIGNMENTS));
    // In Python and Ruby, assigning to a name also declares it.
    let assigns = target.is_some_and(|target| {
        let is_name = target.kind() == "identifier" || target.kind().contains("pattern");
        let declares = is_name && inner.kind() == "assignment";
        !declares && !steers_a_loop(code, target) && code.head(target) != "_"
    });
    let is_long = node.start_position().row != node.end_position().row;
    let jumps = is(node, &JUMPS) && code.language.runs_top_level;
    if !(assigns || jumps || (is_long && plain_call(code, node).is_some()))
        || !is_removable(code, node)
    {
        return None;
    }
    match code.language.phrases.skip {
        _ if !is_long => Some(removal(code, Operator::RemovedStatement, node)),
        "" => None,
        skip => Some(Edit::before(Operator::RemovedStatement, node, skip)),
    }
}

/// Whether a loop around this variable tests it. Then leaving it unchanged would only hang.
pub fn steers_a_loop(code: Code, variable: Node) -> bool {
    let loops = ancestors(variable).filter(|outer| {
        ["while", "until", "do_", "for_"]
            .iter()
            .any(|word| outer.kind().starts_with(word))
    });
    let mut conditions = loops.filter_map(|outer| match outer.child_by_field_name("condition") {
        None if code.language.name == "go" => parts(outer)
            .first()
            .copied()
            .filter(|first| first.kind() != "block"),
        condition => condition,
    });
    conditions
        .any(|condition| descendants(condition).any(|part| code.head(part) == code.head(variable)))
}

/// For languages in which a block's last expression is its value.
pub fn is_not_last(_: Code, statement: Node) -> bool {
    statement
        .parent()
        .is_some_and(|block| parts(block).last() != Some(&statement))
}
