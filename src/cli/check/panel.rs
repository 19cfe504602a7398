//! `firedrill check panel`: rates one round of a review panel's votes for sycophancy, which is
//! members echoing each other instead of judging independently.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cli::printing::{print, print_json, print_note};
use crate::config::text::Text;
use crate::kinds::panel::rules::sycophancy::{Level, Sycophancy, Vote};
use crate::results::Exit;

/// Each vote is compared with every other, so the time grows with the square of their number.
const MAX_VOTES: usize = 1000;

#[derive(clap::Args)]
pub struct CheckPanel {
    /// A JSON list of votes, each with `agrees`, `reasoning`, `confidence` and optionally `suggestions`; - is stdin
    file: PathBuf,
    /// Print the level, score and signals as JSON
    #[arg(long)]
    json: bool,
}

impl CheckPanel {
    /// Prints the votes' sycophancy. Returns a warning if it is moderate, and a failure if it is
    /// severe.
    pub fn execute(self) -> Result<Exit> {
        let text = Text::read_argument(&self.file)?;
        let votes: Vec<Vote> = text.json()?;
        ensure!(
            votes.len() <= MAX_VOTES,
            "{} is past the limit of {MAX_VOTES} votes",
            text.name
        );
        if votes.len() < 2 {
            print_note("with fewer than two votes there is nothing to compare, and the score is 0");
        }

        let sycophancy = Sycophancy::rate(&votes);
        if self.json {
            print_json(&sycophancy)?;
        } else {
            print(&as_text(&sycophancy))?;
        }
        Ok(match sycophancy.level {
            Level::Severe => Exit::Failure,
            Level::Moderate => Exit::Warning,
            Level::Mild | Level::Independent => Exit::Proceed,
        })
    }
}

/// Renders the level and the score, and then a line for each signal that the score is made of.
fn as_text(sycophancy: &Sycophancy) -> String {
    let mut text = format!("{} (score {:.2})\n", sycophancy.level, sycophancy.score);
    for (name, weight, value) in sycophancy.signals.weighted() {
        text += &format!("  {name:24} {value:.2} × {weight}\n");
    }
    text
}
