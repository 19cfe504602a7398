//! What Copilot CLI checks before it uses a file of hooks, or one entry of it.

use serde_json::Value;

use crate::agents::shape::Flaw;
use crate::agents::shape::Shape::{self, Any, Fields, List, Map, OneOf, Positive, Text};

const EVENTS: &str = "agentStop errorOccurred notification permissionRequest postToolUse postToolUseFailure preCompact
    preMcpToolCall preToolUse sessionEnd sessionStart subagentStart subagentStop userPromptSubmitted
    userPromptTransformed";
/// Claude Code's names for them, which it passes over unless they hold a list.
const BORROWED_EVENTS: &str =
    "Notification PermissionRequest PostToolUse PostToolUseFailure PreCompact PreToolUse
    SessionEnd SessionStart Stop SubagentStart SubagentStop UserPromptSubmit";

const LISTS: Shape = Fields(&[(EVENTS, List(&Any))]);
const HANDLER: Shape = Fields(&[
    ("type", OneOf(&["command", "http", "prompt"])),
    ("bash command cwd matcher powershell", Text),
    ("env", Map(&Text)),
    ("timeout timeoutSec", Positive),
]);

/// A malformed entry of such a file is merely dropped.
pub fn hooks_file_flaw(json: &Value) -> Option<Flaw> {
    let is_other_version = json.get("version").is_some_and(|version| version != 1);
    is_other_version
        .then(|| Flaw::at("version", "must be 1"))
        .or_else(|| lists_flaw(json))
}

/// In a file of settings, one malformed entry takes all the others with it.
pub fn settings_flaw(json: &Value) -> Option<Flaw> {
    let mut events = EVENTS
        .split_whitespace()
        .chain(BORROWED_EVENTS.split_whitespace());
    let in_event = |event| {
        Some(
            json["hooks"][event]
                .as_array()?
                .iter()
                .find_map(entry_flaw)?
                .under(event),
        )
    };
    lists_flaw(json).or_else(|| Some(events.find_map(in_event)?.under("hooks")))
}

fn lists_flaw(json: &Value) -> Option<Flaw> {
    Some(
        LISTS
            .flaw(json.get("hooks").filter(|hooks| hooks.is_object())?)?
            .under("hooks"),
    )
}

fn entry_flaw(entry: &Value) -> Option<Flaw> {
    if entry["matcher"] == "" {
        return Some(Flaw::at("matcher", "must not be empty"));
    }
    match entry["hooks"].as_array() {
        Some(handlers) => Some(handlers.iter().find_map(handler_flaw)?.under("hooks")),
        None => handler_flaw(entry),
    }
}

pub fn handler_flaw(handler: &Value) -> Option<Flaw> {
    let is_command = handler.get("type").is_none_or(|kind| kind == "command");
    let lacks_line = is_command
        && ["bash", "command", "powershell"]
            .iter()
            .all(|key| handler.get(key).is_none());
    HANDLER
        .flaw(handler)
        .or_else(|| lacks_line.then(|| Flaw::at("command", "must be there")))
}
