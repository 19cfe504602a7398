//! `firedrill report FILE...`: merge shards, or show a saved report.

use std::path::PathBuf;

use anyhow::Result;

use super::Output;
use crate::config::text::Text;
use crate::drill::{Exit, merge};
use crate::report::json;

#[derive(clap::Args)]
pub struct Merge {
    /// One report saved with --json, or all the shards of a run
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Merge {
    pub fn execute(self) -> Result<Exit> {
        let read =
            |path: &PathBuf| Text::read_argument(path).and_then(|text| Ok((text.name.clone(), json::read(&text)?)));
        let mut report = merge::merge(self.files.iter().map(read).collect::<Result<_>>()?)?;
        report.allow_warnings = self.output.allow_warnings;
        report.exit_code = report.exit() as u8;
        self.output.show(&report)
    }
}
