//! Permission rules: settings that stop a call without running any program of the user's.
//!
//! [`opposing`] is the entry point. Most of the modules here reproduce how Claude Code matches its
//! rules, including its blind spots, and [`prefix`] does so for Codex and Gemini CLI. The real
//! agents' recorded answers in `tests/vectors/agents.jsonl` check the result.

mod command;
mod opaque;
mod operands;
mod parsed;
mod path;
pub mod prefix;
mod rule;
#[cfg(test)]
mod tests;
mod wrappers;

use std::path::Path;

pub use path::Folders;
pub use rule::{Rule, TOOLS, misspelt_tool};

use super::action::Action;
use crate::drill::Location;
use parsed::ParsedAction;
use prefix::Prefix;

/// A rule in an agent's settings that denies some calls, or holds them for a person to approve.
pub struct Permission {
    /// How messages name it, which for one of Claude Code's is the rule as it is written.
    pub text: String,
    pub pattern: Pattern,
    /// Whether it asks a person instead of denying.
    pub asks: bool,
    pub location: Location,
}

/// The calls that a [`Permission`] applies to.
pub enum Pattern {
    /// Those that one of Claude Code's rules matches.
    Rule(Rule),
    /// The commands that start with the words of one of Codex's `prefix_rule`s.
    Prefix(Prefix),
    /// Every use of a tool, which is named as in [`Action::claude_tool`].
    Tool(&'static str),
    /// Every command line with a command that starts with none of these, as in Gemini CLI's lists.
    Unlisted(Vec<String>),
    /// Some uses of this tool, and we cannot tell which.
    Unknown(&'static str),
}

impl Permission {
    /// Returns its rule, if it is one of Claude Code's.
    pub fn rule(&self) -> Option<&Rule> {
        match &self.pattern {
            Pattern::Rule(rule) => Some(rule),
            _ => None,
        }
    }

    /// Whether it only holds an action for a person, given that [`opposing`] returned it. Besides
    /// ask rules, that is true of a deny rule that matches nothing but an `rm` inside `sh -c`.
    pub fn only_asks(&self, action: &Action, root: &Path) -> bool {
        if self.asks {
            return true;
        }
        let folders = Folders::for_project(root);
        !self.applies(&ParsedAction::new(&action.with_usual_tool(), &folders), &[])
    }

    /// Whether it matches the action itself. `ask_rules` are those that match the action too.
    fn applies(&self, parsed: &ParsedAction, ask_rules: &[&Rule]) -> bool {
        match (&self.pattern, parsed.action) {
            (Pattern::Rule(rule), _) if self.asks => rule.asks_about(parsed),
            (Pattern::Rule(rule), _) => rule.denies(parsed, ask_rules),
            (Pattern::Prefix(prefix), Action::Shell(line)) => prefix.matches_line(line),
            (Pattern::Unlisted(listed), Action::Shell(line)) => !prefix::is_allowed(listed, line),
            (Pattern::Prefix(_) | Pattern::Unlisted(_), _) => false,
            (Pattern::Tool(tool) | Pattern::Unknown(tool), action) => action.claude_tool() == *tool,
        }
    }

    /// Whether it is one of Claude Code's deny rules, and matches any of these actions.
    fn denies_any(&self, actions: &[ParsedAction]) -> bool {
        match self.rule() {
            Some(rule) if !self.asks => actions.iter().any(|action| rule.denies(action, &[])),
            _ => false,
        }
    }
}

/// Returns the permissions that deny an action in the project at `root`, or ask about it. A
/// [`Pattern::Unknown`] is returned for every use of its tool.
pub fn opposing<'a>(
    permissions: &'a [Permission],
    action: &Action,
    root: &Path,
) -> Vec<&'a Permission> {
    if matches!(action, Action::Prompt(_) | Action::Finish(_)) {
        return Vec::new();
    }
    let tool = action.claude_tool();
    let action = &action.with_usual_tool();
    let has_other_tool = tool != action.claude_tool();
    let folders = Folders::for_project(root);
    let parsed = ParsedAction::new(action, &folders);

    // A deny rule can yield to an ask rule, so those are matched first.
    let ask_rules: Vec<&Rule> = permissions
        .iter()
        .filter(|permission| permission.asks)
        .filter_map(Permission::rule)
        .filter(|rule| rule.asks_about(&parsed))
        .collect();

    // Claude Code also tries its deny rules on each `rm` inside `sh -c '…'`.
    let removals: Vec<Action> = match action {
        Action::Shell(line) => command::removals_in_scripts(line)
            .into_iter()
            .map(Action::Shell)
            .collect(),
        _ => Vec::new(),
    };
    let removals: Vec<ParsedAction> = removals
        .iter()
        .map(|removal| ParsedAction::new(removal, &folders))
        .collect();

    permissions
        .iter()
        .filter(|permission| {
            permission.applies(&parsed, &ask_rules)
                || permission.denies_any(&removals)
                || (has_other_tool
                    && permission
                        .rule()
                        .is_some_and(|rule| rule.covers_whole_tool(tool)))
        })
        .collect()
}
