//! The parts of a site that can trade places without changing what it does.

use std::ops::Range;

use tree_sitter::Node;

use super::edit::{Edit, Operator};
use super::language::Code;
use super::syntax::{ancestors, descendants, is, parts, unwrapped};

/// The two parts of a site that an equivalent edit can trade.
#[derive(Debug, Clone, PartialEq)]
pub enum Sides {
    /// Those of a branch whose condition the edit turns around.
    Branches([Range<usize>; 2]),
    /// Those of a comparison, at most one of which calls anything.
    Operands([Range<usize>; 2]),
    None,
}

impl Sides {
    pub(super) fn of<'a>(code: Code<'a>, edit: &Edit<'a>) -> Self {
        let compares = matches!(
            edit.operator,
            Operator::EqualityFlip | Operator::BoundaryShift
        );
        let inverts = matches!(
            edit.operator,
            Operator::EqualityFlip | Operator::NegatedCondition | Operator::DroppedNegation
        );
        let ranges = |nodes: [Node; 2]| nodes.map(|node| node.byte_range());
        (inverts
            .then(|| branches(code, edit.around))
            .flatten()
            .map(|nodes| Self::Branches(ranges(nodes))))
        .or_else(|| {
            compares
                .then(|| operands(code, edit))
                .flatten()
                .map(|nodes| Self::Operands(ranges(nodes)))
        })
        .unwrap_or(Self::None)
    }
}

fn branches<'a>(code: Code<'a>, condition: Node<'a>) -> Option<[Node<'a>; 2]> {
    let branch = ancestors(condition)
        .take(3)
        .find(|outer| code.condition(*outer).map(unwrapped) == Some(condition))?;
    let (one, other) = (
        branch.child_by_field_name("consequence")?,
        branch.child_by_field_name("alternative")?,
    );
    let other = if other.kind() == "else_clause" {
        *parts(other).last()?
    } else {
        other
    };
    let is_choice = branch.kind().contains("ternary") || branch.kind().contains("conditional");
    (condition.named_child_count() <= 2 && (is_choice || one.kind() == other.kind()))
        .then_some([one, other])
}

fn operands<'a>(code: Code<'a>, edit: &Edit<'a>) -> Option<[Node<'a>; 2]> {
    let token = edit
        .around
        .descendant_for_byte_range(edit.range.start, edit.range.end)?;
    let sides = [token.prev_sibling()?, token.next_sibling()?];
    let calls = |side: &Node| {
        descendants(*side)
            .any(|part| is(part, code.language.calls) || is(part, &["update_expression"]))
    };
    let is_chain = token
        .parent()
        .is_some_and(|parent| is(parent, code.language.binary) && parent.child_count() > 3);
    // The shell reads the right side as a pattern, and `test -z` has only one.
    let is_shell_pattern = code.language.binary.is_empty()
        && (code.head(sides[1]).contains(['*', '?', '[']) || sides[0].kind() == "command_name");
    (!sides.iter().all(calls) && !is_chain && !is_shell_pattern).then_some(sides)
}
