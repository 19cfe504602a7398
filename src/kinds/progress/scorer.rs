//! A progress scorer: writes the questions that it is asked, and reads the scores in its replies.
//!
//! Each question is about a checkpoint, which is the number of a step that is scored, counted from
//! 1.

use anyhow::Result;
use serde_json::{Value, json};

use super::rules::reply::Answer;
use super::rules::scores::Scores;
use super::settings::Settings;
use crate::config::{Context, Entry};
use crate::host::process::Finished;
use crate::llm::judge::{self, CallSettings, Question, Source};
use crate::llm::model::Reply;
use crate::llm::prompt::Prompt;

/// The prompt for a model, if the user gives none.
const DEFAULT_PROMPT: &str = include_str!("../../../drills/progress/prompt.md");

/// The problem that an agent was given, and the steps that it took.
#[derive(Debug, Clone)]
pub struct Trajectory {
    pub problem: String,
    pub steps: Vec<String>,
}

/// The model or the command that scores trajectories, and how it is asked.
pub struct Scorer {
    pub source: Source,
    /// Without a prompt, a command is given the trajectory as JSON.
    pub prompt: Option<Prompt>,
    /// The settings for its calls, such as the cap on them and the use of the cache.
    pub terms: CallSettings,
    /// How many times each checkpoint is scored.
    pub repeats: usize,
}

impl Trajectory {
    /// Returns the JSON that asks a command to score `checkpoints`, showing it only the first
    /// `steps_shown` steps.
    pub fn to_json(&self, steps_shown: usize, checkpoints: &[usize]) -> String {
        json!({
            "problem": self.problem,
            "steps": self.steps[..steps_shown],
            "checkpoints": checkpoints,
        })
        .to_string()
    }

    /// Returns the values for a prompt that asks about `checkpoint`, without any later step.
    fn prompt_values(&self, checkpoint: usize) -> Value {
        let steps: Vec<Value> = self.steps[..checkpoint]
            .iter()
            .zip(1..)
            .map(|(text, number)| json!({"number": number, "text": text}))
            .collect();
        json!({"problem": self.problem, "steps": steps, "checkpoint": checkpoint})
    }
}

impl Scorer {
    /// Builds the scorer from a `progress` guardrail's keys. A model without a `prompt` gets the
    /// built-in one.
    pub fn new(settings: &Settings, entry: &Entry, context: &Context) -> Result<Self> {
        let source = Source::from_keys(&settings.command, &settings.model, Finished::succeeded)
            .and_then(|source| source.ok_or("a progress scorer needs a `command` or a `model`"))
            .map_err(|cause| entry.error("model", cause))?;
        let default_prompt = match source {
            Source::Model(_) => Some(DEFAULT_PROMPT),
            Source::Command(..) => None,
        };
        let prompt = Prompt::load(
            settings.prompt.as_deref(),
            default_prompt,
            &settings.variables,
            entry,
            context,
        )?;
        let terms = CallSettings::new(
            entry,
            context,
            source.is_model(),
            settings.jobs,
            settings.max_calls,
            settings.cache,
        );

        Ok(Self {
            source,
            prompt,
            terms,
            repeats: judge::repeat_count(entry, context, settings.repeats)?,
        })
    }

    /// Returns all the repeats of the question about the first checkpoint, then those about the
    /// second, and so on. No question shows a step after its checkpoint.
    pub fn questions(
        &self,
        trajectory: &Trajectory,
        checkpoints: &[usize],
    ) -> Result<Vec<Question>> {
        let mut questions = Vec::new();
        for &checkpoint in checkpoints {
            let text = match &self.prompt {
                Some(prompt) => prompt.fill(trajectory.prompt_values(checkpoint))?,
                None => trajectory.to_json(checkpoint, &[checkpoint]),
            };
            questions.extend(Question::from(text).repeated(0..self.repeats));
        }
        Ok(questions)
    }

    /// Reads the scores from the replies to [`Self::questions`], which must be in the same order.
    pub fn read_scores(&self, checkpoints: &[usize], replies: &[Reply]) -> Scores {
        let mut per_repeat = vec![Vec::new(); self.repeats];
        for (&checkpoint, repeats) in checkpoints.iter().zip(replies.chunks(self.repeats)) {
            for (scores, reply) in per_repeat.iter_mut().zip(repeats) {
                scores.push(read_answer(reply).score_at(checkpoint));
            }
        }
        Scores::new(checkpoints.to_vec(), per_repeat)
    }
}

/// Reads the scores in one reply. The text of a failed call does not count, even if it holds one.
pub fn read_answer(reply: &Reply) -> Answer {
    if reply.fault.is_some() {
        Answer::Unreadable
    } else {
        Answer::parse(&reply.text)
    }
}
