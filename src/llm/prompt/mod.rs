//! Loads a prompt template, checks it, and fills it in to make a question for a model or a command.

mod dollar;
mod jinja;
pub mod mustache;
mod syntax;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::judge::Question;
use crate::config::text::{MAX_TEXT_MIB, Text};
use crate::config::yaml::FileError;
use crate::config::{Context, Entry};
use crate::drill::Location;
use crate::host::secrets;
use crate::text::hash;
use mustache::TemplateError;
pub use syntax::Syntax;

/// What messages call a prompt that comes with firedrill, in place of a file name.
const BUILT_IN_NAME: &str = "the built-in prompt";

/// The guardrail's `variables` key: values of the user's own that a template may show.
pub type Variables = BTreeMap<String, Value>;

/// A template whose syntax has been checked, and perhaps a system message to go with it.
#[derive(Clone)]
pub struct Prompt {
    /// The template's file, as messages name it.
    pub name: String,
    /// The template, before it is filled in.
    pub text: String,
    pub variables: Variables,
    /// The system message, which is a template too.
    pub system: Option<Box<Self>>,
    syntax: Syntax,
    is_from_file: bool,
}

impl Prompt {
    /// Reads the file at `path`, which the guardrail's `prompt` key gave. Without a path, this
    /// returns the built-in template `default`, if there is one.
    pub fn load(
        path: Option<&Path>,
        default: Option<&str>,
        variables: &Variables,
        entry: &Entry,
        context: &Context,
    ) -> Result<Option<Self>> {
        let prompt = match (path, default) {
            (Some(path), _) => Self::read("prompt", path, None, variables, entry, context)?,
            (None, Some(text)) => Self::built_in(text, variables)?,
            (None, None) => return Ok(None),
        };
        Ok(Some(prompt))
    }

    /// Reads the template at `path`, which the guardrail gave under `key`. Without a `syntax`, it
    /// is detected from the file's name and text.
    pub fn read(
        key: &str,
        path: &Path,
        syntax: Option<Syntax>,
        variables: &Variables,
        entry: &Entry,
        context: &Context,
    ) -> Result<Self> {
        let file = read_file(key, path, entry, context)?;
        ensure!(
            !file.content.trim().is_empty(),
            "{} is empty; expected a prompt",
            file.name
        );
        let prompt = Self {
            syntax: syntax.unwrap_or_else(|| Syntax::detect(&file.name, &file.content)),
            text: file.content.replace("\r\n", "\n"),
            name: file.name,
            variables: variables.clone(),
            system: None,
            is_from_file: true,
        };
        prompt.checked()
    }

    /// Makes a prompt from one of firedrill's own Mustache templates.
    pub fn built_in(text: &str, variables: &Variables) -> Result<Self> {
        let prompt = Self {
            name: BUILT_IN_NAME.to_owned(),
            text: text.to_owned(),
            variables: variables.clone(),
            system: None,
            syntax: Syntax::Mustache,
            is_from_file: false,
        };
        prompt.checked()
    }

    /// Whether the user wrote neither the prompt nor a system message.
    pub fn is_built_in(&self) -> bool {
        !self.is_from_file && self.system.is_none()
    }

    /// Returns a copy with another template, or an error if that template does not parse.
    pub fn with_text(&self, text: String) -> Result<Self> {
        let prompt = Self {
            text,
            ..self.clone()
        };
        prompt.checked()
    }

    /// Returns the system message, if there is one, and then the prompt itself.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        self.system.as_deref().into_iter().chain([self])
    }

    /// Returns a hash of the templates of all these prompts. For one prompt without a system
    /// message, that is the SHA-256 of its text.
    pub fn digest<'a>(prompts: impl IntoIterator<Item = &'a Self>) -> String {
        let templates: String = prompts
            .into_iter()
            .flat_map(Self::parts)
            .map(|part| part.text.as_str())
            .collect();
        hash::of_text(templates.as_bytes())
    }

    /// Fails if the placeholder for one of `fact_names` (the values that firedrill supplies, such
    /// as `diff`), or for one of the user's variables, is written in another syntax than the
    /// template's, and so would be sent unfilled.
    pub fn require_filled(&self, fact_names: &[&str]) -> Result<()> {
        let mut names = fact_names.to_vec();
        names.extend(self.variables.keys().map(String::as_str));
        for part in self.parts() {
            part.syntax
                .check_placeholders(&part.text, &names)
                .map_err(|error| part.located(error))?;
        }
        Ok(())
    }

    /// Fills in both the system message and the prompt with `facts`, as [`Self::fill`] does.
    pub fn question(&self, facts: Value) -> Result<Question> {
        let system = match &self.system {
            Some(system) => system.fill(facts.clone())?,
            None => String::new(),
        };
        Ok(Question {
            system,
            text: self.fill(facts)?,
            repeat: 0,
        })
    }

    /// Fills in the template, without the system message, from the JSON object `facts`. The user's
    /// variables supply only the names that it lacks. Secrets are overwritten.
    pub fn fill(&self, mut facts: Value) -> Result<String> {
        for (name, value) in &self.variables {
            if facts.get(name).is_none() {
                facts[name] = value.clone();
            }
        }
        // This comes first because a template may escape or shorten a value, after which a secret
        // in it could not be recognised.
        secrets::disguise_json(&mut facts);

        self.syntax
            .render(&self.text, &facts)
            .map_err(|error| self.located(error))
    }

    /// Returns the prompt if its template parses.
    fn checked(self) -> Result<Self> {
        match self.syntax.check(&self.text) {
            Ok(()) => Ok(self),
            Err(error) => Err(self.located(error)),
        }
    }

    /// Turns a mistake in the template into an error that names its file and line.
    fn located(&self, error: TemplateError) -> anyhow::Error {
        let misread = FileError {
            location: Location {
                file: self.name.clone(),
                line: error.line,
            },
            cause: error.cause,
        };
        misread.into()
    }
}

/// Reads a template from the working tree, or from the commit that `--prompt-from` names.
fn read_file(key: &str, path: &Path, entry: &Entry, context: &Context) -> Result<Text> {
    let root = &context.checkout.root;
    let full_path = root.join(path);
    let name = path.display().to_string();
    match &context.flags.judge.prompt_from {
        None => Text::read(&full_path, &name, MAX_TEXT_MIB)
            .map_err(|error| entry.error(key, format!("{error:#}"))),
        Some(commit) => {
            let relative_path = context.checkout.relative(&full_path).unwrap_or(name);
            Text::read_from_commit(root, commit, &relative_path)
        }
    }
}
