//! Functions that return at once, which is a bug even in code that has no operator to change.

use super::syntax::{descendants, is, is_comment, line_around, parts};
use super::{Language, parse};

/// The languages in which any function may return nothing, and how it does.
const RETURNS: [(&str, &str); 4] = [
    ("javascript", "return;"),
    ("typescript", "return;"),
    ("python", "return None"),
    ("ruby", "return nil"),
];

/// `None` if it has no function that can be emptied.
pub fn emptied(text: &str, language: &Language) -> Option<String> {
    let (_, statement) = RETURNS.iter().find(|(name, _)| *name == language.name)?;
    let tree = parse(language, text.as_bytes())?;
    let functions = descendants(tree.root_node()).filter(|node| is(*node, language.functions));
    let bodies = functions
        .filter_map(|function| function.child_by_field_name("body"))
        .filter(|body| is(*body, &["statement_block", "block", "body_statement"]));
    let mut starts: Vec<usize> = bodies
        .filter_map(|body| {
            Some(
                parts(body)
                    .into_iter()
                    .find(|part| !is_comment(*part))?
                    .start_byte(),
            )
        })
        .collect();
    starts.sort_unstable();
    let mut emptied = text.to_owned();
    for start in starts.iter().rev() {
        let indent = &text[line_around(text.as_bytes(), *start).start..*start];
        let gap = if indent.trim().is_empty() {
            format!("\n{indent}")
        } else {
            "; ".to_owned()
        };
        emptied.insert_str(*start, &format!("{statement}{gap}"));
    }
    (!starts.is_empty()).then_some(emptied)
}

#[cfg(all(test, feature = "python", feature = "javascript"))]
mod tests {
    use super::*;

    #[test]
    fn each_function_with_a_block_returns_first() {
        let empty = |path, text| emptied(text, Language::by_extension(path).unwrap());
        assert_eq!(
            empty("a.py", "def f(a):\n    if a:\n        g()\n").unwrap(),
            "def f(a):\n    return None\n    if a:\n        g()\n"
        );
        assert_eq!(
            empty("a.js", "function f() { return a + b }").unwrap(),
            "function f() { return;; return a + b }"
        );
        assert_eq!(empty("a.js", "const f = () => 1"), None);
    }
}
