//! Cursor.

use std::path::Path;

use serde_json::{Value, json};

use super::action::{Action, OLD};
use super::answer::{Answer, Options, Output, decided};
use super::events::{self, SESSION, Scene, ToolCall};
use super::hook::{Handler, Hook, Moment};
use super::shape::Flaw;
use super::source::File;
use super::{Agent, Facts, Layout, Mark};

pub struct Cursor;

const FACTS: Facts = Facts {
    contract: "Cursor hooks version 1, as of December 2026",
    files: &[".cursor/hooks.json"],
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
    byte_order_mark: Mark::Unknown,
    ..Facts::USUAL
};

impl Agent for Cursor {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn flaw(&self, file: &File) -> Option<Flaw> {
        (file.json["hooks"].is_object() && file.json["version"] != 1)
            .then(|| Flaw::at("version", "must be 1"))
    }

    fn handler(&self, json: &Value, event: &str) -> Option<Handler> {
        let mut handler = Handler::read(json, Some("command"))?;
        handler.options.fails_closed = json["failClosed"] == true;
        handler.options.can_ask = event == "beforeShellExecution";
        Some(handler)
    }

    fn tool_call(&self, _: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let mut call = ToolCall::usual(["Shell", "Write", "Write", "Read"], action, root);
        if let Action::Edit { path, content } = action {
            call.input = json!({ "file_path": root.join(path), "content": content });
        }
        Some(call)
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        let own = json!({ "conversation_id": SESSION, "generation_id": "1", "model": "default", "workspace_roots": [scene.root] });
        events::usual_event(hook, scene, own)
    }

    fn tool_fields(&self, hook: &Hook, call: ToolCall) -> Value {
        match hook.moment {
            Moment::BeforeShell => call.input,
            Moment::BeforeRead => events::with(call.input, json!({ "content": OLD })),
            _ => events::usual_tool_fields(hook, call),
        }
    }

    fn stated(&self, output: &Output, options: Options) -> Option<Answer> {
        let needs_json = options.fails_closed || !output.reply.stdout.trim().is_empty();
        match (output.code?, &output.json) {
            (0, Some(json)) => decided(
                &json["permission"],
                &json["user_message"],
                options,
                FACTS.how_to_deny,
            ),
            (0, None) if needs_json => {
                Some(Answer::FailsClosed("it printed no valid JSON".to_owned()))
            }
            _ => None,
        }
    }
}
