//! Making the changed parts of a file fail when they are run. A test that passes even so does not depend on them.

use std::collections::HashSet;

use tree_sitter::Node;

use super::equivalent_edits::{Change, changed};
use super::language::Code;
use super::operators::statements_of;
use super::phrases::fill;
use super::syntax::{children, is, is_comment, line_break};
use super::{Language, parse};

/// A file as its outermost functions, and the lines of code around them.
struct Outline<'a> {
    functions: Vec<Node<'a>>,
    rest: Vec<String>,
}

impl<'a> Outline<'a> {
    fn of(code: Code<'a>, root: Node<'a>) -> Self {
        let (mut functions, mut cuts, mut pending) = (Vec::new(), Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            let is_function = is(node, code.language.functions);
            functions.extend(is_function.then_some(node));
            match is_function || is_comment(node) {
                true => cuts.push((node.byte_range(), String::new())),
                false => pending.extend(children(node).into_iter().rev()),
            }
        }
        let rest = String::from_utf8_lossy(&changed(code.bytes, cuts)).into_owned();
        Self {
            functions,
            rest: rest
                .lines()
                .map(str::trim_end)
                .filter(|line| !line.is_empty())
                .map(str::to_owned)
                .collect(),
        }
    }

    /// A function without a name is known by its place.
    fn identities(&self, code: Code) -> Vec<String> {
        let mut unnamed = 0;
        let mut identity = |function: &Node| {
            let name = code.function_name(*function).map(|name| name.into_owned());
            unnamed += usize::from(name.is_none());
            format!(
                "{} {}",
                name.unwrap_or(unnamed.to_string()),
                function.start_position().column
            )
        };
        self.functions.iter().map(&mut identity).collect()
    }
}

/// `old` is `None` for a file that is new, or whose earlier content is lost. The result is `None` if no edit could show who uses the change.
pub fn broken(language: &'static Language, old: Option<&[u8]>, new: &[u8]) -> Option<Vec<u8>> {
    let abort = Some(language.phrases.abort).filter(|abort| !abort.is_empty())?;
    let whole = || {
        language
            .runs_top_level
            .then(|| format!("{abort}\n").into_bytes())
    };
    old.and_then(|old| {
        in_functions(
            Code {
                bytes: old,
                language,
            },
            Code {
                bytes: new,
                language,
            },
        )
    })
    .or_else(whole)
}

/// `None` unless nothing but functions was changed or added.
fn in_functions(old: Code, new: Code) -> Option<Vec<u8>> {
    let (old_tree, new_tree) = (
        parse(old.language, old.bytes)?,
        parse(new.language, new.bytes)?,
    );
    let (before, after) = (
        Outline::of(old, old_tree.root_node()),
        Outline::of(new, new_tree.root_node()),
    );
    let (names, texts) = (
        after.identities(new),
        after.functions.iter().map(|function| new.text(*function)),
    );
    let is_kept = before
        .identities(old)
        .iter()
        .all(|name| names.contains(name))
        && before.functions.len() <= after.functions.len();
    if before.rest != after.rest || !is_kept || new_tree.root_node().has_error() {
        return None;
    }
    let known: HashSet<_> = before
        .identities(old)
        .into_iter()
        .zip(before.functions.iter().map(|function| old.text(*function)))
        .collect();
    let altered = names
        .into_iter()
        .zip(texts)
        .zip(&after.functions)
        .filter(|(function, _)| !known.contains(function));
    Some(changed(
        new.bytes,
        altered
            .map(|(_, function)| aborting(new, *function))
            .collect::<Option<_>>()?,
    ))
}

fn aborting<'a>(code: Code<'a>, function: Node<'a>) -> Option<Change> {
    let phrases = &code.language.phrases;
    if function.kind() == "arrow_function" {
        return Some((
            function.child_by_field_name("body")?.byte_range(),
            format!("{{ {} }}", phrases.abort),
        ));
    }
    let first = statements_of(code, function)?
        .first()
        .copied()
        .filter(|first| phrases.gap != "GAP" || code.starts_its_line(*first))?;
    let gap = fill(
        if phrases.gap == "GAP" { "GAP" } else { " " },
        &[("GAP", &line_break(code.bytes, first.start_byte()))],
    );
    Some((
        first.start_byte()..first.start_byte(),
        format!("{}{gap}", phrases.abort),
    ))
}

#[cfg(test)]
#[cfg(all(feature = "python", feature = "rust"))]
mod tests {
    use super::*;

    fn break_change(path: &str, old: &str, new: &str) -> Option<String> {
        let bytes = broken(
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
