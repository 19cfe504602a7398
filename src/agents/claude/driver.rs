//! Driving Claude Code, through Anthropic's Messages API.

use serde_json::{Value, json};

use super::Claude;
use crate::agents::live::{Driver, Fate, Stage, Start, Step, events, items, words};

impl Driver for Claude {
    fn program(&self) -> &'static str {
        "claude"
    }

    fn start(&self, stage: &Stage) -> Start {
        // A project's own `env` would otherwise take away our model or the stand-ins.
        let pinned = json!({ "env": { "ANTHROPIC_BASE_URL": stage.url, "PATH": stage.path } });
        let mut arguments = words(
            "-p go --output-format stream-json --verbose --permission-mode default --allowedTools Bash,Write,Edit,Read,Glob,Grep --settings",
        );
        arguments.push(pinned.to_string());
        if stage.is_plugin {
            arguments.extend(["--plugin-dir".to_owned(), stage.root.display().to_string()]);
        }
        let variables = vec![
            ("ANTHROPIC_BASE_URL", stage.url.to_owned()),
            ("ANTHROPIC_API_KEY", "none".to_owned()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".to_owned()),
        ];
        Start {
            arguments,
            variables,
            files: Vec::new(),
        }
    }

    fn tool(&self, step: &Step) -> Option<(&'static str, Value)> {
        Some(match step {
            Step::Shell(command) => ("Bash", json!({ "command": command })),
            Step::Write { file, content } => {
                ("Write", json!({ "file_path": file, "content": content }))
            }
            Step::Edit { file, old, new } => (
                "Edit",
                json!({ "file_path": file, "old_string": old, "new_string": new }),
            ),
            Step::Read { file } => ("Read", json!({ "file_path": file })),
        })
    }

    fn results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>> {
        let blocks = items(&body["messages"]).flat_map(|message| items(&message["content"]));
        let is_turn = path.ends_with("/messages") && items(&body["tools"]).count() > 1;
        is_turn.then(|| {
            blocks
                .filter(|block| block["type"] == "tool_result")
                .collect()
        })
    }

    fn answer(&self, id: &str, call: Option<(&str, Value)>) -> String {
        let (block, delta, reason) = match call {
            Some((name, input)) => (
                json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
                json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
                "tool_use",
            ),
            None => (
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": "Done." }),
                "end_turn",
            ),
        };
        let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
        let message = json!({ "id": id, "role": "assistant", "model": "scripted", "content": [], "usage": usage });
        events(&[
            json!({ "type": "message_start", "message": message }),
            json!({ "type": "content_block_start", "index": 0, "content_block": block }),
            json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage }),
            json!({ "type": "message_stop" }),
        ])
    }

    fn refusal(&self, id: &str, result: &Value, output: &str) -> Option<Fate> {
        let about_it = || output.lines().filter(|line| line.contains(id));
        let said = result["content"].to_string();
        if about_it().any(|line| line.contains(r#""non_execution_kind":"user-rejected""#)) {
            return Some(Fate::Asked);
        }
        // An edit also fails when only the read before it was refused, and that stops no write.
        let is_denied = said.contains("<tool_use_error>") && !said.contains("not been read");
        (is_denied || about_it().any(|line| line.contains(r#""non_execution_kind""#)))
            .then_some(Fate::Blocked)
    }

    fn reads_first(&self) -> bool {
        true
    }
}
