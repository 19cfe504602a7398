//! The mutation operators, which offer edits for one syntax node at a time.
//!
//! Each edit changes behaviour, keeps types, and reads like a real bug.

mod arms;
mod bodies;
mod conditions;
mod defaults;
mod numbers;
mod statements;
mod values;

use tree_sitter::Node;

use super::edit::Edit;
use super::language::Code;
pub use bodies::body_statements;
pub use conditions::swapped_sign;
pub use values::is_message;

/// Returns the edits that apply to this very node, and not to those below it.
///
/// `function` is the innermost function that the node is in, or the node itself if it is one.
pub fn edits<'a>(code: Code<'a>, node: Node<'a>, function: Option<Node<'a>>) -> Vec<Edit<'a>> {
    // The order matters: it breaks ties between mutants that start at the same byte.
    let mut edits = conditions::swapped_signs(code, node);
    edits.extend(conditions::flipped_boolean(code, node));
    edits.extend(conditions::dropped_negation(code, node));
    edits.extend(conditions::negated_condition(code, node));
    if function.is_some() {
        edits.extend(statements::removed_call(code, node));
    }
    edits.extend(numbers::changed_number(code, node));
    edits.extend(numbers::swapped_arithmetic(code, node, function));
    edits.extend((code.language.special_edit)(code, node));

    // The remaining operators are about values, and the shell has commands in their place.
    if code.language.is_shell() {
        return edits;
    }
    edits.extend(conditions::forced_condition(code, node));
    edits.extend(numbers::compound_assignment(code, node, function));
    edits.extend(values::changed_string(code, node));
    edits.extend(values::empty_collection(code, node));
    edits.extend(values::swapped_method(code, node));
    edits.extend(arms::removed_arm(code, node));

    if let Some(function) = function
        && !bodies::is_seldom_tested(code, function)
    {
        if node == function {
            edits.extend(bodies::default_body(code, function));
        }
        edits.extend(values::return_value(code, node, function));
        edits.extend(values::changed_value(code, node));
        edits.extend(statements::removed_statement(code, node));
    }
    edits
}
