//! Recognises tests, assertions and imports in Rust: `#[test]` and its relatives.
//!
//! The grammar does not parse a macro's arguments. They are a `token_tree`, a flat list of tokens
//! that nests only at brackets, so code inside a macro is recognised by its tokens.

use std::borrow::Cow;
use std::iter;

use tree_sitter::Node;

use super::{Assertion, DeclaredTest, Dialect, ModulePath, is_named_like_a_check};
use crate::mutate::language::Code;
use crate::mutate::syntax::{children, is_comment, is_kind, named_children};

pub static RUST: Dialect = Dialect {
    read_test,
    read_assertion,
    read_imports,
    overloads_equality: true,
};

/// The attributes that make a function a test. `#[tokio::test]` counts as `test`.
const TEST_ATTRIBUTES: [&str; 5] = [
    "test",
    "rstest",
    "test_case",
    "quickcheck",
    "wasm_bindgen_test",
];

/// Rust's own crates, and those of its primitive types whose names have no number of bits.
const BUILT_IN_NAMES: [&str; 7] = ["std", "core", "alloc", "str", "char", "usize", "isize"];

/// Returns the test that a node declares, if it is a function with a test attribute.
fn read_test<'a>(code: Code<'a>, node: Node<'a>) -> Option<DeclaredTest<'a>> {
    if node.kind() != "function_item" {
        return None;
    }
    let body = node.child_by_field_name("body")?;
    let attributes = attribute_names(code, node);
    let is_test = attributes
        .iter()
        .any(|name| TEST_ATTRIBUTES.contains(&name.as_ref()));
    if !is_test {
        return None;
    }

    let should_panic = attributes.iter().any(|name| name == "should_panic");
    // A test that returns a `Result` fails by returning an error.
    let returns_a_value = node.child_by_field_name("return_type").is_some();
    Some(DeclaredTest {
        name: None,
        body,
        is_empty: named_children(body).is_empty(),
        can_fail_without_assertion: should_panic || returns_a_value,
        is_exclusive: false,
    })
}

/// Returns the names of a function's attributes. The grammar puts them before it, as its siblings.
fn attribute_names<'a>(code: Code<'a>, function: Node) -> Vec<Cow<'a, str>> {
    iter::successors(function.prev_named_sibling(), Node::prev_named_sibling)
        .take_while(|sibling| sibling.kind() == "attribute_item" || is_comment(*sibling))
        .filter_map(|item| {
            let attribute = *named_children(item).first()?;
            let path = *named_children(attribute).first()?;
            Some(last_segment(code, path))
        })
        .collect()
}

/// Returns the last name of a path, such as `test` for `tokio::test`.
fn last_segment<'a>(code: Code<'a>, path: Node) -> Cow<'a, str> {
    code.text_prefix(path.child_by_field_name("name").unwrap_or(path))
}

/// Returns what a node asserts, if it is a macro or a call that can fail a test on purpose.
fn read_assertion(code: Code, node: Node) -> Option<Assertion> {
    match node.kind() {
        "macro_invocation" => read_assertion_macro(code, node),
        "token_tree" if contains_assertion_macro(code, node) => Some(Assertion::Other),
        "call_expression" => read_assertion_call(code, node),
        _ => None,
    }
}

fn read_assertion_macro(code: Code, invocation: Node) -> Option<Assertion> {
    let full_name = last_segment(code, invocation.child_by_field_name("macro")?);
    // `debug_assert!` and proptest's `prop_assert!` are read as `assert!`.
    let name = full_name
        .trim_start_matches("debug_")
        .trim_start_matches("prop_");

    let tokens = children(*named_children(invocation).last()?);
    let [_opening_bracket, inside @ .., _closing_bracket] = &tokens[..] else {
        return None;
    };
    let arguments: Vec<&[Node]> = inside.split(|token| token.kind() == ",").collect();

    match (name, &arguments[..]) {
        ("assert_eq", [left, right, ..]) => Some(Assertion::from_operands(code, left, right)),
        ("assert", [condition, ..]) => Some(Assertion::from_condition(code, condition)),
        ("panic" | "unreachable" | "bail" | "proptest" | "quickcheck", _) => Some(Assertion::Other),
        _ => Assertion::from_called_name(name),
    }
}

/// Whether the tokens inside a macro include the call of a macro that asserts, such as `assert!`.
fn contains_assertion_macro(code: Code, token_tree: Node) -> bool {
    children(token_tree)
        .windows(2)
        .any(|pair| pair[1].kind() == "!" && is_named_like_a_check(&code.text_prefix(pair[0])))
}

/// Returns an assertion if the call unwraps a result, or its name suggests a check.
fn read_assertion_call(code: Code, call: Node) -> Option<Assertion> {
    let mut function = call.child_by_field_name("function")?;
    // This drops the type arguments of `assert_send::<T>`.
    if function.kind() == "generic_function"
        && let Some(inner) = function.child_by_field_name("function")
    {
        function = inner;
    }

    let name = match function.child_by_field_name("field") {
        Some(method) => code.text_prefix(method),
        None => last_segment(code, function),
    };
    match &*name {
        "unwrap" | "unwrap_err" => Some(Assertion::Other),
        name => Assertion::from_called_name(name),
    }
}

/// Returns the one import `crate` if the node may refer to the code under test.
///
/// A crate's name is in its manifest and not in the paths of its files, so any crate but Rust's own
/// may be the one under test.
fn read_imports(code: Code, node: Node) -> Vec<ModulePath> {
    let may_use_the_crate = match node.kind() {
        // `mod shop;` loads another file.
        "mod_item" => node.child_by_field_name("body").is_none(),
        // `env!("CARGO_BIN_EXE_shop")` is the path of the crate's own program.
        "string_literal" => code.text_prefix(node).contains("CARGO_BIN_EXE_"),
        "token_tree" => contains_project_path(code, node),
        _ => path_prefix(node).is_some_and(|prefix| may_start_project_path(code, prefix)),
    };
    if may_use_the_crate {
        vec![vec!["crate".to_owned()]]
    } else {
        Vec::new()
    }
}

/// Returns what comes before the last `::` of a path: `a` in `a::b`, `a::{b, c}` and `a::*`.
fn path_prefix(node: Node<'_>) -> Option<Node<'_>> {
    let prefix = node.child_by_field_name("path");
    if prefix.is_none() && node.kind() == "use_wildcard" {
        return named_children(node).pop();
    }
    prefix
}

/// Whether the tokens inside a macro include a path that may lead into the project.
fn contains_project_path(code: Code, token_tree: Node) -> bool {
    children(token_tree).windows(3).any(|window| {
        let is_first_segment = window[0].kind() != "::" && window[2].kind() == "::";
        is_first_segment && may_start_project_path(code, window[1])
    })
}

/// Whether the first segment of a path may name a crate or a module of the project.
fn may_start_project_path(code: Code, segment: Node) -> bool {
    is_kind(segment, &["identifier", "crate", "super"])
        && !is_built_in_or_type(&code.text_prefix(segment))
}

/// Whether a name is that of one of Rust's own crates, or of a type such as `Vec` or `u8`.
fn is_built_in_or_type(name: &str) -> bool {
    let is_number_type = name
        .strip_prefix(['u', 'i', 'f'])
        .is_some_and(|bits| bits.parse::<u8>().is_ok());
    BUILT_IN_NAMES.contains(&name) || name.starts_with(char::is_uppercase) || is_number_type
}
