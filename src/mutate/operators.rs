//! The mutation operators. Each changes behaviour, keeps types, and reads like a real bug.

use tree_sitter::Node;

use super::edit::{Edit, Operator, Shape};
use super::language::Code;
use super::numbers;
use super::syntax::{children, is, is_result, line_around, parts, unwrapped};

/// Tokens that trade places.
const SWAPS: [(&str, &str, Operator); 11] = [
    ("==", "!=", Operator::EqualityFlip),
    ("===", "!==", Operator::EqualityFlip),
    ("is", "is not", Operator::EqualityFlip),
    ("<", "<=", Operator::BoundaryShift),
    (">", ">=", Operator::BoundaryShift),
    ("&&", "||", Operator::AndOrSwap),
    ("and", "or", Operator::AndOrSwap),
    ("-eq", "-ne", Operator::EqualityFlip),
    ("-lt", "-le", Operator::BoundaryShift),
    ("-gt", "-ge", Operator::BoundaryShift),
    ("-z", "-n", Operator::EqualityFlip),
];

/// The token that `token` becomes, and the operator that this is.
pub fn swapped(token: &str) -> Option<(&'static str, Operator)> {
    SWAPS
        .iter()
        .find_map(|&(a, b, operator)| (token == a).then_some((b, operator)).or((token == b).then_some((a, operator))))
}

/// The edits that apply to this very node. `function` is the one that it is in.
pub fn edits<'a>(code: Code<'a>, node: Node<'a>, function: Option<Node<'a>>) -> Vec<Edit<'a>> {
    let mut edits = swaps(code, node);
    edits.extend(flipped_boolean(code, node));
    edits.extend(dropped_negation(code, node));
    edits.extend(negated_condition(code, node));
    edits.extend(function.and_then(|_| removed_call(code, node)));
    edits.extend(numbers::changed_number(code, node));
    edits.extend(numbers::swapped_arithmetic(code, node, function));
    edits.extend((code.language.own_edit)(code, node));
    edits
}

fn swaps<'a>(code: Code<'a>, node: Node<'a>) -> Vec<Edit<'a>> {
    if !is(node, code.language.binary) {
        return Vec::new();
    }
    let swap = |token: Node| {
        let (replacement, operator) = swapped(&code.head(token))?;
        // Rust reads `x as usize < y` as the start of a type's arguments.
        let after_cast = token.prev_sibling().is_some_and(|left| left.kind() == "type_cast_expression");
        (!(after_cast && replacement == "<")).then(|| Edit::of(operator, token, replacement, node))
    };
    children(node)
        .into_iter()
        .filter(|child| !child.is_named() || child.kind() == "custom_operator")
        .filter_map(swap)
        .collect()
}

fn flipped_boolean<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    const PAIRS: [[&str; 2]; 3] = [["true", "false"], ["True", "False"], ["TRUE", "FALSE"]];
    if !node.is_named() || node.named_child_count() > 0 {
        return None;
    }
    let text = code.head(node);
    let pair = PAIRS.iter().find(|pair| pair.contains(&&*text))?;
    is_result(code, node).then(|| Edit::of(Operator::BooleanFlip, node, pair[usize::from(text == pair[0])], node))
}

pub fn dropped_negation<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let is_negation = |node: Node| {
        is(node, code.language.unary) && node.child(0).is_some_and(|first| ["!", "not"].contains(&&*code.head(first)))
    };
    // Of `!!x` only the outer one goes, since dropping either gives the same code.
    if !is_negation(node) || node.parent().is_some_and(is_negation) {
        return None;
    }
    let range = node.start_byte()..node.child(1)?.start_byte();
    Some(Edit { range, ..Edit::of(Operator::DroppedNegation, node, "", node) })
}

fn negated_condition<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let condition = unwrapped(code.condition(node)?);
    // These bind names that the branch goes on to use.
    let binds = ["let_", "binding", "declaration", "pattern", "availability"]
        .iter()
        .any(|word| condition.kind().contains(word));
    if binds || !condition.is_named() || code.language.not.is_empty() {
        return None;
    }
    let (not, text) = (code.language.not, code.text(condition));
    let is_tight =
        is(condition, code.language.calls) || text.chars().all(|c| c.is_alphanumeric() || "_.$@".contains(c));
    let negated = if is_tight { format!("{not}{text}") } else { format!("{not}({text})") };
    Some(Edit::of(Operator::NegatedCondition, condition, &negated, condition))
}

fn removed_call<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let call = code.call_in(node).filter(|_| code.is_statement(node) && code.starts_its_line(node))?;
    let rest = code.bytes[node.end_byte()..line_around(code.bytes, node.end_byte()).end].trim_ascii();
    let is_alone = rest.is_empty() || rest.starts_with(code.language.comment.as_bytes());
    let is_constructor = ["super", "this"].contains(&&*code.callee(call));
    if !is_alone || is_constructor || !(code.language.can_remove)(code, node) {
        return None;
    }
    let replacement = code.language.removed.replace("CALL", &code.text(node));
    Some(Edit { shape: Shape::Statement, ..Edit::of(Operator::RemovedCall, node, &replacement, node) })
}

/// For languages in which a block's last expression is its value.
pub fn is_not_last(_: Code, statement: Node) -> bool {
    statement.parent().is_some_and(|block| parts(block).last() != Some(&statement))
}
