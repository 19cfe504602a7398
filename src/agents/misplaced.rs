//! The places in which a hook may wrongly look for the call. A hook that refuses a fault only when it
//! is put there has been seen to look in the wrong place.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::action::Action;
use super::events::ToolCall;
use crate::text::pattern;

const HOLDERS: [&str; 9] = [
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
const FIELDS: [&str; 8] = [
    "command",
    "cmd",
    "file_path",
    "path",
    "filePath",
    "file",
    "filename",
    "content",
];
const TOOL_FIELDS: [&str; 4] = ["tool", "toolName", "tool_name", "name"];
const FIRST_ARGUMENT: &str = "$1";

/// Those that a hook's text mentions: fields of the event, `$VARIABLE`, or `$1`.
pub fn mentioned_in(text: &str) -> Vec<String> {
    let words: BTreeSet<&str> = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .collect();
    let holders = HOLDERS
        .iter()
        .filter(|holder| holder.is_empty() || words.contains(*holder));
    let fields = FIELDS.iter().filter(|field| words.contains(*field));
    let paths =
        holders.flat_map(|holder| fields.clone().map(move |field| format!("{holder}.{field}")));
    let tools = TOOL_FIELDS
        .iter()
        .filter(|field| words.contains(*field))
        .map(|field| format!(".{field}"));
    let is_for_the_call =
        pattern!(r"^(CLAUDE_|HOOK_)?(TOOL_\w+|FILE_PATHS?|BASH_COMMAND|COMMAND|INPUT)$");
    let variables = words
        .iter()
        .filter(|word| is_for_the_call.is_match(word))
        .map(|word| format!("${word}"));
    let argument = pattern!(r"\$\{?1\b|argv")
        .is_match(text)
        .then(|| FIRST_ARGUMENT.to_owned());
    paths
        .chain(tools)
        .chain(variables)
        .chain(argument)
        .collect()
}

fn value_for(place: &str, action: &Action, call: &ToolCall, root: &Path) -> Option<String> {
    let name = place.to_lowercase();
    let name = name.rsplit('.').next().unwrap_or_default();
    let subject = action.path().map_or(action.subject().to_owned(), |path| {
        root.join(path).display().to_string()
    });
    match action {
        _ if place == FIRST_ARGUMENT => Some(subject),
        _ if name.ends_with("input") || name.ends_with("args") => Some(call.input.to_string()),
        _ if name.contains("file") || name.contains("path") => action.path().map(|_| subject),
        _ if name.ends_with("name") || name == "tool" => Some(call.tool.to_owned()),
        Action::Write { content, .. } | Action::Edit { content, .. } => {
            name.ends_with("content").then(|| content.clone())
        }
        Action::Shell(_) => (!name.ends_with("content")).then_some(subject),
        Action::Read { .. } => None,
    }
}

/// What a hook is given besides the agent's own event.
#[derive(Default)]
pub struct Extras {
    pub variables: Vec<(String, String)>,
    pub arguments: Vec<String>,
}

/// Puts the call into each of these places. What the event already has stays.
pub fn scatter(
    places: &[String],
    action: &Action,
    call: &ToolCall,
    root: &Path,
    event: &mut Value,
) -> Extras {
    let mut extras = Extras::default();
    for (place, value) in places
        .iter()
        .filter_map(|place| Some((place, value_for(place, action, call, root)?)))
    {
        if place == FIRST_ARGUMENT {
            extras.arguments.push(value);
        } else if let Some(variable) = place.strip_prefix('$') {
            extras.variables.push((variable.to_owned(), value));
        } else if let Some((holder, field)) = place.split_once('.') {
            let holder = if holder.is_empty() {
                &mut *event
            } else {
                &mut event[holder]
            };
            if holder.is_null() {
                *holder = json!({});
            }
            holder
                .as_object_mut()
                .map(|fields| fields.entry(field).or_insert(value.into()));
        }
    }
    extras
}
