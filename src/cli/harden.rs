//! `firedrill harden REPORT`: makes a patch of new tests for the mutants that the project's tests
//! missed. A mutant is a small bug that firedrill plants in a copy of the code.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::printing::{print, print_json, print_to_stderr, shell_quoted};
use super::target::Target;
use crate::config::saved;
use crate::config::text::Text;
use crate::drill::Jobs;
use crate::harden::harden;
use crate::host::files;
use crate::host::process::Command;
use crate::output::{Screen, hardening};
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
    /// Has generators (models or commands) write tests for the report's missed mutants, and prints
    /// or writes the patch together with the results.
    pub fn execute(self) -> Result<Exit> {
        let report = saved::parse_report(&Text::read_argument(&self.report)?)?;
        if let Some(path) = &self.patch {
            files::check_writable(path)?;
        }

        let outcome = harden(
            &report,
            &self.target.root,
            self.target.flags,
            self.generator,
            Jobs::default(),
        )?;

        if self.json {
            print_json(&outcome)?;
        } else {
            let table = hardening::render(&outcome, Screen::for_stdout());
            print_as_text(&table, &outcome.patch, self.patch.as_deref())?;
        }
        // An empty patch is written too, so that an earlier run's cannot be taken for this one's.
        if let Some(path) = &self.patch {
            files::write(path, outcome.patch.as_bytes())?;
        }
        Ok(outcome.exit())
    }
}

/// Prints the table of results. With no `patch_file` the patch takes stdout, and the table stderr.
fn print_as_text(table: &str, patch: &str, patch_file: Option<&Path>) -> Result<()> {
    let Some(path) = patch_file else {
        print(patch)?;
        print_to_stderr(table);
        return Ok(());
    };
    if patch.is_empty() {
        return print(table);
    }
    let advice = format!("Read the tests, then: git apply {}", shell_quoted(path));
    print(&format!("{table}\n{}", Screen::for_stdout().line(&advice)))
}
