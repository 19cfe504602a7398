//! Models of the coding agents: what each one does with its hooks and permission rules.
//!
//! Each agent has a folder that implements [`Agent`] and holds all that is particular to it. The
//! other modules are shared, and follow the agent's own steps:
//!
//! 1. [`origin`] finds the settings files, and [`settings`] reads their hooks and rules.
//! 2. [`permission`] applies the rules to an [`Action`], and [`events`] says which hooks see it.
//! 3. [`launch`] runs a hook, and [`answer`] interprets its exit code and output.
//!
//! [`live`] asks the installed agent instead of the model.

pub mod action;
pub mod answer;
mod claude;
mod codex;
mod copilot;
mod cursor;
pub mod declared;
pub mod dotenv;
pub mod events;
mod gemini;
mod handler;
pub mod hook;
mod json;
pub mod launch;
pub mod live;
pub mod matcher;
pub mod misplaced;
mod mistakes;
pub mod origin;
pub mod permission;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
pub mod settings;
pub mod shape;
pub mod source;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use claude::{PERMISSION_MODES, sees_monitor_as_bash};
pub use name::Agent as AgentName;
use serde_json::Value;

use action::Action;
use answer::{Answer, BLOCKING_EXIT_CODE, Options, Output, Reply};
use events::{Scene, ToolCall};
use hook::{Handler, Hook, Moment};
use matcher::Selector;
use origin::{Machine, Origin};
use settings::{InstalledPlugin, Setup};
use shape::Flaw;
use source::SettingsFile;

// The enum is called `Agent` in the JSON schemas. This module keeps it apart from the trait.
mod name {
    crate::text::words::words!(
        Agent, "agent":
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
        Cursor = "cursor",
        Copilot = "copilot"
    );
}

impl AgentName {
    /// Returns the model of the agent with this name.
    pub fn model(self) -> &'static dyn Agent {
        match self {
            Self::Claude => &claude::Claude,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
            Self::Cursor => &cursor::Cursor,
            Self::Copilot => &copilot::Copilot,
        }
    }
}

/// Our model of one agent: how it reads its settings, calls a hook and interprets the answer.
pub trait Agent {
    /// Returns what is fixed about the agent, such as its file names and events.
    fn facts(&self) -> &'static Facts;

    /// Returns the driver that starts the installed agent and plays its language model, if
    /// firedrill has one for this agent.
    fn driver(&self) -> Option<&'static dyn live::Driver> {
        None
    }

    /// Returns the existing settings files that the agent reads, lowest precedence first. Without
    /// `machine`, these are only the project's.
    fn find_settings(&self, root: &Path, machine: Option<&Machine>) -> Vec<Origin> {
        origin::find(self.facts(), root, machine)
    }

    /// Returns the plugins that are enabled for the project and installed on the machine.
    fn installed_plugins(&self, _root: &Path, _machine: &Machine) -> Vec<InstalledPlugin> {
        Vec::new()
    }

    /// Returns the flaw for which the agent ignores the whole file, although it parses.
    fn fatal_flaw(&self, _file: &SettingsFile) -> Option<Flaw> {
        None
    }

    /// Returns the part of a file that maps event names to their hooks.
    fn hooks_by_event<'a>(&self, file: &'a SettingsFile) -> &'a Value {
        &file.json["hooks"]
    }

    /// Parses one entry of a list of hooks. Returns `None` if the agent would not run it.
    fn parse_handler(&self, json: &Value, event: &str) -> Option<Handler>;

    /// Parses a hook's `matcher`. `text` is `None` if the key is left out.
    fn parse_matcher(&self, text: Option<&str>, _event: &str) -> Selector {
        Selector::everything_or(text, Selector::javascript_regex)
    }

    /// Applies what the files say besides their hooks, which `setup` already holds: permission
    /// rules, environment variables, and switches that turn hooks off.
    fn apply_settings(&self, _files: &[SettingsFile], _setup: &mut Setup) {}

    /// Returns the tool names that this hook's matcher can select. The shell tool comes first.
    fn tools(&self, _hook: &Hook) -> &'static [&'static str] {
        self.facts().tools
    }

    /// Returns the tool call that the agent would make for an action, as `hook` sees it. Returns
    /// `None` if the agent has no tool for the action.
    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall>;

    /// Returns the fields that the agent puts in every event that it sends to a hook.
    fn base_event(&self, hook: &Hook, scene: &Scene) -> Value;

    /// Returns the fields of an event that describe the tool call.
    fn tool_fields(&self, hook: &Hook, call: ToolCall) -> Value {
        events::common_tool_fields(hook, call)
    }

    /// Returns the text of the session's transcript after a turn in which the agent made this edit,
    /// if any, and then said `message`. It is empty if we do not know the agent's format.
    fn transcript(&self, _edit: Option<&Action>, _message: &str, _scene: &Scene) -> String {
        String::new()
    }

    /// Returns the action that takes the place of this one, if the hook's output changes the call.
    fn rewritten_action(&self, _action: &Action, _reply: Reply) -> Option<Action> {
        None
    }

    /// Returns the JSON object that the agent finds in what a hook printed.
    fn extract_json(&self, reply: Reply) -> Option<Value> {
        answer::parse_object(reply.stdout)
    }

    /// Returns the answer that the agent reads from what a hook printed. Returns `None` if that
    /// neither refuses nor tries to, so that the exit code decides.
    fn printed_answer(&self, output: &Output, options: Options) -> Option<Answer>;

    /// Whether the output makes the agent run the call without its usual permission prompt.
    fn approves(&self, _output: &Output) -> bool {
        false
    }

    /// Whether the hook's exit code blocks the call, given that it printed no denial.
    fn blocks_on_exit(&self, output: &Output) -> bool {
        output.code == Some(BLOCKING_EXIT_CODE)
    }

    /// Whether the agent blocks the call after the hook has crashed. Not asked after a timeout.
    fn blocks_on_crash(&self, _output: &Output, _options: Options) -> bool {
        false
    }
}

/// What an agent does with a JSON file that starts with a byte order mark.
#[derive(Clone, Copy, PartialEq)]
pub enum ByteOrderMark {
    Allowed,
    /// It ignores the whole file.
    Refused,
    /// We have not seen what the real agent does.
    Unknown,
}

/// The JSON that an agent accepts in its settings files.
#[derive(Clone, Copy, PartialEq)]
pub enum JsonSyntax {
    Strict,
    WithComments,
}

/// Where an agent expects an event's handlers.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// In groups that have a matcher and a list `hooks`.
    Grouped,
    /// Directly under the event.
    Flat,
    /// In either place.
    Either,
}

/// Whether the script that a hook's command starts with must be executable.
#[derive(Clone, Copy, PartialEq)]
pub enum ExecuteBit {
    Required,
    /// The agent runs the script even without the bit.
    Optional,
}

/// What is fixed about an agent. In the lists of files, `*` stands for any name in that folder.
pub struct Facts {
    /// The agent's name and the version that is modelled, as reports show them.
    pub name_and_version: &'static str,
    /// What else a reader of its results must know, as a sentence.
    pub caution: Option<&'static str>,
    /// Its settings files, relative to the project's root, lowest precedence first.
    pub project_files: &'static [&'static str],
    /// The project's files for another agent that this one reads too.
    pub borrowed_files: &'static [&'static str],
    /// Its folder in the user's home folder, such as `.claude`.
    pub user_folder: &'static str,
    /// The environment variable that names another place for the user folder.
    pub user_folder_variable: Option<&'static str>,
    /// The user's settings files, relative to the user folder.
    pub user_files: &'static [&'static str],
    /// An administrator's settings files, relative to the root of the file system.
    pub managed_files: &'static [&'static str],
    /// Hooks get the variables from the first of these files that the project has.
    pub dotenv_files: &'static [&'static str],
    /// The events that we model, and when each one fires. The one before a tool call comes first.
    pub events: &'static [(&'static str, Moment)],
    /// The names of its tools. The shell tool comes first.
    pub tools: &'static [&'static str],
    /// The environment variables in which it gives a hook the project's folder.
    pub project_variables: &'static [&'static str],
    /// The advice for a hook whose refusal this agent ignores.
    pub how_to_deny: &'static str,
    pub layout: Layout,
    pub json_syntax: JsonSyntax,
    pub byte_order_mark: ByteOrderMark,
    pub execute_bit: ExecuteBit,
    /// Whether its settings can hold deny rules such as `Edit(.env)`.
    pub has_deny_rules: bool,
    /// Whether it has a tool for reading files. Without one, it reads through the shell.
    pub has_read_tool: bool,
    /// Whether it runs hooks in whichever folder it has changed to, instead of the project's root.
    pub changes_folder: bool,
}

impl Facts {
    /// The values for the fields that an agent's own table leaves out.
    const DEFAULT: Self = Self {
        name_and_version: "",
        caution: None,
        project_files: &[],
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
        json_syntax: JsonSyntax::Strict,
        byte_order_mark: ByteOrderMark::Refused,
        execute_bit: ExecuteBit::Required,
        has_deny_rules: false,
        has_read_tool: true,
        changes_folder: false,
    };
}
