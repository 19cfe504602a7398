//! Adds tests to the `#[cfg(test)]` module of a Rust source file. Only tests there can reach the
//! file's private items.

use tree_sitter::{Node, Tree};

use crate::mutate::syntax::{line_around, named_children};
use crate::mutate::{self, Language, classify};

/// The attribute that marks a test module.
pub const CFG_TEST: &str = "#[cfg(test)]";

/// Text to put into a file.
pub struct Insertion {
    /// In bytes from the start of the file.
    pub offset: usize,
    pub text: String,
}

/// Whether the path names Rust code that is ordinary source, and not a test file or the like.
pub fn is_rust_source(path: &str) -> bool {
    path.ends_with(".rs") && classify::skip_reason_by_path(path).is_none()
}

pub fn has_test_module(source: &[u8]) -> bool {
    parse_rust(source).is_some_and(|tree| test_module_body(&tree, source).is_some())
}

/// Whether the code parses by itself. A stray `}` in it could otherwise close the module that it
/// goes into.
pub fn is_complete_items(code: &str) -> bool {
    parse_rust(code.as_bytes()).is_some_and(|tree| !tree.root_node().has_error())
}

/// Returns how to add `tests` to a source file: at the end of its test module, or in a new module
/// at the end of the file.
pub fn insertion(source: &[u8], tests: &str) -> Insertion {
    // A model that writes tests often gives a whole module, whose name and first import the file
    // has already.
    let items = unwrap_test_module(tests).unwrap_or_else(|| tests.to_owned());
    let items = items.replace("use super::*;", "");
    let items = textwrap::indent(items.trim(), "    ");

    match closing_brace_offset(source) {
        Some(offset) => Insertion {
            offset,
            text: format!("{items}\n"),
        },
        None => Insertion {
            offset: source.len(),
            text: format!("{CFG_TEST}\nmod tests {{\n    use super::*;\n\n{items}\n}}\n"),
        },
    }
}

/// Returns the code between the braces, if `code` is a test module and nothing else.
fn unwrap_test_module(code: &str) -> Option<String> {
    let tree = parse_rust(code.as_bytes())?;
    // The attribute and the module are a node each.
    if named_children(tree.root_node()).len() != 2 {
        return None;
    }
    let body = test_module_body(&tree, code.as_bytes())?;
    let inside_braces = code.get(body.start_byte() + 1..body.end_byte() - 1)?;
    Some(textwrap::dedent(inside_braces))
}

/// Returns the offset of the brace that closes the file's test module.
///
/// Returns `None` unless that brace starts its line, because new lines could not go before it
/// without changing a line.
fn closing_brace_offset(source: &[u8]) -> Option<usize> {
    let tree = parse_rust(source)?;
    let offset = test_module_body(&tree, source)?.end_byte() - 1;
    if line_around(source, offset).start != offset {
        return None;
    }
    Some(offset)
}

/// Returns the body, with its braces, of the last top-level module that has `#[cfg(test)]` right
/// before it.
fn test_module_body<'a>(tree: &'a Tree, source: &[u8]) -> Option<Node<'a>> {
    let items = named_children(tree.root_node());
    for pair in items.windows(2).rev() {
        let attribute = pair[0];
        let item = pair[1];
        if &source[attribute.byte_range()] == CFG_TEST.as_bytes()
            && item.kind() == "mod_item"
            && let Some(body) = item.child_by_field_name("body")
        {
            return Some(body);
        }
    }
    None
}

/// Parses Rust code. Returns `None` if firedrill was built without support for Rust.
fn parse_rust(code: &[u8]) -> Option<Tree> {
    mutate::parse(Language::by_extension("a.rs")?, code)
}

#[cfg(all(test, feature = "rust"))]
mod tests {
    use super::super::addition::Addition;

    /// Returns a Rust source file with the tests added.
    fn add(source: &str, tests: &str) -> String {
        let addition = Addition {
            path: "src/a.rs".to_owned(),
            text: tests.to_owned(),
        };
        String::from_utf8_lossy(&addition.apply_to(source.as_bytes())).into_owned()
    }

    #[test]
    fn tests_join_the_module_that_is_there_or_start_one() {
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
    }

    #[test]
    fn code_that_would_close_the_test_module_is_not_complete() {
        assert!(!super::is_complete_items("} fn f() {} mod more {"));
    }
}
