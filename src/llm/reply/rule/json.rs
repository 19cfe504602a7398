//! Finds a judge's answer in a field of the JSON in its reply, or in the arguments of a tool call.
//!
//! A judge is a model or a command that rates a change. The rule is the config's `reply` key, which
//! says where the answer is and what it means.

use serde_json::{Deserializer, Value};

use super::{ReplyRule, value_as_text};
use crate::text::pattern;

/// JSON is looked for at no more than this many brackets, because each try may read to the end.
const MAX_JSON_STARTS: usize = 2000;

/// Splits a path such as `$.review[0].ok` or `review/0/ok` into its keys and indices.
pub fn parse_path(path: &str) -> Vec<String> {
    path.trim_start_matches('$')
        .split(['.', '/', '[', ']'])
        .filter(|step| !step.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Returns the value at `path` in each piece of JSON in the reply. If the rule names a tool, the
/// path starts at the arguments of each call of that tool.
pub fn find_answers(rule: &ReplyRule, path: &[String], reply: &str) -> Vec<String> {
    let extracted = extract_json(reply);
    let roots = match &rule.tool {
        Some(tool) => tool_arguments_in(tool, &extracted.values),
        None => extracted.values,
    };
    let mut answers: Vec<String> = roots
        .iter()
        .filter_map(|root| follow_path(root, path))
        .map(value_as_text)
        .collect();

    // The judge's own JSON may be malformed, around a quoted object that does parse. Its answer is
    // then added too, so that the quoted one cannot stand alone.
    if !answers.is_empty()
        && let Some(key) = path.last()
    {
        answers.extend(answers_in_malformed_json(rule, key, &extracted.other_text));
    }
    answers
}

fn follow_path<'a>(root: &'a Value, path: &[String]) -> Option<&'a Value> {
    let mut value = root;
    for step in path {
        value = match value {
            Value::Array(items) => items.get(step.parse::<usize>().ok()?)?,
            _ => value.get(step)?,
        };
    }
    Some(value)
}

/// Returns each answer that the rule knows and that follows `"key":` in text that did not parse.
fn answers_in_malformed_json(rule: &ReplyRule, key: &str, text: &str) -> Vec<String> {
    // Matches `"decision": "BLOCK` and `"risk": 9`.
    let field = pattern!(r#""([^"]+)"\s*:\s*"?([^",}\n]+)"#);
    let mut answers = Vec::new();
    for found in field.captures_iter(text) {
        let (_, [name, value]) = found.extract();
        if name == key && rule.level_for(value).is_some() {
            answers.push(value.to_owned());
        }
    }
    answers
}

/// A text, split into its JSON and the rest.
struct Extracted {
    /// The outermost objects and arrays.
    values: Vec<Value>,
    other_text: String,
}

/// Splits `text` into the JSON objects and arrays that parse, and the text around them.
fn extract_json(text: &str) -> Extracted {
    let mut values = Vec::new();
    let mut other_text = String::new();
    let mut position = 0;
    for (start, _) in text.match_indices(['{', '[']).take(MAX_JSON_STARTS) {
        let is_inside_last_value = start < position;
        if is_inside_last_value {
            continue;
        }
        let mut stream = Deserializer::from_str(&text[start..]).into_iter();
        let Some(Ok(value)) = stream.next() else {
            continue;
        };
        values.push(value);
        other_text += &text[position..start];
        position = start + stream.byte_offset();
    }
    other_text += &text[position..];
    Extracted { values, other_text }
}

/// Returns the arguments of each call of `tool` in any of `values`.
fn tool_arguments_in<'a>(tool: &str, values: impl IntoIterator<Item = &'a Value>) -> Vec<Value> {
    values
        .into_iter()
        .flat_map(|value| tool_arguments(tool, value))
        .collect()
}

/// Returns the arguments of each call of `tool` in `value`, at any depth and in any vendor's form.
fn tool_arguments(tool: &str, value: &Value) -> Vec<Value> {
    let arguments = ["arguments", "input", "parameters"]
        .iter()
        .find_map(|key| value.get(key));
    if value["name"] == tool
        && let Some(arguments) = arguments
    {
        return match arguments {
            // OpenAI gives the arguments as a string of JSON.
            Value::String(text) => extract_json(text).values,
            other => vec![other.clone()],
        };
    }
    match value {
        Value::Array(items) => tool_arguments_in(tool, items),
        Value::Object(fields) => tool_arguments_in(tool, fields.values()),
        _ => Vec::new(),
    }
}
