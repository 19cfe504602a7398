//! Applying edits to a file's text, so that its comments, layout and line ends stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use regex::Regex;

use crate::drill::repair::Change;

/// Line numbers are those of `text`. `None` if a change does not fit it.
pub fn apply(text: &str, changes: &[&Change]) -> Option<String> {
    let (mark, text) = text
        .strip_prefix('\u{feff}')
        .map_or(("", text), |rest| ("\u{feff}", rest));
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    let mut insertions = Vec::new();
    for change in changes {
        match change {
            Change::Replace { line, pattern, to } => {
                let pattern = Regex::new(pattern).ok()?;
                for (text, _) in lines
                    .iter_mut()
                    .zip(1..)
                    .filter(|(_, number)| line.is_none_or(|line| line == *number))
                {
                    *text = pattern.replace_all(text, to).into_owned();
                }
            }
            Change::InsertLines {
                before,
                lines: added,
            } => insertions.push(((before - 1).min(lines.len()), added)),
            Change::MakeExecutable | Change::AddToList { .. } => {}
        }
    }
    insertions.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    for (at, added) in insertions {
        if let Some(last) = lines[..at].last_mut().filter(|last| !last.ends_with('\n')) {
            *last += end;
        }
        lines.splice(at..at, added.iter().map(|line| format!("{line}{end}")));
    }
    let mut text = lines.concat();
    for change in changes {
        if let Change::AddToList { keys, items } = change {
            text = with_items(&text, *keys, items)?;
        }
    }
    Some(format!("{mark}{text}"))
}

fn with_items(json: &str, [outer, inner]: [&str; 2], items: &[String]) -> Option<String> {
    let root = CstRootNode::parse(json, &ParseOptions::default()).ok()?;
    let list = root
        .object_value()?
        .object_value_or_create(outer)?
        .array_value_or_create(inner)?;
    let known: Vec<String> = list
        .elements()
        .iter()
        .filter_map(|item| item.as_string_lit()?.decoded_value().ok())
        .collect();
    if known.is_empty() && json.trim().contains('\n') {
        list.ensure_multiline();
    }
    for item in items.iter().filter(|item| !known.contains(item)) {
        list.append(item.as_str().into());
    }
    Some(root.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_line_ends_and_other_lines_stay() {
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
