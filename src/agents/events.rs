//! The event that each agent sends a hook. It must be faithful: real guards refuse or ignore less.

use std::path::Path;

use serde_json::{Value, json};

use super::answer::Agent;
use super::permission::Action;
use super::settings::{Hook, Moment};

const SESSION: &str = "5f0c2d1e-8a47-4b6e-9c3d-2e7a1b4f6d90";
const OLD: &str = "retries = 2";
const NEW: &str = "retries = 3";

/// Where the agent is.
pub struct Scene<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
    pub transcript: &'a Path,
}

/// Whose names for tools and fields a hook gets.
fn style(agent: Agent, hook: &Hook) -> Agent {
    if agent == Agent::Copilot && hook.event == "PreToolUse" { Agent::Claude } else { agent }
}

/// The tool for an action and its input; `None` if the agent has no such tool.
fn tool_call(style: Agent, action: &Action, root: &Path) -> Option<(&'static str, Value)> {
    let names = match style {
        Agent::Claude => ["Bash", "Write", "Edit", "Read"],
        Agent::Codex => ["Bash", "apply_patch", "apply_patch", ""],
        Agent::Gemini => ["run_shell_command", "write_file", "replace", "read_file"],
        Agent::Cursor => ["Shell", "Write", "Write", "Read"],
        Agent::Copilot => ["bash", "create", "edit", "view"],
    };
    let patch = |body: String| json!({ "command": format!("*** Begin Patch\n{body}\n*** End Patch\n") });
    let (index, input) = match (action, style) {
        (Action::Shell(command), _) => (0, json!({ "command": command })),
        (Action::Write { path, content }, Agent::Codex) => {
            (1, patch(format!("*** Add File: {path}\n+{}", content.replace('\n', "\n+"))))
        }
        (Action::Write { path, content }, Agent::Copilot) => {
            (1, json!({ "path": root.join(path), "file_text": content }))
        }
        (Action::Write { path, content }, _) => (1, json!({ "file_path": root.join(path), "content": content })),
        (Action::Edit { path }, Agent::Codex) => (2, patch(format!("*** Update File: {path}\n@@\n-{OLD}\n+{NEW}"))),
        (Action::Edit { path }, Agent::Copilot) => {
            (2, json!({ "path": root.join(path), "old_str": OLD, "new_str": NEW }))
        }
        (Action::Edit { path }, Agent::Cursor) => (2, json!({ "file_path": root.join(path), "content": NEW })),
        (Action::Edit { path }, _) => {
            (2, json!({ "file_path": root.join(path), "old_string": OLD, "new_string": NEW }))
        }
        (Action::Read { path }, Agent::Copilot) => (3, json!({ "path": root.join(path) })),
        (Action::Read { path }, _) => (3, json!({ "file_path": root.join(path) })),
    };
    Some((names[index], input)).filter(|(name, _)| !name.is_empty())
}

/// Whether the agent calls this hook for this action.
pub fn is_called(agent: Agent, hook: &Hook, action: &Action, root: &Path) -> bool {
    let matched = match (hook.moment, action) {
        (Moment::BeforeShell, Action::Shell(command)) => hook.matcher.matches(command),
        (Moment::BeforeRead, Action::Read { .. }) => hook.matcher.matches("Read"),
        (Moment::BeforeTool | Moment::AfterTool, _) => {
            tool_call(style(agent, hook), action, root).is_some_and(|(tool, _)| {
                hook.matcher.matches(tool)
                    || (tool == "apply_patch" && ["Edit", "Write"].iter().any(|alias| hook.matcher.matches(alias)))
            })
        }
        _ => false,
    };
    matched && hook.condition.as_ref().is_none_or(|rule| rule.selects(action, &root.to_string_lossy()))
}

fn with(mut event: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (event.as_object_mut(), more) {
        fields.extend(more);
    }
    event
}

fn common(style: Agent, hook: &Hook, scene: &Scene) -> Value {
    let now = jiff::Timestamp::now();
    let shared = json!({ "transcript_path": scene.transcript, "cwd": scene.folder, "hook_event_name": hook.event });
    match style {
        Agent::Claude => with(shared, json!({ "session_id": SESSION, "permission_mode": "default" })),
        Agent::Codex => with(
            shared,
            json!({ "session_id": SESSION, "permission_mode": "default", "turn_id": "1", "model": "default" }),
        ),
        Agent::Gemini => with(shared, json!({ "session_id": SESSION, "timestamp": now })),
        Agent::Cursor => with(
            shared,
            json!({ "conversation_id": SESSION, "generation_id": "1", "model": "default", "workspace_roots": [scene.root] }),
        ),
        Agent::Copilot => json!({ "sessionId": SESSION, "timestamp": now.as_millisecond(), "cwd": scene.folder }),
    }
}

pub fn for_action(agent: Agent, hook: &Hook, action: &Action, scene: &Scene) -> Value {
    let style = style(agent, hook);
    let (tool, input) = tool_call(style, action, scene.root).unwrap_or_default();
    let own = match (hook.moment, style) {
        (Moment::BeforeShell, _) => input,
        (Moment::BeforeRead, _) => with(input, json!({ "content": OLD })),
        (_, Agent::Copilot) => json!({ "toolName": tool, "toolArgs": input.to_string() }),
        (Moment::AfterTool, _) => {
            json!({ "tool_name": tool, "tool_input": input, "tool_use_id": "toolu_01", "tool_response": {} })
        }
        _ => json!({ "tool_name": tool, "tool_input": input, "tool_use_id": "toolu_01" }),
    };
    with(common(style, hook, scene), own)
}

pub fn for_stop(agent: Agent, hook: &Hook, again: bool, scene: &Scene) -> Value {
    with(
        common(agent, hook, scene),
        json!({ "stop_hook_active": again, "last_assistant_message": "The change is finished." }),
    )
}
