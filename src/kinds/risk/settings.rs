//! The keys of a `risk` guardrail, and the judge that they describe.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::failsafe::Pipeline;
use super::prompt::{DEFAULT, ONLY_THE_CHANGE};
use super::rubric::Rubric;
use crate::config::values::{Fraction, Positive};
use crate::config::{Context, Entry};
use crate::host::process::{Command, Finished};
use crate::llm::judge::{Source, Terms};
use crate::llm::model::Model;
use crate::llm::prompt::{Prompt, Syntax};
use crate::llm::reply::Reading;
use crate::llm::reply::rule::Rule;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub command: Option<Command>,
    pub model: Option<Model>,
    pub prompt: Option<PathBuf>,
    /// A file with the system message, which is a template too.
    pub system: Option<PathBuf>,
    /// How both are written, where their text does not show it.
    pub template: Option<Syntax>,
    pub reply: Option<Rule>,
    pub min_sensitivity: Option<Fraction>,
    pub min_specificity: Option<Fraction>,
    pub variables: BTreeMap<String, serde_json::Value>,
    pub repeats: Option<Positive>,
    pub jobs: Option<Positive>,
    pub max_calls: Option<Positive>,
    pub cache: Option<bool>,
    pub rubric: Rubric,
    pub label_prefix: String,
    pub pipeline: Option<Pipeline>,
}

impl Settings {
    /// With `--prompt-from`, all that makes up the prompt is as the config has it in that commit.
    pub fn of(entry: &Entry, context: &Context) -> Result<Self> {
        let today: Self = entry.settings()?;
        let Some(commit) = &context.flags.judge.prompt_from else {
            return Ok(today);
        };
        let has_prompt = |settings: &Self| settings.prompt.is_some() || settings.system.is_some();
        match context
            .entry_in(commit, entry)
            .and_then(|then| then.settings().ok())
            .filter(has_prompt)
        {
            Some(Self {
                prompt,
                system,
                template,
                variables,
                reply,
                ..
            }) => Ok(Self {
                prompt,
                system,
                template,
                variables,
                reply,
                ..today
            }),
            None if has_prompt(&today) => Ok(today),
            None => Err(entry.error("", "there is no `prompt` file to take from another commit")),
        }
    }

    /// `None` for the built-in rubric.
    pub fn judge(&self) -> Result<Option<Source>, &'static str> {
        Source::of(
            &self.command,
            &self.model(),
            if self.reply.is_some() {
                has_answered
            } else {
                ended_well
            },
        )
    }

    /// The same, and refuses keys that the built-in rubric would leave unused.
    pub fn source(&self, entry: &Entry) -> Result<Option<Source>> {
        match self.judge().map_err(|cause| entry.error("model", cause))? {
            None if self.reply.is_some() => Err(entry.error(
                "reply",
                "a `reply` needs a `model` or a `command` to give it",
            )),
            None if self.prompt.is_some() || self.system.is_some() => Err(entry.error(
                "prompt",
                "a `prompt` needs a `model` or a `command` to read it",
            )),
            source => Ok(source),
        }
    }

    /// With the tool that `reply` names.
    pub fn model(&self) -> Option<Model> {
        let mut model = self.model.clone()?;
        model.tool = self
            .reply
            .as_ref()
            .and_then(|rule| Some((rule.tool.clone()?, rule.arguments())));
        Some(model)
    }

    pub fn prompt(&self, entry: &Entry, context: &Context) -> Result<Option<Prompt>> {
        let read = |key, path: &PathBuf| {
            Prompt::read((key, path), self.template, &self.variables, entry, context)
        };
        let mut prompt = match (&self.prompt, &self.system, &self.model) {
            (Some(path), ..) => read("prompt", path)?,
            (None, Some(_), _) => Prompt::built_in(ONLY_THE_CHANGE, &self.variables)?,
            (None, None, Some(_)) => Prompt::built_in(DEFAULT, &self.variables)?,
            (None, None, None) => return Ok(None),
        };
        prompt.system = self
            .system
            .as_ref()
            .map(|path| read("system", path).map(Box::new))
            .transpose()?;
        prompt.require_change()?;
        Ok(Some(prompt))
    }

    pub fn terms(&self, entry: &Entry, context: &Context) -> Terms {
        Terms::new(
            entry,
            context,
            self.model.is_some(),
            self.jobs,
            self.max_calls,
            self.cache,
        )
    }
}

/// Exit 0, or the code that `check risk` gives for the verdict that was printed.
fn ended_well(run: &Finished) -> bool {
    run.succeeded()
        || Reading::of(&run.stdout)
            .level()
            .is_ok_and(|level| run.ending.exit_code() == Ok(level as i32))
}

/// A judge with words of its own may also refuse by its exit code.
fn has_answered(run: &Finished) -> bool {
    run.succeeded()
        || (matches!(run.ending.exit_code(), Ok(1 | 2)) && !run.stdout.trim().is_empty())
}

pub fn read(rule: Option<&Rule>, reply: &str) -> Reading {
    rule.map_or_else(|| Reading::of(reply), |rule| rule.read(reply))
}
