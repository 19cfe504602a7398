//! `firedrill check panel`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cli::{complain, print};
use crate::config::text::Text;
use crate::kinds::panel::rules::sycophancy::{Level, Sycophancy, Vote};
use crate::output::json;
use crate::results::Exit;

/// Every two votes are compared.
const MAX_VOTES: usize = 1000;

#[derive(clap::Args)]
pub struct CheckPanel {
    /// A JSON list of votes, each with `agrees`, `reasoning`, `confidence` and perhaps `suggestions`; - is stdin
    file: PathBuf,
    /// Print the level, score and signals as JSON
    #[arg(long)]
    json: bool,
}

impl CheckPanel {
    pub fn execute(self) -> Result<Exit> {
        let text = Text::read_argument(&self.file)?;
        let votes: Vec<Vote> = text.json()?;
        ensure!(
            votes.len() <= MAX_VOTES,
            "{} is past the limit of {MAX_VOTES} votes",
            text.name
        );
        if votes.len() < 2 {
            complain(
                "note",
                "with fewer than two votes there is nothing to compare, and the score is 0",
            );
        }
        let found = Sycophancy::of(&votes);
        let row = |(name, weight, value)| format!("  {name:24} {value:.2} × {weight}\n");
        let rows = found.signals.weighted().map(row).concat();
        let in_words = format!("{} (score {:.2})\n{rows}", found.level, found.score);
        print(&if self.json {
            json::render(&found)?
        } else {
            in_words
        })?;
        Ok(match found.level {
            Level::Severe => Exit::Failure,
            Level::Moderate => Exit::Warning,
            Level::Mild | Level::Independent => Exit::Proceed,
        })
    }
}
