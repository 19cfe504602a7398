//! The config keys of a `progress` guardrail.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::values::Positive;
use crate::host::process::Command;
use crate::llm::model::Model;
use crate::llm::prompt::Variables;

/// A scorer that tells a loop, on a scale from 1 to 20, whether its agent is getting anywhere.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// A program that reads an agent's steps on stdin and prints a score from 1 to 20 (required,
    /// unless there is a `model`).
    pub command: Option<Command>,
    /// The model to ask for the scores (required, unless there is a `command`).
    pub model: Option<Model>,
    /// A file with the prompt's template, which may use `problem`, `steps` and `checkpoint`
    /// (default: a built-in sceptical prompt for a model, and the steps as JSON for a command).
    pub prompt: Option<PathBuf>,
    /// More values for the template (default: none).
    pub variables: Variables,
    /// How many times each checkpoint is scored, up to 100, with the mean as its score (default:
    /// 1).
    pub repeats: Option<Positive>,
    /// How many calls run at once, up to 64 (default: 4 for a model, and 1 for a command).
    pub jobs: Option<Positive>,
    /// The cap on calls, retries included (default: 1,000).
    pub max_calls: Option<Positive>,
    /// Whether replies are read from and written to the cache (default: `true`).
    pub cache: Option<bool>,
}
