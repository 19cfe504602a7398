//! Writes the run-time switch that turns a Go mutant on and off.
//!
//! Go has no conditional expression. So a boolean chooses with `&&` and `||`, and anything else by
//! having its whole statement twice, in an `if` and an `else`.

use tree_sitter::Node;

use super::Switch;
use crate::mutate::Mutant;
use crate::mutate::syntax::{descendants, is_kind, named_children, self_and_ancestors};

/// The signs whose result is a boolean.
const BOOLEAN_SIGNS: [&str; 9] = ["==", "!=", "<", "<=", ">", ">=", "&&", "||", "!"];

impl Mutant {
    /// Whether the mutant has a switch, and the edited code runs whenever that switch is read.
    pub fn go_switch_shows_reach(&self) -> bool {
        self.go_switch("")
            .is_some_and(|switch| self.is_always_reached_from(switch.range.start))
    }

    /// Returns a switch that runs the mutant when the expression `is_on` holds, and otherwise the
    /// original code. It is `None` where none can be written.
    pub fn go_switch(&self, is_on: &str) -> Option<Switch> {
        let site = self.site();
        if site.insertion.is_some() {
            return self.insertion_switch(is_on);
        }
        let expression = self.source.node_around(&site.expression)?;
        let node =
            self_and_ancestors(expression).find(|node| is_statement(*node) || is_boolean(*node))?;
        if is_statement(node) {
            self.go_statement_switch(node, is_on)
        } else {
            Some(self.go_boolean_switch(node, is_on))
        }
    }

    /// Returns a switch that chooses between the edited `boolean` and the original with `&&` and
    /// `||`.
    fn go_boolean_switch(&self, boolean: Node, is_on: &str) -> Switch {
        let edited = self.edited_text(boolean.byte_range());
        Switch {
            range: boolean.byte_range(),
            opening: format!("({is_on} && ({edited}) || !{is_on} && ("),
            closing: "))",
        }
    }

    /// Returns an `if` and `else` that choose between the edited statement and the original, each
    /// with the statements that depend on it. It is `None` if those cannot be copied or do not hold
    /// the edit.
    fn go_statement_switch(&self, statement: Node, is_on: &str) -> Option<Switch> {
        let range = statement.start_byte()..last_dependent_statement(statement)?.end_byte();
        let edit = &self.site().range;
        if edit.start < range.start || range.end < edit.end {
            return None;
        }

        // A label cannot be written twice, and `fallthrough` cannot go inside an `if`.
        let cannot_be_copied = descendants(statement.parent()?).any(|node| {
            range.contains(&node.start_byte())
                && is_kind(node, &["labeled_statement", "fallthrough_statement"])
        });
        if cannot_be_copied {
            return None;
        }

        let edited = self.edited_text(range.clone());
        Some(Switch {
            range,
            opening: format!("if {is_on} {{ {edited}\n}} else {{ "),
            closing: " }",
        })
    }
}

fn is_statement(node: Node) -> bool {
    node.parent()
        .is_some_and(|parent| is_kind(parent, &["statement_list"]))
}

/// Whether an expression is seen to be a boolean, by its sign or by being a condition.
fn is_boolean(node: Node) -> bool {
    let has_boolean_sign = node
        .child_by_field_name("operator")
        .is_some_and(|sign| BOOLEAN_SIGNS.contains(&sign.kind()));
    has_boolean_sign
        || node
            .parent()
            .is_some_and(|parent| parent.child_by_field_name("condition") == Some(node))
}

/// Returns the last statement that must move into a new block along with this one.
///
/// A declaration takes the rest of its block, which may use what it declares. It is `None` for a
/// statement that would mean something else in a new block.
fn last_dependent_statement(statement: Node<'_>) -> Option<Node<'_>> {
    if !is_kind(statement, &["short_var_declaration", "var_declaration"]) {
        return Some(statement);
    }
    // Of several names, `:=` assigns to those that the same block has declared. In a new block it
    // would declare them again.
    let has_several_names = statement
        .child_by_field_name("left")
        .is_some_and(|names| named_children(names).len() != 1);
    if has_several_names {
        return None;
    }
    named_children(statement.parent()?).last().copied()
}
