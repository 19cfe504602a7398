//! The keys of a `risk` guardrail, and the judge that they describe.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::failsafe::Pipeline;
use super::rubric::Rubric;
use crate::config::values::Positive;
use crate::config::{Context, Entry};
use crate::host::process::{Command, Finished};
use crate::llm::judge::{Source, Terms};
use crate::llm::model::Model;
use crate::llm::prompt::Prompt;
use crate::llm::reply::Reading;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub command: Option<Command>,
    pub model: Option<Model>,
    prompt: Option<PathBuf>,
    variables: BTreeMap<String, serde_json::Value>,
    pub repeats: Option<Positive>,
    jobs: Option<Positive>,
    max_calls: Option<Positive>,
    cache: Option<bool>,
    pub rubric: Rubric,
    pub label_prefix: String,
    pub pipeline: Option<Pipeline>,
}

impl Settings {
    /// `None` for the built-in rubric.
    pub fn source(&self, entry: &Entry) -> Result<Option<Source>> {
        match Source::of(&self.command, &self.model, ended_well).map_err(|cause| entry.error("model", cause))? {
            None if self.prompt.is_some() => {
                Err(entry.error("prompt", "a `prompt` needs a `model` or a `command` to read it"))
            }
            source => Ok(source),
        }
    }

    pub fn prompt(&self, entry: &Entry, context: &Context) -> Result<Option<Prompt>> {
        if self.prompt.is_none() && context.flags.judge.prompt_from.is_some() {
            return Err(entry.error("", "there is no `prompt` file to take from another commit"));
        }
        let default = self.model.as_ref().map(|_| super::prompt::DEFAULT);
        Prompt::load(self.prompt.as_deref(), default, &self.variables, entry, context)
    }

    pub fn terms(&self, entry: &Entry, context: &Context) -> Terms {
        Terms::new(entry, context, self.model.is_some(), self.jobs, self.max_calls, self.cache)
    }
}

/// Exit 0, or the code that `check risk` gives for the verdict that was printed.
pub fn ended_well(run: &Finished) -> bool {
    run.succeeded() || Reading::of(&run.stdout).level().is_ok_and(|level| run.ending.exit_code() == Ok(level as i32))
}
