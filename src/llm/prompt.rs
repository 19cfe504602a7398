//! A prompt for a model or a command: a Mustache template, and the user's own variables.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use super::mustache::{Problem, Template};
use crate::config::text::{Text, YAML_LIMIT_MIB};
use crate::config::yaml::Misread;
use crate::config::{Context, Entry};
use crate::drill::Location;
use crate::host::git;

const BUILT_IN: &str = "the built-in prompt";

pub type Variables = BTreeMap<String, Value>;

pub struct Prompt {
    pub name: String,
    pub text: String,
    pub variables: Variables,
    template: Template,
}

impl Prompt {
    /// The file at `path`, as it is now or in the commit of `--prompt-from`; or else `default`.
    pub fn load(
        path: Option<&Path>,
        default: Option<&str>,
        variables: &Variables,
        entry: &Entry,
        context: &Context,
    ) -> Result<Option<Self>> {
        let Some(path) = path else { return default.map(|text| Self::built_in(text, variables)).transpose() };
        let root = &context.checkout.root;
        let file = match &context.flags.judge.prompt_from {
            None => Text::read(&root.join(path), &path.display().to_string(), YAML_LIMIT_MIB)
                .map_err(|error| entry.error("prompt", format!("{error:#}")))?,
            Some(commit) => {
                let inner = context.checkout.relative(&root.join(path)).unwrap_or(path.display().to_string());
                let bytes = git::run(root, &["cat-file", "blob", "--end-of-options", &format!("{commit}:./{inner}")]);
                let bytes = bytes.with_context(|| format!("cannot read {inner} as it is in `{commit}`"))?;
                Text::from_reader(&bytes[..], &format!("{commit}:{inner}"), YAML_LIMIT_MIB)?
            }
        };
        ensure!(!file.content.trim().is_empty(), "{} is empty; expected a prompt", file.name);
        Self::new(file.name, file.content.replace("\r\n", "\n"), variables).map(Some)
    }

    pub fn built_in(text: &str, variables: &Variables) -> Result<Self> {
        Self::new(BUILT_IN.to_owned(), text.to_owned(), variables)
    }

    pub fn is_built_in(&self) -> bool {
        self.name == BUILT_IN
    }

    /// The same prompt with other text.
    pub fn edited(&self, text: String) -> Result<Self> {
        Self::new(self.name.clone(), text, &self.variables)
    }

    fn new(name: String, text: String, variables: &Variables) -> Result<Self> {
        let template = Template::parse(&text).map_err(|problem| placed(&name, problem))?;
        Ok(Self { name, text, template, variables: variables.clone() })
    }

    /// `facts` is an object. The user's variables fill in only the names that it lacks.
    pub fn fill(&self, mut facts: Value) -> Result<String> {
        for (name, value) in &self.variables {
            if facts.get(name).is_none() {
                facts[name] = value.clone();
            }
        }
        self.template.render(&facts).map_err(|problem| placed(&self.name, problem))
    }
}

fn placed(file: &str, (line, cause): Problem) -> anyhow::Error {
    Misread { location: Location { file: file.to_owned(), line }, cause }.into()
}
