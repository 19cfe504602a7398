//! The model of Cursor's hooks. It follows Cursor's documentation alone, and has not been compared
//! with the running program, which firedrill cannot drive.

use std::path::Path;

use serde_json::{Value, json};

use super::action::{Action, OLD_TEXT};
use super::answer::{self, Answer, Options, Output};
use super::events::{self, Scene, ToolCall, ToolNames};
use super::hook::{Handler, Hook, Moment};
use super::json::merge;
use super::shape::Flaw;
use super::source::SettingsFile;
use super::{Agent, ByteOrderMark, Facts, Layout};

pub struct Cursor;

const FACTS: Facts = Facts {
    name_and_version: "Cursor hooks version 1, as of December 2026",
    project_files: &[".cursor/hooks.json"],
    user_folder: ".cursor",
    user_files: &["hooks.json"],
    managed_files: &[
        "etc/cursor/hooks.json",
        "Library/Application Support/Cursor/hooks.json",
    ],
    events: &[
        ("preToolUse", Moment::BeforeTool),
        ("beforeShellExecution", Moment::BeforeShell),
        ("beforeReadFile", Moment::BeforeRead),
    ],
    tools: &["Shell", "Write", "Read", "Grep", "Delete", "Task"],
    project_variables: &["CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    how_to_deny: r#"Exit 2, or print only {"permission":"deny"}."#,
    layout: Layout::Flat,
    byte_order_mark: ByteOrderMark::Unknown,
    ..Facts::DEFAULT
};

const TOOL_NAMES: ToolNames = ToolNames {
    shell: "Shell",
    write: "Write",
    edit: "Write",
    read: "Read",
};

impl Agent for Cursor {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    /// Cursor requires `"version": 1` in a file with hooks.
    fn fatal_flaw(&self, file: &SettingsFile) -> Option<Flaw> {
        if file.json["hooks"].is_object() && file.json["version"] != 1 {
            return Some(Flaw::at("version", "must be 1"));
        }
        None
    }

    fn parse_handler(&self, json: &Value, event: &str) -> Option<Handler> {
        let mut handler = Handler::parse(json, Some("command"))?;
        handler.options.fails_closed = json["failClosed"] == true;
        // Cursor enforces the answer `ask` only for this event.
        handler.options.can_ask = event == "beforeShellExecution";
        Some(handler)
    }

    fn tool_call(&self, _hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let mut call = ToolCall::new(&TOOL_NAMES, action, root)?;
        // Cursor reports an edit as a write, with no old text.
        if let Action::Edit { path, content } = action {
            call.input = json!({ "file_path": root.join(path), "content": content });
        }
        Some(call)
    }

    fn base_event(&self, hook: &Hook, scene: &Scene) -> Value {
        let fields = json!({
            "conversation_id": scene.session_id,
            "generation_id": "1",
            "model": "default",
            "workspace_roots": [scene.root],
        });
        events::with_common_fields(hook, scene, fields)
    }

    /// Cursor's events for the shell and for reading have the tool's arguments at the top level.
    /// The one for reading also has the file's content.
    fn tool_fields(&self, hook: &Hook, call: ToolCall) -> Value {
        match hook.moment {
            Moment::BeforeShell => call.input,
            Moment::BeforeRead => merge(call.input, json!({ "content": OLD_TEXT })),
            _ => events::common_tool_fields(hook, call),
        }
    }

    /// Cursor reads stdout only after exit 0, and blocks the call if that is not JSON. Empty output
    /// lets the call run, unless the handler has `failClosed`.
    fn printed_answer(&self, output: &Output, options: Options) -> Option<Answer> {
        if output.code != Some(0) {
            return None;
        }
        if let Some(json) = &output.json {
            let reason = &json["user_message"];
            return answer::from_decision(&json["permission"], reason, options, FACTS.how_to_deny);
        }

        if options.fails_closed || !output.reply.stdout.trim().is_empty() {
            return Some(Answer::FailsClosed("it printed no valid JSON".to_owned()));
        }
        None
    }
}
