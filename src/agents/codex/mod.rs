//! Codex, whose hooks follow Claude Code's with stricter answers.

use std::path::Path;

use serde_json::{Value, json};

use super::action::Action;
use super::answer::{Answer, Options, Reply, wrong_form};
use super::claude::{self, Claude};
use super::events::{self, NEW, OLD, Scene, ToolCall};
use super::hook::Hook;
use super::{Agent, Facts};

pub struct Codex;

const FACTS: Facts = Facts {
    contract: "Codex as of December 2026",
    caution: Some("Codex skips a new or changed hook until a person trusts it."),
    files: &[".codex/config.toml", ".codex/hooks.json"],
    events: claude::FACTS.events,
    tools: &["Bash", "apply_patch", "Edit", "Write"],
    how_to_deny: claude::FACTS.how_to_deny,
    has_read_tool: false,
    ..Facts::USUAL
};

const ANSWER_FIELDS: [&str; 7] =
    ["continue", "stopReason", "suppressOutput", "systemMessage", "decision", "reason", "hookSpecificOutput"];

impl Agent for Codex {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let body = match action {
            Action::Shell(_) => return Claude.tool_call(hook, action, root),
            Action::Write { path, content } => format!("*** Add File: {path}\n+{}", content.replace('\n', "\n+")),
            Action::Edit { path } => format!("*** Update File: {path}\n@@\n-{OLD}\n+{NEW}"),
            Action::Read { .. } => return None,
        };
        let input = json!({ "command": format!("*** Begin Patch\n{body}\n*** End Patch\n") });
        Some(ToolCall { tool: "apply_patch", aliases: &["Edit", "Write"], input })
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        events::with(Claude.event(hook, scene), json!({ "turn_id": "1", "model": "default" }))
    }

    fn stated(&self, code: i32, json: Option<&Value>, options: Options) -> Option<Answer> {
        let json = json.filter(|_| code == 0)?;
        let is_accepted = json["continue"] != false
            && json.as_object().is_some_and(|fields| fields.keys().all(|key| ANSWER_FIELDS.contains(&key.as_str())));
        Some(match Claude.stated(code, Some(json), options)? {
            Answer::Denies(reason) if is_accepted && !reason.is_empty() => Answer::Denies(reason),
            Answer::Denies(_) | Answer::Asks(_) => wrong_form(
                "Codex takes `ask`, `continue: false`, an unknown field or a missing reason for a failed hook",
                FACTS.how_to_deny,
            ),
            other => other,
        })
    }

    fn ignores_exit_2(&self, reply: Reply) -> bool {
        reply.stderr.trim().is_empty()
    }
}
