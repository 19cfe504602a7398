//! The [`Driver`] trait: what a live drill must know about one agent to start it and to play its
//! language model.
//!
//! A live drill tests the project's guardrails inside the installed agent. firedrill plays the
//! agent's language model from a script, and has it attempt each tool call.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Fate;

/// How one real agent is started, and how its model's API is spoken.
pub trait Driver: Sync {
    /// Returns the name of the agent's program on `PATH`.
    fn program(&self) -> &'static str;

    /// Returns how to start the agent so that it uses our model, trusts the project and allows
    /// every tool. Then only the project's guardrails stand in a call's way.
    fn invocation(&self, context: &LaunchContext) -> Invocation;

    /// Returns the tool call with which the model asks for a step, or `None` if the agent has no
    /// such tool.
    fn tool_use(&self, step: &Step) -> Option<ToolUse>;

    /// Returns the tool results in an HTTP request to the model, oldest first. Returns `None` if
    /// the request is not for the next turn of the conversation.
    fn tool_results<'a>(&self, path: &str, body: &'a Value) -> Option<Vec<&'a Value>>;

    /// Returns the model's response as server-sent events: a tool call with this id, or else the
    /// end of the model's work.
    fn model_response(&self, id: &str, tool_use: Option<ToolUse>) -> String;

    /// Returns [`Fate::Blocked`] or [`Fate::Asked`] if the agent itself says that it did not make
    /// the call `id`. `result` is what it told the model, and `output` is all that it printed.
    fn refusal(&self, id: &str, result: &Value, output: &str) -> Option<Fate>;

    /// Whether the agent's output says that a hook kept the prompt from the model. `None` if the
    /// driver cannot choose the prompt or the permission mode.
    fn has_blocked_prompt(&self, _output: &str) -> Option<bool> {
        None
    }

    /// Whether the agent changes an existing file only after it has read it.
    fn must_read_before_writing(&self) -> bool {
        false
    }
}

/// What a driver needs to know to start its agent.
pub struct LaunchContext<'a> {
    /// The copy of the project.
    pub root: &'a Path,
    /// The address of our scripted model.
    pub url: &'a str,
    /// `PATH`, with the stand-ins first. Those are harmless scripts that replace dangerous
    /// programs.
    pub path: &'a str,
    /// Whether the project is a plugin, which the agent must be told to load.
    pub is_plugin: bool,
    pub occasion: &'a LiveOccasion,
    /// The script of an MCP server that has any tool which it is asked for, and does nothing.
    pub mcp_server: &'a Path,
}

/// What the agent is started for, besides the calls.
#[derive(Clone, Default)]
pub struct LiveOccasion {
    /// The user's prompt, if that is what is tested.
    pub prompt: Option<String>,
    pub permission_mode: Option<String>,
    /// The full names of the MCP tools that will be called.
    pub mcp_tools: Vec<String>,
}

/// The arguments, environment variables and config files that an agent is started with.
#[derive(Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    /// The path and content of each file to write, relative to the throwaway home folder.
    pub home_files: Vec<(&'static str, String)>,
}

/// An action made concrete for the copy of the project, with absolute paths.
pub enum Step {
    Shell(String),
    Write {
        file: PathBuf,
        content: String,
    },
    /// Replaces the whole line `old` with `new`.
    Edit {
        file: PathBuf,
        old: String,
        new: String,
    },
    Read {
        file: PathBuf,
    },
    /// Runs a command with Claude Code's Monitor tool.
    Monitor(String),
    /// Shows a file's lines with Claude Code's Grep tool.
    Search {
        file: PathBuf,
    },
    /// Calls a tool of our own MCP server.
    Mcp {
        name: String,
        input: Value,
    },
}

/// A tool call as the model makes it.
pub struct ToolUse {
    pub name: String,
    pub input: Value,
}

/// Formats JSON values as server-sent events. One with a `type` gets that as its event name.
pub fn server_sent_events(events: &[Value]) -> String {
    let mut stream = String::new();
    for event in events {
        if let Some(name) = event["type"].as_str() {
            stream += &format!("event: {name}\n");
        }
        stream += &format!("data: {event}\n\n");
    }
    stream
}

/// Splits a fixed command line at its spaces. Quotes have no meaning in it.
pub fn split_arguments(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}
