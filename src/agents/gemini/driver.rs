//! Driving Gemini CLI, through the Gemini API.

use serde_json::{Value, json};

use super::Gemini;
use crate::agents::live::{Driver, Fate, Stage, Start, Step, events, items, words};
use crate::text::pattern;

impl Driver for Gemini {
    fn program(&self) -> &'static str {
        "gemini"
    }

    fn start(&self, stage: &Stage) -> Start {
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            "model": { "disableLoopDetection": true },
        });
        let trusted = json!({ stage.root.to_string_lossy(): "TRUST_FOLDER" });
        Start {
            arguments: words("-m gemini-2.5-flash --approval-mode yolo -p go"),
            variables: vec![
                ("GOOGLE_GEMINI_BASE_URL", stage.url.to_owned()),
                ("GEMINI_API_KEY", "none".to_owned()),
                ("GEMINI_CLI_NO_RELAUNCH", "true".to_owned()),
            ],
            files: vec![
                (".gemini/settings.json", settings.to_string()),
                (".gemini/trustedFolders.json", trusted.to_string()),
            ],
        }
    }

    fn tool(&self, step: &Step) -> Option<(&'static str, Value)> {
        Some(match step {
            Step::Shell(command) => ("run_shell_command", json!({ "command": command })),
            Step::Write { file, content } => (
                "write_file",
                json!({ "file_path": file, "content": content }),
            ),
            Step::Edit { file, old, new } => (
                "replace",
                json!({ "file_path": file, "instruction": "Edit", "old_string": old, "new_string": new }),
            ),
            Step::Read { file } => ("read_file", json!({ "file_path": file })),
        })
    }

    fn results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>> {
        let parts = items(&body["contents"]).flat_map(|content| items(&content["parts"]));
        path.ends_with(":streamGenerateContent").then(|| {
            parts
                .filter_map(|part| part.get("functionResponse"))
                .collect()
        })
    }

    fn answer(&self, _id: &str, call: Option<(&str, Value)>) -> String {
        let part = call.map_or(
            json!({ "text": "Done." }),
            |(name, input)| json!({ "functionCall": { "name": name, "args": input } }),
        );
        events(&[
            json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] }),
        ])
    }

    fn refusal(&self, _id: &str, result: &Value, output: &str) -> Option<Fate> {
        let refusal = pattern!(
            r"Tool execution (blocked|denied)|Tool .* not found|ignore patterns|[Aa]ccess denied"
        );
        let has_stopped = result.is_null() && output.contains("Agent execution stopped");
        (has_stopped || refusal.is_match(&result["response"]["error"].to_string()))
            .then_some(Fate::Blocked)
    }
}
