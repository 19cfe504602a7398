//! `firedrill check breaker`.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::complain;
use crate::config::text::Text;
use crate::config::values::Positive;
use crate::kinds::breaker::rules::{Ledger, Limits};
use crate::results::Exit;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct CheckBreaker {
    /// The ledger; - is stdin
    #[arg(short = 'f', long, value_name = "FILE", default_value = "-")]
    ledger: PathBuf,
    /// Escalate after this many failures in a row with the same error [default: 3]
    #[arg(long, value_name = "N")]
    stagnation: Option<Positive>,
    /// Escalate after this many failures in a row of the same action [default: 3]
    #[arg(long, value_name = "N")]
    frustration: Option<Positive>,
    /// Escalate after this many failures in a row [default: 5]
    #[arg(long, value_name = "N")]
    no_progress: Option<Positive>,
    /// Escalate once this many tokens are spent
    #[arg(long, value_name = "N")]
    token_budget: Option<Positive>,
    /// Escalate after this many attempts [default: 10]
    #[arg(long, value_name = "N")]
    max_iterations: Option<Positive>,
    /// How alike two texts must be to count as the same: above 0, and at most 1 [default: 0.85]
    #[arg(long, value_name = "X", value_parser = similarity)]
    similarity_threshold: Option<f64>,
    /// Print loop-context's JSON
    #[arg(long)]
    json: bool,
    /// Accepted for loop-context's sake; checking is all that this command does.
    #[arg(long = "check", hide = true)]
    _check: bool,
}

fn similarity(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| *share > 0.0 && *share <= 1.0)
        .ok_or("expected a number above 0 and at most 1, such as 0.85")
}

impl CheckBreaker {
    pub fn execute(self) -> Result<Exit> {
        let ledger: Ledger = Text::read_argument(&self.ledger)?.json()?;
        let defaults = Limits::default();
        let or = |given: Option<Positive>, default| given.map_or(default, |count| count.0);
        let limits = Limits {
            stagnation_threshold: or(self.stagnation, defaults.stagnation_threshold),
            frustration_threshold: or(self.frustration, defaults.frustration_threshold),
            no_progress_threshold: or(self.no_progress, defaults.no_progress_threshold),
            token_budget: self.token_budget.map(|budget| budget.0),
            max_iterations: or(self.max_iterations, defaults.max_iterations),
            similarity_threshold: self
                .similarity_threshold
                .unwrap_or(defaults.similarity_threshold),
        };
        for doubt in limits.doubts(&ledger.attempts) {
            complain("warning", &doubt);
        }
        let decision = limits.decide(&ledger.attempts);
        super::announce(
            &decision,
            self.json,
            "CONTINUE",
            decision.trigger,
            &decision.reason,
        )
    }
}
