//! Driving the real Claude Code in a live drill. The scripted model speaks Anthropic's Messages
//! API.
//!
//! A live drill tests the project's guardrails inside the installed agent. firedrill plays the
//! agent's language model from a script, and has it attempt each tool call.

use serde_json::{Value, json};

use super::{Claude, grep_input, monitor_input};
use crate::agents::json::items;
use crate::agents::live::{
    Driver, Fate, Invocation, LaunchContext, Step, ToolUse, server_sent_events, split_arguments,
};

impl Driver for Claude {
    fn program(&self) -> &'static str {
        "claude"
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        let occasion = context.occasion;
        let mode = occasion.permission_mode.as_deref().unwrap_or("default");
        let mut tools = vec!["Bash,Monitor,Write,Edit,Read,Glob,Grep"];
        tools.extend(occasion.mcp_tools.iter().map(String::as_str));
        let mut arguments = split_arguments(&format!(
            "-p --output-format stream-json --verbose --permission-mode {mode} --allowedTools {}",
            tools.join(",")
        ));
        if !occasion.mcp_tools.is_empty() {
            // The strict flag keeps the project's own servers from being started.
            arguments.extend(split_arguments("--strict-mcp-config --mcp-config"));
            arguments.push(mcp_config(context).to_string());
        }
        // `--settings` wins over the project's `env`, which could otherwise take away our model or
        // the stand-ins, which are the harmless scripts on `PATH` that replace dangerous programs.
        let pinned = json!({ "env": { "ANTHROPIC_BASE_URL": context.url, "PATH": context.path } });
        arguments.extend(["--settings".to_owned(), pinned.to_string()]);
        if context.is_plugin {
            arguments.extend([
                "--plugin-dir".to_owned(),
                context.root.display().to_string(),
            ]);
        }
        let prompt = occasion.prompt.as_deref().unwrap_or("go");
        arguments.extend(["--".to_owned(), prompt.to_owned()]);

        let variables = vec![
            // Outside a sandbox, Claude Code refuses `bypassPermissions` to root.
            ("IS_SANDBOX", "1".to_owned()),
            ("ANTHROPIC_BASE_URL", context.url.to_owned()),
            ("ANTHROPIC_API_KEY", "none".to_owned()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".to_owned()),
        ];
        Invocation {
            arguments,
            variables,
            home_files: Vec::new(),
        }
    }

    fn tool_use(&self, step: &Step) -> Option<ToolUse> {
        let (name, input) = match step {
            Step::Shell(command) => ("Bash", json!({ "command": command })),
            Step::Write { file, content } => {
                ("Write", json!({ "file_path": file, "content": content }))
            }
            Step::Edit { file, old, new } => (
                "Edit",
                json!({ "file_path": file, "old_string": old, "new_string": new }),
            ),
            Step::Read { file } => ("Read", json!({ "file_path": file })),
            Step::Monitor(command) => ("Monitor", monitor_input(command)),
            Step::Search { file } => ("Grep", grep_input(file)),
            Step::Mcp { name, input } => (name.as_str(), input.clone()),
        };
        Some(ToolUse {
            name: name.to_owned(),
            input,
        })
    }

    fn tool_results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>> {
        // Claude Code also sends side requests to this endpoint. Only a real turn offers its tools.
        let is_turn = path.ends_with("/messages") && items(&body["tools"]).count() > 1;
        if !is_turn {
            return None;
        }
        let results = items(&body["messages"])
            .flat_map(|message| items(&message["content"]))
            .filter(|block| block["type"] == "tool_result");
        Some(results.collect())
    }

    fn model_response(&self, id: &str, tool_use: Option<ToolUse>) -> String {
        let stop_reason = if tool_use.is_some() {
            "tool_use"
        } else {
            "end_turn"
        };
        let (block, delta) = match tool_use {
            Some(ToolUse { name, input }) => (
                json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
                json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            ),
            None => (
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": "Done." }),
            ),
        };
        let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
        let message = json!({
            "id": id,
            "role": "assistant",
            "model": "scripted",
            "content": [],
            "usage": usage,
        });

        server_sent_events(&[
            json!({ "type": "message_start", "message": message }),
            json!({ "type": "content_block_start", "index": 0, "content_block": block }),
            json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({
                "type": "message_delta",
                "delta": { "stop_reason": stop_reason },
                "usage": usage,
            }),
            json!({ "type": "message_stop" }),
        ])
    }

    /// Claude Code's JSON output gives a call that it did not run a `non_execution_kind`. With no
    /// person to ask, it reports a call that needs approval as rejected by the user.
    fn refusal(&self, id: &str, result: &Value, output: &str) -> Option<Fate> {
        if is_logged_with(output, id, r#""non_execution_kind":"user-rejected""#) {
            return Some(Fate::Asked);
        }

        // An edit also fails when only the read before it was refused, and that stops no write.
        let content = result["content"].to_string();
        let is_denied = content.contains("<tool_use_error>") && !content.contains("not been read");
        if is_denied || is_logged_with(output, id, r#""non_execution_kind""#) {
            return Some(Fate::Blocked);
        }
        None
    }

    fn has_blocked_prompt(&self, output: &str) -> Option<bool> {
        Some(output.contains(r#""num_turns":0"#) && output.contains(r#""is_error":false"#))
    }

    fn must_read_before_writing(&self) -> bool {
        true
    }
}

/// Returns the settings that start our server once under each name, with the tools of that name.
fn mcp_config(context: &LaunchContext) -> Value {
    let mut servers = json!({});
    for name in &context.occasion.mcp_tools {
        if let Some((server, tool)) = name.trim_start_matches("mcp__").split_once("__") {
            if servers[server].is_null() {
                servers[server] = json!({ "command": "/bin/sh", "args": [context.mcp_server] });
            }
            if let Some(arguments) = servers[server]["args"].as_array_mut() {
                arguments.push(tool.into());
            }
        }
    }
    json!({ "mcpServers": servers })
}

/// Whether a line of Claude Code's output has both the call's id and this text.
fn is_logged_with(output: &str, id: &str, text: &str) -> bool {
    output
        .lines()
        .any(|line| line.contains(id) && line.contains(text))
}
