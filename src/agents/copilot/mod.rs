//! The model of GitHub Copilot CLI.
//!
//! It runs hooks in two dialects. A hook under `preToolUse` gets Copilot's own event. A hook under
//! `PreToolUse` gets Claude Code's names for the tools and for the event's fields, but the tool's
//! input keeps Copilot's names. Copilot also runs the hooks in Claude Code's settings files.

mod driver;
mod shapes;

use std::path::Path;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::action::{Action, OLD_TEXT};
use super::answer::{self, Answer, Dialect, Options, Output, Reply};
use super::events::{Scene, ToolCall};
use super::handler::{Handler, parse_env, timeout_from_seconds};
use super::hook::{Hook, Moment};
use super::live::Driver;
use super::matcher::Selector;
use super::settings::{DISABLE_ALL_HOOKS, Setup};
use super::shape::Flaw;
use super::source::{SettingsFile, effective_switch};
use super::{Agent, ExecuteBit, Facts, Layout, claude};

pub struct Copilot;

/// Claude Code's name for the event before a tool call, which selects Claude Code's dialect.
const CLAUDE_EVENT: &str = "PreToolUse";

const FACTS: Facts = Facts {
    name_and_version: "Copilot CLI 1.0.102",
    project_files: &[
        ".github/hooks/*.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    ],
    borrowed_files: claude::FACTS.project_files,
    user_folder: ".copilot",
    user_folder_variable: Some("COPILOT_HOME"),
    user_files: &["hooks/*.json"],
    project_variables: &["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    events: &[
        ("preToolUse", Moment::BeforeTool),
        (CLAUDE_EVENT, Moment::BeforeTool),
    ],
    tools: &[
        "bash",
        "create",
        "edit",
        "view",
        "powershell",
        "glob",
        "grep",
        "web_fetch",
        "task",
    ],
    how_to_deny: concat!(
        "Exit 2, or print only ",
        r#"{"permissionDecision":"deny","permissionDecisionReason":"…"}."#
    ),
    layout: Layout::Either,
    execute_bit: ExecuteBit::Optional,
    ..Facts::DEFAULT
};

/// In Claude Code's dialect, Copilot tests a matcher against both agents' names for a tool.
const TOOLS_IN_CLAUDE_DIALECT: [&str; 8] = [
    "Bash", "Write", "Edit", "Read", "bash", "create", "edit", "view",
];

/// Copilot's timeout for a handler that sets none.
const DEFAULT_TIMEOUT_SECONDS: f64 = 30.0;

impl Agent for Copilot {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn driver(&self) -> Option<&'static dyn Driver> {
        Some(&Self)
    }

    fn fatal_flaw(&self, file: &SettingsFile) -> Option<Flaw> {
        if is_hooks_file(file) {
            shapes::hooks_file_flaw(&file.json)
        } else {
            shapes::settings_flaw(&file.json)
        }
    }

    fn parse_handler(&self, json: &Value, event: &str) -> Option<Handler> {
        if shapes::handler_flaw(json).is_some() {
            return None;
        }
        // Copilot's own key for the command is `bash`, which wins over `command`.
        let mut json = json.clone();
        if json["bash"].is_string() {
            json["command"] = json["bash"].clone();
        }

        let seconds = json["timeoutSec"].as_f64().or(json["timeout"].as_f64());
        let mut handler = Handler::parse(&json, Some("command"))?.in_bash();
        handler.timeout = timeout_from_seconds(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS));
        handler.options.dialect = dialect_for(event);
        handler.folder = json["cwd"].as_str().map(str::to_owned);
        handler.variables = parse_env(&json["env"]);
        Some(handler)
    }

    /// Copilot's matcher is a regular expression for the whole tool name. An empty one never
    /// matches, and `*` is a wildcard only in Claude Code's dialect.
    fn parse_matcher(&self, text: Option<&str>, event: &str) -> Selector {
        let Some(mut text) = text else {
            return Selector::Everything;
        };
        if dialect_for(event) == Dialect::Claude {
            text = text.trim();
            if text == "*" || text == "**" {
                return Selector::Everything;
            }
        }
        match text {
            "" | "*" => Selector::Nothing,
            _ => Selector::javascript_regex(&format!("^(?:{text})$")),
        }
    }

    /// In a hooks file, `disableAllHooks` turns off only that file's hooks. In a settings file,
    /// even Claude Code's, it turns off all hooks.
    fn apply_settings(&self, files: &[SettingsFile], setup: &mut Setup) {
        for file in files {
            if is_hooks_file(file) && file.json[DISABLE_ALL_HOOKS] == true {
                setup.switch_off(DISABLE_ALL_HOOKS, file, |hook| {
                    hook.location.file == file.origin.path
                });
            }
        }

        let settings = files.iter().filter(|file| !is_hooks_file(file));
        if let Some(switch) = effective_switch(settings, "/disableAllHooks")
            && switch.is_on
        {
            setup.switch_off(DISABLE_ALL_HOOKS, switch.file, |_| true);
        }
    }

    fn tools(&self, hook: &Hook) -> &'static [&'static str] {
        match dialect_for(&hook.event) {
            Dialect::Native => FACTS.tools,
            Dialect::Claude => &TOOLS_IN_CLAUDE_DIALECT,
        }
    }

    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let native_name: &'static [&'static str; 1] = match action {
            Action::Shell(_) => &["bash"],
            Action::Write { .. } => &["create"],
            Action::Edit { .. } => &["edit"],
            Action::Read { .. } => &["view"],
            _ => return None,
        };
        let tool = match dialect_for(&hook.event) {
            Dialect::Native => native_name[0],
            Dialect::Claude => action.claude_tool(),
        };
        Some(ToolCall {
            tool: tool.to_owned(),
            aliases: native_name,
            input: tool_input(action, root),
        })
    }

    fn base_event(&self, hook: &Hook, scene: &Scene) -> Value {
        let now = Timestamp::now();
        match dialect_for(&hook.event) {
            Dialect::Native => json!({
                "sessionId": scene.session_id,
                "timestamp": now.as_millisecond(),
                "cwd": scene.folder,
            }),
            Dialect::Claude => json!({
                "hook_event_name": hook.event,
                "session_id": scene.session_id,
                "timestamp": now,
                "cwd": scene.folder,
            }),
        }
    }

    fn tool_fields(&self, hook: &Hook, call: ToolCall) -> Value {
        match dialect_for(&hook.event) {
            Dialect::Native => json!({ "toolName": call.tool, "toolArgs": call.input }),
            Dialect::Claude => json!({ "tool_name": call.tool, "tool_input": call.input }),
        }
    }

    /// Copilot removes lines such as `{"type":"progress"}` before it parses stdout.
    fn extract_json(&self, reply: Reply) -> Option<Value> {
        let answer_text = reply
            .stdout
            .lines()
            .filter(|line| !is_progress_report(line))
            .join("\n");
        answer::parse_object(&answer_text)
    }

    /// Copilot reads the JSON only after exit 0. The decision is at the top level, but in Claude
    /// Code's dialect one under `hookSpecificOutput` wins.
    fn printed_answer(&self, output: &Output, options: Options) -> Option<Answer> {
        if output.code != Some(0) {
            return None;
        }
        let json = output.json.as_ref()?;

        let specific = &json["hookSpecificOutput"];
        let uses_claude_form =
            options.dialect == Dialect::Claude && !specific["permissionDecision"].is_null();
        let fields = if uses_claude_form { specific } else { json };
        answer::from_decision(
            &fields["permissionDecision"],
            &fields["permissionDecisionReason"],
            options,
            FACTS.how_to_deny,
        )
    }

    /// Copilot blocks the call on any failing exit code, not only on 2.
    fn blocks_on_exit(&self, output: &Output) -> bool {
        output.code != Some(0)
    }

    /// Copilot blocks the call when a hook crashes or cannot start.
    fn blocks_on_crash(&self, _output: &Output, _options: Options) -> bool {
        true
    }
}

/// Returns whose conventions a hook follows, which depends on how its event's name is spelt.
fn dialect_for(event: &str) -> Dialect {
    if event == CLAUDE_EVENT {
        Dialect::Claude
    } else {
        Dialect::Native
    }
}

/// Whether the file is one of those in a `hooks` folder, which hold no other settings.
fn is_hooks_file(file: &SettingsFile) -> bool {
    Path::new(&file.origin.path)
        .parent()
        .is_some_and(|folder| folder.ends_with("hooks"))
}

/// Returns the arguments of Copilot's tool for an action. They are the same in both dialects, so a
/// hook that was written for Claude Code finds no `file_path`.
fn tool_input(action: &Action, root: &Path) -> Value {
    match action {
        Action::Shell(command) | Action::Monitor(command) => json!({ "command": command }),
        Action::Write { path, content } => json!({ "path": root.join(path), "file_text": content }),
        Action::Edit { path, content } => {
            json!({ "path": root.join(path), "old_str": OLD_TEXT, "new_str": content })
        }
        Action::Read { path } | Action::Search { path } => json!({ "path": root.join(path) }),
        Action::Tool { .. } | Action::Prompt(_) | Action::Finish(_) => Value::Null,
    }
}

/// Whether a line of a hook's stdout is a JSON object with `"type": "progress"`.
fn is_progress_report(line: &str) -> bool {
    answer::parse_object(line).is_some_and(|json| json["type"] == "progress")
}
