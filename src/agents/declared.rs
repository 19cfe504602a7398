//! Reads hooks as they are written, for any agent, event and type of handler.
//!
//! The models of the agents keep only the hooks that they can judge. This finds all of them, in
//! settings, in plugins and in the front matter of subagents and skills, so that none goes unnamed.

use std::path::Path;
use std::slice;

use serde_json::Value;

use super::hook::Hook;
use super::json::{entries, items};
use super::source::{locate, locate_from};
use crate::config::text::{MAX_TEXT_MIB, Text};
use crate::drill::Location;
use crate::text::pattern;

/// One handler, with the event and the matcher that it is listed under.
pub struct DeclaredHook {
    pub event: String,
    /// Empty if there is none.
    pub matcher: String,
    /// Its command, or else its type.
    pub written: String,
    pub is_command: bool,
    pub location: Location,
}

impl From<&Hook> for DeclaredHook {
    fn from(hook: &Hook) -> Self {
        Self {
            event: hook.event.clone(),
            matcher: hook.matcher.text.clone(),
            written: hook.handler.written.clone(),
            is_command: hook.handler.command.is_ok(),
            location: hook.location.clone(),
        }
    }
}

/// Whether a file with this path is of a sort that agents take hooks from.
pub fn may_declare_hooks(path: &str) -> bool {
    pattern!(
        // Settings in a hidden folder, and the files of a plugin.
        r"(^|/)\.[\w-]+/([^/]+/)?[^/]+\.(jsonc?|toml)$|(^|/)(hooks|plugin)\.json$",
        // Subagents, commands and skills.
        r"|(^|/)(agents|commands)/.+\.md$|/SKILL\.md$",
    )
    .is_match(path)
}

/// Returns the hooks in a file. One that cannot be read or parsed has none.
pub fn hooks_in(root: &Path, path: &str) -> Vec<DeclaredHook> {
    let Ok(text) = Text::read(&root.join(path), path, MAX_TEXT_MIB) else {
        return Vec::new();
    };
    if !text.content.contains("hooks") {
        return Vec::new();
    }
    let json = parse(&text).unwrap_or_default();
    // A plugin's manifest may hold a whole hooks file.
    let by_event = json["hooks"].get("hooks").unwrap_or(&json["hooks"]);

    let mut hooks = Vec::new();
    for (event, groups) in entries(by_event) {
        for group in items(groups) {
            let handlers = group["hooks"]
                .as_array()
                .map_or(slice::from_ref(group), Vec::as_slice);
            for handler in handlers {
                hooks.extend(read_handler(event, group, handler, &text));
            }
        }
    }
    hooks
}

/// Reads one entry of an event's list. Returns `None` if it has neither a command nor a type.
fn read_handler(event: &str, group: &Value, handler: &Value, text: &Text) -> Option<DeclaredHook> {
    let command = handler["bash"].as_str().or(handler["command"].as_str());
    let mut handler_type = handler["type"].as_str();
    if handler["powershell"].is_string() {
        handler_type = handler_type.or(Some("command"));
    }
    let written = command.or(handler_type)?;
    Some(DeclaredHook {
        event: event.to_owned(),
        matcher: group["matcher"].as_str().unwrap_or_default().to_owned(),
        written: written.to_owned(),
        is_command: command.is_some(),
        location: locate_from(text, written, locate(text, event).line),
    })
}

/// Parses JSON, TOML, or the `hooks` key of a Markdown file's front matter.
fn parse(text: &Text) -> Option<Value> {
    if text.name.ends_with(".toml") {
        return toml::from_str(&text.content).ok();
    }
    if !text.name.ends_with(".md") {
        return text.json_with_comments().ok();
    }
    // Agents accept a `description` that is not valid YAML, so only this one key is parsed.
    let (header, _) = front_matter(&text.content)?;
    let hooks = pattern!(r"(?m)^hooks:.*(\n([ \t#-].*)?)*").find(header)?;
    serde_yaml::from_str(hooks.as_str()).ok()
}

/// Splits a Markdown file into its front matter and the rest, if it has front matter.
pub fn front_matter(text: &str) -> Option<(&str, &str)> {
    let parts = pattern!(r"(?s)\A\s*---\s*?\n(.*?)\n---[ \t\r]*(?:\n|\z)(.*)").captures(text)?;
    Some((parts.get(1)?.as_str(), parts.get(2)?.as_str()))
}
