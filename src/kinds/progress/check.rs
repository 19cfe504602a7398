//! `check progress`: one real trajectory, scored by the configured model or command.

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rules::scores::{self, Scores};
use super::rules::trend::{Classified, Thresholds};
use super::scorer::{Scorer, Settings, Trajectory, answer};
use crate::config::text::Text;
use crate::config::values::Positive;
use crate::config::{Context, Entry, Flags};
use crate::drill::Jobs;
use crate::host::process::Command;
use crate::llm::judge::Judge;

/// Every question repeats the steps before it, so together they grow with the square of the trajectory.
const MAX_ASKED_BYTES: usize = 1 << 30;

#[derive(Deserialize)]
#[serde(expecting = "a trajectory with `problem` and `steps`")]
struct File {
    problem: String,
    /// Text, or any JSON that describes a step.
    steps: Vec<Value>,
    checkpoints: Option<Vec<usize>>,
    repeats: Option<Repeats>,
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Repeats(Positive);

impl TryFrom<f64> for Repeats {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        number
            .to_string()
            .parse()
            .map(Self)
            .map_err(|cause| format!("`repeats`: {cause}, not {number}"))
    }
}

#[derive(Serialize)]
pub struct Scoring {
    #[serde(flatten)]
    pub scores: Scores,
    #[serde(flatten)]
    pub trend: Classified,
    pub notes: Vec<String>,
}

/// The arguments override the file, and the file overrides the config.
pub fn score(
    text: &Text,
    asked: Option<Vec<usize>>,
    command: Option<Command>,
    mut flags: Flags,
) -> Result<Scoring> {
    let file: File = text.json()?;
    let checkpoints = scores::checkpoints(asked.or(file.checkpoints), file.steps.len())
        .map_err(|cause| anyhow!("{}: {cause}", text.name))?;
    flags.judge.repeats = flags
        .judge
        .repeats
        .or(file.repeats.map(|repeats| repeats.0));
    let as_text = |step: &Value| {
        step.as_str()
            .map_or_else(|| format!("{step:#}"), str::to_owned)
    };
    let trajectory = Trajectory {
        problem: file.problem,
        steps: file.steps.iter().map(as_text).collect(),
    };

    let context = Context::at(".".as_ref(), flags)?;
    let entry = context.entry_of_kind("progress");
    ensure!(
        entry.is_some() || command.is_some(),
        "there is no scorer; pass --command, or give a `progress` guardrail in firedrill.yaml a `model` or a `command`"
    );
    let entry = entry.unwrap_or(Entry::implied("progress"));
    let mut settings: Settings = entry.settings()?;
    if command.is_some() {
        (settings.command, settings.model) = (command, None);
    }
    let scorer = Scorer::new(&settings, &entry, &context)?;
    ensure!(
        text.content
            .len()
            .saturating_mul(checkpoints.len() * scorer.repeats)
            / 2
            <= MAX_ASKED_BYTES,
        "{}: the questions would pass the limit of 1 GiB; choose fewer with --checkpoints",
        text.name
    );

    let questions = scorer.questions(&trajectory, &checkpoints)?;
    let judge = Judge::open(&scorer.source, &scorer.terms)?;
    judge.require_room("the trajectory", &questions, "--checkpoints")?;
    let replies = judge.ask_all("checkpoints", &questions, Jobs::default())?;
    let (_, mut notes) = judge.close();
    for (checkpoint, replies) in checkpoints.iter().zip(replies.chunks(scorer.repeats)) {
        if replies
            .iter()
            .all(|reply| answer(reply).at(*checkpoint).is_none())
        {
            let why = replies[0]
                .fault
                .as_ref()
                .map(|fault| format!("{}. {}", fault.why, fault.fix));
            let why = why.unwrap_or("the reply holds no whole number from 1 to 20.".to_owned());
            notes.push(format!("Checkpoint {checkpoint} has no score: {why}"));
        }
    }
    let scores = scorer.scores(&checkpoints, &replies);
    Ok(Scoring {
        trend: Thresholds::USUAL.classify(scores.series()),
        scores,
        notes,
    })
}
