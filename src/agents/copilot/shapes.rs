//! The validation that Copilot CLI applies to a file with hooks, and to each entry in it.
//!
//! In the tables, keys that share a shape are separated by spaces.

use serde_json::Value;

use crate::agents::json::items;
use crate::agents::shape::Flaw;
use crate::agents::shape::Shape::{self, Any, Fields, List, Map, OneOf, Positive, Text};

/// Copilot's own events.
const EVENTS: &str = "
    agentStop errorOccurred notification permissionRequest postToolUse postToolUseFailure
    preCompact preMcpToolCall preToolUse sessionEnd sessionStart subagentStart subagentStop
    userPromptSubmitted userPromptTransformed";

/// Claude Code's events that Copilot accepts too. It skips one that holds no list, whereas one of
/// its own would make it ignore the file.
const CLAUDE_EVENTS: &str = "
    Notification PermissionRequest PostToolUse PostToolUseFailure PreCompact PreToolUse
    SessionEnd SessionStart Stop SubagentStart SubagentStop UserPromptSubmit";

/// The object under `hooks`, without a look at the entries.
const EVENT_LISTS: Shape = Fields(&[(EVENTS, List(&Any))]);

const HANDLER: Shape = Fields(&[
    ("type", OneOf(&["command", "http", "prompt"])),
    ("bash command cwd matcher powershell", Text),
    ("env", Map(&Text)),
    ("timeout timeoutSec", Positive),
]);

/// Returns the flaw for which Copilot ignores a file in a `hooks` folder. A malformed entry is not
/// one, because Copilot drops only that entry.
pub fn hooks_file_flaw(json: &Value) -> Option<Flaw> {
    if json.get("version").is_some_and(|version| version != 1) {
        return Some(Flaw::at("version", "must be 1"));
    }
    event_without_list(json)
}

/// Returns the flaw for which Copilot ignores a `settings.json`. There, one malformed entry under
/// any event takes all the other hooks with it.
pub fn settings_flaw(json: &Value) -> Option<Flaw> {
    if let Some(flaw) = event_without_list(json) {
        return Some(flaw);
    }
    for event in EVENTS
        .split_whitespace()
        .chain(CLAUDE_EVENTS.split_whitespace())
    {
        if let Some(flaw) = items(&json["hooks"][event]).find_map(entry_flaw) {
            return Some(flaw.under(event).under("hooks"));
        }
    }
    None
}

/// Returns the flaw for which Copilot does not run a handler.
pub fn handler_flaw(handler: &Value) -> Option<Flaw> {
    if let Some(flaw) = HANDLER.find_flaw(handler) {
        return Some(flaw);
    }

    let is_command = handler.get("type").is_none_or(|name| name == "command");
    let has_command_line = ["bash", "command", "powershell"]
        .iter()
        .any(|key| handler.get(key).is_some());
    if is_command && !has_command_line {
        return Some(Flaw::at("command", "must be there"));
    }
    None
}

/// Finds one of Copilot's own events whose value is not a list.
fn event_without_list(json: &Value) -> Option<Flaw> {
    let hooks = json.get("hooks").filter(|hooks| hooks.is_object())?;
    Some(EVENT_LISTS.find_flaw(hooks)?.under("hooks"))
}

/// Returns the first flaw in one entry of an event's list, which is a group of handlers or a single
/// handler.
fn entry_flaw(entry: &Value) -> Option<Flaw> {
    if entry["matcher"] == "" {
        return Some(Flaw::at("matcher", "must not be empty"));
    }
    match entry["hooks"].as_array() {
        Some(handlers) => Some(handlers.iter().find_map(handler_flaw)?.under("hooks")),
        None => handler_flaw(entry),
    }
}
