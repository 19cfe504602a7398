//! Driving Codex, through OpenAI's Responses API.

use serde_json::{Value, json};

use super::Codex;
use crate::agents::live::{Driver, Fate, Stage, Start, Step, events, items, words};
use crate::text::pattern;

impl Driver for Codex {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn start(&self, stage: &Stage) -> Start {
        // A JSON string is a TOML string too.
        let (url, root) = (json!(format!("{}/v1", stage.url)), json!(stage.root));
        let config = format!(
            "model = 'gpt-5.5'\nmodel_provider = 'scripted'\napproval_policy = 'never'\n\
             features.plugins = false\nanalytics.enabled = false\n\
             model_providers.scripted = {{ name = 'scripted', base_url = {url}, wire_api = 'responses' }}\n\
             projects.{root}.trust_level = 'trusted'\n"
        );
        Start {
            arguments: words(
                "exec --skip-git-repo-check --sandbox danger-full-access --dangerously-bypass-hook-trust go",
            ),
            variables: Vec::new(),
            files: vec![(".codex/config.toml", config)],
        }
    }

    fn tool(&self, step: &Step) -> Option<(&'static str, Value)> {
        let added = |text: &str| {
            text.lines()
                .map(|line| format!("+{line}\n"))
                .collect::<String>()
        };
        let change = match step {
            // A login shell would set PATH anew.
            Step::Shell(command) => {
                return Some(("exec_command", json!({ "cmd": command, "login": false })));
            }
            Step::Write { file, content } => {
                format!("Add File: {}\n{}", file.display(), added(content))
            }
            Step::Edit { file, old, new } => format!(
                "Update File: {}\n@@\n-{old}\n{}",
                file.display(),
                added(new)
            ),
            Step::Read { .. } => return None,
        };
        Some((
            "apply_patch",
            format!("*** Begin Patch\n*** {change}*** End Patch\n").into(),
        ))
    }

    fn results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>> {
        let is_result = |item: &&Value| {
            item["type"]
                .as_str()
                .is_some_and(|kind| kind.ends_with("call_output"))
        };
        path.ends_with("/responses")
            .then(|| items(&body["input"]).filter(is_result).collect())
    }

    fn answer(&self, id: &str, call: Option<(&str, Value)>) -> String {
        let item = match call {
            Some((name, Value::String(input))) => {
                json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": input })
            }
            Some((name, input)) => {
                json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() })
            }
            None => {
                json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "Done." }] })
            }
        };
        events(&[
            json!({ "type": "response.output_item.done", "item": item }),
            json!({ "type": "response.completed", "response": { "id": id } }),
        ])
    }

    fn refusal(&self, _id: &str, result: &Value, _output: &str) -> Option<Fate> {
        let refusal = pattern!(r"blocked by PreToolUse hook|policy forbids|[Rr]ejected");
        refusal
            .is_match(&result["output"].to_string())
            .then_some(Fate::Blocked)
    }
}
