//! `firedrill check trend`.

use anyhow::{Context, Result, ensure};

use crate::cli::print;
use crate::config::values::Positive;
use crate::kinds::progress::rules::trend::Thresholds;
use crate::output::json;
use crate::results::Exit;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct CheckTrend {
    /// The scores, oldest first, such as 4,6,7,9
    #[arg(required = true)]
    scores: Vec<String>,
    /// How many of the latest scores are compared with as many before them [default: 3]
    #[arg(long, value_name = "N")]
    window: Option<Positive>,
    /// The least gain in the mean that is rising
    #[arg(long, value_name = "X", default_value_t = Thresholds::USUAL.rise)]
    rise: f64,
    /// The least loss in the mean that is regressing
    #[arg(long, value_name = "X", default_value_t = Thresholds::USUAL.fall)]
    fall: f64,
    /// Print the trend and its evidence as JSON
    #[arg(long)]
    json: bool,
}

impl CheckTrend {
    pub fn execute(self) -> Result<Exit> {
        ensure!(
            self.rise > 0.0 && self.fall < 0.0,
            "--rise must be above 0, and --fall below it"
        );
        let words = self
            .scores
            .iter()
            .flat_map(|list| list.split([',', ' ', '[', ']']))
            .map(str::trim);
        let score = |word: &str| {
            let number = word
                .parse::<f64>()
                .ok()
                .filter(|number| number.abs() < 1e15);
            number.with_context(|| {
                format!("`{word}` is not a score; expected numbers such as 4,6,7.5")
            })
        };
        let series = words
            .filter(|word| !word.is_empty())
            .map(score)
            .collect::<Result<_>>()?;
        let window = self
            .window
            .map_or(Thresholds::USUAL.window, |window| window.0);
        let found = Thresholds {
            window,
            rise: self.rise,
            fall: self.fall,
        }
        .classify(series);
        print(&if self.json {
            json::render(&found)?
        } else {
            format!("{found}\n")
        })?;
        Ok(Exit::Proceed)
    }
}
