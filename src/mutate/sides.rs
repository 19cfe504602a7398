//! Finds the two parts of a mutant's code that can trade places, such as the operands of `a < b`.
//!
//! Trading them gives an edit that looks like the mutant but keeps the behaviour: `b > a`.

use std::ops::Range;

use tree_sitter::Node;

use super::edit::{Edit, Operator};
use super::language::Code;
use super::syntax::{
    ancestors, descendants, is_kind, kind_contains, named_children, without_parentheses,
};

/// How far above a condition its branch is looked for, which allows for parentheses.
const MAX_LEVELS_TO_BRANCH: usize = 3;

/// The byte ranges of two parts that can trade places, in source order.
#[derive(Debug, Clone, PartialEq)]
pub enum Sides {
    /// The two branches of an `if` whose condition the edit inverts.
    Branches([Range<usize>; 2]),
    /// The operands of a comparison. At most one calls anything, so their order does not matter.
    Operands([Range<usize>; 2]),
}

impl Sides {
    /// Returns the parts that can be traded for an edit, preferring branches to operands.
    pub(super) fn find<'a>(code: Code<'a>, edit: &Edit<'a>) -> Option<Self> {
        let inverts = matches!(
            edit.operator,
            Operator::EqualityFlip | Operator::NegatedCondition | Operator::DroppedNegation
        );
        if inverts && let Some(branches) = tradable_branches(code, edit.around) {
            return Some(Self::Branches(branches));
        }

        let compares = matches!(
            edit.operator,
            Operator::EqualityFlip | Operator::BoundaryShift
        );
        if compares {
            return tradable_operands(code, edit).map(Self::Operands);
        }
        None
    }
}

/// Returns the two branches that `condition` chooses between, if each fits in the other's place.
fn tradable_branches<'a>(code: Code<'a>, condition: Node<'a>) -> Option<[Range<usize>; 2]> {
    let branch = ancestors(condition)
        .take(MAX_LEVELS_TO_BRANCH)
        .find(|outer| code.condition(*outer).map(without_parentheses) == Some(condition))?;
    let consequence = branch.child_by_field_name("consequence")?;
    let mut alternative = branch.child_by_field_name("alternative")?;
    if alternative.kind() == "else_clause" {
        alternative = *named_children(alternative).last()?;
    }

    // Flipping one sign of `a == b == c` does not invert the whole condition.
    let is_chain = condition.named_child_count() > 2;
    let is_expression = kind_contains(branch, &["ternary", "conditional"]);
    let are_alike = is_expression || consequence.kind() == alternative.kind();
    if is_chain || !are_alike {
        return None;
    }
    Some([consequence.byte_range(), alternative.byte_range()])
}

/// Returns the operands of the comparison whose sign the edit replaces, if they can be traded.
fn tradable_operands<'a>(code: Code<'a>, edit: &Edit<'a>) -> Option<[Range<usize>; 2]> {
    let sign = edit
        .around
        .descendant_for_byte_range(edit.range.start, edit.range.end)?;
    let left = sign.prev_sibling()?;
    let right = sign.next_sibling()?;

    let order_matters = may_have_effects(code, left) && may_have_effects(code, right);
    // As in Python's `a < b < c`.
    let is_chain = sign
        .parent()
        .is_some_and(|parent| is_kind(parent, code.language.binary) && parent.child_count() > 3);
    // The shell reads the right side as a pattern, and `test -z` has only one operand.
    let is_one_sided = code.language.is_shell()
        && (code.text_prefix(right).contains(['*', '?', '[']) || left.kind() == "command_name");
    if order_matters || is_chain || is_one_sided {
        return None;
    }
    Some([left.byte_range(), right.byte_range()])
}

/// Whether an expression holds a call, a `++` or a `--`.
fn may_have_effects(code: Code, expression: Node) -> bool {
    descendants(expression)
        .any(|node| is_kind(node, code.language.calls) || is_kind(node, &["update_expression"]))
}
