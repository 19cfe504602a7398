//! `#[test]` and its relatives. A macro's arguments are tokens, not expressions.

use tree_sitter::Node;

use super::{Claim, Declared, Dialect, names_a_check};
use crate::mutate::language::Code;
use crate::mutate::syntax::{children, is, is_comment, parts};

pub static RUST: Dialect = Dialect {
    test,
    claim,
    imports,
    overloads_equality: true,
};

fn test<'a>(code: Code<'a>, node: Node<'a>) -> Option<Declared<'a>> {
    let body = node
        .child_by_field_name("body")
        .filter(|_| node.kind() == "function_item")?;
    let above = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let above =
        above.take_while(|sibling| sibling.kind() == "attribute_item" || is_comment(*sibling));
    let name = |attribute: Node| {
        let path = *parts(*parts(attribute).first()?).first()?;
        Some(code.head(path.child_by_field_name("name").unwrap_or(path)))
    };
    let attributes: Vec<_> = above.filter_map(name).collect();
    let has = |names: &[&str]| {
        attributes
            .iter()
            .any(|attribute| names.contains(&attribute.as_ref()))
    };
    has(&[
        "test",
        "rstest",
        "test_case",
        "quickcheck",
        "wasm_bindgen_test",
    ])
    .then(|| Declared {
        is_checked_otherwise: has(&["should_panic"])
            || node.child_by_field_name("return_type").is_some(),
        ..Declared::new(body, parts(body).is_empty())
    })
}

fn claim(code: Code, node: Node) -> Option<Claim> {
    match node.kind() {
        "macro_invocation" => {
            let path = node.child_by_field_name("macro")?;
            let name = code.head(path.child_by_field_name("name").unwrap_or(path));
            let tokens = children(*parts(node).last()?);
            let inside = tokens.get(1..tokens.len().saturating_sub(1))?;
            let given: Vec<&[Node]> = inside.split(|token| token.kind() == ",").collect();
            match (
                name.trim_start_matches("debug_")
                    .trim_start_matches("prop_"),
                &given[..],
            ) {
                ("assert_eq", [left, right, ..]) => Some(Claim::equal(code, left, right)),
                ("assert", [condition, ..]) => Some(Claim::holds(code, condition)),
                ("panic" | "unreachable" | "bail" | "proptest" | "quickcheck", _) => {
                    Some(Claim::Other)
                }
                (name, _) => names_a_check(name).then_some(Claim::Other),
            }
        }
        "token_tree" => {
            let asserts =
                |pair: &[Node]| pair[1].kind() == "!" && names_a_check(&code.head(pair[0]));
            children(node)
                .windows(2)
                .any(asserts)
                .then_some(Claim::Other)
        }
        "call_expression" => {
            let function = node.child_by_field_name("function")?;
            let function = function
                .child_by_field_name("function")
                .filter(|_| function.kind() == "generic_function")
                .unwrap_or(function);
            let name = function
                .child_by_field_name("field")
                .or(function.child_by_field_name("name"));
            let name = code.head(name.unwrap_or(function));
            (["unwrap", "unwrap_err"].contains(&&*name) || names_a_check(&name))
                .then_some(Claim::Other)
        }
        _ => None,
    }
}

/// A crate's name is in its manifest and not in its paths, so any crate but Rust's own may be the source's.
fn imports(code: Code, node: Node) -> Vec<Vec<String>> {
    let is_foreign = |name: &str| {
        ["std", "core", "alloc", "str", "char", "usize", "isize"].contains(&name)
            || name.starts_with(char::is_uppercase)
            || (name.starts_with(['u', 'i', 'f']) && name[1..].parse::<u8>().is_ok())
    };
    let starts_a_path = || match node.kind() {
        "token_tree" => children(node).windows(3).any(|three| {
            let is_first =
                three[0].kind() != "::" && is(three[1], &["identifier", "crate", "super"]);
            is_first && three[2].kind() == "::" && !is_foreign(&code.head(three[1]))
        }),
        _ => (node
            .child_by_field_name("path")
            .or_else(|| parts(node).pop().filter(|_| node.kind() == "use_wildcard")))
        .is_some_and(|path| {
            is(path, &["identifier", "crate", "super"]) && !is_foreign(&code.head(path))
        }),
    };
    let is_module = node.kind() == "mod_item" && node.child_by_field_name("body").is_none();
    let runs_the_binary =
        node.kind() == "string_literal" && code.head(node).contains("CARGO_BIN_EXE_");
    if is_module || runs_the_binary || starts_a_path() {
        vec![vec!["crate".to_owned()]]
    } else {
        Vec::new()
    }
}
