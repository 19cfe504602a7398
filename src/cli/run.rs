//! `firedrill [ROOT]`: run the drills.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Cli, Output};
use crate::config::Flags;
use crate::drill::{Exit, Runner};
use crate::guardrails::Selection;
use crate::rules::spelling;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    target: Target,
}

/// The project, and the flags that choose its drills.
#[derive(clap::Args)]
pub struct Target {
    /// The project's folder
    #[arg(default_value = ".")]
    pub root: PathBuf,
    #[command(flatten)]
    pub flags: Flags,
}

impl Run {
    pub fn execute(self) -> Result<Exit> {
        let names = Cli::command_names();
        let typed = self.target.root.to_string_lossy();
        if !self.target.root.exists()
            && let Some(name) = spelling::closest(&typed, names.iter().map(String::as_str))
        {
            bail!("`{typed}` is no folder; did you mean the command `firedrill {name}`? Flags go after a command.");
        }
        let report = self.target.select()?.run(&Runner::default(), self.output.allow_warnings)?;
        self.output.show(&report)
    }
}

impl Target {
    pub fn select(self) -> Result<Selection> {
        Selection::load(&self.root, self.flags)
    }
}
