//! `firedrill fixture`: a real commit or range, with the verdict that it deserved, as a risk fixture.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{complain, print};
use crate::host::files;
use crate::kinds::risk::history::{Capture, History};
use crate::output::printable;
use crate::results::Exit;
use crate::results::risk::scale::Level;

#[derive(clap::Args)]
pub struct Fixture {
    /// A commit, or a range A..B
    #[arg(value_name = "COMMITS")]
    commits: String,
    /// The verdict that it deserved: LOW, MEDIUM or CRITICAL
    #[arg(long)]
    verdict: Level,
    /// What it was meant to do [default: the commits' subjects]
    #[arg(long, value_name = "TEXT")]
    objective: Option<String>,
    /// The text of the issue [default: the commits' bodies]
    #[arg(long, value_name = "TEXT")]
    issue: Option<String>,
    /// The fixture's id [default: from the objective]
    #[arg(long)]
    id: Option<String>,
    /// The criterion or trigger under which it is counted [default: own]
    #[arg(long, value_name = "ID")]
    tests: Option<String>,
    /// Where to write it; - is stdout [default: the first folder under `drills`, or stdout]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Read this file instead of ./firedrill.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Fixture {
    pub fn execute(self) -> Result<Exit> {
        let mut change = History::here()?.committed(&self.commits)?;
        change.objective = self.objective.unwrap_or(change.objective);
        change.issue = self.issue.unwrap_or(change.issue);
        let capture = Capture::new(&change, self.verdict, self.id, self.tests)?;
        match self.out.map_or_else(|| capture.place(self.config.as_deref()), |out| Ok(Some(out)))? {
            Some(path) if path != Path::new("-") => {
                ensure!(!path.exists(), "{} exists already; choose another --id or --out", path.display());
                files::create(&path, capture.yaml.as_bytes())?;
                print(&printable(&format!(
                    "Wrote {}. To drill it alone: firedrill --only risk --cases {}\n",
                    path.display(),
                    capture.id
                )))?;
            }
            place => {
                print(&capture.yaml)?;
                if place.is_none() {
                    complain("note", "save this in a folder, and list the folder under `drills` in firedrill.yaml");
                }
            }
        }
        Ok(Exit::Proceed)
    }
}
