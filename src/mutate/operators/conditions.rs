//! The mutation operators for comparisons, boolean logic and the conditions of branches.

use tree_sitter::Node;

use crate::mutate::edit::{Edit, Operator, Shape, counterpart};
use crate::mutate::language::Code;
use crate::mutate::phrases::fill;
use crate::mutate::syntax::{children, is_kind, kind_contains, without_parentheses};

/// Pairs of signs, each of which is a mutant of the other. Those with a dash are the shell's.
const SIGN_PAIRS: [([&str; 2], Operator); 11] = [
    (["==", "!="], Operator::EqualityFlip),
    (["===", "!=="], Operator::EqualityFlip),
    (["is", "is not"], Operator::EqualityFlip),
    (["<", "<="], Operator::BoundaryShift),
    ([">", ">="], Operator::BoundaryShift),
    (["&&", "||"], Operator::AndOrSwap),
    (["and", "or"], Operator::AndOrSwap),
    (["-eq", "-ne"], Operator::EqualityFlip),
    (["-lt", "-le"], Operator::BoundaryShift),
    (["-gt", "-ge"], Operator::BoundaryShift),
    (["-z", "-n"], Operator::EqualityFlip),
];

const BOOLEAN_PAIRS: [[&str; 2]; 3] = [["true", "false"], ["True", "False"], ["TRUE", "FALSE"]];

/// Words in the kinds of conditions that are not plain expressions, such as Rust's `if let`.
const BINDING_KINDS: [&str; 5] = ["let_", "binding", "declaration", "pattern", "availability"];

/// Returns what the sign of a comparison or of boolean logic becomes, and the operator that this
/// is.
pub fn swapped_sign(sign: &str) -> Option<(&'static str, Operator)> {
    SIGN_PAIRS
        .iter()
        .find_map(|&(pair, operator)| Some((counterpart(&[pair], sign)?, operator)))
}

/// Swaps each sign of a comparison or of boolean logic: `a < b` becomes `a <= b`.
pub fn swapped_signs<'a>(code: Code<'a>, node: Node<'a>) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    if !is_kind(node, code.language.binary) || is_misread_type_arguments(code, node) {
        return edits;
    }
    for child in children(node) {
        // Swift's grammar makes a named node of some signs.
        let is_sign = !child.is_named() || child.kind() == "custom_operator";
        if !is_sign {
            continue;
        }
        let Some((replacement, operator)) = swapped_sign(&code.text_prefix(child)) else {
            continue;
        };
        // Rust would read `x as usize < y` as the start of a type's arguments.
        let follows_cast = child
            .prev_sibling()
            .is_some_and(|left| left.kind() == "type_cast_expression");
        if follows_cast && replacement == "<" {
            continue;
        }
        let range = child.byte_range();
        edits.push(Edit::new(
            operator,
            range,
            replacement,
            node,
            Shape::Condition,
        ));
    }
    edits
}

/// Whether a node is part of TypeScript's ``sql<Row>`…` ``.
///
/// The grammar reads that as two comparisons in a row, which no typed code has.
fn is_misread_type_arguments(code: Code, node: Node) -> bool {
    code.language.name == "typescript"
        && (is_less_then_greater(code, node)
            || node
                .parent()
                .is_some_and(|parent| is_less_then_greater(code, parent)))
}

/// Whether a node is `a < b > c`.
fn is_less_then_greater(code: Code, node: Node) -> bool {
    has_sign(code, node, ">") && node.child(0).is_some_and(|left| has_sign(code, left, "<"))
}

/// Whether a node is a binary expression whose operator is `sign`.
fn has_sign(code: Code, node: Node, sign: &str) -> bool {
    is_kind(node, code.language.binary) && node.child(1).is_some_and(|token| token.kind() == sign)
}

/// Flips a boolean literal that is a result: `return true` becomes `return false`.
pub fn flipped_boolean<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    if !node.is_named() || node.named_child_count() > 0 {
        return None;
    }
    let flipped = counterpart(&BOOLEAN_PAIRS, &code.text_prefix(node))?;
    if !code.is_result(node) {
        return None;
    }
    Some(Edit::replace(
        Operator::BooleanFlip,
        node,
        flipped,
        Shape::Condition,
    ))
}

/// Removes a negation: `!a` becomes `a`.
pub fn dropped_negation<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    if !is_negation(code, node) {
        return None;
    }
    // Of `!!x` only the outer one goes, since dropping either gives the same code.
    if node
        .parent()
        .is_some_and(|parent| is_negation(code, parent))
    {
        return None;
    }
    let operand = node.child(1)?;
    let sign = node.start_byte()..operand.start_byte();
    Some(Edit::new(
        Operator::DroppedNegation,
        sign,
        "",
        node,
        Shape::Condition,
    ))
}

fn is_negation(code: Code, node: Node) -> bool {
    is_kind(node, code.language.unary)
        && node
            .child(0)
            .is_some_and(|sign| matches!(&*code.text_prefix(sign), "!" | "not"))
}

/// Negates a branch's condition: `if a` becomes `if !a`.
pub fn negated_condition<'a>(code: Code<'a>, branch: Node<'a>) -> Option<Edit<'a>> {
    let not = code.language.negation?;
    let condition = plain_condition(code, branch)?;

    let text = code.text(condition);
    let is_name = text
        .chars()
        .all(|c| c.is_alphanumeric() || "_.$@".contains(c));
    let negated = if is_name || is_kind(condition, code.language.calls) {
        format!("{not}{text}")
    } else {
        format!("{not}({text})")
    };
    Some(Edit::replace(
        Operator::NegatedCondition,
        condition,
        &negated,
        Shape::Condition,
    ))
}

/// Keeps a branch from ever being taken: `if a` becomes `if false`.
///
/// Always taking it is left out, because so many branches only save work.
pub fn forced_condition<'a>(code: Code<'a>, branch: Node<'a>) -> Option<Edit<'a>> {
    // The body of Ruby's `unless` and of Swift's `guard` runs when the condition is false.
    if branch.kind().starts_with("unless") || branch.kind() == "guard_statement" {
        return None;
    }
    let condition = plain_condition(code, branch)?;

    let text = code.text(condition);
    let never = fill(code.language.phrases.never, &[("CODE", &text)]);
    if never == text {
        return None;
    }
    Some(Edit::replace(
        Operator::ForcedCondition,
        condition,
        &never,
        Shape::Condition,
    ))
}

/// Returns a branch's condition, unless it binds names that the branch goes on to use.
fn plain_condition<'a>(code: Code<'a>, branch: Node<'a>) -> Option<Node<'a>> {
    let condition = without_parentheses(code.condition(branch)?);
    if !condition.is_named() || kind_contains(condition, &BINDING_KINDS) {
        return None;
    }
    Some(condition)
}
