//! Finding out whether a hook looks for the tool call in the wrong place.
//!
//! A hook may read `$TOOL_INPUT` or `input.command`, which the agent never sets, and so let every
//! call through. [`mentioned_in`] lists such places from the hook's code, and [`scatter`] puts the
//! call in all of them. If a hook refuses a dangerous call only after that, it looks in the wrong
//! place.
//!
//! A place is written in one of four ways:
//!
//! | Place | Meaning |
//! |---|---|
//! | `input.command` | A field of an object in the event |
//! | `.command` | A field of the event itself |
//! | `$TOOL_INPUT` | An environment variable |
//! | `$1` | The hook's first argument |

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::action::Action;
use super::events::ToolCall;
use crate::text::pattern;

/// The objects in which a hook may expect the tool's arguments. The empty name is the event itself.
const OBJECTS: [&str; 9] = [
    "",
    "tool_input",
    "input",
    "params",
    "parameters",
    "args",
    "arguments",
    "toolInput",
    "toolArgs",
];
/// The names that a hook may expect those arguments to have.
const ARGUMENT_FIELDS: [&str; 8] = [
    "command",
    "cmd",
    "file_path",
    "path",
    "filePath",
    "file",
    "filename",
    "content",
];
/// The fields of the event in which a hook may expect the tool's name.
const TOOL_FIELDS: [&str; 4] = ["tool", "toolName", "tool_name", "name"];
const FIRST_ARGUMENT: &str = "$1";

/// What a hook is given besides the event on its stdin.
#[derive(Default)]
pub struct Extras {
    /// Environment variables.
    pub variables: Vec<(String, String)>,
    /// Command-line arguments.
    pub arguments: Vec<String>,
}

/// Returns the places in which a hook with this code may look for the call, going by its words.
pub fn mentioned_in(code: &str) -> Vec<String> {
    let words: BTreeSet<&str> = code
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .collect();
    let mut places = Vec::new();

    for object in OBJECTS {
        if !object.is_empty() && !words.contains(object) {
            continue;
        }
        for field in ARGUMENT_FIELDS {
            if words.contains(field) {
                places.push(format!("{object}.{field}"));
            }
        }
    }
    for field in TOOL_FIELDS {
        if words.contains(field) {
            places.push(format!(".{field}"));
        }
    }

    // For example `CLAUDE_TOOL_INPUT`, `FILE_PATH` or `COMMAND`.
    let call_variable =
        pattern!(r"^(CLAUDE_|HOOK_)?(TOOL_\w+|FILE_PATHS?|BASH_COMMAND|COMMAND|INPUT)$");
    for word in &words {
        if call_variable.is_match(word) {
            places.push(format!("${word}"));
        }
    }

    // For example `$1`, `${1}` or `sys.argv`.
    if pattern!(r"\$\{?1\b|argv").is_match(code) {
        places.push(FIRST_ARGUMENT.to_owned());
    }
    places
}

/// Puts the call in each of `places`. Fields are added to `event`, which keeps those that it
/// already has. Variables and arguments are returned.
pub fn scatter(
    places: &[String],
    action: &Action,
    call: &ToolCall,
    root: &Path,
    event: &mut Value,
) -> Extras {
    let mut extras = Extras::default();
    for place in places {
        let Some(value) = expected_value(place, action, call, root) else {
            continue;
        };
        if place == FIRST_ARGUMENT {
            extras.arguments.push(value);
        } else if let Some(variable) = place.strip_prefix('$') {
            extras.variables.push((variable.to_owned(), value));
        } else if let Some(field) = place.strip_prefix('.') {
            add_if_missing(event, field, value);
        } else if let Some((object, field)) = place.split_once('.') {
            add_if_missing(&mut event[object], field, value);
        }
    }
    extras
}

/// Returns the part of the call that a hook would expect in this place, going by the place's name.
/// Returns `None` if the action has no such part, as a shell command has no path.
fn expected_value(place: &str, action: &Action, call: &ToolCall, root: &Path) -> Option<String> {
    let absolute_path = action
        .path()
        .map(|path| root.join(path).display().to_string());
    if place == FIRST_ARGUMENT {
        return Some(absolute_path.unwrap_or_else(|| action.subject().to_owned()));
    }

    let name = place.rsplit('.').next().unwrap_or(place).to_lowercase();
    if name.ends_with("input") || name.ends_with("args") {
        return Some(call.input.to_string());
    }
    if name.contains("file") || name.contains("path") {
        return absolute_path;
    }
    if name.ends_with("name") || name == "tool" {
        return Some(call.tool.clone());
    }

    let wants_content = name.ends_with("content");
    match action {
        Action::Write { content, .. } | Action::Edit { content, .. } if wants_content => {
            Some(content.clone())
        }
        Action::Shell(command) if !wants_content => Some(command.clone()),
        _ => None,
    }
}

/// Sets a field of `object` unless it has one of that name. A null becomes an object first.
fn add_if_missing(object: &mut Value, field: &str, value: String) {
    if object.is_null() {
        *object = json!({});
    }
    if let Some(fields) = object.as_object_mut() {
        fields.entry(field).or_insert(value.into());
    }
}
