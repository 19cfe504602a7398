//! A prompt for a model or a command: a template, perhaps a system message, and the user's own variables.

pub mod mustache;
mod template;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::judge::Question;
use crate::config::text::{Text, YAML_LIMIT_MIB};
use crate::config::yaml::Misread;
use crate::config::{Context, Entry};
use crate::drill::Location;
use crate::host::secrets;
use crate::text::hash;
use mustache::Problem;
pub use template::Syntax;

const BUILT_IN: &str = "the built-in prompt";

pub type Variables = BTreeMap<String, Value>;

#[derive(Clone)]
pub struct Prompt {
    pub name: String,
    pub text: String,
    pub variables: Variables,
    pub system: Option<Box<Self>>,
    syntax: Syntax,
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
        match path {
            Some(path) => Self::read(("prompt", path), None, variables, entry, context).map(Some),
            None => default
                .map(|text| Self::built_in(text, variables))
                .transpose(),
        }
    }

    /// The file that the guardrail names under `key`.
    pub fn read(
        (key, path): (&str, &Path),
        syntax: Option<Syntax>,
        variables: &Variables,
        entry: &Entry,
        context: &Context,
    ) -> Result<Self> {
        let root = &context.checkout.root;
        let file = match &context.flags.judge.prompt_from {
            None => Text::read(
                &root.join(path),
                &path.display().to_string(),
                YAML_LIMIT_MIB,
            )
            .map_err(|error| entry.error(key, format!("{error:#}")))?,
            Some(commit) => {
                let inner = context
                    .checkout
                    .relative(&root.join(path))
                    .unwrap_or(path.display().to_string());
                Text::in_commit(root, commit, &inner)?
            }
        };
        ensure!(
            !file.content.trim().is_empty(),
            "{} is empty; expected a prompt",
            file.name
        );
        let syntax = syntax.unwrap_or_else(|| Syntax::of(&file.name, &file.content));
        Self::new(
            file.name,
            file.content.replace("\r\n", "\n"),
            syntax,
            variables,
        )
    }

    pub fn built_in(text: &str, variables: &Variables) -> Result<Self> {
        Self::new(
            BUILT_IN.to_owned(),
            text.to_owned(),
            Syntax::Mustache,
            variables,
        )
    }

    pub fn is_built_in(&self) -> bool {
        self.name == BUILT_IN && self.system.is_none()
    }

    /// The same prompt with other text.
    pub fn edited(&self, text: String) -> Result<Self> {
        Ok(Self {
            system: self.system.clone(),
            ..Self::new(self.name.clone(), text, self.syntax, &self.variables)?
        })
    }

    fn new(name: String, text: String, syntax: Syntax, variables: &Variables) -> Result<Self> {
        syntax
            .check(&text)
            .map_err(|problem| placed(&name, problem))?;
        Ok(Self {
            name,
            text,
            syntax,
            system: None,
            variables: variables.clone(),
        })
    }

    /// The system message, if there is one, and then the prompt itself.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        self.system.as_deref().into_iter().chain([self])
    }

    /// Of one prompt without a system message, this is the SHA-256 of its file.
    pub fn digest<'a>(prompts: impl IntoIterator<Item = &'a Self>) -> String {
        hash::of_text(
            String::from_iter(
                prompts
                    .into_iter()
                    .flat_map(Self::parts)
                    .map(|part| part.text.as_str()),
            )
            .as_bytes(),
        )
    }

    /// Refuses a placeholder for one of these facts, or for a variable, that this syntax would leave as it is.
    pub fn require_filled(&self, facts: &[&str]) -> Result<()> {
        let names = Vec::from_iter(
            facts
                .iter()
                .copied()
                .chain(self.variables.keys().map(String::as_str)),
        );
        let unfilled = self.parts().find_map(|part| {
            Some(placed(
                &part.name,
                part.syntax.unfilled(&part.text, &names)?,
            ))
        });
        unfilled.map_or(Ok(()), Err)
    }

    pub fn question(&self, facts: Value) -> Result<Question> {
        let system = self
            .system
            .as_ref()
            .map(|system| system.fill(facts.clone()))
            .transpose()?;
        Ok(Question {
            system: system.unwrap_or_default(),
            text: self.fill(facts)?,
            repeat: 0,
        })
    }

    /// `facts` is an object. The user's variables fill in only the names that it lacks.
    pub fn fill(&self, mut facts: Value) -> Result<String> {
        for (name, value) in &self.variables {
            if facts.get(name).is_none() {
                facts[name] = value.clone();
            }
        }
        // A template may escape or shorten a value, after which a secret in it could not be recognised.
        secrets::disguise_json(&mut facts);
        self.syntax
            .render(&self.text, &facts)
            .map_err(|problem| placed(&self.name, problem))
    }
}

fn placed(file: &str, (line, cause): Problem) -> anyhow::Error {
    Misread {
        location: Location {
            file: file.to_owned(),
            line,
        },
        cause,
    }
    .into()
}
