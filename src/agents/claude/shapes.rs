//! What Claude Code checks before it uses a settings file or a hook's answer.

use serde_json::Value;

use super::keys::SETTINGS;
use crate::agents::shape::Flaw;
use crate::agents::shape::Shape::{
    self, Any, ByType, Fields, Flag, List, Map, OneOf, OrNull, Positive, Text,
};

/// A malformed entry under any other event is merely dropped.
const GUARDING_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

const HOOKS: Shape = Fields(&[(
    "PreToolUse PermissionRequest",
    OrNull(&List(&Fields(&[
        ("matcher", Text),
        ("hooks!", List(&HANDLER)),
    ]))),
)]);

const PROMPT: Shape = Fields(&[("prompt! if", Text), ("timeout", Positive)]);

const HANDLER: Shape = ByType(&[
    (
        "command",
        Fields(&[
            ("command! if statusMessage", Text),
            ("args", List(&Text)),
            ("async asyncRewake once", Flag),
            ("onFailure", OneOf(&["block", "continue"])),
            ("shell", OneOf(&["bash", "powershell"])),
            ("timeout", Positive),
        ]),
    ),
    ("http", Fields(&[("url! if", Text), ("timeout", Positive)])),
    (
        "mcp_tool",
        Fields(&[("server! tool! if", Text), ("timeout", Positive)]),
    ),
    ("prompt", PROMPT),
    ("agent", PROMPT),
]);

pub const ANSWER: Shape = Fields(&[
    ("continue suppressOutput", Flag),
    ("reason stopReason systemMessage", Text),
    ("decision", OneOf(&["approve", "block"])),
    (
        "hookSpecificOutput",
        Fields(&[
            ("hookEventName!", OneOf(&["PreToolUse"])),
            (
                "permissionDecision",
                OneOf(&["allow", "deny", "ask", "defer"]),
            ),
            ("permissionDecisionReason additionalContext", Text),
            ("updatedInput", Map(&Any)),
        ]),
    ),
]);

pub fn settings_flaw(json: &Value) -> Option<Flaw> {
    SETTINGS.flaw(json).or_else(|| hooks_flaw(json))
}

pub fn hooks_flaw(json: &Value) -> Option<Flaw> {
    let has_guard = |value: &Value| GUARDING_EVENTS.iter().any(|event| value[event].is_array());
    let is_misspelt = |key: &str| key != "hooks" && key.trim().eq_ignore_ascii_case("hooks");
    let misspelt = json
        .as_object()?
        .iter()
        .find(|(key, value)| is_misspelt(key) && has_guard(value));
    if let Some(event) = GUARDING_EVENTS.iter().find(|event| json[event].is_array()) {
        return Some(Flaw::at(event, "must be under `hooks`"));
    } else if let Some((key, _)) = misspelt {
        return Some(Flaw::at(key, "must be spelled `hooks`"));
    }
    match &json["hooks"] {
        Value::Array(items) if !items.is_empty() => {
            Some(Flaw::at("hooks", "must be a map from events to lists"))
        }
        hooks @ Value::Object(_) => Some(HOOKS.flaw(hooks)?.under("hooks")),
        _ => None,
    }
}
