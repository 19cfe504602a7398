//! A hook's handler: the entry in a settings file that says what to run, and how.
//!
//! [`Handler::parse`] reads the keys that all agents share. Each agent's model adds its own.

use std::time::Duration;

use serde_json::Value;

use super::answer::Options;
use super::json::entries;
use super::permission::Rule;
use crate::host::process::Command;

/// What a hook runs, and how.
#[derive(Debug)]
pub struct Handler {
    /// The command, or else the name of a handler type that we cannot run, such as `prompt`.
    pub command: Result<Command, String>,
    /// The text by which it is found in its file: its `command`, or else its type.
    pub written: String,
    /// Its `name` key, by which Gemini CLI's settings can turn it off.
    pub label: Option<String>,
    /// Whether the agent itself fills in `${CLAUDE_PROJECT_DIR}` and the like, in a command that no
    /// shell reads.
    pub has_placeholders: bool,
    /// Claude Code's `if`: the hook runs only for calls that this rule selects.
    pub condition: Option<Rule>,
    pub timeout: Option<Duration>,
    pub options: Options,
    /// The folder to run in, relative to the project's root.
    pub folder: Option<String>,
    /// The environment variables that the settings give it.
    pub variables: Vec<(String, String)>,
}

impl Handler {
    /// Parses the keys that all agents share. `default_type` applies where `type` is left out.
    /// Returns `None` if the entry has no type, or is a `command` with nothing to run.
    pub fn parse(json: &Value, default_type: Option<&str>) -> Option<Self> {
        let handler_type = json["type"].as_str().or(default_type)?;
        let line = json["command"].as_str();
        let command = match (handler_type, line) {
            ("command", Some(line)) => Ok(Command::Shell(line.to_owned())),
            ("command", None) if json["powershell"].is_string() => Err("powershell".to_owned()),
            ("command", None) => return None,
            (other, _) => Err(other.to_owned()),
        };

        Some(Self {
            command,
            written: line.unwrap_or(handler_type).to_owned(),
            label: json["name"].as_str().map(str::to_owned),
            has_placeholders: false,
            condition: None,
            timeout: json["timeout"].as_f64().and_then(timeout_from_seconds),
            options: Options {
                can_ask: true,
                ..Options::default()
            },
            folder: None,
            variables: Vec::new(),
        })
    }

    /// Returns the same handler, with its command line given to `bash` instead of `sh`.
    pub fn in_bash(mut self) -> Self {
        if let Ok(Command::Shell(line)) = self.command {
            let arguments = vec!["-c".to_owned(), line];
            self.command = Ok(Command::Program("bash".to_owned(), arguments));
        }
        self
    }
}

/// Converts seconds to a timeout. Returns `None` if the number is negative or too large.
pub fn timeout_from_seconds(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok()
}

/// Returns the variables of an `env` object, apart from those that no process can be given. A value
/// that is not a string, such as `1` or `true`, is passed as its JSON text.
pub fn parse_env(env: &Value) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for (name, value) in entries(env) {
        let value = match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        if !name.contains(['=', '\0']) && !value.contains('\0') {
            variables.push((name.clone(), value));
        }
    }
    variables
}
