//! `firedrill check progress`: has a scorer (a model or a command) rate how close an agent was to
//! solving its problem at several of its steps, the checkpoints, and prints the scores with their
//! trend.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::printing::{print, print_json, print_note};
use crate::config::judge_flags::JudgeFlags;
use crate::config::text::Text;
use crate::config::values::Positive;
use crate::config::{Flags, SandboxFlags};
use crate::host::process::Command;
use crate::kinds::progress::check::{Scoring, score};
use crate::kinds::progress::rules::trend::format_scores;
use crate::results::Exit;

#[derive(clap::Args)]
pub struct CheckProgress {
    /// The agent's trajectory as JSON, with `problem` and `steps`; - is stdin
    file: PathBuf,
    /// The steps to score, counted from 1 [default: all but the first and the last]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    checkpoints: Option<Vec<usize>>,
    /// How many times each checkpoint is scored [default: 1]
    #[arg(long, value_name = "N")]
    repeats: Option<Positive>,
    /// Score with this command instead of the configured scorer
    #[arg(long, value_name = "CMD")]
    command: Option<Command>,
    /// The maximum number of calls to the scorer, retries included [default: 1000]
    #[arg(long, value_name = "N")]
    max_calls: Option<Positive>,
    /// Ask the scorer again even if its reply is cached
    #[arg(long)]
    no_cache: bool,
    /// Read this file instead of ./firedrill.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the scores and the trend as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

impl CheckProgress {
    /// Scores the agent's steps and prints the result. The scores do not affect the exit code.
    pub fn execute(self) -> Result<Exit> {
        let flags = Flags {
            config: self.config,
            no_cache: self.no_cache,
            judge: JudgeFlags {
                repeats: self.repeats,
                max_calls: self.max_calls,
                ..JudgeFlags::default()
            },
            sandbox: self.sandbox,
            ..Flags::default()
        };
        let trajectory = Text::read_argument(&self.file)?;
        let scoring = score(&trajectory, self.checkpoints, self.command, flags)?;

        for note in &scoring.notes {
            print_note(note);
        }
        if self.json {
            print_json(&scoring)?;
        } else {
            print(&as_text(&scoring))?;
        }
        Ok(Exit::Proceed)
    }
}

/// Renders a line such as `step 5: 7.5` for each checkpoint, and then the trend.
fn as_text(scoring: &Scoring) -> String {
    let scores = &scoring.scores;
    let mut text = String::new();
    for (step, score) in scores.checkpoints.iter().zip(&scores.scores) {
        let shown = match score {
            Some(score) => format_scores(&[*score]),
            None => "no score".to_owned(),
        };
        text += &format!("step {step}: {shown}\n");
    }
    format!("{text}{}\n", scoring.trend)
}
