//! The arguments that say which project to drill and how, which several commands share.

use std::path::PathBuf;

use anyhow::Result;

use crate::config::Flags;
use crate::run::Selection;

/// The project, and the flags that choose its drills.
#[derive(clap::Args)]
pub struct Target {
    /// The project's folder
    #[arg(default_value = ".")]
    pub root: PathBuf,
    #[command(flatten)]
    pub flags: Flags,
}

impl Target {
    /// Reads the project's config and its baseline (the record of what is stopped today), and
    /// builds the guardrails that the flags choose.
    pub fn select_guardrails(self) -> Result<Selection> {
        Selection::load(&self.root, self.flags)
    }
}
