//! Codex's `.rules` files.

use serde_json::Value;

use super::starlark::{self, Call};
use crate::agents::permission::prefix::Prefix;
use crate::agents::permission::{Pattern, Permission};
use crate::config::text::Text;
use crate::drill::Location;
use crate::text::shell;

const PARAMETERS: [&str; 5] = ["pattern", "decision", "match", "not_match", "justification"];
/// They stop no command.
const OTHER_FUNCTIONS: [&str; 2] = ["host_executable", "network_rule"];

/// Why none of the rules can be used.
pub enum Trouble {
    /// Codex refuses the file.
    Invalid(Location, String),
    /// It may be right, but we cannot read it.
    Unreadable(Location),
}

pub fn read(text: &Text) -> Result<Vec<Permission>, Trouble> {
    let at = |line| Location {
        file: text.name.clone(),
        line,
    };
    let mut permissions = Vec::new();
    for call in starlark::calls(&text.content).map_err(|line| Trouble::Unreadable(at(line)))? {
        if call.function == "prefix_rule" {
            permissions.extend(
                rule(&call, at(call.line)).map_err(|why| Trouble::Invalid(at(call.line), why))?,
            );
        } else if !OTHER_FUNCTIONS.contains(&call.function.as_str()) {
            return Err(Trouble::Unreadable(at(call.line)));
        }
    }
    Ok(permissions)
}

fn argument<'a>(call: &'a Call, name: &str) -> Option<&'a Value> {
    let position = PARAMETERS.iter().position(|parameter| *parameter == name)?;
    call.arguments
        .get(name)
        .or_else(|| call.arguments.get(&position.to_string()))
}

/// `None` for a rule that allows.
fn rule(call: &Call, location: Location) -> Result<Option<Permission>, String> {
    let is_stray =
        |name: &&String| !PARAMETERS.contains(&name.as_str()) && name.parse::<usize>().is_err();
    if let Some(name) = call.arguments.keys().find(is_stray) {
        return Err(format!("`prefix_rule` has no parameter `{name}`"));
    }
    let prefix = argument(call, "pattern")
        .and_then(prefix)
        .ok_or("`pattern` must be a list of words")?;
    if argument(call, "justification")
        .and_then(Value::as_str)
        .is_some_and(|text| text.trim().is_empty())
    {
        return Err("`justification` must not be empty".to_owned());
    }
    check_examples(call, &prefix)?;
    let asks = match argument(call, "decision").map_or(Some("allow"), Value::as_str) {
        Some("allow") => return Ok(None),
        Some("prompt") => true,
        Some("forbidden") => false,
        _ => return Err("`decision` must be one of `allow`, `prompt`, `forbidden`".to_owned()),
    };
    let words: Vec<String> = prefix.0.iter().map(|choices| choices.join("|")).collect();
    Ok(Some(Permission {
        text: format!("`{}`", words.join(" ")),
        pattern: Pattern::Prefix(prefix),
        asks,
        location,
    }))
}

fn strings(list: &Value) -> Option<Vec<String>> {
    let items = list.as_array().filter(|items| !items.is_empty())?;
    items
        .iter()
        .map(|item| item.as_str().map(str::to_owned))
        .collect()
}

fn prefix(pattern: &Value) -> Option<Prefix> {
    let choices = |word: &Value| {
        word.as_str()
            .map(|word| vec![word.to_owned()])
            .or_else(|| strings(word))
    };
    pattern
        .as_array()
        .filter(|words| !words.is_empty())?
        .iter()
        .map(choices)
        .collect::<Option<_>>()
        .map(Prefix)
}

/// Codex tries a rule on its own examples while it loads the file.
fn check_examples(call: &Call, prefix: &Prefix) -> Result<(), String> {
    for (name, must_match) in [("match", true), ("not_match", false)] {
        for example in argument(call, name)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
        {
            let words = example
                .as_str()
                .map(shell::words)
                .or_else(|| strings(example))
                .unwrap_or_default();
            if prefix.starts(&words) != must_match {
                return Err(format!(
                    "the example {example} under `{name}` does not hold"
                ));
            }
        }
    }
    Ok(())
}
