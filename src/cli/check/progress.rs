//! `firedrill check progress`.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::{complain, print};
use crate::config::judge_flags::JudgeFlags;
use crate::config::text::Text;
use crate::config::values::Positive;
use crate::config::{Flags, SandboxFlags};
use crate::host::process::Command;
use crate::kinds::progress::check::score;
use crate::kinds::progress::rules::trend::in_a_row;
use crate::output::json;
use crate::results::Exit;

#[derive(clap::Args)]
pub struct CheckProgress {
    /// The trajectory as JSON, with `problem` and `steps`; - is stdin
    file: PathBuf,
    /// The steps to score, counted from 1 [default: all but the first and the last]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    checkpoints: Option<Vec<usize>>,
    /// How often each checkpoint is scored [default: 1]
    #[arg(long, value_name = "N")]
    repeats: Option<Positive>,
    /// Score with this command instead of the configured scorer
    #[arg(long, value_name = "CMD")]
    command: Option<Command>,
    /// The most calls that the scorer may be sent, retries included [default: 1000]
    #[arg(long, value_name = "N")]
    max_calls: Option<Positive>,
    /// Ask again even where a reply is cached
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
    pub fn execute(self) -> Result<Exit> {
        let judge = JudgeFlags {
            repeats: self.repeats,
            max_calls: self.max_calls,
            ..JudgeFlags::default()
        };
        let flags = Flags {
            config: self.config,
            no_cache: self.no_cache,
            judge,
            sandbox: self.sandbox,
            ..Flags::default()
        };
        let scoring = score(
            &Text::read_argument(&self.file)?,
            self.checkpoints,
            self.command,
            flags,
        )?;
        for note in &scoring.notes {
            complain("note", note);
        }
        let row = |(checkpoint, score): (&usize, &Option<f64>)| {
            format!(
                "step {checkpoint}: {}\n",
                score.map_or("no score".to_owned(), |score| in_a_row(&[score]))
            )
        };
        let rows: String = scoring
            .scores
            .checkpoints
            .iter()
            .zip(&scoring.scores.scores)
            .map(row)
            .collect();
        print(&if self.json {
            json::render(&scoring)?
        } else {
            format!("{rows}{}\n", scoring.trend)
        })?;
        Ok(Exit::Proceed)
    }
}
