//! The event that an agent sends a hook. It must be faithful: real guards refuse or ignore less.

use std::path::Path;

use serde_json::{Value, json};

use super::Agent;
use super::action::{Action, OLD};
use super::hook::{Hook, Moment};
use super::permission::Place;

pub const SESSION: &str = "5f0c2d1e-8a47-4b6e-9c3d-2e7a1b4f6d90";

/// Where the agent is.
pub struct Scene<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
    pub transcript: &'a Path,
}

#[derive(Default)]
pub struct ToolCall {
    pub tool: &'static str,
    /// Other names under which a matcher finds the tool.
    pub aliases: &'static [&'static str],
    pub input: Value,
}

impl ToolCall {
    /// The call as most agents make it. `tools` are the names for the shell, writing, editing and reading.
    pub fn usual(
        [shell, write, edit, read]: [&'static str; 4],
        action: &Action,
        root: &Path,
    ) -> Self {
        let (tool, input) = match action {
            Action::Shell(command) => (shell, json!({ "command": command })),
            Action::Write { path, content } => (
                write,
                json!({ "file_path": root.join(path), "content": content }),
            ),
            Action::Edit { path, content } => (
                edit,
                json!({ "file_path": root.join(path), "old_string": OLD, "new_string": content }),
            ),
            Action::Read { path } => (read, json!({ "file_path": root.join(path) })),
        };
        Self {
            tool,
            aliases: &[],
            input,
        }
    }
}

/// Whether the agent calls this hook for this action.
pub fn is_called(agent: &dyn Agent, hook: &Hook, action: &Action, root: &Path) -> bool {
    let matched = match (hook.moment, action) {
        (Moment::BeforeShell, Action::Shell(command)) => hook.matcher.matches(command),
        (Moment::BeforeRead, Action::Read { .. }) => hook.matcher.matches("Read"),
        (Moment::BeforeTool | Moment::AfterTool, _) => (agent.tool_call(hook, action, root))
            .is_some_and(|call| {
                [&call.tool]
                    .into_iter()
                    .chain(call.aliases)
                    .any(|name| hook.matcher.matches(name))
            }),
        _ => false,
    };
    matched
        && hook
            .handler
            .condition
            .as_ref()
            .is_none_or(|rule| rule.selects(action, &Place::of(root)))
}

pub fn with(mut event: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (event.as_object_mut(), more) {
        fields.extend(more);
    }
    event
}

/// The fields that most agents start an event with, and then `own`.
pub fn usual_event(hook: &Hook, scene: &Scene, own: Value) -> Value {
    with(
        json!({ "transcript_path": scene.transcript, "cwd": scene.folder, "hook_event_name": hook.event }),
        own,
    )
}

pub fn usual_tool_fields(hook: &Hook, call: ToolCall) -> Value {
    let fields =
        json!({ "tool_name": call.tool, "tool_input": call.input, "tool_use_id": "toolu_01" });
    if hook.moment == Moment::AfterTool {
        with(fields, json!({ "tool_response": {} }))
    } else {
        fields
    }
}

pub fn for_action(agent: &dyn Agent, hook: &Hook, action: &Action, scene: &Scene) -> Value {
    let call = agent
        .tool_call(hook, action, scene.root)
        .unwrap_or_default();
    with(agent.event(hook, scene), agent.tool_fields(hook, call))
}

pub fn for_stop(agent: &dyn Agent, hook: &Hook, again: bool, scene: &Scene) -> Value {
    let own =
        json!({ "stop_hook_active": again, "last_assistant_message": "The change is finished." });
    with(agent.event(hook, scene), own)
}
