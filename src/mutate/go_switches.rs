//! Switches for Go, which has no conditional expression. A condition chooses with `&&` and `||`,
//! and anything else by having its statement twice.

use tree_sitter::Node;

use super::Mutant;
use super::switches::Switch;
use super::syntax::{ancestors, descendants, is, is_comment, parts};

const BOOLEAN: [&str; 9] = ["==", "!=", "<", "<=", ">", ">=", "&&", "||", "!"];

fn is_boolean(node: Node) -> bool {
    let is_condition = |parent: Node| parent.child_by_field_name("condition") == Some(node);
    node.child_by_field_name("operator")
        .is_some_and(|operator| BOOLEAN.contains(&operator.kind()))
        || node.parent().is_some_and(is_condition)
}

/// The last statement that must go into a block with this one. A declaration takes all that may use it.
fn last_of(statement: Node) -> Option<Node> {
    if !is(statement, &["short_var_declaration", "var_declaration"]) {
        return Some(statement);
    }
    // Of several names, `:=` assigns to those that the same block has declared.
    let is_new = statement
        .child_by_field_name("left")
        .is_none_or(|names| parts(names).len() == 1);
    parts(statement.parent().filter(|_| is_new)?)
        .into_iter()
        .rfind(|node| !is_comment(*node))
}

impl Mutant {
    /// Whether the edited code runs whenever its switch is read.
    pub fn has_tight_go_switch(&self) -> bool {
        self.go_switch("")
            .is_some_and(|switch| self.runs_from(switch.range.start))
    }

    pub fn go_switch(&self, is_on: &str) -> Option<Switch> {
        let site = self.site();
        if site.insertion.is_some() {
            return self.inserted(is_on);
        }
        let expression = self.source.node_around(&site.expression)?;
        let is_statement = |node: &Node| {
            node.parent()
                .is_some_and(|parent| is(parent, &["statement_list"]))
        };
        let mut place = std::iter::once(expression).chain(ancestors(expression));
        let place = place.find(|node| is_statement(node) || is_boolean(*node))?;
        if !is_statement(&place) {
            let opening = format!(
                "({is_on} && ({}) || !{is_on} && (",
                self.edited(place.byte_range())
            );
            return Some(Switch {
                range: place.byte_range(),
                opening,
                closing: "))".to_owned(),
            });
        }
        let range = place.start_byte()..last_of(place)?.end_byte();
        let cannot_move = |node: Node| {
            range.contains(&node.start_byte())
                && is(node, &["labeled_statement", "fallthrough_statement"])
        };
        let is_inside = range.start <= site.range.start && site.range.end <= range.end;
        (is_inside && !descendants(place.parent()?).any(cannot_move)).then(|| Switch {
            opening: format!("if {is_on} {{ {}\n}} else {{ ", self.edited(range.clone())),
            closing: " }".to_owned(),
            range,
        })
    }
}
