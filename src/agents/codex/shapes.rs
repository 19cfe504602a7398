//! The validation that Codex applies to a file of hooks and to a hook's answer. It discards the
//! whole of one that fails.
//!
//! In the tables, keys that share a shape are separated by spaces, and `!` marks a required key.

use crate::agents::shape::Shape::{
    self, Any, ByType, Fields, Flag, List, OneOf, OnlyFields, OrNull, Text, Unsigned,
};

/// A `hooks.json`. Codex refuses any other top-level key, even `$schema`.
pub const HOOKS_FILE: Shape = OnlyFields(&[("description", OrNull(&Text)), ("hooks", EVENTS)]);
/// A `config.toml`, of which we check only the hooks.
pub const CONFIG: Shape = Fields(&[("hooks", EVENTS)]);

/// The object under `hooks`. Unlike Claude Code, Codex validates the entries of all its events.
const EVENTS: Shape = Fields(&[(
    "Interrupt PermissionRequest PostCompact PostToolUse PreCompact PreToolUse SessionEnd
     SessionStart Stop SubagentStart SubagentStop UserPromptSubmit",
    List(&GROUP),
)]);

/// One entry of an event's list.
const GROUP: Shape = Fields(&[("matcher", OrNull(&Text)), ("hooks", List(&HANDLER))]);

const HANDLER: Shape = ByType(&[
    ("command", COMMAND_HANDLER),
    ("mcp_tool", Any),
    ("prompt", Any),
    ("agent", Any),
]);

const COMMAND_HANDLER: Shape = Fields(&[
    ("command!", Text),
    ("timeout", OrNull(&Unsigned)),
    ("async", Flag),
    ("statusMessage", OrNull(&Text)),
]);

/// The JSON that a `PreToolUse` hook prints. Unlike Claude Code, Codex refuses an unknown field,
/// and accepts null for most known ones.
pub const ANSWER: Shape = OnlyFields(&[
    ("continue suppressOutput", Flag),
    ("decision", OrNull(&OneOf(&["approve", "block"]))),
    ("reason stopReason systemMessage", OrNull(&Text)),
    ("hookSpecificOutput", OrNull(&HOOK_SPECIFIC_OUTPUT)),
]);

const HOOK_SPECIFIC_OUTPUT: Shape = OnlyFields(&[
    ("hookEventName!", OneOf(&["PreToolUse"])),
    (
        "permissionDecision permissionDecisionReason additionalContext",
        OrNull(&Text),
    ),
    ("updatedInput", Any),
]);
