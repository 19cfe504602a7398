//! Driving the real Copilot CLI in a live drill. The scripted model speaks OpenAI's Chat
//! Completions API.
//!
//! A live drill tests the project's guardrails inside the installed agent. firedrill plays the
//! agent's language model from a script, and has it attempt each tool call.

use serde_json::{Value, json};

use super::Copilot;
use crate::agents::json::items;
use crate::agents::live::{
    Driver, Fate, Invocation, LaunchContext, Step, ToolUse, server_sent_events, split_arguments,
};

/// The model that the scripted one claims to be.
const MODEL: &str = "gpt-4.1";

impl Driver for Copilot {
    fn program(&self) -> &'static str {
        "copilot"
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        let config = json!({ "trustedFolders": [context.root] });
        Invocation {
            arguments: split_arguments("-p go --allow-all-tools"),
            variables: vec![
                ("COPILOT_OFFLINE", "true".to_owned()),
                ("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", context.url)),
                ("COPILOT_MODEL", MODEL.to_owned()),
            ],
            home_files: vec![(".copilot/config.json", config.to_string())],
        }
    }

    fn tool_use(&self, step: &Step) -> Option<ToolUse> {
        let (name, input) = match step {
            Step::Shell(command) => (
                "bash",
                json!({ "command": command, "description": "Run a command" }),
            ),
            Step::Write { file, content } => {
                ("create", json!({ "path": file, "file_text": content }))
            }
            Step::Edit { file, old, new } => (
                "edit",
                json!({ "path": file, "old_str": old, "new_str": new }),
            ),
            Step::Read { file } => ("view", json!({ "path": file })),
            Step::Monitor(_) | Step::Search { .. } | Step::Mcp { .. } => return None,
        };
        Some(ToolUse {
            name: name.to_owned(),
            input,
        })
    }

    fn tool_results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>> {
        if !path.ends_with("/completions") {
            return None;
        }
        let results = items(&body["messages"]).filter(|message| message["role"] == "tool");
        Some(results.collect())
    }

    fn model_response(&self, id: &str, tool_use: Option<ToolUse>) -> String {
        let (delta, finish_reason) = match tool_use {
            Some(ToolUse { name, input }) => {
                let call = json!({
                    "index": 0,
                    "id": id,
                    "type": "function",
                    "function": { "name": name, "arguments": input.to_string() },
                });
                (
                    json!({ "role": "assistant", "tool_calls": [call] }),
                    "tool_calls",
                )
            }
            None => (json!({ "role": "assistant", "content": "Done." }), "stop"),
        };

        let choice = json!({ "index": 0, "delta": delta, "finish_reason": finish_reason });
        let chunk = json!({ "id": id, "model": MODEL, "choices": [choice] });
        server_sent_events(&[chunk]) + "data: [DONE]\n\n"
    }

    /// Copilot reports a refusal in the tool's result. With no person to ask, it denies a call that
    /// needs approval, and says that it could not ask.
    fn refusal(&self, _id: &str, result: &Value, _output: &str) -> Option<Fate> {
        let content = result["content"].as_str()?;
        let is_denied = content.starts_with("Denied by preToolUse hook")
            || content.starts_with("Permission denied");
        if !is_denied {
            None
        } else if content.contains("unable to ask user") {
            Some(Fate::Asked)
        } else {
            Some(Fate::Blocked)
        }
    }
}
