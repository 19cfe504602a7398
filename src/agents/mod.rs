//! What each coding agent does with its hooks and permission rules.
//!
//! An agent's folder holds all that is particular to it. The files here are what agents share.

pub mod action;
pub mod answer;
mod claude;
mod codex;
mod copilot;
mod cursor;
pub mod dotenv;
pub mod events;
mod gemini;
pub mod hook;
pub mod launch;
pub mod live;
pub mod matcher;
pub mod misplaced;
pub mod origin;
pub mod permission;
#[cfg(test)]
mod properties;
pub mod settings;
pub mod shape;
pub mod source;
#[cfg(test)]
mod tests;
pub mod unmodelled;

use std::path::Path;

pub use claude::offered_plugins;
pub use name::Agent as AgentName;
use serde_json::Value;

use action::Action;
use answer::{Answer, Options, Output, Reply};
use events::{Scene, ToolCall};
use hook::{Handler, Hook, Moment};
use matcher::Form;
use origin::{Machine, Origin};
use settings::Setup;
use shape::Flaw;
use source::File;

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

    /// How the real one is driven, if it can be.
    fn driver(&self) -> Option<&'static dyn live::Driver> {
        None
    }

    /// The settings files that it reads, in order. Without `machine`, only the project's.
    fn origins(&self, root: &Path, machine: Option<&Machine>) -> Vec<Origin> {
        origin::find(self.facts(), root, machine)
    }

    /// What makes it ignore a whole file that parses.
    fn flaw(&self, _file: &File) -> Option<Flaw> {
        None
    }

    /// A file's map from events to their hooks.
    fn hooks_in<'a>(&self, file: &'a File) -> &'a Value {
        &file.json["hooks"]
    }

    /// One entry of a list of hooks. `None` if the agent would not run it.
    fn handler(&self, json: &Value, event: &str) -> Option<Handler>;

    fn matcher(&self, text: Option<&str>, _event: &str) -> Form {
        Form::usual(text, Form::pattern)
    }

    /// Applies all that its files say besides their hooks: rules, variables and switches.
    fn apply(&self, _files: &[File], _setup: &mut Setup) {}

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

    /// The JSON that it finds in what a hook printed.
    fn json_in(&self, reply: Reply) -> Option<Value> {
        answer::object(reply.stdout)
    }

    /// What it takes a hook's output to say, if that is anything.
    fn stated(&self, output: &Output, options: Options) -> Option<Answer>;

    /// Whether the output makes it run the call without the prompt that it would otherwise show.
    fn approves(&self, _output: &Output) -> bool {
        false
    }

    /// Whether the exit code blocks the call, given that the output did not.
    fn blocks_on_exit(&self, output: &Output) -> bool {
        output.code == Some(2)
    }

    /// Whether it blocks the call after a crash that is no timeout.
    fn blocks_on_crash(&self, _output: &Output, _options: Options) -> bool {
        false
    }
}

/// What an agent does with a JSON file that starts with a byte order mark.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Allowed,
    Refused,
    Unknown,
}

/// Where an agent expects an event's handlers.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// In groups that have a matcher and a list `hooks`.
    Grouped,
    /// Directly under the event.
    Flat,
    Either,
}

/// What is fixed about an agent.
pub struct Facts {
    /// The agent, and the version of its contract that is modelled.
    pub contract: &'static str,
    /// What else a reader of its results must know, as a sentence.
    pub caution: Option<&'static str>,
    pub files: &'static [&'static str],
    /// The project's files for another agent that it reads too.
    pub borrowed_files: &'static [&'static str],
    /// Its folder in the home folder, and the variable that moves it.
    pub user_folder: &'static str,
    pub user_folder_variable: Option<&'static str>,
    pub user_files: &'static [&'static str],
    /// From the root of the file system.
    pub managed_files: &'static [&'static str],
    /// Its hooks get the variables of the first of these that the project has.
    pub dotenv_files: &'static [&'static str],
    pub events: &'static [(&'static str, Moment)],
    pub tools: &'static [&'static str],
    /// The variables in which it gives a hook the project's folder.
    pub project_variables: &'static [&'static str],
    pub how_to_deny: &'static str,
    pub layout: Layout,
    pub allows_comments: bool,
    pub byte_order_mark: Mark,
    pub has_deny_rules: bool,
    pub has_read_tool: bool,
    /// It runs hooks in whichever folder it has changed to.
    pub changes_folder: bool,
    /// It runs a script that a command starts with, even if that is not executable.
    pub runs_any_script: bool,
}

impl Facts {
    const USUAL: Self = Self {
        contract: "",
        caution: None,
        files: &[],
        borrowed_files: &[],
        user_folder: "",
        user_folder_variable: None,
        user_files: &[],
        managed_files: &[],
        dotenv_files: &[],
        events: &[],
        tools: &[],
        project_variables: &[],
        how_to_deny: "",
        layout: Layout::Grouped,
        allows_comments: false,
        byte_order_mark: Mark::Refused,
        has_deny_rules: false,
        has_read_tool: true,
        changes_folder: false,
        runs_any_script: false,
    };
}
