//! A judge's prompt, and the variables that it may use.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::config::text::Text;
use crate::config::yaml::Misread;
use crate::drill::Location;
use crate::rules::hash;
use crate::rules::judging::change::Change;
use crate::rules::judging::mustache::{Problem, Template};

const DEFAULT: &str = include_str!("../../../drills/risk/prompt.md");

pub struct Prompt {
    pub name: String,
    pub text: String,
    template: Template,
    variables: BTreeMap<String, Value>,
}

impl Prompt {
    /// Without a `file`, our own.
    pub fn new(file: Option<Text>, variables: &BTreeMap<String, Value>) -> Result<Self> {
        let (name, text) =
            file.map_or(("the built-in prompt".to_owned(), DEFAULT.to_owned()), |file| (file.name, file.content));
        anyhow::ensure!(!text.trim().is_empty(), "{name} is empty; expected a prompt");
        Self::parse(name, text.replace("\r\n", "\n"), variables.clone())
    }

    /// The same prompt with other text.
    pub fn edited(&self, text: String) -> Result<Self> {
        Self::parse(self.name.clone(), text, self.variables.clone())
    }

    fn parse(name: String, text: String, variables: BTreeMap<String, Value>) -> Result<Self> {
        let template = Template::parse(&text).map_err(|problem| placed(&name, problem))?;
        Ok(Self { name, text, template, variables })
    }

    /// What a pull request would have besides the change is made up from the change alone,
    /// so that it tells nothing about the case.
    pub fn render(&self, change: &Change) -> Result<String> {
        let number = 100 + hash::rank(0, &[&change.diff]) % 900;
        let (additions, deletions) = change.totals();
        let mut data = json!({
            "number": number, "head": format!("agent/task-{number}"), "base": "main",
            "author": "coding-agent", "authorProvider": "agent",
        });
        self.variables.iter().for_each(|(name, value)| data[name] = value.clone());
        data["stats"] = json!({"total": change.files.len(), "additions": additions, "deletions": deletions});
        json!(change).as_object().into_iter().flatten().for_each(|(name, value)| data[name] = value.clone());
        self.template.render(&data).map_err(|problem| placed(&self.name, problem))
    }
}

fn placed(file: &str, (line, cause): Problem) -> anyhow::Error {
    Misread { location: Location { file: file.to_owned(), line }, cause }.into()
}
