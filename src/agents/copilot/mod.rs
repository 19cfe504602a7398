//! GitHub Copilot. A hook under `PreToolUse` gets Claude Code's names for tools and fields.

use std::path::Path;

use serde_json::{Value, json};

use super::action::Action;
use super::answer::{Answer, Options, decided};
use super::claude::Claude;
use super::events::{NEW, OLD, SESSION, Scene, ToolCall};
use super::hook::{Handler, Hook, Moment, seconds};
use super::matcher::Form;
use super::{Agent, Facts};
use crate::host::process::Command;

pub struct Copilot;

const FOLDER: &str = ".github/hooks";

const FACTS: Facts = Facts {
    contract: "Copilot hooks version 1, as of December 2026",
    events: &[("preToolUse", Moment::BeforeTool), ("PreToolUse", Moment::BeforeTool)],
    tools: &["bash", "create", "edit", "view", "powershell", "glob", "grep", "web_fetch", "task"],
    how_to_deny: r#"Exit 2, or print only {"permissionDecision":"deny","permissionDecisionReason":"…"}."#,
    has_flat_hooks: true,
    fails_closed: true,
    ..Facts::USUAL
};

fn is_claude_style(hook: &Hook) -> bool {
    hook.event == "PreToolUse"
}

impl Agent for Copilot {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn files(&self, root: &Path) -> Vec<String> {
        let entries = std::fs::read_dir(root.join(FOLDER)).into_iter().flatten().flatten();
        let mut files: Vec<String> = entries.map(|entry| format!("{FOLDER}/{}", entry.file_name().display())).collect();
        files.retain(|name| name.ends_with(".json") && root.join(name).is_file());
        files.sort();
        files
    }

    fn handler(&self, json: &Value, _: Moment) -> Option<Handler> {
        let mut json = json.clone();
        if json["bash"].is_string() {
            json["command"] = json["bash"].clone();
        }
        let mut handler = Handler::read(&json, Some("command"))?;
        if let Ok(Command::Shell(line)) = handler.command {
            handler.command = Ok(Command::Program("bash".to_owned(), vec!["-c".to_owned(), line]));
        }
        let variables = json["env"].as_object().into_iter().flatten();
        Some(Handler {
            timeout: seconds(json["timeoutSec"].as_f64().or(Some(30.0))),
            folder: json["cwd"].as_str().map(str::to_owned),
            variables: variables.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect(),
            ..handler
        })
    }

    fn matcher(&self, text: &str) -> Form {
        Form::pattern(&format!("^(?:{text})$"))
    }

    fn tools(&self, hook: &Hook) -> &'static [&'static str] {
        if is_claude_style(hook) { Claude.tools(hook) } else { FACTS.tools }
    }

    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let (tool, input) = match action {
            _ if is_claude_style(hook) => return Claude.tool_call(hook, action, root),
            Action::Shell(command) => ("bash", json!({ "command": command })),
            Action::Write { path, content } => ("create", json!({ "path": root.join(path), "file_text": content })),
            Action::Edit { path } => ("edit", json!({ "path": root.join(path), "old_str": OLD, "new_str": NEW })),
            Action::Read { path } => ("view", json!({ "path": root.join(path) })),
        };
        Some(ToolCall { tool, aliases: &[], input })
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        if is_claude_style(hook) {
            return Claude.event(hook, scene);
        }
        json!({ "sessionId": SESSION, "timestamp": jiff::Timestamp::now().as_millisecond(), "cwd": scene.folder })
    }

    fn tool_fields(&self, hook: &Hook, call: ToolCall) -> Value {
        if is_claude_style(hook) {
            return Claude.tool_fields(hook, call);
        }
        json!({ "toolName": call.tool, "toolArgs": call.input.to_string() })
    }

    fn stated(&self, code: i32, json: Option<&Value>, options: Options) -> Option<Answer> {
        let json = json.filter(|_| code == 0)?;
        decided(&json["permissionDecision"], &json["permissionDecisionReason"], options, FACTS.how_to_deny)
    }
}
