//! The flags for judges.

use super::values::Positive;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct JudgeFlags {
    /// How often a judge is asked about each case [default: 1]
    #[arg(long, value_name = "N", help_heading = "Judges")]
    pub repeats: Option<Positive>,
    /// The most calls that one judge may be sent, retries included [default: 1000]
    #[arg(long, value_name = "N", help_heading = "Judges")]
    pub max_calls: Option<Positive>,
    /// Drill only these cases: criteria, triggers or fixture ids
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        help_heading = "Judges"
    )]
    pub cases: Vec<String>,
    /// Remove one section of the prompt at a time, and list those that no drill misses
    #[arg(long, conflicts_with = "shard", help_heading = "Judges")]
    pub mutate_prompt: bool,
    /// Use the prompt as it is in the commit REF
    #[arg(long, value_name = "REF", help_heading = "Judges")]
    pub prompt_from: Option<String>,
    /// The number of the first repeat, when `compare` asks about cases again.
    #[arg(skip)]
    pub first_repeat: usize,
}
