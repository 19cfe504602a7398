//! The syntax of Rust, and how edits are written in it.

use tree_sitter::Node;

use super::{BRACES, Inclusion, Language};
use crate::mutate::language::{Code, Reader, Tripwire};
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::{children, is_comment, is_kind};
use crate::text::pattern;

pub static RUST: Language = Language {
    name: "rust",
    extensions: &["rs"],
    grammar: grammar!("rust", tree_sitter_rust::LANGUAGE),
    functions: &["function_item"],
    branches: &["if_expression"],
    results: &[
        "return_expression",
        "block",
        "match_arm",
        "closure_expression",
    ],
    assignments: &[
        "let_declaration",
        "assignment_expression",
        "compound_assignment_expr",
    ],
    opaque: &[
        "token_tree",
        "attribute_item",
        "const_item",
        "static_item",
        "const_block",
        "array_type",
        "type_arguments",
        "enum_item",
    ],
    tripwire: Tripwire {
        mark: r#"{ #[allow(unused_extern_crates)] extern crate std; std::fs::create_dir_all("MARKER").expect("marker") }"#,
        // A `const fn` cannot touch files.
        fail: Some(r#"if true { panic!("tripwire") }"#),
        import: "",
        condition: "(TRIP, CODE).1",
        number: Some("(TRIP, CODE).1"),
        value: Some("{ TRIP; CODE }"),
        statement: "TRIP; CODE",
    },
    phrases: Phrases {
        disguised_true: "core::hint::black_box(true)",
        disguised_false: "core::hint::black_box(false)",
        ternary: Some("(if WHEN { THEN } else { ELSE },).0"),
        if_statement: "if WHEN { CODE }",
        skip_prefix: None,
        abort: Some("if true { panic!() }"),
        ..BRACES.phrases
    },
    can_remove,
    is_test,
    is_conditional,
    inclusion,
    ..BRACES
};

/// Whether a statement is not its block's value, and has no attribute that would pass to the next
/// one.
fn can_remove(code: Code, statement: Node) -> bool {
    code.text(statement).ends_with(';') && attributes(code, statement).is_empty()
}

/// Whether a node has an attribute that marks it as test code, such as `#[test]` or `#[cfg(test)]`.
fn is_test(code: Code, node: Node) -> bool {
    attributes(code, node)
        .iter()
        .any(|attribute| has_test_attribute(attribute))
}

/// Whether a node has a `cfg` attribute, so that a build may leave it out.
fn is_conditional(code: Code, node: Node) -> bool {
    attributes(code, node)
        .iter()
        .any(|attribute| has_cfg_attribute(attribute))
}

/// Whether text holds an attribute such as `#[test]`, `#[tokio::test]` or
/// `#[cfg(all(unix, test))]`.
fn has_test_attribute(text: &str) -> bool {
    pattern!(
        r"\[(\w+::)*(test|bench|rstest|test_case|quickcheck)\b|\[cfg\((all\(([^()]*, *)?)?test\b"
    )
    .is_match(text)
}

fn has_cfg_attribute(text: &str) -> bool {
    text.contains("[cfg(")
}

/// Returns the text of a node's attributes: the `#[…]` lines above it, and the `#![…]` lines inside
/// it.
fn attributes(code: Code, node: Node) -> Vec<String> {
    let mut attributes: Vec<Node> =
        std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling)
            .take_while(|sibling| is_kind(*sibling, &["attribute_item"]) || is_comment(*sibling))
            .filter(|sibling| !is_comment(*sibling))
            .collect();

    if is_kind(node, &["source_file", "declaration_list", "match_arm"]) {
        // The grammar puts the `#[…]` of a match arm inside the arm.
        let kind = match node.kind() {
            "match_arm" => "attribute_item",
            _ => "inner_attribute_item",
        };
        attributes.extend(
            children(node)
                .into_iter()
                .filter(|child| child.kind() == kind),
        );
    }
    attributes
        .into_iter()
        .map(|attribute| code.text_prefix(attribute).into_owned())
        .collect()
}

/// Returns when a file is built, going by the attributes on each `mod` declaration between it and
/// its crate's root.
fn inclusion(path: &str, read: Reader) -> Inclusion {
    let names: Vec<&str> = path
        .trim_end_matches(".rs")
        .trim_end_matches("/mod")
        .split('/')
        .collect();

    let mut inclusion = Inclusion::Always;
    for (depth, name) in names.iter().enumerate() {
        let folder = names[..depth].join("/");
        for attributes in module_attributes(&folder, name, read) {
            if has_test_attribute(&attributes) {
                return Inclusion::OnlyInTests;
            }
            if has_cfg_attribute(&attributes) {
                inclusion = Inclusion::Conditional;
            }
        }
    }
    inclusion
}

/// Returns the attributes above each `mod NAME;` in the files that may declare the modules of
/// `folder`.
fn module_attributes(folder: &str, name: &str, read: Reader) -> Vec<String> {
    // Such as `#[cfg(test)] pub mod helpers;`. The groups are all of the attributes, and the name.
    let declaration =
        pattern!(r"((?:#\[[^\]]*\]\s*(?://.*\s*)*)+)(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*;");

    let mut attributes = Vec::new();
    for ending in ["/mod.rs", "/lib.rs", "/main.rs", ".rs"] {
        let parent = format!("{folder}{ending}");
        let Some(text) = read(parent.trim_start_matches('/')) else {
            continue;
        };
        for found in declaration.captures_iter(&text) {
            if &found[2] == name {
                attributes.push(found[1].to_owned());
            }
        }
    }
    attributes
}
