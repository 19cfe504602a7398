//! `firedrill check trend`: says whether a series of progress scores is rising, flat or regressing.

use anyhow::{Result, bail, ensure};

use crate::cli::printing::{print, print_json};
use crate::config::values::Positive;
use crate::kinds::progress::rules::trend::Thresholds;
use crate::results::Exit;

/// A score must be smaller than this in size, so that sums of scores stay finite.
const SCORE_LIMIT: f64 = 1e15;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct CheckTrend {
    /// The scores, oldest first, such as 4,6,7,9
    #[arg(required = true)]
    scores: Vec<String>,
    /// Compare the mean of the last N scores with the mean of the N before them [default: 3]
    #[arg(long, value_name = "N")]
    window: Option<Positive>,
    /// The smallest gain in the mean that counts as rising
    #[arg(long, value_name = "X", default_value_t = Thresholds::DEFAULT.rise)]
    rise: f64,
    /// The smallest loss in the mean that counts as regressing, as a negative number
    #[arg(long, value_name = "X", default_value_t = Thresholds::DEFAULT.fall)]
    fall: f64,
    /// Print the trend and its evidence as JSON
    #[arg(long)]
    json: bool,
}

impl CheckTrend {
    /// Classifies the scores and prints the trend, which does not affect the exit code.
    pub fn execute(self) -> Result<Exit> {
        ensure!(
            self.rise > 0.0 && self.fall < 0.0,
            "--rise must be above 0, and --fall below it"
        );
        let thresholds = Thresholds {
            window: self
                .window
                .map_or(Thresholds::DEFAULT.window, |Positive(window)| window),
            rise: self.rise,
            fall: self.fall,
        };

        let trend = thresholds.classify(parse_scores(&self.scores)?);
        if self.json {
            print_json(&trend)?;
        } else {
            print(&format!("{trend}\n"))?;
        }
        Ok(Exit::Proceed)
    }
}

/// Reads the scores from the arguments, which may be written `4,6,7`, `4 6 7` or `[4, 6, 7]`.
fn parse_scores(arguments: &[String]) -> Result<Vec<f64>> {
    arguments
        .iter()
        .flat_map(|list| list.split([',', ' ', '[', ']']))
        .map(str::trim)
        .filter(|word| !word.is_empty())
        .map(parse_score)
        .collect()
}

fn parse_score(word: &str) -> Result<f64> {
    match word.parse::<f64>() {
        // `NaN` and `inf` parse as numbers, and fail this comparison too.
        Ok(score) if score.abs() < SCORE_LIMIT => Ok(score),
        _ => bail!("`{word}` is not a score; expected numbers such as 4,6,7.5"),
    }
}
