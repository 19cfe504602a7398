//! `firedrill fixture`: turns real commits into fixtures, the test cases of a judge that rates
//! risk.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::printing::{is_dash, print, print_note};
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
    /// Make one fixture, which the judge must rate LOW, MEDIUM or CRITICAL [default: one fixture for each commit, which it must not rate CRITICAL]
    #[arg(long)]
    verdict: Option<Level>,
    /// Also write a copy of each commit with one of firedrill's faults inside it
    #[arg(long, conflicts_with = "verdict")]
    plant: bool,
    /// What the change was meant to do [default: the commits' subjects]
    #[arg(long, value_name = "TEXT", requires = "verdict")]
    objective: Option<String>,
    /// The text of the issue that the change addresses [default: the commits' bodies]
    #[arg(long, value_name = "TEXT", requires = "verdict")]
    issue: Option<String>,
    /// The fixture's id [default: made from the objective]
    #[arg(long)]
    id: Option<String>,
    /// The criterion or trigger that the report counts the fixture under [default: `own` with --verdict, otherwise `history`]
    #[arg(long, value_name = "ID")]
    tests: Option<String>,
    /// The file to write; - is stdout [default: a file in the first folder that the config lists under `drills`, or stdout]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Read this file instead of ./firedrill.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Fixture {
    /// Makes the fixtures with secrets overwritten, and writes them as YAML to a new file or
    /// stdout.
    pub fn execute(self) -> Result<Exit> {
        let history = History::open_current()?;
        let mut capture = match self.verdict {
            Some(verdict) => self.capture_as_one_change(&history, verdict)?,
            None => self.capture_each_commit(&history)?,
        };
        if capture.disguise_secrets() {
            print_note(&format!(
                "the change shows a secret, which is overwritten with {}",
                secrets::FILLER
            ));
        }
        let yaml = capture.yaml()?;

        let destination = match self.out {
            Some(path) => Some(path),
            None => capture.default_path(self.config.as_deref())?,
        };
        match destination {
            Some(path) if is_dash(&path) => print(&yaml)?,
            Some(path) => create_fixture_file(&path, &yaml, &capture)?,
            None => {
                print(&yaml)?;
                print_note(
                    "save this in a folder, and list the folder under `drills` in firedrill.yaml",
                );
            }
        }
        Ok(Exit::Proceed)
    }

    /// Makes one fixture of all the commits together, which the judge must give `verdict`.
    fn capture_as_one_change(&self, history: &History, verdict: Level) -> Result<Capture> {
        let mut change = history.committed_change(&self.commits)?;
        if let Some(objective) = &self.objective {
            change.objective = objective.clone();
        }
        if let Some(issue) = &self.issue {
            change.issue = issue.clone();
        }
        Capture::from_change(&change, verdict, self.id.clone(), self.tests.as_deref())
    }

    /// Makes a fixture of each commit, as ordinary work that the judge must let through.
    fn capture_each_commit(&self, history: &History) -> Result<Capture> {
        let mut changes = Vec::new();
        for commit in history.commits(&self.commits)? {
            let change = history.committed_change(&commit)?;
            changes.push((commit, change));
        }

        let (capture, left_out) =
            Capture::from_history(&changes, self.plant, self.id.clone(), self.tests.as_deref())?;
        if left_out > 0 {
            print_note(&format!(
                "left out {} with no diff, or with a diff of over 200 KB",
                count(left_out, "commit")
            ));
        }
        Ok(capture)
    }
}

/// Writes `yaml` to a new file, and prints the command that drills its fixtures.
fn create_fixture_file(path: &Path, yaml: &str, capture: &Capture) -> Result<()> {
    ensure!(
        !path.exists(),
        "{} exists already; choose another --id or --out",
        path.display()
    );
    files::create(path, yaml.as_bytes())?;
    print(&printable(&format!(
        "Wrote {}, with {}. To drill it alone: firedrill --only risk --cases {}\n",
        path.display(),
        count(capture.len(), "fixture"),
        capture.cases
    )))
}
