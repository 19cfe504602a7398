//! Applies the changes of a repair, which `--fix` tries for a failed drill, to a file's text, and
//! keeps its comments, layout and line ends as they are.

use std::cmp::Reverse;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use regex::Regex;

use crate::drill::repair::Change;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Returns `text` with the changes made, or `None` if one of them does not fit it.
///
/// Every line number in a change refers to the original text.
pub fn apply(text: &str, changes: &[&Change]) -> Option<String> {
    let (mark, text) = match text.strip_prefix(BYTE_ORDER_MARK) {
        Some(rest) => (BYTE_ORDER_MARK, rest),
        None => ("", text),
    };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };

    // Replacements go first, because they move no line.
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    for change in changes {
        if let Change::Replace { line, pattern, to } = change {
            replace_in_lines(&mut lines, *line, &Regex::new(pattern).ok()?, to);
        }
    }
    insert_lines(&mut lines, changes, line_end);

    let mut text = lines.concat();
    for change in changes {
        if let Change::AddToList { keys, items } = change {
            text = add_to_json_list(&text, *keys, items)?;
        }
    }
    Some(format!("{mark}{text}"))
}

/// Replaces every match of `pattern` on the line with the number `only_line`, or on all lines if
/// that is `None`.
fn replace_in_lines(
    lines: &mut [String],
    only_line: Option<usize>,
    pattern: &Regex,
    replacement: &str,
) {
    for (line, number) in lines.iter_mut().zip(1..) {
        if only_line.is_none() || only_line == Some(number) {
            *line = pattern.replace_all(line, replacement).into_owned();
        }
    }
}

/// Makes those of the changes that insert lines.
fn insert_lines(lines: &mut Vec<String>, changes: &[&Change], line_end: &str) {
    let mut insertions = Vec::new();
    for change in changes {
        if let Change::InsertLines {
            before,
            lines: new_lines,
        } = change
        {
            let index = (before - 1).min(lines.len());
            insertions.push((index, new_lines));
        }
    }

    // Working from the bottom up keeps the indices of the remaining insertions valid.
    insertions.sort_by_key(|(index, _)| Reverse(*index));
    for (index, new_lines) in insertions {
        // The file's last line may have no line end.
        if let Some(previous) = lines[..index].last_mut()
            && !previous.ends_with('\n')
        {
            *previous += line_end;
        }
        let new_lines = new_lines.iter().map(|line| format!("{line}{line_end}"));
        lines.splice(index..index, new_lines);
    }
}

/// Adds the items that are missing to the list at `outer.inner` of a JSON document, which may have
/// comments.
///
/// The keys are created if they are missing. Returns `None` if the text is not JSON, or a key holds
/// another type.
fn add_to_json_list(json: &str, [outer, inner]: [&str; 2], items: &[String]) -> Option<String> {
    let root = CstRootNode::parse(json, &ParseOptions::default()).ok()?;
    let list = root
        .object_value()?
        .object_value_or_create(outer)?
        .array_value_or_create(inner)?;
    let existing: Vec<String> = list
        .elements()
        .iter()
        .filter_map(|item| item.as_string_lit()?.decoded_value().ok())
        .collect();

    // An empty list has no style of its own to follow, so it takes that of the document.
    if existing.is_empty() && json.trim().contains('\n') {
        list.ensure_multiline();
    }
    for item in items {
        if !existing.contains(item) {
            list.append(item.as_str().into());
        }
    }
    Some(root.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_byte_order_mark_the_line_ends_and_the_other_lines_stay() {
        let changes = [
            Change::InsertLines {
                before: 9,
                lines: vec!["d".into()],
            },
            Change::replacing(Some(2), "a", "$b"),
        ];
        assert_eq!(
            apply("\u{feff}a\r\na # a\r\nc", &changes.each_ref()).unwrap(),
            "\u{feff}a\r\n$b # $b\r\nc\r\nd\r\n"
        );
    }

    #[test]
    fn a_list_grows_in_its_own_style() {
        let add = Change::AddToList {
            keys: ["permissions", "deny"],
            items: vec!["a".into(), "b".into()],
        };
        let json =
            "{\n\t// ours\n\t\"permissions\": {\n\t\t\"deny\": [\n\t\t\t\"a\"\n\t\t]\n\t}\n}\n";
        assert_eq!(
            apply(json, &[&add]).unwrap(),
            json.replace("\"a\"", "\"a\",\n\t\t\t\"b\"")
        );
        assert_eq!(apply(r#"{"permissions": []}"#, &[&add]), None);
    }
}
