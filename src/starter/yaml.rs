//! Writes strings so that YAML reads them back unchanged.

use serde_json::Value;

use crate::text::pattern;

/// Returns the text in double quotes. Every JSON string is valid YAML.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Returns a simple command such as `npm run test:ci` as it is, and any other in quotes.
pub fn plain_or_quoted(command: &str) -> String {
    // YAML would take `a: b` for a mapping.
    let is_plain = pattern!(r"^[\w./][\w ./:=-]*$").is_match(command) && !command.contains(": ");
    if is_plain {
        command.to_owned()
    } else {
        quoted(command)
    }
}
