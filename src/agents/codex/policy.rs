//! Reading Codex's `.rules` files into permission rules, with the checks that Codex makes on load.
//!
//! Such a file is Starlark, with calls like
//! `prefix_rule(pattern = ["git", ["push", "reset"]], decision = "forbidden")`.

use itertools::Itertools;
use serde_json::Value;

use super::starlark::{self, Call};
use crate::agents::json::items;
use crate::agents::permission::prefix::Prefix;
use crate::agents::permission::{Pattern, Permission};
use crate::config::text::Text;
use crate::drill::Location;
use crate::text::shell;

/// The parameters of `prefix_rule`, in positional order.
const PARAMETERS: [&str; 5] = ["pattern", "decision", "match", "not_match", "justification"];
/// The other functions that Codex defines. They stop no command.
const OTHER_FUNCTIONS: [&str; 2] = ["host_executable", "network_rule"];

/// Why none of a file's rules can be used.
pub enum LoadError {
    /// Codex itself refuses the file.
    Invalid { location: Location, cause: String },
    /// The file may be valid, but from here on it uses more of Starlark than we can read.
    Unsupported(Location),
}

/// Returns the file's rules that forbid a command or ask about it.
pub fn read_rules(text: &Text) -> Result<Vec<Permission>, LoadError> {
    let calls = starlark::parse_calls(&text.content)
        .map_err(|line| LoadError::Unsupported(location_in(text, line)))?;

    let mut permissions = Vec::new();
    for call in calls {
        let location = location_in(text, call.line);
        if call.function == "prefix_rule" {
            match read_prefix_rule(&call, &location) {
                Ok(permission) => permissions.extend(permission),
                Err(cause) => return Err(LoadError::Invalid { location, cause }),
            }
        } else if !OTHER_FUNCTIONS.contains(&call.function.as_str()) {
            return Err(LoadError::Unsupported(location));
        }
    }
    Ok(permissions)
}

fn location_in(text: &Text, line: usize) -> Location {
    Location {
        file: text.name.clone(),
        line,
    }
}

/// Converts one `prefix_rule` call. Returns `None` for a rule that allows, and fails with the
/// reason for which Codex would refuse the file.
fn read_prefix_rule(call: &Call, location: &Location) -> Result<Option<Permission>, String> {
    for name in call.arguments.keys() {
        let is_positional = name.parse::<usize>().is_ok();
        if !is_positional && !PARAMETERS.contains(&name.as_str()) {
            return Err(format!("`prefix_rule` has no parameter `{name}`"));
        }
    }
    let Some(prefix) = argument(call, "pattern").and_then(parse_prefix) else {
        return Err("`pattern` must be a list of words".to_owned());
    };
    if let Some(Value::String(justification)) = argument(call, "justification")
        && justification.trim().is_empty()
    {
        return Err("`justification` must not be empty".to_owned());
    }
    check_examples(call, &prefix)?;

    // A rule with no decision allows.
    let asks = match argument(call, "decision").map_or(Some("allow"), Value::as_str) {
        Some("allow") => return Ok(None),
        Some("prompt") => true,
        Some("forbidden") => false,
        _ => return Err("`decision` must be one of `allow`, `prompt`, `forbidden`".to_owned()),
    };

    let words = prefix.0.iter().map(|choices| choices.join("|")).join(" ");
    Ok(Some(Permission {
        text: format!("`{words}`"),
        pattern: Pattern::Prefix(prefix),
        asks,
        location: location.clone(),
    }))
}

/// Returns an argument of a `prefix_rule` call, whether it is given by name or by position.
fn argument<'a>(call: &'a Call, name: &str) -> Option<&'a Value> {
    let position = PARAMETERS.iter().position(|parameter| *parameter == name)?;
    call.arguments
        .get(name)
        .or_else(|| call.arguments.get(&position.to_string()))
}

/// Parses a `pattern`: a non-empty list whose items are each a word or a list of alternatives.
fn parse_prefix(pattern: &Value) -> Option<Prefix> {
    let words = pattern.as_array().filter(|words| !words.is_empty())?;
    let mut choices = Vec::new();
    for word in words {
        match word {
            Value::String(word) => choices.push(vec![word.clone()]),
            alternatives => choices.push(parse_words(alternatives)?),
        }
    }
    Some(Prefix(choices))
}

/// Parses a non-empty list that holds only strings.
fn parse_words(list: &Value) -> Option<Vec<String>> {
    let words = list.as_array().filter(|words| !words.is_empty())?;
    words
        .iter()
        .map(|word| word.as_str().map(str::to_owned))
        .collect()
}

/// Tries the rule on its own `match` and `not_match` examples. Codex does so while it loads the
/// file, and refuses the file if one is wrong.
fn check_examples(call: &Call, prefix: &Prefix) -> Result<(), String> {
    for example in examples(call, "match") {
        if !prefix.matches(&example_words(example)) {
            return Err(format!(
                "the rule does not match the example {example} under `match`"
            ));
        }
    }
    for example in examples(call, "not_match") {
        if prefix.matches(&example_words(example)) {
            return Err(format!(
                "the rule matches the example {example} under `not_match`"
            ));
        }
    }
    Ok(())
}

/// Returns the example commands that the call lists under `match` or `not_match`.
fn examples<'a>(call: &'a Call, parameter: &str) -> impl Iterator<Item = &'a Value> {
    items(argument(call, parameter).unwrap_or(&Value::Null))
}

/// Returns the words of an example, which is a command line or a list of words.
fn example_words(example: &Value) -> Vec<String> {
    match example {
        Value::String(line) => shell::words(line),
        list => parse_words(list).unwrap_or_default(),
    }
}
