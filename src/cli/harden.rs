//! `firedrill harden REPORT`: a patch of tests for the mutants that survived.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::print;
use super::run::Target;
use crate::config::saved;
use crate::config::text::Text;
use crate::drill::Jobs;
use crate::harden::harden;
use crate::host::files;
use crate::host::process::Command;
use crate::output::{Screen, hardening, json};
use crate::results::Exit;

#[derive(clap::Args)]
pub struct Harden {
    /// A report saved with --json; - is stdin
    report: PathBuf,
    /// Ask this command for tests, instead of the configured generators (may be repeated)
    #[arg(long, value_name = "CMD")]
    generator: Vec<Command>,
    /// Write the patch to this file instead of stdout
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// Print the outcome as JSON, with the patch in it
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

impl Harden {
    pub fn execute(self) -> Result<Exit> {
        let report = saved::report(&Text::read_argument(&self.report)?)?;
        self.patch
            .iter()
            .try_for_each(|path| files::check_writable(path))?;
        let outcome = harden(
            &report,
            &self.target.root,
            self.target.flags,
            self.generator,
            Jobs::default(),
        )?;
        let table = hardening::render(&outcome, Screen::for_stdout());
        match &self.patch {
            _ if self.json => print(&json::render(&outcome)?)?,
            Some(path) if !outcome.patch.is_empty() => {
                let path = shell_words::quote(&path.to_string_lossy()).into_owned();
                print(&format!(
                    "{table}\n{}",
                    Screen::for_stdout().line(&format!("Read the tests, then: git apply {path}"))
                ))?;
            }
            Some(_) => print(&table)?,
            None => {
                print(&outcome.patch)?;
                let _ = std::io::stderr().write_all(table.as_bytes());
            }
        }
        // Even an empty one, so that an earlier run's patch cannot be taken for this one's.
        self.patch
            .iter()
            .try_for_each(|path| files::write(path, outcome.patch.as_bytes()))?;
        Ok(outcome.exit())
    }
}
