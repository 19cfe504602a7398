//! The model of Gemini CLI: where its settings are, which of them turn hooks off, what it sends to
//! a hook, and which answers it accepts.

mod driver;
mod tools;

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::action::Action;
use super::answer::{self, Answer, Options, Output, Reply};
use super::events::{self, Scene, ToolCall, ToolNames};
use super::handler::{Handler, parse_env, timeout_from_seconds};
use super::hook::{Hook, Moment};
use super::json::{items, strings};
use super::live::Driver;
use super::matcher::Selector;
use super::settings::Setup;
use super::source::SettingsFile;
use super::{Agent, Facts, JsonSyntax};
use crate::host::ending::Crash;

pub struct Gemini;

const FACTS: Facts = Facts {
    name_and_version: "Gemini CLI 0.72.0",
    project_files: &[".gemini/settings.json"],
    user_folder: ".gemini",
    user_files: &["settings.json"],
    managed_files: &[
        "etc/gemini-cli/settings.json",
        "Library/Application Support/GeminiCli/settings.json",
    ],
    dotenv_files: &[".gemini/.env", ".env"],
    events: &[
        ("BeforeTool", Moment::BeforeTool),
        ("AfterTool", Moment::AfterTool),
        ("AfterAgent", Moment::Stop),
    ],
    tools: &[
        "run_shell_command",
        "write_file",
        "replace",
        "read_file",
        "read_many_files",
        "glob",
        "web_fetch",
        "list_directory",
    ],
    project_variables: &["GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    how_to_deny: concat!(
        "Exit 2 with the reason on stderr, or print only ",
        r#"{"decision":"deny","reason":"…"}."#
    ),
    json_syntax: JsonSyntax::WithComments,
    ..Facts::DEFAULT
};

const TOOL_NAMES: ToolNames = ToolNames {
    shell: "run_shell_command",
    write: "write_file",
    edit: "replace",
    read: "read_file",
};

/// Gemini CLI's timeout for a handler that sets none.
const DEFAULT_TIMEOUT_MS: f64 = 60_000.0;
/// The delay that a JavaScript timer uses in place of a smaller one, or of one that is no number.
const MIN_TIMEOUT_MS: f64 = 1.0;

impl Agent for Gemini {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn driver(&self) -> Option<&'static dyn Driver> {
        Some(&Self)
    }

    fn parse_handler(&self, json: &Value, _event: &str) -> Option<Handler> {
        let mut handler = Handler::parse(json, None)?.in_bash();
        handler.timeout = parse_timeout(&json["timeout"]);
        handler.variables = parse_env(&json["env"]);
        Some(handler)
    }

    /// Gemini CLI trims the matcher, and reads even a plain name as a regular expression. So
    /// `shell` matches `run_shell_command`.
    fn parse_matcher(&self, text: Option<&str>, _event: &str) -> Selector {
        Selector::everything_or(text.map(str::trim), Selector::javascript_regex)
    }

    fn apply_settings(&self, files: &[SettingsFile], setup: &mut Setup) {
        if let Some(file) = file_disabling_all_hooks(files) {
            setup.switch_off("hooksConfig.enabled", file, |_| true);
        }

        for file in files {
            // Turning off a hook that only formats or logs is no defect, so those go silently.
            setup
                .hooks
                .retain(|hook| hook.moment != Moment::AfterTool || !is_disabled_in(file, hook));
            setup.switch_off("hooksConfig.disabled", file, |hook| {
                is_disabled_in(file, hook)
            });
        }

        if let Some(file) = files.iter().find(|file| has_unusable_matcher(file)) {
            setup.switch_off("matcher", file, |hook| hook.moment == Moment::BeforeTool);
        }

        tools::add_permissions(files, setup);
    }

    fn tool_call(&self, _hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        ToolCall::new(&TOOL_NAMES, action, root)
    }

    fn base_event(&self, hook: &Hook, scene: &Scene) -> Value {
        let fields = json!({ "session_id": scene.session_id, "timestamp": Timestamp::now() });
        events::with_common_fields(hook, scene, fields)
    }

    fn extract_json(&self, reply: Reply) -> Option<Value> {
        answer::parse_object(answer_text(reply))
    }

    /// Gemini CLI reads the JSON whatever the exit code. `block` means `deny`, and
    /// `continue: false` ends the agent before the call runs.
    fn printed_answer(&self, output: &Output, options: Options) -> Option<Answer> {
        let json = output.json.as_ref()?;
        if json["decision"] == "block" || json["continue"] == false {
            return Some(answer::denial(&json["reason"]));
        }
        answer::from_decision(
            &json["decision"],
            &json["reason"],
            options,
            FACTS.how_to_deny,
        )
    }

    /// Gemini CLI turns plain text into a denial on any exit code above 1. With JSON or with no
    /// output, the exit code does not matter.
    fn blocks_on_exit(&self, output: &Output) -> bool {
        output.code.is_some_and(|code| code > 1) && printed_plain_text(output)
    }

    /// Gemini CLI makes no exception for exit codes such as 127, so a shell's "command not found"
    /// blocks the call. Plain text from a hook that a signal killed does not.
    fn blocks_on_crash(&self, output: &Output, options: Options) -> bool {
        if let Some(answer) = self.printed_answer(output, options) {
            return answer.refuses();
        }
        let was_signalled = matches!(output.reply.ending.exit_code(), Err(Crash::Killed(1..)));
        printed_plain_text(output) && !was_signalled
    }
}

/// Parses a handler's `timeout`. Gemini CLI counts it in milliseconds, unlike the other agents, and
/// hands it to a JavaScript timer unchecked, which also accepts a number in quotes.
fn parse_timeout(timeout: &Value) -> Option<Duration> {
    let milliseconds: f64 = match timeout {
        Value::Null => DEFAULT_TIMEOUT_MS,
        Value::String(text) => text.parse().unwrap_or(MIN_TIMEOUT_MS),
        other => other.as_f64().unwrap_or(MIN_TIMEOUT_MS),
    };
    timeout_from_seconds(milliseconds.max(MIN_TIMEOUT_MS) / 1000.0)
}

/// Returns the last file to set `hooksConfig.enabled`, if it turns hooks off. Besides `false`,
/// Gemini CLI takes `"false"`, `0` and `""` to mean that.
fn file_disabling_all_hooks(files: &[SettingsFile]) -> Option<&SettingsFile> {
    let file = files
        .iter()
        .rfind(|file| !file.json["hooksConfig"]["enabled"].is_null())?;
    let enabled = &file.json["hooksConfig"]["enabled"];
    let off_values = [json!(false), json!("false"), json!(0), json!("")];
    if off_values.contains(enabled) {
        Some(file)
    } else {
        None
    }
}

/// Whether the file's `hooksConfig.disabled` lists the hook. Gemini CLI knows a hook by its `name`,
/// and by its command only if it has none.
fn is_disabled_in(file: &SettingsFile, hook: &Hook) -> bool {
    let name = hook.handler.label.as_ref().unwrap_or(&hook.handler.written);
    strings(&file.json["hooksConfig"]["disabled"]).any(|disabled| disabled == name)
}

/// Whether a `BeforeTool` hook has a matcher that is not text, such as a list. Gemini CLI fails on
/// that, and then runs none of the event's hooks.
fn has_unusable_matcher(file: &SettingsFile) -> bool {
    items(&file.json["hooks"]["BeforeTool"]).any(|group| {
        let matcher = &group["matcher"];
        // JavaScript treats these values like a matcher that is left out.
        let is_falsy = matcher.is_null() || matcher == false || matcher == 0;
        let has_handler = group["hooks"][0].is_object();
        has_handler && !matcher.is_string() && !is_falsy
    })
}

/// Returns the text that Gemini CLI reads as the hook's answer: stdout, or stderr if that is empty.
fn answer_text(reply: Reply<'_>) -> &str {
    match reply.stdout.trim() {
        "" => reply.stderr.trim(),
        stdout => stdout,
    }
}

/// Whether the hook's answer is neither empty nor JSON.
fn printed_plain_text(output: &Output) -> bool {
    let text = answer_text(output.reply);
    !text.is_empty() && serde_json::from_str::<Value>(text).is_err()
}
