//! A hook's matcher, which decides whether the agent calls it at all.

use regex::Regex;

use super::answer::Agent;
use super::permission;
use crate::drill::Location;

/// What other agents call their tools, which is how a copied matcher goes wrong.
const SHELL_TOOLS: [&str; 3] = ["bash", "shell", "run_shell_command"];

#[derive(Debug)]
pub struct Matcher {
    pub text: String,
    pub location: Location,
    form: Form,
}

#[derive(Debug)]
enum Form {
    Everything,
    Names(Vec<String>),
    Pattern(Regex),
    Invalid,
    /// Valid in JavaScript, but beyond our engine.
    LooksAround,
}

/// The agent's tools, its shell first. `event` tells Copilot's two styles apart.
pub fn tools(agent: Agent, event: &str) -> &'static [&'static str] {
    match agent {
        Agent::Claude => &permission::TOOLS,
        Agent::Copilot if event == "PreToolUse" => &permission::TOOLS,
        Agent::Codex => &["Bash", "apply_patch", "Edit", "Write"],
        Agent::Gemini => &[
            "run_shell_command",
            "write_file",
            "replace",
            "read_file",
            "read_many_files",
            "glob",
            "web_fetch",
            "list_directory",
        ],
        Agent::Cursor => &["Shell", "Write", "Read", "Grep", "Delete", "Task"],
        Agent::Copilot => &["bash", "create", "edit", "view", "powershell", "glob", "grep", "web_fetch", "task"],
    }
}

impl Matcher {
    pub fn new(agent: Agent, text: &str, location: Location) -> Self {
        let is_list = agent == Agent::Claude && text.chars().all(|c| c.is_ascii_alphanumeric() || "_- ,|".contains(c));
        let form = match text {
            "" | "*" => Form::Everything,
            _ if is_list => Form::Names(text.split(['|', ',']).map(|name| name.trim().to_owned()).collect()),
            _ if ["(?!", "(?=", "(?<!", "(?<="].iter().any(|start| text.contains(start)) => Form::LooksAround,
            _ if agent == Agent::Copilot => Regex::new(&format!("^(?:{text})$")).map_or(Form::Invalid, Form::Pattern),
            _ => Regex::new(text).map_or(Form::Invalid, Form::Pattern),
        };
        Self { text: text.to_owned(), location, form }
    }

    pub fn matches(&self, subject: &str) -> bool {
        match &self.form {
            Form::Everything | Form::LooksAround => true,
            Form::Names(names) => names.iter().any(|name| name == subject),
            Form::Pattern(pattern) => pattern.is_match(subject),
            Form::Invalid => false,
        }
    }

    /// Whether we cannot tell what it matches.
    pub fn is_unknown(&self) -> bool {
        matches!(self.form, Form::LooksAround)
    }

    /// Why it matches none of `tools`, and what to write. A name that we do not know may be a
    /// newer tool, so only known slips count.
    pub fn defect(&self, tools: &[&str]) -> Option<(String, String)> {
        let text = &self.text;
        if matches!(self.form, Form::Invalid) {
            return Some((
                format!("the matcher `{text}` is not a valid regular expression"),
                format!("Write a tool's name, such as `{}`.", tools[0]),
            ));
        } else if tools.iter().any(|tool| self.matches(tool)) {
            return None;
        }
        let meant = |name: &str| {
            let same = tools.iter().find(|tool| tool.eq_ignore_ascii_case(name)).copied();
            same.or(SHELL_TOOLS.contains(&name.to_lowercase().as_str()).then_some(tools[0]))
        };
        let names: Vec<&str> = text.split('|').map(|name| name.trim_matches(|c: char| " ^$()".contains(c))).collect();
        let never = |why: &str| format!("no hook matched: the matcher `{text}` can never match, because {why}");
        if let Some(tool) = text.split_once('(').and_then(|(name, _)| meant(name)) {
            Some((
                never("it is tested against the tool's name only"),
                format!("Write `{tool}` as the matcher, and test the command in the hook or its `if`."),
            ))
        } else if let Some(mended) = names.iter().map(|name| meant(name)).collect::<Option<Vec<_>>>() {
            Some((
                never("tool names are matched exactly, and case counts"),
                format!("Write `{}` as the matcher.", mended.join("|")),
            ))
        } else if matches!(self.form, Form::Names(_))
            && names.iter().all(|name| name.starts_with("mcp__") && name.matches("__").count() == 1)
        {
            Some((
                never("a plain name must equal the whole tool name"),
                format!("Write `{}__.*` as the matcher.", names[0]),
            ))
        } else {
            let is_command = text.contains([' ', '/']) && !text.contains([',', '|']);
            is_command.then(|| {
                (
                    never("it is tested against the tool's name, not its input"),
                    format!("Write a tool's name, such as `{}`.", tools[0]),
                )
            })
        }
    }
}
