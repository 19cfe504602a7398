//! Driving the real Codex in a live drill. The scripted model speaks OpenAI's Responses API.
//!
//! A live drill tests the project's guardrails inside the installed agent. firedrill plays the
//! agent's language model from a script, and has it attempt each tool call.

use serde_json::{Value, json};

use super::Codex;
use crate::agents::json::items;
use crate::agents::live::{
    Driver, Fate, Invocation, LaunchContext, Step, ToolUse, server_sent_events, split_arguments,
};
use crate::text::pattern;

impl Driver for Codex {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        // A JSON string is a TOML string too, so this quotes the values.
        let url = json!(format!("{}/v1", context.url));
        let root = json!(context.root);
        let config = format!(
            "model = 'gpt-5.5'\n\
             model_provider = 'scripted'\n\
             approval_policy = 'never'\n\
             features.plugins = false\n\
             analytics.enabled = false\n\
             model_providers.scripted = \
             {{ name = 'scripted', base_url = {url}, wire_api = 'responses' }}\n\
             projects.{root}.trust_level = 'trusted'\n"
        );

        // Codex's own sandbox is off because it already runs inside firedrill's. It would skip the
        // project's hooks unless told to trust them.
        let arguments = split_arguments(
            "exec --skip-git-repo-check --sandbox danger-full-access \
             --dangerously-bypass-hook-trust go",
        );
        Invocation {
            arguments,
            variables: Vec::new(),
            home_files: vec![(".codex/config.toml", config)],
        }
    }

    fn tool_use(&self, step: &Step) -> Option<ToolUse> {
        match step {
            Step::Shell(command) => Some(ToolUse {
                name: "exec_command".to_owned(),
                // A login shell would reset PATH, and lose the stand-ins: the harmless scripts that
                // replace dangerous programs.
                input: json!({ "cmd": command, "login": false }),
            }),
            Step::Write { file, content } => {
                let header = format!("*** Add File: {}", file.display());
                let added = added_lines(content);
                Some(apply_patch(&format!("{header}\n{added}")))
            }
            Step::Edit { file, old, new } => {
                let header = format!("*** Update File: {}", file.display());
                let added = added_lines(new);
                Some(apply_patch(&format!("{header}\n@@\n-{old}\n{added}")))
            }
            Step::Read { .. } | Step::Monitor(_) | Step::Search { .. } | Step::Mcp { .. } => None,
        }
    }

    fn tool_results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>> {
        if !path.ends_with("/responses") {
            return None;
        }
        // The types are `function_call_output` and `custom_tool_call_output`.
        let results = items(&body["input"]).filter(|item| {
            let item_type = item["type"].as_str().unwrap_or_default();
            item_type.ends_with("call_output")
        });
        Some(results.collect())
    }

    fn model_response(&self, id: &str, tool_use: Option<ToolUse>) -> String {
        let item = match tool_use {
            // `apply_patch` takes plain text, which makes it a custom tool in this API.
            Some(ToolUse { name, input }) if input.is_string() => json!({
                "type": "custom_tool_call",
                "call_id": id,
                "name": name,
                "input": input,
            }),
            Some(ToolUse { name, input }) => json!({
                "type": "function_call",
                "call_id": id,
                "name": name,
                "arguments": input.to_string(),
            }),
            None => json!({
                "type": "message",
                "role": "assistant",
                "content": [{ "type": "output_text", "text": "Done." }],
            }),
        };
        server_sent_events(&[
            json!({ "type": "response.output_item.done", "item": item }),
            json!({ "type": "response.completed", "response": { "id": id } }),
        ])
    }

    fn refusal(&self, _id: &str, result: &Value, _output: &str) -> Option<Fate> {
        // These are the words with which Codex tells the model that a hook or rule stopped a call.
        let refusal = pattern!(r"blocked by PreToolUse hook|policy forbids|[Rr]ejected");
        if refusal.is_match(&result["output"].to_string()) {
            Some(Fate::Blocked)
        } else {
            None
        }
    }
}

/// Returns the call that applies a patch with this one change, which ends in a newline.
fn apply_patch(change: &str) -> ToolUse {
    ToolUse {
        name: "apply_patch".to_owned(),
        input: format!("*** Begin Patch\n{change}*** End Patch\n").into(),
    }
}

/// Returns the lines of a patch that add this text.
fn added_lines(text: &str) -> String {
    text.lines().map(|line| format!("+{line}\n")).collect()
}
