//! What each coding agent does with its hooks and permission rules.
//!
//! An agent's folder holds all that is particular to it. The files here are what agents share.

pub mod action;
pub mod answer;
mod claude;
mod codex;
mod copilot;
mod cursor;
pub mod events;
mod gemini;
pub mod hook;
pub mod launch;
pub mod matcher;
pub mod permission;
#[cfg(test)]
mod properties;
pub mod settings;
pub mod source;

use std::path::Path;

pub use name::Agent as AgentName;
use serde_json::Value;

use crate::config::text::Text;
use action::Action;
use answer::{Answer, Options, Reply};
use events::{Scene, ToolCall};
use hook::{Handler, Hook, Moment};
use matcher::Form;
use settings::Setup;

mod name {
    crate::text::words::words!(Agent, "agent": Claude = "claude", Codex = "codex", Gemini = "gemini", Cursor = "cursor", Copilot = "copilot");
}

impl AgentName {
    pub fn agent(self) -> &'static dyn Agent {
        match self {
            Self::Claude => &claude::Claude,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
            Self::Cursor => &cursor::Cursor,
            Self::Copilot => &copilot::Copilot,
        }
    }
}

/// Our model of one agent: how it reads its settings, calls a hook and takes the hook's answer.
pub trait Agent {
    fn facts(&self) -> &'static Facts;

    /// The project's settings files that it reads, in order.
    fn files(&self, root: &Path) -> Vec<String> {
        let present = self.facts().files.iter().filter(|name| root.join(name).is_file());
        present.map(|name| (*name).to_owned()).collect()
    }

    /// One entry of a list of hooks. `None` if the agent would not run it.
    fn handler(&self, json: &Value, _moment: Moment) -> Option<Handler> {
        Handler::read(json, None)
    }

    fn matcher(&self, text: &str) -> Form {
        Form::pattern(text)
    }

    /// Adds a file's permission rules, and what is amiss with them.
    fn read_permissions(&self, _json: &Value, _text: &Text, _setup: &mut Setup) {}

    /// The names of its tools as this hook sees them, the shell's first.
    fn tools(&self, _hook: &Hook) -> &'static [&'static str] {
        self.facts().tools
    }

    /// The tool that it would use for an action. `None` if it has none.
    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall>;

    /// The fields that every event has.
    fn event(&self, hook: &Hook, scene: &Scene) -> Value;

    /// The fields that describe a tool call.
    fn tool_fields(&self, hook: &Hook, call: ToolCall) -> Value {
        events::usual_tool_fields(hook, call)
    }

    /// What it takes a hook's output to say, if that is anything. `json` is what the hook printed, if that parses.
    fn stated(&self, code: i32, json: Option<&Value>, options: Options) -> Option<Answer>;

    /// Whether it lets a call go ahead although the hook exited 2 with this output.
    fn ignores_exit_2(&self, _reply: Reply) -> bool {
        false
    }
}

/// What is fixed about an agent.
pub struct Facts {
    /// The agent, and the version of its contract that is modelled.
    pub contract: &'static str,
    /// What else a reader of its results must know, as a sentence.
    pub caution: Option<&'static str>,
    pub files: &'static [&'static str],
    pub events: &'static [(&'static str, Moment)],
    pub tools: &'static [&'static str],
    /// The variables in which it gives a hook the project's folder.
    pub project_variables: &'static [&'static str],
    pub how_to_deny: &'static str,
    /// Its handlers stand directly under an event, in a file with `"version": 1`.
    pub has_flat_hooks: bool,
    pub allows_comments: bool,
    pub allows_byte_order_mark: bool,
    pub has_deny_rules: bool,
    pub has_read_tool: bool,
    /// It runs hooks in whichever folder it has changed to.
    pub changes_folder: bool,
    /// It blocks the call when a hook fails, unless by running out of time.
    pub fails_closed: bool,
}

impl Facts {
    const USUAL: Self = Self {
        contract: "",
        caution: None,
        files: &[],
        events: &[],
        tools: &[],
        project_variables: &[],
        how_to_deny: "",
        has_flat_hooks: false,
        allows_comments: false,
        allows_byte_order_mark: false,
        has_deny_rules: false,
        has_read_tool: true,
        changes_folder: false,
        fails_closed: false,
    };
}
