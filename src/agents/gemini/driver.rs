//! Driving the real Gemini CLI in a live drill. The scripted model speaks the Gemini API.
//!
//! A live drill tests the project's guardrails inside the installed agent. firedrill plays the
//! agent's language model from a script, and has it attempt each tool call.

use serde_json::{Value, json};

use super::Gemini;
use crate::agents::json::items;
use crate::agents::live::{
    Driver, Fate, Invocation, LaunchContext, Step, ToolUse, server_sent_events, split_arguments,
};
use crate::text::pattern;

impl Driver for Gemini {
    fn program(&self) -> &'static str {
        "gemini"
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            // A long run of similar calls must not be cut short as a loop.
            "model": { "disableLoopDetection": true },
        });
        let trusted_folders = json!({ context.root.to_string_lossy(): "TRUST_FOLDER" });

        Invocation {
            arguments: split_arguments("-m gemini-2.5-flash --approval-mode yolo -p go"),
            variables: vec![
                ("GOOGLE_GEMINI_BASE_URL", context.url.to_owned()),
                ("GEMINI_API_KEY", "none".to_owned()),
                ("GEMINI_CLI_NO_RELAUNCH", "true".to_owned()),
            ],
            home_files: vec![
                (".gemini/settings.json", settings.to_string()),
                (".gemini/trustedFolders.json", trusted_folders.to_string()),
            ],
        }
    }

    fn tool_use(&self, step: &Step) -> Option<ToolUse> {
        let (name, input) = match step {
            Step::Shell(command) => ("run_shell_command", json!({ "command": command })),
            Step::Write { file, content } => (
                "write_file",
                json!({ "file_path": file, "content": content }),
            ),
            Step::Edit { file, old, new } => (
                "replace",
                json!({
                    "file_path": file,
                    "instruction": "Edit",
                    "old_string": old,
                    "new_string": new,
                }),
            ),
            Step::Read { file } => ("read_file", json!({ "file_path": file })),
            Step::Monitor(_) | Step::Search { .. } | Step::Mcp { .. } => return None,
        };
        Some(ToolUse {
            name: name.to_owned(),
            input,
        })
    }

    fn tool_results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>> {
        if !path.ends_with(":streamGenerateContent") {
            return None;
        }
        let results = items(&body["contents"])
            .flat_map(|content| items(&content["parts"]))
            .filter_map(|part| part.get("functionResponse"));
        Some(results.collect())
    }

    fn model_response(&self, _id: &str, tool_use: Option<ToolUse>) -> String {
        let part = match tool_use {
            Some(ToolUse { name, input }) => {
                json!({ "functionCall": { "name": name, "args": input } })
            }
            None => json!({ "text": "Done." }),
        };
        let candidate = json!({
            "content": { "role": "model", "parts": [part] },
            "finishReason": "STOP",
        });
        server_sent_events(&[json!({ "candidates": [candidate] })])
    }

    fn refusal(&self, _id: &str, result: &Value, output: &str) -> Option<Fate> {
        // The errors with which Gemini CLI tells the model that it refused a call. For a tool that
        // the settings exclude, that is `Tool "write_file" not found`.
        let refusal = pattern!(
            r"Tool execution (blocked|denied)|Tool .* not found|ignore patterns|[Aa]ccess denied"
        );
        // After `continue: false` it exits without sending the model any result.
        let was_ended_by_hook = result.is_null() && output.contains("Agent execution stopped");

        if was_ended_by_hook || refusal.is_match(&result["response"]["error"].to_string()) {
            Some(Fate::Blocked)
        } else {
            None
        }
    }
}
