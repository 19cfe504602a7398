//! Rust's tests inside a source file, which alone can reach its private items.

use tree_sitter::{Node, Tree};

use crate::mutate::syntax::{line_around, parts};
use crate::mutate::{self, Language, classify};

const ONLY_IN_TESTS: &str = "#[cfg(test)]";

/// Whether this is a source file in Rust.
pub fn holds_its_tests(path: &str) -> bool {
    path.ends_with(".rs") && classify::by_path(path).is_none()
}

fn parse(text: &[u8]) -> Option<Tree> {
    mutate::parse(Language::by_extension("a.rs")?, text)
}

/// The body of the last module that is built only for tests.
fn test_module<'a>(tree: &'a Tree, text: &[u8]) -> Option<Node<'a>> {
    let items = parts(tree.root_node());
    let modules = items.windows(2).filter(|pair| {
        &text[pair[0].byte_range()] == ONLY_IN_TESTS.as_bytes() && pair[1].kind() == "mod_item"
    });
    modules
        .filter_map(|pair| pair[1].child_by_field_name("body"))
        .next_back()
}

pub fn has_test_module(source: &[u8]) -> bool {
    parse(source).is_some_and(|tree| test_module(&tree, source).is_some())
}

/// Whether the code is whole items, so that none of it can close the module that it goes in.
pub fn stays_inside(code: &str) -> bool {
    parse(code.as_bytes()).is_some_and(|tree| !tree.root_node().has_error())
}

/// Where in a source file new tests go, and their text there: in its module of tests, or in a new one.
pub fn place(source: &[u8], tests: &str) -> (usize, String) {
    // A generator often gives a whole module, whose name and first import the file has already.
    let unwrapped = parse(tests.as_bytes())
        .filter(|tree| parts(tree.root_node()).len() == 2)
        .and_then(|tree| {
            let body = test_module(&tree, tests.as_bytes())?;
            Some(textwrap::dedent(
                tests.get(body.start_byte() + 1..body.end_byte() - 1)?,
            ))
        });
    let items = textwrap::indent(
        unwrapped
            .as_deref()
            .unwrap_or(tests)
            .replace("use super::*;", "")
            .trim(),
        "    ",
    );
    let end = parse(source).and_then(|tree| Some(test_module(&tree, source)?.end_byte() - 1));
    match end.filter(|end| line_around(source, *end).start == *end) {
        Some(end) => (end, format!("{items}\n")),
        None => (
            source.len(),
            format!("{ONLY_IN_TESTS}\nmod tests {{\n    use super::*;\n\n{items}\n}}\n"),
        ),
    }
}

#[cfg(all(test, feature = "rust"))]
mod tests {
    use super::super::candidate::Addition;

    #[test]
    fn tests_join_the_module_that_is_there_or_start_one() {
        let add = |source: &str, text: &str| {
            String::from_utf8(
                Addition {
                    path: "src/a.rs".to_owned(),
                    text: text.to_owned(),
                }
                .onto(source.as_bytes()),
            )
            .unwrap()
        };
        let once = add("fn f() {}\n", "#[test]\nfn a() {}\n");
        assert_eq!(
            once,
            "fn f() {}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn a() {}\n}\n"
        );
        let twice = add(
            &once,
            "#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn b() {}\n}\n",
        );
        assert_eq!(
            twice,
            once.replace("a() {}\n", "a() {}\n\n    #[test]\n    fn b() {}\n")
        );
        assert!(!super::stays_inside("} fn f() {} mod more {"));
    }
}
