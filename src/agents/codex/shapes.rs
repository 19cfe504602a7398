//! What Codex checks before it uses a file of hooks or a hook's answer.

use crate::agents::shape::Shape::{
    self, Any, ByType, Fields, Flag, List, OneOf, OnlyFields, OrNull, Text, Unsigned,
};

pub const HOOKS_FILE: Shape = OnlyFields(&[("description", OrNull(&Text)), ("hooks", EVENTS)]);
pub const CONFIG: Shape = Fields(&[("hooks", EVENTS)]);

const EVENTS: Shape = Fields(&[(
    "Interrupt PermissionRequest PostCompact PostToolUse PreCompact PreToolUse SessionEnd SessionStart Stop
     SubagentStart SubagentStop UserPromptSubmit",
    List(&Fields(&[("matcher", OrNull(&Text)), ("hooks", List(&HANDLER))])),
)]);

const HANDLER: Shape = ByType(&[
    (
        "command",
        Fields(&[
            ("command!", Text),
            ("timeout", OrNull(&Unsigned)),
            ("async", Flag),
            ("statusMessage", OrNull(&Text)),
        ]),
    ),
    ("mcp_tool", Any),
    ("prompt", Any),
    ("agent", Any),
]);

pub const ANSWER: Shape = OnlyFields(&[
    ("continue suppressOutput", Flag),
    ("decision", OrNull(&OneOf(&["approve", "block"]))),
    ("reason stopReason systemMessage", OrNull(&Text)),
    (
        "hookSpecificOutput",
        OrNull(&OnlyFields(&[
            ("hookEventName!", OneOf(&["PreToolUse"])),
            (
                "permissionDecision permissionDecisionReason additionalContext",
                OrNull(&Text),
            ),
            ("updatedInput", Any),
        ])),
    ),
]);
