//! Makes the changed parts of a file fail when they are run.
//!
//! A test that passes even so does not depend on the change, so the planted bugs that it caught in
//! an earlier run still count as caught.

use std::borrow::Cow;
use std::collections::HashSet;

use tree_sitter::Node;

use super::language::Code;
use super::operators::body_statements;
use super::splice::{Change, apply_changes};
use super::syntax::{children, is_comment, is_kind, line_break};
use super::{Language, parse};

/// Returns a version of the file `new` that fails wherever it differs from `old`.
///
/// If only functions were changed or added, each of those fails when it is called. Otherwise a
/// script fails as soon as it is loaded, and for other languages the result is `None`, because no
/// edit could show which tests use the change.
///
/// `old` is `None` for a file that is new, or whose earlier content is lost.
pub fn break_changed_code(
    language: &'static Language,
    old: Option<&[u8]>,
    new: &[u8],
) -> Option<Vec<u8>> {
    let abort = language.phrases.abort?;
    if let Some(old) = old {
        let [old, new] = [old, new].map(|bytes| Code { bytes, language });
        if let Some(edited) = break_changed_functions(old, new, abort) {
            return Some(edited);
        }
    }
    if !language.runs_top_level {
        return None;
    }
    Some(format!("{abort}\n").into_bytes())
}

/// Puts the statement `abort` into each function of `new` that was changed or added.
///
/// Returns `None` if anything else was changed, or if one of the functions cannot take it.
fn break_changed_functions(old: Code, new: Code, abort: &str) -> Option<Vec<u8>> {
    let old_tree = parse(old.language, old.bytes)?;
    let new_tree = parse(new.language, new.bytes)?;
    let before = Outline::new(old, old_tree.root_node());
    let after = Outline::new(new, new_tree.root_node());
    if before.other_lines != after.other_lines
        || !after.has_every_function_of(&before)
        || new_tree.root_node().has_error()
    {
        return None;
    }

    let unchanged: HashSet<(&str, &str)> = before.functions.iter().map(Function::version).collect();
    let mut changes = Vec::new();
    for function in &after.functions {
        if !unchanged.contains(&function.version()) {
            changes.push(abort_in(new, function.node, abort)?);
        }
    }
    Some(apply_changes(new.bytes, changes))
}

/// Returns the change that makes a function run the statement `abort` before anything else.
fn abort_in<'a>(code: Code<'a>, function: Node<'a>, abort: &str) -> Option<Change> {
    // The body of an arrow function may be an expression, so all of it is replaced.
    if function.kind() == "arrow_function" {
        let body = function.child_by_field_name("body")?;
        return Some((body.byte_range(), format!("{{ {abort} }}")));
    }

    let first = *body_statements(code, function)?.first()?;
    let start = first.start_byte();
    let separator = if !code.language.phrases.needs_own_line() {
        " ".to_owned()
    } else if code.starts_its_line(first) {
        line_break(code.bytes, start)
    } else {
        return None;
    };
    Some((start..start, format!("{abort}{separator}")))
}

/// A file, split into its outermost functions and everything else.
struct Outline<'a> {
    functions: Vec<Function<'a>>,
    /// The lines that remain without the functions, the comments and blank lines.
    other_lines: Vec<String>,
}

/// A function that is inside no other.
struct Function<'a> {
    node: Node<'a>,
    /// What finds it again in another version of the file: its name and its column. One without a
    /// name is numbered instead.
    identity: String,
    text: Cow<'a, str>,
}

impl Function<'_> {
    /// Returns what is equal for two functions if one is an unchanged copy of the other.
    fn version(&self) -> (&str, &str) {
        (&self.identity, &self.text)
    }
}

impl<'a> Outline<'a> {
    /// Splits the file whose syntax tree is `root` into its outermost functions and its other
    /// lines.
    fn new(code: Code<'a>, root: Node<'a>) -> Self {
        let mut functions = Vec::new();
        let mut unnamed_count = 0;
        let mut removals = Vec::new();
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            let is_function = is_kind(node, code.language.functions);
            if !is_function && !is_comment(node) {
                pending.extend(children(node).into_iter().rev());
                continue;
            }

            removals.push((node.byte_range(), String::new()));
            if is_function {
                let name = match code.function_name(node) {
                    Some(name) => name.into_owned(),
                    None => {
                        unnamed_count += 1;
                        unnamed_count.to_string()
                    }
                };
                functions.push(Function {
                    node,
                    identity: format!("{name} {}", node.start_position().column),
                    text: code.text(node),
                });
            }
        }

        let other_lines = String::from_utf8_lossy(&apply_changes(code.bytes, removals))
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect();
        Self {
            functions,
            other_lines,
        }
    }

    /// Whether no function of an earlier version has been removed or renamed.
    fn has_every_function_of(&self, earlier: &Outline) -> bool {
        // Several functions may share an identity, so their number counts too.
        earlier.functions.len() <= self.functions.len()
            && earlier.functions.iter().all(|old| {
                self.functions
                    .iter()
                    .any(|new| new.identity == old.identity)
            })
    }
}

#[cfg(test)]
#[cfg(all(feature = "python", feature = "rust"))]
mod tests {
    use super::*;

    /// Calls [`break_changed_code`] on text, in the language of `path`.
    fn break_change(path: &str, old: &str, new: &str) -> Option<String> {
        let bytes = break_changed_code(
            Language::by_extension(path).unwrap(),
            Some(old.as_bytes()),
            new.as_bytes(),
        );
        bytes.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn only_changed_and_new_functions_fail() {
        let old = "N = 1\ndef f():\n    return 1\ndef g():\n    return 2\n";
        let new =
            "# Why.\nN = 1\ndef f():\n    return 1\ndef g():\n    return 3\ndef h():\n    pass\n";
        let expected = new
            .replace("    return 3", "    raise BaseException\n    return 3")
            .replace("    pass", "    raise BaseException\n    pass");
        assert_eq!(break_change("a.py", old, new), Some(expected));
    }

    #[test]
    fn any_other_change_breaks_the_whole_file_where_that_can_be_done() {
        for new in [
            "N = 2\ndef f():\n    pass\n",
            "N = 1\n",
            "N = 1\n@skip\ndef f():\n    pass\n",
        ] {
            assert_eq!(
                break_change("a.py", "N = 1\ndef f():\n    pass\n", new).unwrap(),
                "raise BaseException\n"
            );
        }
        assert_eq!(
            break_change("a.rs", "const N: u8 = 1;", "const N: u8 = 2;"),
            None
        );
    }
}
