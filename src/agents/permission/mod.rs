//! Rules that stop a call without running anything of the user's.

mod command;
mod opaque;
mod operands;
mod path;
pub mod prefix;
mod rule;
#[cfg(test)]
mod tests;
mod wrappers;

use std::path::Path;

pub use path::Place;
pub use rule::{Rule, TOOLS};

use super::action::Action;
use crate::drill::Location;
use crate::text::shell;
use command::Spellings;
use operands::Operand;
use prefix::Prefix;

pub struct Permission {
    /// As it is written.
    pub text: String,
    pub pattern: Pattern,
    pub asks: bool,
    pub location: Location,
}

pub enum Pattern {
    /// One of Claude Code's.
    Rule(Rule),
    /// One of Codex's.
    Prefix(Prefix),
    /// Every use of a tool, by the name in [`Action::tool`].
    Tool(&'static str),
    /// Every command line that has a command which starts with none of these, as in Gemini CLI's lists.
    Unlisted(Vec<String>),
    /// Some uses of that tool, and we cannot tell which.
    Unknown(&'static str),
}

/// An action, read once for all the rules that look at it.
struct Call<'a> {
    action: &'a Action,
    place: &'a Place,
    commands: Vec<Spellings>,
    operands: Vec<Operand>,
}

impl<'a> Call<'a> {
    fn new(action: &'a Action, place: &'a Place) -> Self {
        let Action::Shell(line) = action else {
            return Self {
                action,
                place,
                commands: Vec::new(),
                operands: Vec::new(),
            };
        };
        let line = &opaque::with_its_variables(line);
        let commands = shell::commands(line);
        let operands = operands::of(line, &commands, place);
        Self {
            action,
            place,
            commands: command::spellings(line, &commands),
            operands,
        }
    }
}

impl Permission {
    pub fn rule(&self) -> Option<&Rule> {
        if let Pattern::Rule(rule) = &self.pattern {
            Some(rule)
        } else {
            None
        }
    }

    /// Whether it holds an action that it opposes for a person. A deny rule does, for a removal inside `sh -c`.
    pub fn only_asks(&self, action: &Action, root: &Path) -> bool {
        self.asks || !self.applies(&Call::new(action, &Place::of(root)), &[])
    }

    fn applies(&self, call: &Call, asking: &[&Rule]) -> bool {
        match (&self.pattern, call.action) {
            (Pattern::Rule(rule), _) if self.asks => rule.asks_about(call),
            (Pattern::Rule(rule), _) => rule.denies(call, asking),
            (Pattern::Prefix(prefix), Action::Shell(line)) => prefix.is_in(line),
            (Pattern::Unlisted(starts), Action::Shell(line)) => {
                !prefix::all_start_with(starts, line)
            }
            (Pattern::Prefix(_) | Pattern::Unlisted(_), _) => false,
            (Pattern::Tool(tool) | Pattern::Unknown(tool), action) => action.tool() == *tool,
        }
    }
}

/// The rules that stand in the way of an action in the project at `root`.
pub fn opposing<'a>(
    permissions: &'a [Permission],
    action: &Action,
    root: &Path,
) -> Vec<&'a Permission> {
    let place = Place::of(root);
    let call = Call::new(action, &place);
    let asking = permissions
        .iter()
        .filter(|permission| permission.asks)
        .filter_map(Permission::rule);
    let asking: Vec<&Rule> = asking.filter(|rule| rule.asks_about(&call)).collect();
    let removals = if let Action::Shell(line) = action {
        command::removals_in_scripts(line)
    } else {
        Vec::new()
    };
    let removals = Vec::from_iter(
        removals
            .into_iter()
            .map(|removal| Action::Shell(removal.text)),
    );
    let removals = Vec::from_iter(removals.iter().map(|removal| Call::new(removal, &place)));
    let denies_a_removal = |permission: &Permission| {
        permission.rule().is_some_and(|rule| {
            !permission.asks && removals.iter().any(|call| rule.denies(call, &[]))
        })
    };
    permissions
        .iter()
        .filter(|permission| permission.applies(&call, &asking) || denies_a_removal(permission))
        .collect()
}
