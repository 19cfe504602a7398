//! The flags that tune the drills of judges: the models or commands that rate an agent's work.

use super::values::Positive;

/// The heading of these flags in `--help`.
const HEADING: &str = "Judges";

#[derive(Debug, Clone, Default, clap::Args)]
pub struct JudgeFlags {
    /// How many times a judge is asked about each case [default: 1]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub repeats: Option<Positive>,
    /// The maximum number of calls to each judge, retries included [default: 1000]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub max_calls: Option<Positive>,
    /// Drill only these cases: criteria, triggers or fixture ids, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = HEADING)]
    pub cases: Vec<String>,
    /// Remove one section of the prompt at a time, and list the sections whose loss no drill notices
    #[arg(long, conflicts_with = "shard", help_heading = HEADING)]
    pub mutate_prompt: bool,
    /// Use the prompt as it is in the commit REF
    #[arg(long, value_name = "REF", help_heading = HEADING)]
    pub prompt_from: Option<String>,
    /// Not a flag: the number of the first repeat. When `compare` asks about a case again, it
    /// continues the count, so that it gets new replies and not the cached ones.
    #[arg(skip)]
    pub first_repeat: usize,
}
