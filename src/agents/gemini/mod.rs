//! Gemini CLI.

use std::path::Path;

use serde_json::{Value, json};

use super::action::Action;
use super::answer::{Answer, Options, Reply, decided};
use super::events::{self, SESSION, Scene, ToolCall};
use super::hook::{Handler, Hook, Moment, seconds};
use super::{Agent, Facts};

pub struct Gemini;

const FACTS: Facts = Facts {
    contract: "Gemini CLI as of December 2026",
    files: &[".gemini/settings.json"],
    events: &[("BeforeTool", Moment::BeforeTool), ("AfterTool", Moment::AfterTool), ("AfterAgent", Moment::Stop)],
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
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn handler(&self, json: &Value, _: Moment) -> Option<Handler> {
        let milliseconds = json["timeout"].as_f64().unwrap_or(60_000.0);
        Some(Handler { timeout: seconds(Some(milliseconds / 1e3)), ..Handler::read(json, None)? })
    }

    fn tool_call(&self, _: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        Some(ToolCall::usual(["run_shell_command", "write_file", "replace", "read_file"], action, root))
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        events::usual_event(hook, scene, json!({ "session_id": SESSION, "timestamp": jiff::Timestamp::now() }))
    }

    fn stated(&self, code: i32, json: Option<&Value>, options: Options) -> Option<Answer> {
        let json = json.filter(|_| code == 0)?;
        let denies = json["decision"] == "block" || json["continue"] == false;
        let word = if denies { &json!("deny") } else { &json["decision"] };
        decided(word, &json["reason"], options, FACTS.how_to_deny)
    }

    fn ignores_exit_2(&self, reply: Reply) -> bool {
        reply.stderr.trim().is_empty() && reply.stdout.trim().is_empty()
    }
}
