//! A progress scorer: its settings, the questions that it is asked, and the scores in its replies.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rules::reply::Answer;
use super::rules::scores::Scores;
use crate::config::values::Positive;
use crate::config::{Context, Entry};
use crate::host::process::{Command, Finished};
use crate::llm::judge::{self, Question, Source, Terms};
use crate::llm::model::{Model, Reply};
use crate::llm::prompt::Prompt;

const DEFAULT_PROMPT: &str = include_str!("../../../drills/progress/prompt.md");

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub command: Option<Command>,
    pub model: Option<Model>,
    prompt: Option<PathBuf>,
    variables: BTreeMap<String, Value>,
    repeats: Option<Positive>,
    jobs: Option<Positive>,
    max_calls: Option<Positive>,
    cache: Option<bool>,
}

#[derive(Debug, Clone)]
pub struct Trajectory {
    pub problem: String,
    pub steps: Vec<String>,
}

pub struct Scorer {
    pub source: Source,
    /// Without one, a command is given the case as JSON.
    pub prompt: Option<Prompt>,
    pub terms: Terms,
    pub repeats: usize,
}

impl Trajectory {
    /// The case as a command reads it, with the first `shown` steps.
    pub fn as_json(&self, shown: usize, checkpoints: &[usize]) -> String {
        json!({"problem": self.problem, "steps": self.steps[..shown], "checkpoints": checkpoints})
            .to_string()
    }
}

pub fn answer(reply: &Reply) -> Answer {
    if reply.fault.is_some() {
        Answer::Unreadable
    } else {
        Answer::of(&reply.text)
    }
}

impl Scorer {
    pub(super) fn new(settings: &Settings, entry: &Entry, context: &Context) -> Result<Self> {
        let source = Source::of(&settings.command, &settings.model, Finished::succeeded)
            .and_then(|source| source.ok_or("a progress scorer needs a `command` or a `model`"))
            .map_err(|cause| entry.error("model", cause))?;
        let default = source.is_model().then_some(DEFAULT_PROMPT);
        Ok(Self {
            prompt: Prompt::load(
                settings.prompt.as_deref(),
                default,
                &settings.variables,
                entry,
                context,
            )?,
            terms: Terms::new(
                entry,
                context,
                source.is_model(),
                settings.jobs,
                settings.max_calls,
                settings.cache,
            ),
            repeats: judge::repeats(entry, context, settings.repeats)?,
            source,
        })
    }

    /// Each checkpoint's repeats, one after another. No question holds a step after its checkpoint.
    pub fn questions(
        &self,
        trajectory: &Trajectory,
        checkpoints: &[usize],
    ) -> Result<Vec<Question>> {
        let mut questions = Vec::new();
        for &checkpoint in checkpoints {
            let text = match &self.prompt {
                None => trajectory.as_json(checkpoint, &[checkpoint]),
                Some(prompt) => {
                    let steps = trajectory.steps[..checkpoint].iter().zip(1..);
                    let steps: Vec<Value> = steps
                        .map(|(text, number)| json!({"number": number, "text": text}))
                        .collect();
                    prompt.fill(json!({"problem": trajectory.problem, "steps": steps, "checkpoint": checkpoint}))?
                }
            };
            questions.extend(Question::from(text).repeated(0..self.repeats));
        }
        Ok(questions)
    }

    /// From the replies to [`Self::questions`].
    pub fn scores(&self, checkpoints: &[usize], replies: &[Reply]) -> Scores {
        let repeat = |repeat: usize| {
            let asked = checkpoints.iter().zip(replies.chunks(self.repeats));
            asked
                .map(|(checkpoint, replies)| answer(&replies[repeat]).at(*checkpoint))
                .collect()
        };
        Scores::new(
            checkpoints.to_vec(),
            (0..self.repeats).map(repeat).collect(),
        )
    }
}
