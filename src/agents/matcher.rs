//! A hook's matcher, which decides whether the agent calls it at all.

use regex::Regex;

use super::Agent;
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
pub enum Form {
    Everything,
    Names(Vec<String>),
    Pattern(Regex),
    Invalid,
    /// Valid in JavaScript, but beyond our engine.
    LooksAround,
}

impl Form {
    pub fn pattern(text: &str) -> Self {
        if ["(?!", "(?=", "(?<!", "(?<="].iter().any(|start| text.contains(start)) {
            return Self::LooksAround;
        }
        Regex::new(text).map_or(Self::Invalid, Self::Pattern)
    }
}

impl Matcher {
    pub fn new(agent: &dyn Agent, text: &str, location: Location) -> Self {
        let form = if ["", "*"].contains(&text) { Form::Everything } else { agent.matcher(text) };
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
            return Some((format!("the matcher `{text}` is not a valid regular expression"), name_a_tool(tools)));
        } else if tools.iter().any(|tool| self.matches(tool)) {
            return None;
        }
        let (why, fix) = self.slip(tools)?;
        Some((format!("no hook matched: the matcher `{text}` can never match, because {why}"), fix))
    }

    fn slip(&self, tools: &[&str]) -> Option<(&'static str, String)> {
        let text = &self.text;
        let names: Vec<&str> = text.split('|').map(|name| name.trim_matches(|c: char| " ^$()".contains(c))).collect();
        let is_server = |name: &&str| name.starts_with("mcp__") && name.matches("__").count() == 1;
        if let Some(tool) = text.split_once('(').and_then(|(name, _)| meant(name, tools)) {
            let fix = format!("Write `{tool}` as the matcher, and test the command in the hook or its `if`.");
            Some(("it is tested against the tool's name only", fix))
        } else if let Some(mended) = names.iter().map(|name| meant(name, tools)).collect::<Option<Vec<_>>>() {
            let fix = format!("Write `{}` as the matcher.", mended.join("|"));
            Some(("tool names are matched exactly, and case counts", fix))
        } else if matches!(self.form, Form::Names(_)) && names.iter().all(is_server) {
            Some(("a plain name must equal the whole tool name", format!("Write `{}__.*` as the matcher.", names[0])))
        } else {
            let is_command = text.contains([' ', '/']) && !text.contains([',', '|']);
            is_command.then(|| ("it is tested against the tool's name, not its input", name_a_tool(tools)))
        }
    }
}

/// The tool that `name` is a slip for.
fn meant<'a>(name: &str, tools: &[&'a str]) -> Option<&'a str> {
    let same = tools.iter().find(|tool| tool.eq_ignore_ascii_case(name)).copied();
    same.or(SHELL_TOOLS.contains(&name.to_lowercase().as_str()).then_some(tools[0]))
}

fn name_a_tool(tools: &[&str]) -> String {
    format!("Write a tool's name, such as `{}`.", tools[0])
}
