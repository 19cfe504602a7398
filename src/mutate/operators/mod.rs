//! The mutation operators. Each changes behaviour, keeps types, and reads like a real bug.

mod bodies;
mod conditions;
mod defaults;
mod numbers;
mod statements;
mod values;

use tree_sitter::Node;

use super::edit::Edit;
use super::language::Code;
pub use bodies::statements_of;
pub use conditions::swapped;
pub use statements::is_not_last;
pub use values::is_message;

/// The edits that apply to this very node. `function` is the one that it is in, or the node itself.
pub fn edits<'a>(code: Code<'a>, node: Node<'a>, function: Option<Node<'a>>) -> Vec<Edit<'a>> {
    let mut edits = conditions::swaps(code, node);
    edits.extend(conditions::flipped_boolean(code, node));
    edits.extend(conditions::dropped_negation(code, node));
    edits.extend(conditions::negated(code, node));
    edits.extend(function.and_then(|_| statements::removed_call(code, node)));
    edits.extend(numbers::changed_number(code, node));
    edits.extend(numbers::swapped_arithmetic(code, node, function));
    edits.extend((code.language.own_edit)(code, node));
    // The shell has commands where the others have values.
    if code.language.binary.is_empty() {
        return edits;
    }
    edits.extend(conditions::forced(code, node));
    edits.extend(numbers::compound_assignment(code, node, function));
    edits.extend(values::changed_string(code, node));
    edits.extend(values::empty_collection(code, node));
    edits.extend(values::swapped_method(code, node));
    edits.extend(bodies::removed_arm(code, node));
    if let Some(function) = function.filter(|function| !bodies::is_incidental(code, *function)) {
        edits.extend(bodies::default_body(code, node).filter(|_| node == function));
        edits.extend(values::return_value(code, node, function));
        edits.extend(values::changed_value(code, node));
        edits.extend(statements::removed(code, node));
    }
    edits
}
