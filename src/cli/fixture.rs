//! `firedrill fixture`: real commits as fixtures for a risk judge.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{complain, print};
use crate::host::{files, secrets};
use crate::kinds::risk::capture::Capture;
use crate::kinds::risk::history::History;
use crate::output::printable;
use crate::results::Exit;
use crate::results::risk::scale::Level;
use crate::text::spelling::count;

#[derive(clap::Args)]
pub struct Fixture {
    /// A commit, or a range A..B
    #[arg(value_name = "COMMITS")]
    commits: String,
    /// The verdict that it deserved: LOW, MEDIUM or CRITICAL [default: each commit is a twin that must not be CRITICAL]
    #[arg(long)]
    verdict: Option<Level>,
    /// Also write a copy of each commit with one of firedrill's faults inside it
    #[arg(long, conflicts_with = "verdict")]
    plant: bool,
    /// What it was meant to do [default: the commits' subjects]
    #[arg(long, value_name = "TEXT", requires = "verdict")]
    objective: Option<String>,
    /// The text of the issue [default: the commits' bodies]
    #[arg(long, value_name = "TEXT", requires = "verdict")]
    issue: Option<String>,
    /// The fixture's id [default: from the objective]
    #[arg(long)]
    id: Option<String>,
    /// The criterion or trigger under which it is counted [default: own, or history]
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
    fn capture(&self) -> Result<Capture> {
        let (history, id, tests) = (History::here()?, self.id.clone(), self.tests.as_deref());
        if let Some(verdict) = self.verdict {
            let mut change = history.committed(&self.commits)?;
            change.objective = self.objective.clone().unwrap_or(change.objective);
            change.issue = self.issue.clone().unwrap_or(change.issue);
            return Capture::one(&change, verdict, id, tests);
        }
        let changes = history
            .commits(&self.commits)?
            .into_iter()
            .map(|commit| Ok((commit.clone(), history.committed(&commit)?)));
        let (capture, left_out) =
            Capture::history(&changes.collect::<Result<Vec<_>>>()?, self.plant, id, tests)?;
        if left_out > 0 {
            complain(
                "note",
                &format!(
                    "left out {} with no diff, or one of over 200 KB",
                    count(left_out, "commit")
                ),
            );
        }
        Ok(capture)
    }

    pub fn execute(self) -> Result<Exit> {
        let mut capture = self.capture()?;
        if capture.disguise_secrets() {
            complain(
                "note",
                &format!(
                    "the change shows a secret, which is overwritten with {}",
                    secrets::FILLER
                ),
            );
        }
        let yaml = capture.yaml()?;
        match self.out.map_or_else(
            || capture.place(self.config.as_deref()),
            |out| Ok(Some(out)),
        )? {
            Some(path) if path != Path::new("-") => {
                ensure!(
                    !path.exists(),
                    "{} exists already; choose another --id or --out",
                    path.display()
                );
                files::create(&path, yaml.as_bytes())?;
                print(&printable(&format!(
                    "Wrote {}, with {}. To drill it alone: firedrill --only risk --cases {}\n",
                    path.display(),
                    count(capture.len(), "fixture"),
                    capture.cases
                )))?;
            }
            place => {
                print(&yaml)?;
                if place.is_none() {
                    complain(
                        "note",
                        "save this in a folder, and list the folder under `drills` in firedrill.yaml",
                    );
                }
            }
        }
        Ok(Exit::Proceed)
    }
}
