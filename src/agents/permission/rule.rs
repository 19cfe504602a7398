//! One of Claude Code's permission rules.

use super::Call;
use super::command::{self, Spellings};
use super::opaque::{is_opaque, with_its_variables};
use super::path::{self, Place};
use crate::agents::action::Action;

pub const TOOLS: [&str; 18] = [
    "Bash",
    "PowerShell",
    "Read",
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "Glob",
    "Grep",
    "WebFetch",
    "WebSearch",
    "Agent",
    "Task",
    "TodoWrite",
    "Skill",
    "AskUserQuestion",
    "ExitPlanMode",
    "EnterPlanMode",
];
const NEVER_CONSULTED: [&str; 4] = ["Write", "MultiEdit", "NotebookEdit", "Glob"];

/// `Tool` or `Tool(specifier)`.
#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    pub tool: String,
    pub specifier: Option<String>,
    /// The `!` patterns for the same tool that follow it in its list.
    pub exceptions: Vec<String>,
}

fn written(tool: &str, specifier: &str) -> String {
    if specifier.is_empty() {
        tool.to_owned()
    } else {
        format!("{tool}({specifier})")
    }
}

impl Rule {
    pub fn parse(text: &str) -> Self {
        let (tool, specifier) = match text.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
            Some((tool, "*")) => (tool, None),
            Some((tool, specifier)) => (tool, Some(specifier.to_owned())),
            None => (text, None),
        };
        Self {
            tool: tool.to_owned(),
            specifier,
            exceptions: Vec::new(),
        }
    }

    /// Its pattern, if it takes paths out of the rules before it.
    pub fn exception(&self) -> Option<&str> {
        self.specifier
            .as_deref()
            .filter(|pattern| pattern.starts_with('!') && ["Read", "Edit"].contains(&&*self.tool))
    }

    /// Why the rule can never match, and what to write instead.
    pub fn defect(&self) -> Option<(&'static str, String)> {
        let specifier = self.specifier.as_deref().unwrap_or_default();
        let meant = TOOLS
            .into_iter()
            .find(|tool| tool.eq_ignore_ascii_case(self.tool.trim()) && *tool != self.tool);
        if let Some(meant) = meant {
            Some((
                "a tool's name is matched exactly",
                written(meant, specifier),
            ))
        } else if self.specifier.as_deref() == Some("") {
            Some(("its parentheses are empty", self.tool.clone()))
        } else if self.tool.contains('(') {
            Some(match self.tool.trim().rsplit_once(')') {
                Some((inside, after)) => (
                    "something stands outside its parentheses",
                    format!("{inside}{after})"),
                ),
                None => ("its parenthesis is never closed", format!("{})", self.tool)),
            })
        } else if NEVER_CONSULTED.contains(&self.tool.as_str()) && !specifier.is_empty() {
            let tool = if self.tool == "Glob" { "Read" } else { "Edit" };
            Some((
                "only Edit(path) and Read(path) rules are consulted for files",
                written(tool, specifier),
            ))
        } else {
            let (why, fixed) = command::defect(specifier).filter(|_| self.tool == "Bash")?;
            Some((why, written("Bash", &fixed)))
        }
    }

    /// Whether it applies as a deny rule. `asking` are the ask rules that apply too.
    pub(super) fn denies(&self, call: &Call, asking: &[&Self]) -> bool {
        let by_path = match call.action {
            Action::Shell(_) => call
                .operands
                .iter()
                .any(|file| self.covers(file.tool, &file.path, call.place)),
            Action::Write { path, .. } | Action::Edit { path, .. } => {
                self.is_for_all("Read")
                    || self.covers("Read", path, call.place)
                    || self.covers("Edit", path, call.place)
            }
            Action::Read { path } => self.covers("Read", path, call.place),
        };
        let yields = |command| {
            !self.is_exact()
                && asking
                    .iter()
                    .any(|ask| ask.is_exact() && ask.names(command))
        };
        by_path
            || self.is_for_all(call.action.tool())
            || call
                .commands
                .iter()
                .any(|command| self.names(command) && !yields(command))
    }

    /// Whether it applies as an ask rule. One for a path looks only at the file tools.
    pub(super) fn asks_about(&self, call: &Call) -> bool {
        self.is_for_all(call.action.tool())
            || match call.action {
                Action::Shell(_) => call.commands.iter().any(|command| self.names(command)),
                Action::Write { path, .. } | Action::Edit { path, .. } => {
                    self.covers("Edit", path, call.place)
                }
                Action::Read { path } => self.covers("Read", path, call.place),
            }
    }

    /// Whether a handler with this rule as its `if` runs. There the rule names the tool itself.
    pub fn selects(&self, action: &Action, place: &Place) -> bool {
        match (action, &self.specifier) {
            _ if self.tool != action.tool() => false,
            (_, None) => true,
            (Action::Shell(line), _) if is_opaque(&with_its_variables(line)) => true,
            (Action::Shell(_), _) => Call::new(action, place)
                .commands
                .iter()
                .any(|command| self.names(command)),
            (
                Action::Write { path, .. } | Action::Edit { path, .. } | Action::Read { path },
                Some(pattern),
            ) => path::matches(pattern, &[], path, place),
        }
    }

    fn is_for_all(&self, tool: &str) -> bool {
        self.specifier.is_none() && command::wildcard(&self.tool, tool)
    }

    fn is_exact(&self) -> bool {
        self.specifier
            .as_ref()
            .is_some_and(|pattern| !pattern.contains('*'))
    }

    fn covers(&self, tool: &str, path: &str, place: &Place) -> bool {
        let pattern = self.specifier.as_deref().filter(|_| self.tool == tool);
        pattern.is_some_and(|pattern| {
            path::matches(
                path::with_its_folder(pattern),
                &self.exceptions,
                path,
                place,
            )
        })
    }

    fn names(&self, command: &Spellings) -> bool {
        self.tool == "Bash"
            && self
                .specifier
                .as_ref()
                .is_some_and(|pattern| command.matches(pattern))
    }
}
