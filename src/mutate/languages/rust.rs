use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::{BRACES, Inclusion, Language};
use crate::mutate::language::{Code, Reader, Tripwire};
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::{children, is, is_comment};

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
        number: "(TRIP, CODE).1",
        value: "{ TRIP; CODE }",
        statement: "TRIP; CODE",
    },
    phrases: Phrases {
        yes: "core::hint::black_box(true)",
        no: "core::hint::black_box(false)",
        choice: "(if WHEN { THEN } else { ELSE },).0",
        guard: "if WHEN { CODE }",
        skip: "",
        abort: "if true { panic!() }",
        ..BRACES.phrases
    },
    can_remove: |code, statement| {
        code.text(statement).ends_with(';') && attributes(code, statement).is_empty()
    },
    is_test: |code, node| {
        attributes(code, node)
            .iter()
            .any(|attribute| is_test_attribute(attribute))
    },
    is_conditional: |code, node| {
        attributes(code, node)
            .iter()
            .any(|attribute| attribute.contains("[cfg("))
    },
    inclusion,
    ..BRACES
};

static TEST_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\[(\w+::)*(test|bench|rstest|test_case|quickcheck)\b|\[cfg\((all\(([^()]*, *)?)?test\b",
    )
    .expect("a valid pattern")
});
static MODULE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"((?:#\[[^\]]*\]\s*(?://.*\s*)*)+)(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*;")
        .expect("a valid pattern")
});

fn is_test_attribute(text: &str) -> bool {
    TEST_ATTRIBUTE.is_match(text)
}

/// The `#[…]` lines above a node, and the `#![…]` lines inside it.
fn attributes(code: Code, node: Node) -> Vec<String> {
    let above = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let above =
        above.take_while(|sibling| is(*sibling, &["attribute_item"]) || is_comment(*sibling));
    let holds_items = is(node, &["source_file", "declaration_list", "match_arm"]);
    let inside = if holds_items {
        children(node)
    } else {
        Vec::new()
    };
    let own = if node.kind() == "match_arm" {
        "attribute_item"
    } else {
        "inner_attribute_item"
    };
    let found = above
        .filter(|sibling| !is_comment(*sibling))
        .chain(inside.into_iter().filter(|child| child.kind() == own));
    found
        .map(|attribute| code.head(attribute).into_owned())
        .collect()
}

/// Follows the `mod` declarations from a file up to its crate's root.
fn inclusion(path: &str, read: Reader) -> Inclusion {
    let names: Vec<&str> = path
        .trim_end_matches(".rs")
        .trim_end_matches("/mod")
        .split('/')
        .collect();
    let mut inclusion = Inclusion::Always;
    for (depth, name) in names.iter().enumerate() {
        let folder = names[..depth].join("/");
        let parents =
            ["/mod.rs", "/lib.rs", "/main.rs", ".rs"].map(|ending| format!("{folder}{ending}"));
        for text in parents
            .iter()
            .filter_map(|parent| read(parent.trim_start_matches('/')))
        {
            for declaration in MODULE
                .captures_iter(&text)
                .filter(|found| &found[2] == *name)
            {
                if is_test_attribute(&declaration[1]) {
                    return Inclusion::OnlyInTests;
                } else if declaration[1].contains("[cfg(") {
                    inclusion = Inclusion::Conditional;
                }
            }
        }
    }
    inclusion
}
