//! `firedrill completions`, `man` and `schema`: reference files that are generated from the code.

use anyhow::Result;
use clap::CommandFactory;

use super::Cli;
use super::printing::{print, print_json};
use crate::kinds;
use crate::results::baseline::Baseline;
use crate::results::policy::Policy;
use crate::results::{Exit, Report};

/// A file format that has a JSON Schema.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FileFormat {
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

pub fn print_completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "firedrill", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(Exit::Proceed)
}

pub fn print_manual() -> Result<Exit> {
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    print(&String::from_utf8(page)?)?;
    Ok(Exit::Proceed)
}

pub fn print_schema(format: FileFormat) -> Result<Exit> {
    let schema = match format {
        FileFormat::Config => kinds::config_schema(),
        FileFormat::Drills => kinds::drill_file_schema(),
        FileFormat::Baseline => schemars::schema_for!(Baseline).to_value(),
        FileFormat::Policy => schemars::schema_for!(Policy).to_value(),
        FileFormat::Report => schemars::schema_for!(Report).to_value(),
    };
    print_json(&schema)?;
    Ok(Exit::Proceed)
}
