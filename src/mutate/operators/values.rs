//! The operators that put another value in the place of one.

use tree_sitter::Node;

use super::defaults::{self, TEXT};
use super::statements::steers_a_loop;
use crate::mutate::edit::{Edit, Operator};
use crate::mutate::language::Code;
use crate::mutate::syntax::{ancestors, descendants, is, is_string, parts};
use crate::text::pattern;

const METHODS: [[&str; 2]; 22] = [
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

pub fn swapped_method<'a>(code: Code<'a>, call: Node<'a>) -> Option<Edit<'a>> {
    let (callee, name) =
        is(call, code.language.calls).then(|| (code.callee(call), code.called_name(call)))?;
    let pair = METHODS.iter().find(|pair| pair.contains(&name.as_str()))?;
    let arguments = call.child_by_field_name("arguments");
    // Without a receiver only a built-in is known to have its opposite, and `Promise.all` or a query's `all()` is another thing.
    let is_known = match pair[0] {
        "min" => true,
        "any" => {
            !callee.starts_with("Promise")
                && arguments.is_some_and(|given| given.named_child_count() > 0)
        }
        _ => callee != name,
    };
    let end = arguments.map_or(call.end_byte(), |given| given.start_byte());
    let range = end.checked_sub(name.len())?..end;
    let other = pair[usize::from(pair[0] == name)];
    (is_known && code.bytes[range.clone()] == *name.as_bytes()).then(|| Edit {
        range,
        ..Edit::of_value(Operator::SwappedMethod, call, other)
    })
}

/// The nodes around this one, up to and with its statement.
fn holders<'a>(code: Code<'a>, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    ancestors(node).take_while(move |outer| {
        !is(*outer, code.language.blocks) && !is(*outer, code.language.functions)
    })
}

/// Whether a literal is computed with, and is no name, type, pattern or documentation.
fn is_operand(code: Code, literal: Node) -> bool {
    let Some(parent) = literal.parent() else {
        return false;
    };
    let is_name = ["key", "name", "source", "left"]
        .iter()
        .any(|field| parent.child_by_field_name(field) == Some(literal));
    let stands_alone = parent.kind() == "expression_statement"
        || (code.is_statement(literal) && code.language.name == "python");
    let is_tagged = is(parent, code.language.calls);
    let declares = |outer: Node| {
        pattern!("type|pattern|import|jsx_|include|require|asm").is_match(outer.kind())
    };
    let labels = parent.kind().contains("case")
        || parent
            .parent()
            .is_some_and(|outer| outer.kind() == "expression_case");
    !(is_name && !is(parent, code.language.binary)
        || stands_alone
        || is_tagged
        || labels
        || holders(code, literal).any(declares))
}

pub fn changed_string<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let text = is_string(node).then(|| code.head(node))?;
    let (_, [prefix, quote]) = pattern!(r#"^([A-Za-z]{0,2})(["'`])"#)
        .captures(&text)?
        .extract();
    let holds_code = descendants(node)
        .any(|part| pattern!("interpolat|substitution|variable_name").is_match(part.kind()));
    let other = format!("{prefix}{quote}{TEXT}{quote}");
    (!holds_code && other != text && is_operand(code, node))
        .then(|| Edit::of_value(Operator::ChangedString, node, &other))
}

/// Whether a literal is for people to read, or only names a module or an encoding.
pub fn is_message<'a>(code: Code<'a>, literal: Node<'a>) -> bool {
    let tells = |outer: Node<'a>| {
        match outer.kind() {
        "raise_statement" | "throw_statement" => true,
        _ if is(outer, code.language.calls) || is(outer, &["new_expression", "object_creation_expression"]) => {
            pattern!(r"(?i)err(or)?s?(f|\b)|exception|panic|raise|expect$|require$|import|context$|wrapf?$|warn|deprecat|getLogger|TypeVar|cast$|Symbol$").is_match(&code.callee(outer))
        }
        _ => pattern!(r"(?i)^(__\w+__|help|description|doc|encoding|errors|message|msg|usage|version|Literal)\s*[=:\[]").is_match(&code.head(outer)),
    }
    };
    let text = code.head(literal);
    let is_prose =
        is_string(literal) && pattern!(r#"(\w+[,.:]? ){3}\w|(?i)^.utf-?8.$"#).is_match(&text);
    is_prose || holders(code, literal).any(tells)
}

pub fn empty_collection<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let empty = match node.kind() {
        "list" | "array" | "array_creation_expression"
            if code.language.runs_top_level && node.named_child_count() > 0 =>
        {
            "[]"
        }
        "dictionary" | "object" | "hash"
            if code.language.runs_top_level && node.named_child_count() > 0 =>
        {
            "{}"
        }
        "macro_invocation"
            if code.head(node).starts_with("vec![") && code.head(node) != "vec![]" =>
        {
            "vec![]"
        }
        _ => return None,
    };
    is_operand(code, node).then(|| Edit::of_value(Operator::EmptyCollection, node, empty))
}

pub fn return_value<'a>(code: Code<'a>, node: Node<'a>, function: Node<'a>) -> Option<Edit<'a>> {
    let value = match node.kind() {
        "return_statement" | "return_expression" => *parts(node).first()?,
        "return" => *parts(*parts(node).first()?).first()?,
        "arrow_function" => node
            .child_by_field_name("body")
            .filter(|body| !is(*body, code.language.blocks))?,
        "function_item" | "method" => *parts(node.child_by_field_name("body")?).last()?,
        _ => return None,
    };
    let is_statement =
        pattern!("statement|declaration|_item|^return|macro|assignment").is_match(value.kind());
    let in_closure = ancestors(node)
        .take_while(|outer| *outer != function)
        .any(|outer| is(outer, &["closure_expression", "async_block"]));
    let other = defaults::of(code, function)
        .filter(|other| !other.is_empty() && !is_statement && (node == function || !in_closure))?;
    (!is_nothing(code, value) && other != code.head(value))
        .then(|| Edit::of_value(Operator::ReturnValue, value, &other))
}

fn is_nothing(code: Code, value: Node) -> bool {
    ["None", "null", "nil", "undefined", "NotImplemented"].contains(&&*code.head(value))
}

/// In a language where any variable may hold nothing, one is given that.
pub fn changed_value<'a>(code: Code<'a>, node: Node<'a>) -> Option<Edit<'a>> {
    let nothing = Some(code.language.phrases.nothing).filter(|nothing| {
        !nothing.is_empty() && is(node, &["assignment", "variable_declarator"])
    })?;
    let field = |names: [&str; 2]| names.iter().find_map(|name| node.child_by_field_name(name));
    let (name, value) = (field(["left", "name"])?, field(["right", "value"])?);
    let is_falsy = is_nothing(code, value) || ["false", "False"].contains(&&*code.head(value));
    let is_declared = is(value, code.language.functions) || is_message(code, value);
    (name.kind() == "identifier" && !is_falsy && !is_declared && !steers_a_loop(code, name))
        .then(|| Edit::of_value(Operator::ChangedValue, value, nothing))
}
