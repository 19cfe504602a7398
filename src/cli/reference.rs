//! `firedrill completions`, `man` and `schema`: files made from the definitions in the code.

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, print};
use crate::kinds;
use crate::output::json;
use crate::results::baseline::Baseline;
use crate::results::policy::Policy;
use crate::results::{Exit, Report};

pub fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "firedrill", &mut script);
    print(&String::from_utf8(script)?).map(|()| Exit::Proceed)
}

pub fn man() -> Result<Exit> {
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    print(&String::from_utf8(page)?).map(|()| Exit::Proceed)
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// firedrill.yaml
    Config,
    /// A file in a `drills` folder
    Drills,
    /// firedrill.baseline.json
    Baseline,
    /// What --json prints
    Report,
    /// What --require reads
    Policy,
}

pub fn schema(format: Format) -> Result<Exit> {
    let schema = match format {
        Format::Config => kinds::config_schema(),
        Format::Drills => kinds::drill_file_schema(),
        Format::Baseline => schemars::schema_for!(Baseline).to_value(),
        Format::Policy => schemars::schema_for!(Policy).to_value(),
        Format::Report => schemars::schema_for!(Report).to_value(),
    };
    print(&json::render(&schema)?).map(|()| Exit::Proceed)
}
