//! The keys of a `risk` guardrail, and the judge that they describe.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::failsafe::Pipeline;
use super::judge::{Source, Terms};
use super::prompt::Prompt;
use crate::config::Entry;
use crate::config::text::{Text, YAML_LIMIT_MIB};
use crate::config::values::Positive;
use crate::guardrails::Context;
use crate::host::git;
use crate::host::model::Model;
use crate::host::process::{Command, Ending, Finished};
use crate::rules::judging::reply::Reading;
use crate::rules::judging::rubric::Rubric;

const MAX_REPEATS: usize = 100;
const MAX_CONCURRENCY: usize = 64;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub command: Option<Command>,
    pub model: Option<Model>,
    prompt: Option<PathBuf>,
    variables: BTreeMap<String, serde_json::Value>,
    repeats: Option<Positive>,
    concurrency: Option<Positive>,
    max_calls: Option<Positive>,
    cache: Option<bool>,
    pub rubric: Rubric,
    pub label_prefix: String,
    pub pipeline: Option<Pipeline>,
}

impl Settings {
    /// `None` for the built-in rubric.
    pub fn source(&self, entry: &Entry) -> Result<Option<Source>> {
        match (&self.command, &self.model, &self.prompt) {
            (Some(_), Some(_), _) => Err(entry.error("model", "a judge is a `command` or a `model`, not both")),
            (None, None, Some(_)) => Err(entry.error("prompt", "a `prompt` needs a `model` or a `command` to read it")),
            (Some(command), ..) => Ok(Some(Source::Command(command.clone(), ended_well))),
            (None, model, _) => Ok(model.clone().map(Source::Model)),
        }
    }

    pub fn prompt(&self, entry: &Entry, context: &Context) -> Result<Option<Prompt>> {
        let root = &context.checkout.root;
        let text = match (&self.prompt, &context.flags.judge.prompt_from) {
            (None, Some(_)) => return Err(entry.error("", "there is no `prompt` file to take from another commit")),
            (None, None) if self.model.is_none() => return Ok(None),
            (None, None) => None,
            (Some(path), None) => {
                let text = Text::read(&root.join(path), &path.display().to_string(), YAML_LIMIT_MIB);
                Some(text.map_err(|error| entry.error("prompt", format!("{error:#}")))?)
            }
            (Some(path), Some(commit)) => {
                let inner = context.checkout.relative(&root.join(path)).unwrap_or(path.display().to_string());
                let bytes = git::run(root, &["cat-file", "blob", "--end-of-options", &format!("{commit}:./{inner}")]);
                let bytes = bytes.with_context(|| format!("cannot read {inner} as it is in `{commit}`"))?;
                Some(Text::from_reader(&bytes[..], &format!("{commit}:{inner}"), YAML_LIMIT_MIB)?)
            }
        };
        Prompt::new(text, &self.variables).map(Some)
    }

    pub fn repeats(&self, entry: &Entry, context: &Context) -> Result<usize> {
        match context.flags.judge.repeats.or(self.repeats).map_or(1, |repeats| repeats.0) {
            repeats @ ..=MAX_REPEATS => Ok(repeats),
            _ => Err(entry.error("repeats", format!("`repeats` is past the limit of {MAX_REPEATS}"))),
        }
    }

    pub fn terms(&self, entry: &Entry, context: &Context) -> Terms {
        let flags = &context.flags;
        let usual = if self.model.is_some() { 4 } else { 1 };
        Terms {
            checkout: context.checkout.clone(),
            recipe: context.recipe(entry),
            concurrency: flags.jobs.or(self.concurrency).map_or(usual, |jobs| jobs.0).min(MAX_CONCURRENCY),
            max_calls: flags.judge.max_calls.or(self.max_calls).map_or(1000, |calls| calls.0),
            use_cache: self.cache != Some(false) && !flags.no_cache && !flags.plain,
        }
    }
}

/// Exit 0, or the code that `check risk` gives for the verdict that was printed.
fn ended_well(run: &Finished) -> bool {
    run.succeeded() || Reading::of(&run.stdout).level().is_ok_and(|level| run.ending == Ending::Exited(level as i32))
}
