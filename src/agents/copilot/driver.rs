//! Driving Copilot CLI, through OpenAI's chat completions.

use serde_json::{Value, json};

use super::Copilot;
use crate::agents::live::{Driver, Fate, Stage, Start, Step, events, items, words};

impl Driver for Copilot {
    fn program(&self) -> &'static str {
        "copilot"
    }

    fn start(&self, stage: &Stage) -> Start {
        Start {
            arguments: words("-p go --allow-all-tools"),
            variables: vec![
                ("COPILOT_OFFLINE", "true".to_owned()),
                ("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", stage.url)),
                ("COPILOT_MODEL", "gpt-4.1".to_owned()),
            ],
            files: vec![(
                ".copilot/config.json",
                json!({ "trustedFolders": [stage.root] }).to_string(),
            )],
        }
    }

    fn tool(&self, step: &Step) -> Option<(&'static str, Value)> {
        Some(match step {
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
        })
    }

    fn results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>> {
        path.ends_with("/completions").then(|| {
            items(&body["messages"])
                .filter(|message| message["role"] == "tool")
                .collect()
        })
    }

    fn answer(&self, id: &str, call: Option<(&str, Value)>) -> String {
        let (delta, reason) = match call {
            Some((name, input)) => {
                let function = json!({ "name": name, "arguments": input.to_string() });
                let calls =
                    json!([{ "index": 0, "id": id, "type": "function", "function": function }]);
                (
                    json!({ "role": "assistant", "tool_calls": calls }),
                    "tool_calls",
                )
            }
            None => (json!({ "role": "assistant", "content": "Done." }), "stop"),
        };
        let choice = json!({ "index": 0, "delta": delta, "finish_reason": reason });
        events(&[json!({ "id": id, "model": "gpt-4.1", "choices": [choice] })]) + "data: [DONE]\n\n"
    }

    fn refusal(&self, _id: &str, result: &Value, _output: &str) -> Option<Fate> {
        let said = result["content"].as_str()?;
        let fate = if said.contains("unable to ask user") {
            Fate::Asked
        } else {
            Fate::Blocked
        };
        (said.starts_with("Denied by preToolUse hook") || said.starts_with("Permission denied"))
            .then_some(fate)
    }
}
