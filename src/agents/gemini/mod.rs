//! Gemini CLI.

mod driver;
mod tools;

use std::path::Path;

use serde_json::{Value, json};

use super::action::Action;
use super::answer::{self, Answer, Options, Output, Reply, decided};
use super::events::{self, SESSION, Scene, ToolCall};
use super::hook::{Handler, Hook, Moment, seconds, variables};
use super::live::Driver;
use super::matcher::Form;
use super::settings::Setup;
use super::source::File;
use super::{Agent, Facts};
use crate::host::ending::Crash;

pub struct Gemini;

const FACTS: Facts = Facts {
    contract: "Gemini CLI 0.72.0",
    files: &[".gemini/settings.json"],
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
    how_to_deny: r#"Exit 2 with the reason on stderr, or print only {"decision":"deny","reason":"…"}."#,
    allows_comments: true,
    ..Facts::USUAL
};

impl Agent for Gemini {
    fn driver(&self) -> Option<&'static dyn Driver> {
        Some(&Self)
    }

    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn handler(&self, json: &Value, _: &str) -> Option<Handler> {
        // JavaScript takes any delay that is no number above 1 for 1.
        let milliseconds = match &json["timeout"] {
            Value::Null => 60_000.0,
            timeout => timeout
                .as_f64()
                .or_else(|| timeout.as_str()?.parse().ok())
                .unwrap_or(1.0)
                .max(1.0),
        };
        let (timeout, variables) = (seconds(Some(milliseconds / 1e3)), variables(&json["env"]));
        Some(Handler {
            timeout,
            variables,
            ..Handler::read(json, None)?.in_bash()
        })
    }

    fn matcher(&self, text: Option<&str>, _: &str) -> Form {
        Form::usual(text.map(str::trim), Form::pattern)
    }

    fn apply(&self, files: &[File], setup: &mut Setup) {
        let switch = |file: &File| file.json["hooksConfig"]["enabled"].clone();
        let is_off = |file: &&File| {
            [json!(false), json!("false"), json!(0), json!("")].contains(&switch(file))
        };
        if let Some(file) = files
            .iter()
            .rfind(|file| !switch(file).is_null())
            .filter(is_off)
        {
            setup.switch_off("hooksConfig.enabled", file, |_| true);
        }
        for file in files {
            let names = file.json["hooksConfig"]["disabled"]
                .as_array()
                .map_or(&[][..], Vec::as_slice);
            let is_named = |hook: &Hook| names.iter().any(|name| name == known_as(hook));
            // To turn off a hook that only formats or logs is no defect.
            setup
                .hooks
                .retain(|hook| hook.moment != Moment::AfterTool || !is_named(hook));
            setup.switch_off("hooksConfig.disabled", file, is_named);
        }
        if let Some(file) = files.iter().find(|file| has_unusable_matcher(file)) {
            setup.switch_off("matcher", file, |hook| hook.moment == Moment::BeforeTool);
        }
        tools::apply(files, setup);
    }

    fn tool_call(&self, _: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        Some(ToolCall::usual(
            ["run_shell_command", "write_file", "replace", "read_file"],
            action,
            root,
        ))
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        events::usual_event(
            hook,
            scene,
            json!({ "session_id": SESSION, "timestamp": jiff::Timestamp::now() }),
        )
    }

    fn json_in(&self, reply: Reply) -> Option<Value> {
        answer::object(text_of(reply))
    }

    fn stated(&self, output: &Output, options: Options) -> Option<Answer> {
        let json = output.json.as_ref()?;
        let denies = json["decision"] == "block" || json["continue"] == false;
        let word = if denies {
            &json!("deny")
        } else {
            &json["decision"]
        };
        decided(word, &json["reason"], options, FACTS.how_to_deny)
    }

    fn blocks_on_exit(&self, output: &Output) -> bool {
        output.code > Some(1) && is_plain_text(output)
    }

    fn blocks_on_crash(&self, output: &Output, options: Options) -> bool {
        let is_signal = matches!(output.reply.ending.exit_code(), Err(Crash::Killed(1..)));
        self.stated(output, options)
            .map_or(is_plain_text(output) && !is_signal, |answer| {
                answer.refuses()
            })
    }
}

/// It fails on a matcher such as a list, and then runs none of the event's hooks.
fn has_unusable_matcher(file: &File) -> bool {
    let is_unusable = |matcher: &Value| {
        !(matcher.is_string() || matcher.is_null() || matcher == false || matcher == 0)
    };
    let mut groups = file.json["hooks"]["BeforeTool"]
        .as_array()
        .into_iter()
        .flatten();
    groups.any(|group| group["hooks"][0].is_object() && is_unusable(&group["matcher"]))
}

fn known_as(hook: &Hook) -> &str {
    hook.handler
        .label
        .as_deref()
        .unwrap_or(&hook.handler.written)
}

/// Stderr counts only when stdout is empty.
fn text_of<'a>(reply: Reply<'a>) -> &'a str {
    if reply.stdout.trim().is_empty() {
        reply.stderr.trim()
    } else {
        reply.stdout.trim()
    }
}

fn is_plain_text(output: &Output) -> bool {
    let text = text_of(output.reply);
    !text.is_empty() && serde_json::from_str::<Value>(text).is_err()
}
