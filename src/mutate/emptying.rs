//! Makes every function of a script return at once. That is a bug even in code that gives the
//! mutation operators nothing to change.

use tree_sitter::Node;

use super::syntax::{descendants, is_kind, line_around, named_children};
use super::{Language, parse};

/// Returns `text` with a `return` at the start of each function whose body is a block.
///
/// It is `None` if there is no such function, or if the language does not let every function
/// return nothing.
pub fn empty_functions(text: &str, language: &Language) -> Option<String> {
    let statement = match language.name {
        "javascript" | "typescript" => "return;",
        "python" => "return None",
        "ruby" => "return nil",
        _ => return None,
    };
    let tree = parse(language, text.as_bytes())?;
    let mut starts: Vec<usize> = descendants(tree.root_node())
        .filter(|node| is_kind(*node, language.functions))
        .filter_map(first_statement_offset)
        .collect();
    if starts.is_empty() {
        return None;
    }
    starts.sort_unstable();

    // Inserting from the end keeps the earlier offsets valid.
    let mut emptied = text.to_owned();
    for &start in starts.iter().rev() {
        let before = &text[line_around(text.as_bytes(), start).start..start];
        let starts_its_line = before.trim().is_empty();
        let insertion = if starts_its_line {
            format!("{statement}\n{before}")
        } else {
            format!("{statement}; ")
        };
        emptied.insert_str(start, &insertion);
    }
    Some(emptied)
}

/// Returns where a function's first statement starts, if its body is a block that has one.
fn first_statement_offset(function: Node) -> Option<usize> {
    let body = function
        .child_by_field_name("body")
        .filter(|body| is_kind(*body, &["statement_block", "block", "body_statement"]))?;
    named_children(body).first().map(Node::start_byte)
}

#[cfg(test)]
#[cfg(all(feature = "python", feature = "javascript"))]
mod tests {
    use super::*;

    fn emptied_file(path: &str, text: &str) -> Option<String> {
        empty_functions(text, Language::by_extension(path).unwrap())
    }

    #[test]
    fn each_function_with_a_block_returns_first() {
        assert_eq!(
            emptied_file("a.py", "def f(a):\n    if a:\n        g()\n").unwrap(),
            "def f(a):\n    return None\n    if a:\n        g()\n"
        );
        assert_eq!(
            emptied_file("a.js", "function f() { return a + b }").unwrap(),
            "function f() { return;; return a + b }"
        );
        assert_eq!(emptied_file("a.js", "const f = () => 1"), None);
    }
}
