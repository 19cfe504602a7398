//! `firedrill report FILE...`: merge shards, render a saved report, or set many repositories side by side.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::output::is_dash;
use super::proof::Proof;
use super::{Output, complain, print};
use crate::config::saved::policy;
use crate::config::values::Positive;
use crate::evidence::USUAL_MAX_AGE;
use crate::fleet::saved::{Saved, read};
use crate::fleet::{Fleet, Terms, formats};
use crate::host::files;
use crate::output::{Screen, json};
use crate::results::{Exit, Past, Report, merge};
use crate::run::excerpts;

#[derive(clap::Args)]
pub struct Merge {
    /// One report saved with --json, all the shards of a run, or reports over time or of several repositories, or their folders
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Exit 2 unless each repository meets this policy
    #[arg(long, value_name = "FILE")]
    require: Option<PathBuf>,
    /// Show a fleet even of one repository
    #[arg(long, help_heading = "Fleets")]
    fleet: bool,
    /// Also write the fleet as CSV
    #[arg(long, value_name = "FILE", help_heading = "Fleets")]
    csv: Option<PathBuf>,
    /// Older evidence is listed as stale [default: the policy's, or 30]
    #[arg(long, value_name = "DAYS", help_heading = "Fleets")]
    max_age: Option<Positive>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    proof: Proof,
}

impl Merge {
    pub fn execute(self) -> Result<Exit> {
        self.output.check_with(self.csv.as_deref())?;
        self.proof.check(false, Path::new("."))?;
        let policy = self.require.as_deref().map(policy).transpose()?;
        let max_age = self
            .max_age
            .map(|days| days.0)
            .or(policy.as_ref().and_then(|policy| policy.max_age));
        let terms = Terms {
            now: jiff::Timestamp::now(),
            max_age: max_age.unwrap_or(USUAL_MAX_AGE),
            policy: policy.as_ref(),
            allow_warnings: self.output.allow_warnings,
        };
        let has_folder = self.files.iter().any(|file| file.is_dir());
        let asks_for_fleet = self.fleet
            || self.csv.is_some()
            || (has_folder && policy.iter().any(|policy| !policy.repositories.is_empty()));
        // A pipe can be read only once.
        let can_look = self
            .files
            .iter()
            .all(|file| file.is_dir() || file.is_file());
        ensure!(
            can_look || !(asks_for_fleet || has_folder),
            "a fleet or a history is read from files and folders that exist"
        );
        let mut saved = if can_look {
            Saved::at(&self.files)?
        } else {
            Saved::default()
        };
        let is_fleet = asks_for_fleet || saved.projects.len() > 1;
        for path in saved.others.iter().filter(|_| is_fleet || has_folder) {
            complain(
                "note",
                &format!("{} is no report, and is left out", path.display()),
            );
        }
        if is_fleet {
            return self.show_fleet(&Fleet::of(&saved, &terms));
        } else if !has_folder {
            return self.show(
                merge::merge(
                    self.files
                        .iter()
                        .map(|file| read(file))
                        .collect::<Result<_>>()?,
                )?,
                &[],
                &terms,
            );
        }
        saved
            .unreadable
            .pop()
            .map_or(Ok(()), |(_, error)| Err(error))?;
        let project = saved
            .projects
            .first()
            .with_context(|| format!("{} holds no report", self.files[0].display()))?;
        self.show(
            project.latest()?,
            &project.history().collect::<Result<Vec<_>>>()?,
            &terms,
        )
    }

    fn show(&self, mut report: Report, runs: &[Past], terms: &Terms) -> Result<Exit> {
        terms.apply(&mut report);
        excerpts::add_sources(&mut report, Path::new("."));
        // The sources may have shown secrets that the report repeats.
        let report = report.masked()?;
        let exit = self.output.show_with_history(&report, runs)?;
        self.proof
            .keep(&report, Path::new("."), self.output.page())?;
        Ok(exit)
    }

    fn show_fleet(&self, fleet: &Fleet) -> Result<Exit> {
        ensure!(
            !fleet.repositories.is_empty(),
            "{} holds no report",
            self.files[0].display()
        );
        ensure!(
            !self.output.is_for_one() && !self.proof.is_wanted(),
            "these are reports of several repositories; a fleet comes as --json, --markdown, --csv and --html"
        );
        type Format = fn(&Fleet) -> Result<String>;
        let all: [(_, Format); 3] = [
            (&self.output.html, formats::page),
            (&self.output.markdown, |fleet| Ok(formats::markdown(fleet))),
            (&self.csv, formats::csv),
        ];
        let wanted = || {
            all.iter()
                .filter_map(|(path, format)| Some((path.as_deref()?, format)))
        };
        print(&match wanted().find(|(path, _)| is_dash(path)) {
            Some((_, format)) => format(fleet)?,
            None if self.output.json => json::render(fleet)?,
            None => formats::terminal(
                fleet,
                self.output.all_findings || self.output.verbose > 0,
                Screen::for_stdout(),
            ),
        })?;
        wanted()
            .filter(|(path, _)| !is_dash(path))
            .try_for_each(|(path, format)| files::write(path, format(fleet)?.as_bytes()))?;
        Ok(fleet.exit())
    }
}
