//! The operators on comparisons, logic and branches.

use tree_sitter::Node;

use crate::mutate::edit::{Edit, Operator};
use crate::mutate::language::Code;
use crate::mutate::phrases::fill;
use crate::mutate::syntax::{children, is, is_result, unwrapped};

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
    SWAPS.iter().find_map(|&(a, b, operator)| {
        (token == a)
            .then_some((b, operator))
            .or((token == b).then_some((a, operator)))
    })
}

pub fn swaps<'a>(code: Code<'a>, node: Node<'a>) -> Vec<Edit<'a>> {
    if !is(node, code.language.binary) || holds_type_arguments(code, node) {
        return Vec::new();
    }
    let swap = |token: Node| {
        let (replacement, operator) = swapped(&code.head(token))?;
        // Rust reads `x as usize < y` as the start of a type's arguments.
        let after_cast = token
            .prev_sibling()
            .is_some_and(|left| left.kind() == "type_cast_expression");
        (!(after_cast && replacement == "<")).then(|| Edit::of(operator, token, replacement, node))
    };
    children(node)
        .into_iter()
        .filter(|child| !child.is_named() || child.kind() == "custom_operator")
        .filter_map(swap)
        .collect()
}

/// The grammar reads ``sql<Row>`…` `` as two comparisons in a row, which no typed code has.
fn holds_type_arguments(code: Code, node: Node) -> bool {
    let has = |node: Node, sign: &str| {
        is(node, code.language.binary) && node.child(1).is_some_and(|token| token.kind() == sign)
    };
    let closes = |outer: Node| has(outer, ">") && outer.child(0).is_some_and(|left| has(left, "<"));
    code.language.name == "typescript" && (closes(node) || node.parent().is_some_and(closes))
}

pub fn flipped_boolean<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    const PAIRS: [[&str; 2]; 3] = [["true", "false"], ["True", "False"], ["TRUE", "FALSE"]];
    if !node.is_named() || node.named_child_count() > 0 {
        return None;
    }
    let text = code.head(node);
    let pair = PAIRS.iter().find(|pair| pair.contains(&&*text))?;
    is_result(code, node).then(|| {
        Edit::of(
            Operator::BooleanFlip,
            node,
            pair[usize::from(text == pair[0])],
            node,
        )
    })
}

pub fn dropped_negation<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let is_negation = |node: Node| {
        is(node, code.language.unary)
            && node
                .child(0)
                .is_some_and(|first| ["!", "not"].contains(&&*code.head(first)))
    };
    // Of `!!x` only the outer one goes, since dropping either gives the same code.
    if !is_negation(node) || node.parent().is_some_and(is_negation) {
        return None;
    }
    let range = node.start_byte()..node.child(1)?.start_byte();
    Some(Edit {
        range,
        ..Edit::of(Operator::DroppedNegation, node, "", node)
    })
}

/// A branch's condition, unless it binds names that the branch goes on to use.
fn plain_condition<'a>(code: Code<'a>, node: Node<'a>) -> Option<Node<'a>> {
    let condition = unwrapped(code.condition(node)?);

    let binds = ["let_", "binding", "declaration", "pattern", "availability"]
        .iter()
        .any(|word| condition.kind().contains(word));
    (!binds && condition.is_named() && !code.language.not.is_empty()).then_some(condition)
}

/// The branch is never taken. Always taking it is left out, because so many branches only save work.
pub fn forced<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let is_inverted = node.kind().starts_with("unless") || node.kind() == "guard_statement";
    let condition = plain_condition(code, node).filter(|_| !is_inverted)?;
    let text = code.text(condition);
    let never = fill(code.language.phrases.never, &[("CODE", &text)]);
    (never != text).then(|| Edit::of(Operator::ForcedCondition, condition, &never, condition))
}

pub fn negated<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let condition = plain_condition(code, node)?;
    let (not, text) = (code.language.not, code.text(condition));
    let is_tight = is(condition, code.language.calls)
        || text
            .chars()
            .all(|c| c.is_alphanumeric() || "_.$@".contains(c));
    let negated = if is_tight {
        format!("{not}{text}")
    } else {
        format!("{not}({text})")
    };
    Some(Edit::of(
        Operator::NegatedCondition,
        condition,
        &negated,
        condition,
    ))
}
