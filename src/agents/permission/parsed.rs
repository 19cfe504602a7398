//! An action as Claude Code's permission rules see it.

use super::command::{self, Spellings};
use super::opaque::substitute_variables;
use super::operands::{self, Operand};
use super::path::Folders;
use crate::agents::action::Action;
use crate::text::shell;

/// An action whose command line has been parsed once, for all the rules that look at it.
pub struct ParsedAction<'a> {
    pub action: &'a Action,
    pub folders: &'a Folders,
    /// What `Bash(…)` rules are compared with. This is empty unless the action is a shell command.
    pub commands: Vec<Spellings>,
    /// The same for ask rules, which see less of a command with a redirection in it.
    pub commands_for_ask: Vec<Spellings>,
    /// The files that a shell command reads or changes, which path rules are compared with.
    pub operands: Vec<Operand>,
}

impl<'a> ParsedAction<'a> {
    /// Works out the texts and the files that rules are compared with, if the action is a shell
    /// command. Variables that the line itself sets are filled in first.
    pub fn new(action: &'a Action, folders: &'a Folders) -> Self {
        let mut parsed = Self {
            action,
            folders,
            commands: Vec::new(),
            commands_for_ask: Vec::new(),
            operands: Vec::new(),
        };
        if let Action::Shell(line) = action {
            let line = substitute_variables(line);
            let commands = shell::commands(&line);
            parsed.commands = command::spellings(&line, &commands);
            parsed.commands_for_ask =
                command::spellings(&line, &command::cut_at_redirections(&commands));
            parsed.operands = operands::find(&line, &commands, folders);
        }
        parsed
    }
}
