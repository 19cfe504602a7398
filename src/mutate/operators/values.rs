//! The mutation operators that replace one value with another: a string, a collection, a method's
//! result, or what is returned or assigned.

use tree_sitter::Node;

use super::defaults::{MUTATED_TEXT, default_result};
use super::statements::is_loop_variable;
use crate::mutate::edit::{Edit, Operator, Shape, counterpart};
use crate::mutate::language::Code;
use crate::mutate::syntax::{ancestors, descendants, is_kind, is_string, named_children};
use crate::text::pattern;

/// Pairs of methods that take the same arguments and do the opposite.
const OPPOSITE_METHODS: [[&str; 2]; 22] = [
    ["min", "max"],
    ["Min", "Max"],
    ["any", "all"],
    ["some", "every"],
    ["floor", "ceil"],
    ["Floor", "Ceil"],
    ["startswith", "endswith"],
    ["startsWith", "endsWith"],
    ["starts_with", "ends_with"],
    ["start_with?", "end_with?"],
    ["HasPrefix", "HasSuffix"],
    ["lower", "upper"],
    ["toLowerCase", "toUpperCase"],
    ["to_lowercase", "to_uppercase"],
    ["ToLower", "ToUpper"],
    ["downcase", "upcase"],
    ["lstrip", "rstrip"],
    ["trimStart", "trimEnd"],
    ["trim_start", "trim_end"],
    ["is_some", "is_none"],
    ["is_ok", "is_err"],
    ["anyMatch", "allMatch"],
];

/// Calls the opposite method: `min(a, b)` becomes `max(a, b)`.
pub fn swapped_method<'a>(code: Code<'a>, call: Node<'a>) -> Option<Edit<'a>> {
    if !is_kind(call, code.language.calls) {
        return None;
    }
    let name = code.called_name(call);
    let opposite = counterpart(&OPPOSITE_METHODS, &name)?;

    let callee = code.callee(call);
    let arguments = call.child_by_field_name("arguments");
    let opposite_exists = match name.as_str() {
        "min" | "max" => true,
        // `Promise.all` and a query's `all()` are other things.
        "any" | "all" => {
            !callee.starts_with("Promise")
                && arguments.is_some_and(|arguments| arguments.named_child_count() > 0)
        }
        // Without a receiver it is not a built-in, and may have no opposite.
        _ => callee != name,
    };
    if !opposite_exists {
        return None;
    }

    let end = arguments.map_or(call.end_byte(), |arguments| arguments.start_byte());
    let range = end.checked_sub(name.len())?..end;
    // Something may stand between the name and the arguments, such as a space.
    if code.bytes[range.clone()] != *name.as_bytes() {
        return None;
    }
    Some(Edit::new(
        Operator::SwappedMethod,
        range,
        opposite,
        call,
        Shape::Value,
    ))
}

/// Replaces the text of a string literal that has no code inside it.
pub fn changed_string<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    if !is_string(node) {
        return None;
    }
    let text = code.text_prefix(node);
    // The opening of the literal, such as `"` or `rb'`.
    let opening = pattern!(r#"^([A-Za-z]{0,2})(["'`])"#).captures(&text)?;
    let (_, [prefix, quote]) = opening.extract();
    let replacement = format!("{prefix}{quote}{MUTATED_TEXT}{quote}");

    let holds_code = descendants(node)
        .any(|part| pattern!("interpolat|substitution|variable_name").is_match(part.kind()));
    if holds_code || replacement == text || !is_used_as_value(code, node) {
        return None;
    }
    Some(Edit::replace(
        Operator::ChangedString,
        node,
        &replacement,
        Shape::Value,
    ))
}

/// Empties a list or map literal of a scripting language, or Rust's `vec![…]`.
pub fn empty_collection<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let is_filled_in_script = code.language.runs_top_level && node.named_child_count() > 0;
    let empty = match node.kind() {
        "list" | "array" | "array_creation_expression" if is_filled_in_script => "[]",
        "dictionary" | "object" | "hash" if is_filled_in_script => "{}",
        "macro_invocation" if is_filled_vec(&code.text_prefix(node)) => "vec![]",
        _ => return None,
    };
    if !is_used_as_value(code, node) {
        return None;
    }
    Some(Edit::replace(
        Operator::EmptyCollection,
        node,
        empty,
        Shape::Value,
    ))
}

/// Whether the text starts a `vec![…]` other than `vec![]`.
fn is_filled_vec(text: &str) -> bool {
    text.starts_with("vec![") && text != "vec![]"
}

/// Whether the program computes with a literal. It does not with one that is a key, a type, a
/// pattern, a module's name or documentation.
fn is_used_as_value<'a>(code: Code<'a>, literal: Node<'a>) -> bool {
    let Some(parent) = literal.parent() else {
        return false;
    };
    let is_name = !is_kind(parent, code.language.binary)
        && ["key", "name", "source", "left"]
            .iter()
            .any(|field| parent.child_by_field_name(field) == Some(literal));
    // Such as a docstring or `"use strict"`.
    let stands_alone = parent.kind() == "expression_statement"
        || (code.language.name == "python" && code.is_statement(literal));
    // Such as the template in ``sql`…` ``.
    let is_tagged = is_kind(parent, code.language.calls);
    let is_case_label = parent.kind().contains("case")
        || parent
            .parent()
            .is_some_and(|outer| outer.kind() == "expression_case");
    if is_name || stands_alone || is_tagged || is_case_label {
        return false;
    }

    let declaring_kind = pattern!("type|pattern|import|jsx_|include|require|asm");
    !code
        .ancestors_in_statement(literal)
        .any(|outer| declaring_kind.is_match(outer.kind()))
}

/// Whether a literal is for people to read, or only names a module or an encoding.
pub fn is_message<'a>(code: Code<'a>, literal: Node<'a>) -> bool {
    // Four words in a row, or exactly `"utf-8"`.
    let prose_or_encoding = pattern!(r#"(\w+[,.:]? ){3}\w|(?i)^.utf-?8.$"#);
    if is_string(literal) && prose_or_encoding.is_match(&code.text_prefix(literal)) {
        return true;
    }
    code.ancestors_in_statement(literal)
        .any(|outer| takes_a_message(code, outer))
}

/// Whether the literals inside a node are messages or names, as those of an error or an import are.
fn takes_a_message(code: Code, node: Node) -> bool {
    if matches!(node.kind(), "raise_statement" | "throw_statement") {
        return true;
    }
    if is_kind(node, code.language.calls)
        || is_kind(node, &["new_expression", "object_creation_expression"])
    {
        // Such as `fmt.Errorf`, `new TypeError` or `require`.
        let callee = pattern!(
            r"(?i)err(or)?s?(f|\b)|exception|panic|raise|expect$|require$|import|context$|wrapf?$|warn|deprecat|getLogger|TypeVar|cast$|Symbol$"
        );
        return callee.is_match(&code.callee(node));
    }
    // Such as `help="…"` or `__all__ = […]`.
    let described = pattern!(
        r"(?i)^(__\w+__|help|description|doc|encoding|errors|message|msg|usage|version|Literal)\s*[=:\[]"
    );
    described.is_match(&code.text_prefix(node))
}

/// Replaces a value that `function` returns with a default one: `return total` becomes `return 0`.
///
/// `node` is a `return`, or the function itself if its last expression is its result.
pub fn return_value<'a>(code: Code<'a>, node: Node<'a>, function: Node<'a>) -> Option<Edit<'a>> {
    let value = returned_expression(code, node)?;
    let is_statement =
        pattern!("statement|declaration|_item|^return|macro|assignment").is_match(value.kind());
    if is_statement || is_null(code, value) || is_in_closure(node, function) {
        return None;
    }
    let default = default_result(code, function)?;
    if default.is_empty() || default == code.text_prefix(value) {
        return None;
    }
    Some(Edit::replace(
        Operator::ReturnValue,
        value,
        &default,
        Shape::Value,
    ))
}

/// Returns what a `return` gives back, or what a function ends with where that is its result.
fn returned_expression<'a>(code: Code, node: Node<'a>) -> Option<Node<'a>> {
    match node.kind() {
        "return_statement" | "return_expression" => named_children(node).first().copied(),
        // Ruby's `return` has a list of arguments.
        "return" => {
            let arguments = *named_children(node).first()?;
            named_children(arguments).first().copied()
        }
        "arrow_function" => node
            .child_by_field_name("body")
            .filter(|body| !is_kind(*body, code.language.blocks)),
        "function_item" | "method" => named_children(node.child_by_field_name("body")?)
            .last()
            .copied(),
        _ => None,
    }
}

/// Whether a Rust closure or `async` block lies between a node and its function. A `return` in
/// there does not have the function's type.
fn is_in_closure(node: Node, function: Node) -> bool {
    node != function
        && ancestors(node)
            .take_while(|outer| *outer != function)
            .any(|outer| is_kind(outer, &["closure_expression", "async_block"]))
}

/// Assigns null in place of a value, in a language where any variable may hold that.
pub fn changed_value<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let null = code.language.phrases.null?;
    if !is_kind(node, &["assignment", "variable_declarator"]) {
        return None;
    }
    let variable = node
        .child_by_field_name("left")
        .or_else(|| node.child_by_field_name("name"))?;
    let value = node
        .child_by_field_name("right")
        .or_else(|| node.child_by_field_name("value"))?;
    if variable.kind() != "identifier" || is_loop_variable(code, variable) {
        return None;
    }

    let acts_like_null =
        is_null(code, value) || matches!(&*code.text_prefix(value), "false" | "False");
    if acts_like_null || is_kind(value, code.language.functions) || is_message(code, value) {
        return None;
    }
    Some(Edit::replace(
        Operator::ChangedValue,
        value,
        null,
        Shape::Value,
    ))
}

/// Whether a value is a language's word for "no value".
fn is_null(code: Code, value: Node) -> bool {
    matches!(
        &*code.text_prefix(value),
        "None" | "null" | "nil" | "undefined" | "NotImplemented"
    )
}
