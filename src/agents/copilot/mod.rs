//! GitHub Copilot. A hook under `PreToolUse` gets Claude Code's names for tools and for
//! the event's fields, but the tool's input stays Copilot's.

mod driver;
mod shapes;

use std::path::Path;

use serde_json::{Value, json};

use super::action::{Action, OLD};
use super::answer::{self, Answer, Options, Output, Reply, decided};
use super::events::{SESSION, Scene, ToolCall};
use super::hook::{Handler, Hook, Moment, seconds, variables};
use super::live::Driver;
use super::matcher::Form;
use super::settings::Setup;
use super::shape::Flaw;
use super::source::{self, File};
use super::{Agent, Facts, Layout, claude};

pub struct Copilot;

const CLAUDES_EVENT: &str = "PreToolUse";

const FACTS: Facts = Facts {
    contract: "Copilot CLI 1.0.102",
    files: &[
        ".github/hooks/*.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    ],
    borrowed_files: claude::FACTS.files,
    user_folder: ".copilot",
    user_folder_variable: Some("COPILOT_HOME"),
    user_files: &["hooks/*.json"],
    project_variables: &["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    events: &[
        ("preToolUse", Moment::BeforeTool),
        (CLAUDES_EVENT, Moment::BeforeTool),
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
    how_to_deny: r#"Exit 2, or print only {"permissionDecision":"deny","permissionDecisionReason":"…"}."#,
    layout: Layout::Either,
    runs_any_script: true,
    ..Facts::USUAL
};

fn is_claude_style(hook: &Hook) -> bool {
    hook.event == CLAUDES_EVENT
}

/// Whether the file holds only hooks, and no other settings.
fn is_hooks_file(file: &File) -> bool {
    Path::new(&file.origin.name)
        .parent()
        .is_some_and(|folder| folder.ends_with("hooks"))
}

impl Agent for Copilot {
    fn driver(&self) -> Option<&'static dyn Driver> {
        Some(&Self)
    }

    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn flaw(&self, file: &File) -> Option<Flaw> {
        if is_hooks_file(file) {
            shapes::hooks_file_flaw(&file.json)
        } else {
            shapes::settings_flaw(&file.json)
        }
    }

    fn apply(&self, files: &[File], setup: &mut Setup) {
        const KEY: &str = "disableAllHooks";
        for file in files
            .iter()
            .filter(|file| is_hooks_file(file) && file.json[KEY] == true)
        {
            setup.switch_off(KEY, file, |hook| hook.location.file == file.origin.name);
        }
        if let Some(file) = source::deciding(
            files.iter().filter(|file| !is_hooks_file(file)),
            "/disableAllHooks",
            true,
        ) {
            setup.switch_off(KEY, file, |_| true);
        }
    }

    fn handler(&self, json: &Value, event: &str) -> Option<Handler> {
        let mut json = Some(json)
            .filter(|json| shapes::handler_flaw(json).is_none())?
            .clone();
        if json["bash"].is_string() {
            json["command"] = json["bash"].clone();
        }
        let mut handler = Handler::read(&json, Some("command"))?.in_bash();
        handler.options.is_claude_style = event == CLAUDES_EVENT;
        Some(Handler {
            timeout: seconds(
                json["timeoutSec"]
                    .as_f64()
                    .or(json["timeout"].as_f64())
                    .or(Some(30.0)),
            ),
            folder: json["cwd"].as_str().map(str::to_owned),
            variables: variables(&json["env"]),
            ..handler
        })
    }

    fn matcher(&self, text: Option<&str>, event: &str) -> Form {
        match text.map(|text| {
            if event == CLAUDES_EVENT {
                text.trim()
            } else {
                text
            }
        }) {
            None => Form::Everything,
            Some("*" | "**") if event == CLAUDES_EVENT => Form::Everything,
            Some("" | "*") => Form::Nothing,
            Some(text) => Form::pattern(&format!("^(?:{text})$")),
        }
    }

    fn tools(&self, hook: &Hook) -> &'static [&'static str] {
        const BOTH: [&str; 8] = [
            "Bash", "Write", "Edit", "Read", "bash", "create", "edit", "view",
        ];
        if is_claude_style(hook) {
            &BOTH
        } else {
            FACTS.tools
        }
    }

    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let (names, input): (&'static [&'static str], _) = match action {
            Action::Shell(command) => (&["bash"], json!({ "command": command })),
            Action::Write { path, content } => (
                &["create"],
                json!({ "path": root.join(path), "file_text": content }),
            ),
            Action::Edit { path, content } => (
                &["edit"],
                json!({ "path": root.join(path), "old_str": OLD, "new_str": content }),
            ),
            Action::Read { path } => (&["view"], json!({ "path": root.join(path) })),
        };
        Some(ToolCall {
            tool: if is_claude_style(hook) {
                action.tool()
            } else {
                names[0]
            },
            aliases: names,
            input,
        })
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        if is_claude_style(hook) {
            let now = jiff::Timestamp::now();
            return json!({ "hook_event_name": hook.event, "session_id": SESSION, "timestamp": now, "cwd": scene.folder });
        }
        json!({ "sessionId": SESSION, "timestamp": jiff::Timestamp::now().as_millisecond(), "cwd": scene.folder })
    }

    fn tool_fields(&self, hook: &Hook, call: ToolCall) -> Value {
        if is_claude_style(hook) {
            return json!({ "tool_name": call.tool, "tool_input": call.input });
        }
        json!({ "toolName": call.tool, "toolArgs": call.input })
    }

    fn json_in(&self, reply: Reply) -> Option<Value> {
        let is_progress =
            |line: &&str| answer::object(line).is_some_and(|json| json["type"] == "progress");
        answer::object(
            &Vec::from_iter(reply.stdout.lines().filter(|line| !is_progress(line))).join("\n"),
        )
    }

    fn stated(&self, output: &Output, options: Options) -> Option<Answer> {
        let json = output.json.as_ref().filter(|_| output.code == Some(0))?;
        let read = |json: &Value| {
            decided(
                &json["permissionDecision"],
                &json["permissionDecisionReason"],
                options,
                FACTS.how_to_deny,
            )
        };
        let specific = &json["hookSpecificOutput"];
        read(
            if options.is_claude_style && !specific["permissionDecision"].is_null() {
                specific
            } else {
                json
            },
        )
    }

    fn blocks_on_exit(&self, output: &Output) -> bool {
        output.code != Some(0)
    }

    fn blocks_on_crash(&self, _: &Output, _: Options) -> bool {
        true
    }
}
