//! The JSON events that an agent sends to a hook, and which hooks it calls for an action.
//!
//! An event has the fields that the real agent sends, because a real guard may refuse or ignore an
//! event that lacks one.

use std::path::Path;

use serde_json::{Value, json};

use super::Agent;
use super::action::{Action, OLD_TEXT};
use super::hook::{Hook, Moment};
use super::json::merge;
use super::permission::Folders;

/// What an event says about the agent's session.
pub struct Scene<'a> {
    pub session_id: &'a str,
    pub permission_mode: &'a str,
    /// The project's root.
    pub root: &'a Path,
    /// The agent's working folder.
    pub folder: &'a Path,
    /// The file that stands for the session's transcript.
    pub transcript: &'a Path,
}

/// An action as one agent describes it to a hook.
#[derive(Default)]
pub struct ToolCall {
    pub tool: String,
    /// Other names under which a matcher finds the tool.
    pub aliases: &'static [&'static str],
    /// The tool's arguments.
    pub input: Value,
}

/// What an agent calls its tool for each sort of action.
pub struct ToolNames {
    pub shell: &'static str,
    pub write: &'static str,
    pub edit: &'static str,
    pub read: &'static str,
}

impl ToolCall {
    /// Returns the call for an action, with the argument names that most agents use. Returns `None`
    /// if the action is no call of the shell or of a file tool.
    pub fn new(tools: &ToolNames, action: &Action, root: &Path) -> Option<Self> {
        let (tool, input) = match action {
            Action::Shell(command) | Action::Monitor(command) => {
                (tools.shell, json!({ "command": command }))
            }
            Action::Write { path, content } => (
                tools.write,
                json!({ "file_path": root.join(path), "content": content }),
            ),
            Action::Edit { path, content } => (
                tools.edit,
                json!({
                    "file_path": root.join(path),
                    "old_string": OLD_TEXT,
                    "new_string": content,
                }),
            ),
            Action::Read { path } | Action::Search { path } => {
                (tools.read, json!({ "file_path": root.join(path) }))
            }
            Action::Tool { .. } | Action::Prompt(_) | Action::Finish(_) => return None,
        };
        Some(Self::named(tool, input))
    }

    /// Returns the call of a tool that has no other name.
    pub fn named(tool: &str, input: Value) -> Self {
        Self {
            tool: tool.to_owned(),
            aliases: &[],
            input,
        }
    }
}

/// Whether the agent calls this hook for this action. Both the matcher and any `if` must select it.
pub fn is_called(agent: &dyn Agent, hook: &Hook, action: &Action, root: &Path) -> bool {
    if !matcher_selects(agent, hook, action, root) {
        return false;
    }
    match &hook.handler.condition {
        Some(rule) => rule.selects(&action.with_usual_tool(), &Folders::for_project(root)),
        None => true,
    }
}

/// Whether the hook's event fires for this action and its matcher matches. This ignores any `if`.
fn matcher_selects(agent: &dyn Agent, hook: &Hook, action: &Action, root: &Path) -> bool {
    let matcher = &hook.matcher;
    match (hook.moment, action) {
        // Cursor tests the matcher of `beforeShellExecution` against the command, not a tool name.
        (Moment::BeforeShell, Action::Shell(command)) => matcher.matches(command),
        (Moment::BeforeRead, Action::Read { .. }) => matcher.matches("Read"),
        // These events have no tool, and the agent ignores their matchers.
        (Moment::Prompt, Action::Prompt(_)) | (Moment::Stop, Action::Finish(_)) => true,
        (Moment::BeforeTool | Moment::AfterTool, _) => {
            let Some(call) = agent.tool_call(hook, action, root) else {
                return false;
            };
            matcher.matches(&call.tool) || call.aliases.iter().any(|alias| matcher.matches(alias))
        }
        _ => false,
    }
}

/// Returns the event that the agent sends to `hook` for an action.
pub fn for_action(agent: &dyn Agent, hook: &Hook, action: &Action, scene: &Scene) -> Value {
    let fields = match action {
        Action::Prompt(text) => json!({ "prompt": text }),
        Action::Finish(message) => {
            json!({ "stop_hook_active": false, "last_assistant_message": message })
        }
        _ => {
            let call = agent.tool_call(hook, action, scene.root);
            agent.tool_fields(hook, call.unwrap_or_default())
        }
    };
    merge(agent.base_event(hook, scene), fields)
}

/// Returns the event that the agent sends when it wants to finish. `was_held_back` says whether a
/// Stop hook has already made it go on.
pub fn for_stop(agent: &dyn Agent, hook: &Hook, was_held_back: bool, scene: &Scene) -> Value {
    let mut event = for_action(agent, hook, &Action::finish(), scene);
    event["stop_hook_active"] = was_held_back.into();
    event
}

/// Returns the event that the agent sends when a new session begins.
pub fn for_session_start(agent: &dyn Agent, hook: &Hook, scene: &Scene) -> Value {
    merge(
        agent.base_event(hook, scene),
        json!({ "source": "startup" }),
    )
}

/// Returns the fields that most agents put in every event, followed by `agent_fields`.
pub fn with_common_fields(hook: &Hook, scene: &Scene, agent_fields: Value) -> Value {
    let common = json!({
        "transcript_path": scene.transcript,
        "cwd": scene.folder,
        "hook_event_name": hook.event,
    });
    merge(common, agent_fields)
}

/// Returns the fields with which most agents describe a tool call.
pub fn common_tool_fields(hook: &Hook, call: ToolCall) -> Value {
    let mut fields = json!({
        "tool_name": call.tool,
        "tool_input": call.input,
        "tool_use_id": "toolu_01",
    });
    if hook.moment == Moment::AfterTool {
        fields["tool_response"] = json!({});
    }
    fields
}
