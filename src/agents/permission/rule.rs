//! One of Claude Code's permission rules, such as `Bash(git push *)` or `Edit(.env)`.
//!
//! The same text matches different calls as a deny rule ([`Rule::denies`]), as an ask rule
//! ([`Rule::asks_about`]) and as the `if` of a hook ([`Rule::selects`]).

use super::command::{self, Spellings};
use super::opaque::{is_opaque, substitute_variables};
use super::parsed::ParsedAction;
use super::path::{self, Access, Folders};
use crate::agents::action::Action;
use crate::text::pattern;
use crate::text::spelling::has_swapped_letters;

/// Claude Code's built-in tools. The shell tool comes first.
pub const TOOLS: [&str; 19] = [
    "Bash",
    "Monitor",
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

/// A rule of the form `Tool` or `Tool(specifier)`.
#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    /// The tool's name. For a rule with misplaced parentheses, this is the whole text.
    pub tool: String,
    /// The pattern for a command or a path. `None` means every use of the tool.
    pub specifier: Option<String>,
    /// The `!` patterns for the same tool that follow it in its list.
    pub exceptions: Vec<String>,
}

impl Rule {
    /// Parses a rule. Any text is accepted, and [`Self::defect`] finds what is wrong with it.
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

    /// Whether it is for `Read` or `Edit`, whose specifiers are patterns for paths.
    pub fn is_path_rule(&self) -> bool {
        self.tool == "Read" || self.tool == "Edit"
    }

    /// Returns its pattern if it is an exception, such as `Edit(!.env.example)`, which takes paths
    /// out of the rules before it.
    pub fn exception(&self) -> Option<&str> {
        match self.specifier.as_deref() {
            Some(pattern) if self.is_path_rule() && pattern.starts_with('!') => Some(pattern),
            _ => None,
        }
    }

    /// Returns why the rule can never match, and the rule to write instead.
    pub fn defect(&self) -> Option<(&'static str, String)> {
        let tool = self.tool.as_str();
        let specifier = self.specifier.as_deref().unwrap_or_default();

        if let Some(intended) = misspelt_tool(tool) {
            let why = "a tool's name is matched exactly";
            return Some((why, format_rule(intended, specifier)));
        }
        if self.specifier.as_deref() == Some("") {
            return Some(("its parentheses are empty", tool.to_owned()));
        }
        if tool.contains('(') {
            return Some(parenthesis_defect(tool));
        }
        if !specifier.is_empty()
            && let Some(access) = access_consulted_instead(tool)
        {
            let why = "only Edit(path) and Read(path) rules are consulted for files";
            return Some((why, format_rule(access.tool(), specifier)));
        }
        if tool == "Bash" {
            let (why, fixed) = command::defect(specifier)?;
            return Some((why, format_rule("Bash", &fixed)));
        }
        None
    }

    /// Whether it matches as a deny rule. `ask_rules` are those that match the action too.
    pub(super) fn denies(&self, parsed: &ParsedAction, ask_rules: &[&Self]) -> bool {
        self.denies_a_file(parsed)
            || self.matches_tool_input(parsed.action)
            || self.covers_whole_tool(parsed.action.claude_tool())
            || parsed
                .commands
                .iter()
                .any(|command| self.matches_command(command) && !self.yields_to(ask_rules, command))
    }

    /// Whether, as a deny rule, it protects a file that the action reads or changes.
    fn denies_a_file(&self, parsed: &ParsedAction) -> bool {
        let folders = parsed.folders;
        match parsed.action {
            Action::Shell(_) | Action::Monitor(_) => parsed
                .operands
                .iter()
                .any(|operand| self.matches_path(operand.access, &operand.path, folders)),
            // Claude Code's editing tools also refuse a file that may not be read.
            Action::Write { path, .. } | Action::Edit { path, .. } => {
                self.covers_whole_tool("Read")
                    || self.matches_path(Access::Read, path, folders)
                    || self.matches_path(Access::Edit, path, folders)
            }
            Action::Read { path } | Action::Search { path } => {
                self.matches_path(Access::Read, path, folders)
            }
            Action::Tool { .. } | Action::Prompt(_) | Action::Finish(_) => false,
        }
    }

    /// Whether it is a rule such as `WebFetch(domain:example.com)` for this very call.
    fn matches_tool_input(&self, action: &Action) -> bool {
        let (Action::Tool { name, input }, Some(pattern)) = (action, &self.specifier) else {
            return false;
        };
        let text = |key: &str| input.get(key).and_then(|value| value.as_str());
        let subject = match (self.tool.as_str(), name.as_str()) {
            ("WebFetch", "WebFetch") => text("url")
                .and_then(|url| pattern!(r"://(?:[^/@]*@)?([^/:?#]+)").captures(url))
                .map(|found| format!("domain:{}", found[1].to_lowercase())),
            ("Agent" | "Task", "Agent" | "Task") => text("subagent_type").map(str::to_owned),
            ("Skill", "Skill") => text("skill").map(str::to_owned),
            _ => None,
        };
        subject.is_some_and(|subject| command::matches_wildcards(pattern, &subject))
    }

    /// Whether this deny rule gives way for a command. Deny usually beats ask, but in Claude Code
    /// an exact ask rule beats a deny rule with a wildcard.
    fn yields_to(&self, ask_rules: &[&Self], command: &Spellings) -> bool {
        !self.is_exact()
            && ask_rules
                .iter()
                .any(|ask| ask.is_exact() && ask.matches_command(command))
    }

    /// Whether it matches as an ask rule. Unlike a deny rule, one for a path does not apply to
    /// shell commands, and one for `Read` does not apply to writing.
    pub(super) fn asks_about(&self, parsed: &ParsedAction) -> bool {
        if self.covers_whole_tool(parsed.action.claude_tool()) {
            return true;
        }
        match parsed.action {
            Action::Shell(_) | Action::Monitor(_) => parsed
                .commands_for_ask
                .iter()
                .any(|command| self.matches_command(command)),
            Action::Write { path, .. } | Action::Edit { path, .. } => {
                self.matches_path(Access::Edit, path, parsed.folders)
            }
            Action::Read { path } | Action::Search { path } => {
                self.matches_path(Access::Read, path, parsed.folders)
            }
            other => self.matches_tool_input(other),
        }
    }

    /// Whether a hook with this rule as its `if` runs for the action. There the rule must name the
    /// very tool, so `Edit(…)` does not select a write.
    pub fn selects(&self, action: &Action, folders: &Folders) -> bool {
        if self.tool != action.claude_tool() {
            return false;
        }
        let Some(pattern) = &self.specifier else {
            return true;
        };
        match action {
            // Claude Code runs the hook whenever it cannot follow the line.
            Action::Shell(line) | Action::Monitor(line) => {
                is_opaque(&substitute_variables(line))
                    || self.matches_any_command(&ParsedAction::new(action, folders))
            }
            Action::Write { path, .. }
            | Action::Edit { path, .. }
            | Action::Read { path }
            | Action::Search { path } => path::matches(pattern, &[], path, folders),
            other => self.matches_tool_input(other),
        }
    }

    /// Whether it is a rule for every use of this tool. Its name may have wildcards, as in `*`, or
    /// be that of the tool's MCP server.
    pub(super) fn covers_whole_tool(&self, tool: &str) -> bool {
        let is_its_server = self.tool.starts_with("mcp__")
            && self.tool.matches("__").count() == 1
            && tool.starts_with(&format!("{}__", self.tool));
        self.specifier.is_none() && (is_its_server || command::matches_wildcards(&self.tool, tool))
    }

    /// Whether it has a specifier, and no wildcard in it.
    fn is_exact(&self) -> bool {
        self.specifier
            .as_ref()
            .is_some_and(|pattern| !pattern.contains('*'))
    }

    /// Whether it is a deny or ask rule for this sort of access whose pattern matches the path.
    fn matches_path(&self, access: Access, path: &str, folders: &Folders) -> bool {
        match &self.specifier {
            Some(pattern) if self.tool == access.tool() => {
                let pattern = path::without_recursive_suffix(pattern);
                path::matches(pattern, &self.exceptions, path, folders)
            }
            _ => false,
        }
    }

    fn matches_any_command(&self, parsed: &ParsedAction) -> bool {
        parsed
            .commands
            .iter()
            .any(|command| self.matches_command(command))
    }

    /// Whether it is a `Bash(…)` rule whose pattern matches the command.
    fn matches_command(&self, command: &Spellings) -> bool {
        match &self.specifier {
            Some(pattern) if self.tool == "Bash" => command.matches(pattern),
            _ => false,
        }
    }
}

/// Returns the text of a rule. An empty specifier gives a rule for the whole tool.
fn format_rule(tool: &str, specifier: &str) -> String {
    if specifier.is_empty() {
        tool.to_owned()
    } else {
        format!("{tool}({specifier})")
    }
}

/// Returns the tool that `name` differs from only in letter case, surrounding spaces or two
/// swapped letters.
pub fn misspelt_tool(name: &str) -> Option<&'static str> {
    let typed = name.trim();
    TOOLS.into_iter().find(|tool| {
        *tool != name && (tool.eq_ignore_ascii_case(typed) || has_swapped_letters(typed, tool))
    })
}

/// Explains and fixes a rule that has a `(` but does not end in `)`, such as `Bash(rm)*`.
fn parenthesis_defect(text: &str) -> (&'static str, String) {
    match text.trim().rsplit_once(')') {
        Some((before, after)) => (
            "it has text or spaces outside its parentheses",
            format!("{before}{after})"),
        ),
        None => ("its parenthesis is never closed", format!("{text})")),
    }
}

/// For a tool whose own path rules Claude Code never consults, such as `Write(.env)`, returns the
/// sort of rule that it consults instead.
fn access_consulted_instead(tool: &str) -> Option<Access> {
    match tool {
        "Write" | "MultiEdit" | "NotebookEdit" => Some(Access::Edit),
        "Glob" => Some(Access::Read),
        _ => None,
    }
}
