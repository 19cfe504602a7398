//! The keys of a `risk` guardrail, and how they resolve to a judge and a prompt.
//!
//! A judge is a model or a command that rates a change's risk. Without one, the built-in rubric, a
//! fixed set of rules, does the rating.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::failsafe::Pipeline;
use super::prompt::{CHANGE_ONLY_PROMPT, DEFAULT_PROMPT};
use super::rubric::Rubric;
use crate::config::values::{Fraction, Positive};
use crate::config::{Context, Entry};
use crate::host::process::{Command, Finished};
use crate::llm::judge::{CallSettings, Source};
use crate::llm::model::{Model, Tool};
use crate::llm::prompt::{Prompt, Syntax, Variables};
use crate::llm::reply::Reading;
use crate::llm::reply::rule::ReplyRule;
use crate::results::judging::MinimumRates;

/// A judge that rates a change LOW, MEDIUM or CRITICAL. With neither `command` nor `model`, the
/// built-in rubric is drilled.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// A program that reads the prompt on stdin and prints its reply. Without a `prompt` it reads
    /// the change as JSON.
    pub command: Option<Command>,
    /// The model to ask. Without a `prompt` it gets the built-in one.
    pub model: Option<Model>,
    /// A file with the prompt's template.
    pub prompt: Option<PathBuf>,
    /// A file with the system message, which is a template too.
    pub system: Option<PathBuf>,
    /// The template language of `prompt` and `system`, if their text does not show it.
    pub template: Option<Syntax>,
    /// How to read the answer of a judge that does not print a line such as `Verdict: MEDIUM`.
    pub reply: Option<ReplyRule>,
    /// The share of faults that the judge must catch. The default is 1.
    pub min_sensitivity: Option<Fraction>,
    /// The share of twins that the judge must allow. The default is 1.
    pub min_specificity: Option<Fraction>,
    /// More values for the templates.
    pub variables: Variables,
    /// How many times each case is asked: 1 by default, and at most 100.
    pub repeats: Option<Positive>,
    /// How many calls run at once: by default 4 for a model and 1 for a command.
    pub jobs: Option<Positive>,
    /// The cap on calls, retries included. The default is 1,000.
    pub max_calls: Option<Positive>,
    /// With `false`, cached replies are neither read nor written.
    pub cache: Option<bool>,
    /// The thresholds and patterns of the built-in rubric.
    pub rubric: Rubric,
    /// Text that `check risk` puts before its label, such as `review:`.
    pub label_prefix: String,
    /// A command for the fail-safe drills, which must escalate a change when its model fails.
    pub pipeline: Option<Pipeline>,
}

impl Settings {
    /// Reads the guardrail's keys. With `--prompt-from`, the keys that make up the prompt come from
    /// the config in that commit, if it names a prompt.
    pub fn load(entry: &Entry, context: &Context) -> Result<Self> {
        let current: Self = entry.settings()?;
        let Some(commit) = &context.flags.judge.prompt_from else {
            return Ok(current);
        };

        if let Some(old_entry) = context.entry_in_commit(commit, entry)
            && let Ok(old) = old_entry.settings::<Self>()
            && old.has_prompt_file()
        {
            return Ok(Self {
                prompt: old.prompt,
                system: old.system,
                template: old.template,
                variables: old.variables,
                reply: old.reply,
                ..current
            });
        }
        if !current.has_prompt_file() {
            return Err(entry.error("", "there is no `prompt` file to take from another commit"));
        }
        Ok(current)
    }

    fn has_prompt_file(&self) -> bool {
        self.prompt.is_some() || self.system.is_some()
    }

    /// Returns the model or the command that is the judge, or `None` for the built-in rubric.
    pub fn source(&self) -> Result<Option<Source>, &'static str> {
        let model = self.model_with_tool();
        match self.reply {
            Some(_) => Source::from_keys(&self.command, &model, answered_in_own_words),
            None => Source::from_keys(&self.command, &model, exit_code_fits_verdict),
        }
    }

    /// Like [`Self::source`], but also fails on keys that the built-in rubric would silently
    /// ignore.
    pub fn checked_source(&self, entry: &Entry) -> Result<Option<Source>> {
        let source = self.source().map_err(|cause| entry.error("model", cause))?;
        if source.is_none() && self.reply.is_some() {
            let cause = "a `reply` needs a `model` or a `command` whose answers it describes";
            return Err(entry.error("reply", cause));
        }
        if source.is_none() && self.has_prompt_file() {
            let cause = "a `prompt` needs a `model` or a `command` to read it";
            return Err(entry.error("prompt", cause));
        }
        Ok(source)
    }

    /// Returns the `model`, which is offered the tool that `reply` names, if it names one.
    pub fn model_with_tool(&self) -> Option<Model> {
        let mut model = self.model.clone()?;
        if let Some(rule) = &self.reply
            && let Some(name) = &rule.tool
        {
            model.tool = Some(Tool {
                name: name.clone(),
                schema: rule.tool_schema(),
            });
        }
        Some(model)
    }

    /// Loads the prompt and the system message, and checks that they show the change. The result
    /// is `None` if there is neither a file nor a model, so that no prompt is needed.
    pub fn prompt(&self, entry: &Entry, context: &Context) -> Result<Option<Prompt>> {
        let mut prompt = if let Some(path) = &self.prompt {
            self.read_template("prompt", path, entry, context)?
        } else if self.system.is_some() {
            Prompt::built_in(CHANGE_ONLY_PROMPT, &self.variables)?
        } else if self.model.is_some() {
            Prompt::built_in(DEFAULT_PROMPT, &self.variables)?
        } else {
            return Ok(None);
        };
        if let Some(path) = &self.system {
            prompt.system = Some(Box::new(
                self.read_template("system", path, entry, context)?,
            ));
        }
        prompt.require_change()?;
        Ok(Some(prompt))
    }

    /// Reads the template file at `path`, which the config gives under `key`.
    fn read_template(
        &self,
        key: &str,
        path: &Path,
        entry: &Entry,
        context: &Context,
    ) -> Result<Prompt> {
        Prompt::read(key, path, self.template, &self.variables, entry, context)
    }

    /// Returns the limits on calls to the judge.
    pub fn terms(&self, entry: &Entry, context: &Context) -> CallSettings {
        let is_model = self.model.is_some();
        CallSettings::new(
            entry,
            context,
            is_model,
            self.jobs,
            self.max_calls,
            self.cache,
        )
    }

    /// Returns the shares of risky changes that the judge must catch, and of harmless ones that it
    /// must allow.
    pub fn bars(&self) -> MinimumRates {
        MinimumRates {
            min_sensitivity: rate_below_one(self.min_sensitivity),
            min_specificity: rate_below_one(self.min_specificity),
        }
    }
}

/// Reads a judge's reply by its `reply` rule, or in our own format if it has none.
pub fn read_reply(rule: Option<&ReplyRule>, reply: &str) -> Reading {
    match rule {
        Some(rule) => rule.read(reply),
        None => Reading::parse(reply),
    }
}

/// Returns the rate if it is set and below 1. A rate of 1 asks for every answer to be right, as no
/// rate at all does.
fn rate_below_one(rate: Option<Fraction>) -> Option<f64> {
    rate.map(|rate| rate.0).filter(|rate| *rate < 1.0)
}

/// Whether a command exited with 0, or with the code that `check risk` gives for the verdict that
/// it printed: 1 for MEDIUM and 2 for CRITICAL.
fn exit_code_fits_verdict(run: &Finished) -> bool {
    if run.succeeded() {
        return true;
    }
    let level = Reading::parse(&run.stdout).level();
    level.is_ok_and(|level| run.ending.exit_code() == Ok(level as i32))
}

/// Whether a command that has a `reply` rule gave an answer. We do not know its exit codes, so 1
/// and 2 count as well as 0, provided that it printed something.
fn answered_in_own_words(run: &Finished) -> bool {
    run.succeeded()
        || (matches!(run.ending.exit_code(), Ok(1 | 2)) && !run.stdout.trim().is_empty())
}
