//! `firedrill check breaker`: decides from a loop's ledger of attempts whether the loop must stop.
//!
//! It can replace `loop-context --check`, so it has that tool's flags, output and exit codes.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::decision_line;
use crate::cli::printing::{print, print_json, print_warning};
use crate::config::text::Text;
use crate::config::values::Positive;
use crate::kinds::breaker::rules::{Ledger, Limits};
use crate::results::Exit;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct CheckBreaker {
    /// The ledger, a JSON file of the loop's attempts; - is stdin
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
    #[arg(long, value_name = "X", value_parser = parse_similarity)]
    similarity_threshold: Option<f64>,
    /// Print the decision as JSON, in loop-context's format
    #[arg(long)]
    json: bool,
    /// Has no effect. It is accepted so that a command line for loop-context works unchanged
    #[arg(long = "check", hide = true)]
    _check: bool,
}

impl CheckBreaker {
    /// Reads the ledger and prints the decision. Returns a failure if the loop must stop and
    /// escalate to a person.
    pub fn execute(self) -> Result<Exit> {
        let text = Text::read_argument(&self.ledger)?;
        let ledger: Ledger = text.json()?;
        let limits = self.limits();
        let decision = limits.decide(&ledger.attempts);
        // A loop reads only the exit code, so it must not go on after something was passed over.
        if !decision.escalate
            && let Some(problem) = Limits::ledger_problem(&ledger.attempts)
        {
            bail!("{}: {problem}", text.name);
        }
        if let Some(warning) = limits.ledger_warning(&ledger.attempts) {
            print_warning(warning);
        }

        let (word, exit) = if decision.escalate {
            ("ESCALATE", Exit::Failure)
        } else {
            ("CONTINUE", Exit::Proceed)
        };
        if self.json {
            print_json(&decision)?;
        } else {
            print(&decision_line(word, decision.trigger, &decision.reason))?;
        }
        Ok(exit)
    }

    /// Returns the limits that the flags set, with the defaults for the rest.
    fn limits(&self) -> Limits {
        let defaults = Limits::default();
        Limits {
            stagnation_threshold: count_or(self.stagnation, defaults.stagnation_threshold),
            frustration_threshold: count_or(self.frustration, defaults.frustration_threshold),
            no_progress_threshold: count_or(self.no_progress, defaults.no_progress_threshold),
            token_budget: self.token_budget.map(|Positive(budget)| budget),
            max_iterations: count_or(self.max_iterations, defaults.max_iterations),
            similarity_threshold: self
                .similarity_threshold
                .unwrap_or(defaults.similarity_threshold),
        }
    }
}

/// Returns the flag's number, or `default` if the flag was not given.
fn count_or(flag: Option<Positive>, default: usize) -> usize {
    flag.map_or(default, |Positive(count)| count)
}

fn parse_similarity(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(similarity) if similarity > 0.0 && similarity <= 1.0 => Ok(similarity),
        _ => Err("expected a number above 0 and at most 1, such as 0.85"),
    }
}
