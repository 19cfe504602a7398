//! The validation that Claude Code applies to a settings file and to a hook's answer. It discards
//! the whole of one that fails.
//!
//! In the tables, keys that share a shape are separated by spaces, and `!` marks a required key.

use serde_json::Value;

use super::keys::SETTINGS;
use crate::agents::json::entries;
use crate::agents::mistakes::is_misspelling;
use crate::agents::shape::Flaw;
use crate::agents::shape::Shape::{
    self, Any, ByType, Fields, Flag, List, Map, OneOf, OrNull, Positive, Text,
};

/// The events for which a malformed or misplaced entry makes Claude Code ignore the file. Under any
/// other event it drops only the entry.
const GUARDING_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// The object under a file's `hooks`.
const HOOKS: Shape = Fields(&[("PreToolUse PermissionRequest", OrNull(&List(&GROUP)))]);

/// One entry of an event's list.
const GROUP: Shape = Fields(&[("matcher", Text), ("hooks!", List(&HANDLER))]);

const HANDLER: Shape = ByType(&[
    ("command", COMMAND_HANDLER),
    ("http", Fields(&[("url! if", Text), ("timeout", Positive)])),
    (
        "mcp_tool",
        Fields(&[("server! tool! if", Text), ("timeout", Positive)]),
    ),
    ("prompt", PROMPT_HANDLER),
    ("agent", PROMPT_HANDLER),
]);

const COMMAND_HANDLER: Shape = Fields(&[
    ("command! if statusMessage", Text),
    ("args", List(&Text)),
    ("async asyncRewake once", Flag),
    ("onFailure", OneOf(&["block", "continue"])),
    ("shell", OneOf(&["bash", "powershell"])),
    ("timeout", Positive),
]);

const PROMPT_HANDLER: Shape = Fields(&[("prompt! if", Text), ("timeout", Positive)]);

/// The JSON that a `PreToolUse` hook prints.
pub const ANSWER: Shape = Fields(&[
    ("continue suppressOutput", Flag),
    ("reason stopReason systemMessage", Text),
    ("decision", OneOf(&["approve", "block"])),
    ("hookSpecificOutput", HOOK_SPECIFIC_OUTPUT),
]);

/// The JSON that a `UserPromptSubmit` hook prints. Its block stands even beside another event's name.
pub const ANSWER_TO_PROMPT: Shape = Fields(&[
    ("continue suppressOutput", Flag),
    ("reason stopReason systemMessage", Text),
    ("decision", OneOf(&["approve", "block"])),
    (
        "hookSpecificOutput",
        Fields(&[("hookEventName! additionalContext", Text)]),
    ),
]);

const HOOK_SPECIFIC_OUTPUT: Shape = Fields(&[
    ("hookEventName!", OneOf(&["PreToolUse"])),
    (
        "permissionDecision",
        OneOf(&["allow", "deny", "ask", "defer"]),
    ),
    ("permissionDecisionReason additionalContext", Text),
    ("updatedInput", Map(&Any)),
]);

/// Returns the flaw for which Claude Code ignores this settings file.
pub fn settings_flaw(json: &Value) -> Option<Flaw> {
    SETTINGS.find_flaw(json).or_else(|| hooks_flaw(json))
}

/// Returns the flaw in a file's hooks for which Claude Code ignores the file. A plugin's file gets
/// only this check.
pub fn hooks_flaw(json: &Value) -> Option<Flaw> {
    if let Some(event) = guarding_event_in(json) {
        return Some(Flaw::at(event, "must be under `hooks`"));
    }
    for (key, value) in entries(json) {
        if is_misspelling(key, "hooks") && guarding_event_in(value).is_some() {
            return Some(Flaw::at(key, "must be spelled `hooks`"));
        }
    }

    match &json["hooks"] {
        Value::Array(items) if !items.is_empty() => {
            Some(Flaw::at("hooks", "must be a map from events to lists"))
        }
        hooks @ Value::Object(_) => Some(HOOKS.find_flaw(hooks)?.under("hooks")),
        _ => None,
    }
}

/// Returns the first of the [`GUARDING_EVENTS`] under which `object` has a list.
fn guarding_event_in(object: &Value) -> Option<&'static str> {
    GUARDING_EVENTS
        .into_iter()
        .find(|event| object[event].is_array())
}
