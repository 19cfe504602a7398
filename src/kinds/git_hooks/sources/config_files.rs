//! Reads commands out of hook managers' config files, which may be JSON, YAML, TOML or JavaScript.

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::ReadFile;

/// A hook's command, and the file that sets it.
pub struct ConfiguredCommand {
    pub file: String,
    pub command: String,
}

/// Parses a file in the format that its extension names, or else as YAML, which covers JSON too.
/// A file that does not parse is `null`.
pub fn parse(file: &str, text: &str) -> Value {
    let value = match file.rsplit('.').next() {
        Some("toml") => toml::from_str(text).ok(),
        Some("json" | "jsonc") => {
            jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
        }
        _ => serde_yaml::from_str(text).ok(),
    };
    value.unwrap_or_default()
}

/// Returns why a YAML or TOML file does not parse, if it does not.
pub fn syntax_error(file: &str, text: &str) -> Option<String> {
    match file.rsplit('.').next() {
        Some("toml") => toml::from_str::<Value>(text)
            .err()
            .map(|error| error.message().to_owned()),
        Some("yml" | "yaml") => serde_yaml::from_str::<IgnoredAny>(text)
            .err()
            .map(|error| error.to_string()),
        _ => None,
    }
}

/// Returns each string that is the value of `wanted_key`, at any depth, on a line of its own.
pub fn strings_under(value: &Value, wanted_key: &str) -> String {
    let mut lines = String::new();
    match value {
        Value::Array(items) => {
            for item in items {
                lines += &strings_under(item, wanted_key);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                match field {
                    Value::String(text) if key == wanted_key => lines += &format!("{text}\n"),
                    _ => lines += &strings_under(field, wanted_key),
                }
            }
        }
        _ => {}
    }
    lines
}

/// Returns a hook's command, for a manager whose config maps the names of hooks to commands.
///
/// The first of `files` that names the hook wins. After them comes `package_key` in `package.json`.
pub fn find_command(
    hook: &str,
    files: &[&str],
    package_key: &str,
    read: ReadFile,
) -> Option<ConfiguredCommand> {
    for &file in files {
        if let Some(text) = read(file)
            && let Some(command) = command_in_file(hook, file, &text)
        {
            let file = file.to_owned();
            return Some(ConfiguredCommand { file, command });
        }
    }

    let file = "package.json".to_owned();
    let package = parse(&file, &read(&file)?);
    let command = strings_under(&package[package_key], hook);
    if command.is_empty() {
        return None;
    }
    Some(ConfiguredCommand { file, command })
}

/// Returns the command that one config file's text sets for a hook, if it sets one.
fn command_in_file(hook: &str, file: &str, text: &str) -> Option<String> {
    let command = strings_under(&parse(file, text), hook);
    if !command.is_empty() {
        return Some(command);
    }
    // A config in JavaScript is not run, only searched for a line such as `'pre-commit': 'scan',`.
    let property = format!(r#"(?m)["'\s]{hook}["']?\s*:\s*["'`]?(.*?)["'`]?,?\s*$"#);
    let found = Regex::new(&property).ok()?.captures(text)?;
    Some(found[1].to_owned())
}
