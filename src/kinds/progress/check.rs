//! The work of `check progress`: has the configured model or command score one real trajectory.
//!
//! A trajectory is the list of steps that an agent took, and a checkpoint is a step at which its
//! progress is scored.

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rules::scores::{Scores, choose_checkpoints};
use super::rules::trend::{Classification, Thresholds};
use super::scorer::{Scorer, Trajectory};
use super::settings::Settings;
use crate::config::text::Text;
use crate::config::values::Positive;
use crate::config::{Context, Entry, Flags};
use crate::drill::Jobs;
use crate::host::process::Command;
use crate::llm::judge::Judge;
use crate::llm::model::Reply;

/// The limit on the size of all the questions together. Each repeats the steps before its
/// checkpoint, so they grow with the square of the trajectory's length.
const MAX_QUESTION_BYTES: usize = 1 << 30;

/// The JSON file that the user passes.
#[derive(Deserialize)]
#[serde(expecting = "a trajectory with `problem` and `steps`")]
struct TrajectoryFile {
    problem: String,
    /// Each is text, or any JSON that describes a step.
    steps: Vec<Value>,
    /// The steps to score, counted from 1.
    checkpoints: Option<Vec<usize>>,
    repeats: Option<Repeats>,
}

/// A positive whole number. It is read as a float, so that `3.0` is accepted, and the error for
/// `2.5` or `-1` names the key.
#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Repeats(Positive);

impl TryFrom<f64> for Repeats {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        match number.to_string().parse() {
            Ok(repeats) => Ok(Self(repeats)),
            Err(cause) => Err(format!("`repeats`: {cause}, not {number}")),
        }
    }
}

/// A trajectory's scores and their trend, as `check progress --json` prints them.
#[derive(Serialize)]
pub struct Scoring {
    #[serde(flatten)]
    pub scores: Scores,
    #[serde(flatten)]
    pub trend: Classification,
    /// Remarks for the user, such as why a checkpoint has no score.
    pub notes: Vec<String>,
}

/// Scores the trajectory that `text` holds as JSON.
///
/// `checkpoints`, `command` and `flags` come from the command line. They override the file, and the
/// file overrides the config.
pub fn score(
    text: &Text,
    checkpoints: Option<Vec<usize>>,
    command: Option<Command>,
    mut flags: Flags,
) -> Result<Scoring> {
    let file: TrajectoryFile = text.json()?;
    let checkpoints = choose_checkpoints(checkpoints.or(file.checkpoints), file.steps.len())
        .map_err(|cause| anyhow!("{}: {cause}", text.name))?;
    let repeats_in_file = file.repeats.map(|Repeats(repeats)| repeats);
    flags.judge.repeats = flags.judge.repeats.or(repeats_in_file);
    let trajectory = Trajectory {
        problem: file.problem,
        steps: file.steps.into_iter().map(step_as_text).collect(),
    };

    let scorer = load_scorer(command, flags)?;
    check_size(text, checkpoints.len() * scorer.repeats)?;
    let questions = scorer.questions(&trajectory, &checkpoints)?;
    let judge = Judge::open(&scorer.source, &scorer.terms)?;
    judge.require_within_cap("the trajectory", &questions, "--checkpoints")?;
    let replies = judge.ask_all("checkpoints", &questions, Jobs::default())?;
    let (_usage, mut notes) = judge.close();

    let scores = scorer.read_scores(&checkpoints, &replies);
    for (index, repeats) in replies.chunks(scorer.repeats).enumerate() {
        if scores.scores[index].is_none() {
            notes.push(missing_score_note(checkpoints[index], &repeats[0]));
        }
    }
    Ok(Scoring {
        trend: Thresholds::DEFAULT.classify(scores.series()),
        scores,
        notes,
    })
}

/// Returns a string as it is, and any other step as indented JSON.
fn step_as_text(step: Value) -> String {
    match step {
        Value::String(text) => text,
        other => format!("{other:#}"),
    }
}

/// Builds the scorer of the config's first `progress` guardrail. A `command` replaces that
/// guardrail's command or model, and needs no config.
fn load_scorer(command: Option<Command>, flags: Flags) -> Result<Scorer> {
    let context = Context::open(".".as_ref(), flags)?;
    let entry = match context.entry_of_kind("progress") {
        Some(entry) => entry,
        None if command.is_some() => Entry::implied("progress"),
        None => bail!(
            "there is no scorer; pass --command, or give a `progress` guardrail in firedrill.yaml \
             a `model` or a `command`"
        ),
    };

    let mut settings: Settings = entry.settings()?;
    if command.is_some() {
        settings.command = command;
        settings.model = None;
    }
    Scorer::new(&settings, &entry, &context)
}

/// Fails if this many questions about the trajectory in `text` would be too large together.
fn check_size(text: &Text, question_count: usize) -> Result<()> {
    // On average, a question shows half of the steps.
    let estimated_bytes = text.content.len().saturating_mul(question_count) / 2;
    ensure!(
        estimated_bytes <= MAX_QUESTION_BYTES,
        "{}: the prompts together would pass the limit of 1 GiB; score fewer steps with \
         --checkpoints",
        text.name
    );
    Ok(())
}

/// Explains why a checkpoint has no score, from one of the replies about it.
fn missing_score_note(checkpoint: usize, reply: &Reply) -> String {
    let why = match &reply.fault {
        Some(fault) => format!("{}. {}", fault.why, fault.fix),
        None => "the reply holds no whole number from 1 to 20.".to_owned(),
    };
    format!("Checkpoint {checkpoint} has no score: {why}")
}
