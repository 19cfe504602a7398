//! `firedrill report FILE...`: shows reports that earlier runs saved with `--json`.
//!
//! What it shows depends on what it is given:
//!
//! - one report, or the shards (each machine's part) of one run: that run;
//! - a folder of one project's reports: the latest run, with its history;
//! - reports of several projects: a *fleet*, which is a table with a row for each.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::evidence::EvidenceFlags;
use super::output::OutputFlags;
use super::printing::{is_dash, print, print_note};
use crate::config::values::Positive;
use crate::evidence::DEFAULT_MAX_AGE_DAYS;
use crate::fleet::saved::SavedReports;
use crate::fleet::{Fleet, Terms, formats};
use crate::host::files;
use crate::output::{Screen, json};
use crate::results::policy::Policy;
use crate::results::{Exit, PastRun, Report, merge};
use crate::run::excerpts;
use crate::{config, fleet};

/// The heading in `--help` of the flags for a fleet.
const FLEETS: &str = "Fleets (many repositories side by side)";

#[derive(clap::Args)]
pub struct ShowReport {
    /// Reports saved with --json, or folders of them: one run, its shards, runs over time, or runs of several repositories
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Exit 2 unless each repository meets this policy
    #[arg(long, value_name = "FILE")]
    require: Option<PathBuf>,
    /// Show the table of repositories even if there is only one
    #[arg(long, help_heading = FLEETS)]
    fleet: bool,
    /// Also write the table of repositories as CSV
    #[arg(long, value_name = "FILE", help_heading = FLEETS)]
    csv: Option<PathBuf>,
    /// List a report that is older than this as stale [default: the policy's, or 30]
    #[arg(long, value_name = "DAYS", help_heading = FLEETS)]
    max_age: Option<Positive>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    evidence: EvidenceFlags,
}

/// A format in which a fleet can be written to a file.
#[derive(Clone, Copy)]
enum FleetFormat {
    Html,
    Markdown,
    Csv,
}

impl FleetFormat {
    fn render(self, fleet: &Fleet) -> Result<String> {
        match self {
            Self::Html => formats::page(fleet),
            Self::Markdown => Ok(formats::markdown(fleet)),
            Self::Csv => formats::csv(fleet),
        }
    }
}

impl ShowReport {
    /// Shows the reports as one run, as a run with its history or as a fleet, and returns the exit
    /// code that they call for.
    pub fn execute(self) -> Result<Exit> {
        self.output.check_destinations(self.csv.as_deref())?;
        self.evidence.check_can_write(Path::new("."))?;
        let policy = match &self.require {
            Some(path) => Some(config::saved::read_policy(path)?),
            None => None,
        };
        let terms = self.terms(policy.as_ref());

        let has_folder = self.files.iter().any(|path| path.is_dir());
        let policy_lists_repositories = terms
            .policy
            .is_some_and(|policy| !policy.repositories.is_empty());
        let wants_fleet =
            self.fleet || self.csv.is_some() || (has_folder && policy_lists_repositories);

        // Sorting reports by project reads each file an extra time, which a pipe does not allow.
        let can_read_twice = self
            .files
            .iter()
            .all(|path| path.is_dir() || path.is_file());
        if !can_read_twice {
            ensure!(
                !wants_fleet && !has_folder,
                "to show several repositories or a history, name only files and folders that exist, and no pipe"
            );
            return self.show_merged_files(&terms);
        }

        let saved = SavedReports::scan(&self.files)?;
        if wants_fleet || saved.projects.len() > 1 {
            note_files_left_out(&saved);
            self.show_fleet(&Fleet::new(&saved, &terms))
        } else if has_folder {
            note_files_left_out(&saved);
            self.show_latest_with_history(saved, &terms)
        } else {
            self.show_merged_files(&terms)
        }
    }

    /// Returns what the reports are judged by: the policy, the maximum age and `--allow-warnings`.
    fn terms<'a>(&self, policy: Option<&'a Policy>) -> Terms<'a> {
        let max_age = match self.max_age {
            Some(Positive(days)) => Some(days),
            None => policy.and_then(|policy| policy.max_age),
        };
        Terms {
            now: jiff::Timestamp::now(),
            max_age: max_age.unwrap_or(DEFAULT_MAX_AGE_DAYS),
            policy,
            allow_warnings: self.output.allow_warnings,
        }
    }

    /// Shows the files as one run. If there are several, they must be its shards.
    fn show_merged_files(&self, terms: &Terms) -> Result<Exit> {
        let mut reports = Vec::new();
        for file in &self.files {
            reports.push(fleet::saved::read(file)?);
        }
        self.show_run(merge::merge(reports)?, &[], terms)
    }

    /// Shows the latest run of the only project in `saved`, with all its runs as the history.
    fn show_latest_with_history(&self, mut saved: SavedReports, terms: &Terms) -> Result<Exit> {
        if let Some((_, error)) = saved.unreadable.pop() {
            return Err(error);
        }
        let project = saved
            .projects
            .first()
            .with_context(|| self.no_report_message())?;
        let latest = project.latest()?;
        let history: Vec<PastRun> = project.history().collect::<Result<_>>()?;
        self.show_run(latest, &history, terms)
    }

    /// Judges one run by `terms`, and writes its report and evidence as `firedrill run` would.
    fn show_run(&self, mut report: Report, history: &[PastRun], terms: &Terms) -> Result<Exit> {
        let root = Path::new(".");
        terms.apply(&mut report);
        excerpts::add_mutated_sources(&mut report, root);
        // Reading the sources may have revealed secrets that the report repeats.
        let report = report.masked()?;

        let exit = self.output.write_report(&report, history)?;
        self.evidence
            .write(&report, root, self.output.html_file())?;
        Ok(exit)
    }

    /// Prints the fleet, and writes each file that a flag asks for.
    fn show_fleet(&self, fleet: &Fleet) -> Result<Exit> {
        ensure!(!fleet.repositories.is_empty(), self.no_report_message());
        ensure!(
            !self.output.has_single_repository_format() && !self.evidence.is_wanted(),
            "these are reports of several repositories, which can be written only with --json, --markdown, --csv and --html"
        );

        print(&self.render_fleet_for_stdout(fleet)?)?;
        for (path, format) in self.requested_fleet_formats() {
            if !is_dash(path) {
                files::write(path, format.render(fleet)?.as_bytes())?;
            }
        }
        Ok(fleet.exit())
    }

    /// Renders the format that was given `-` as its file, or else JSON or the text for a terminal.
    fn render_fleet_for_stdout(&self, fleet: &Fleet) -> Result<String> {
        for (path, format) in self.requested_fleet_formats() {
            if is_dash(path) {
                return format.render(fleet);
            }
        }
        if self.output.json {
            return json::render(fleet);
        }
        let show_all = self.output.all_findings || self.output.verbose > 0;
        Ok(formats::terminal(fleet, show_all, Screen::for_stdout()))
    }

    /// Returns each format of a fleet that a flag asks for, after the path that it goes to.
    fn requested_fleet_formats(&self) -> Vec<(&Path, FleetFormat)> {
        let all = [
            (&self.output.html, FleetFormat::Html),
            (&self.output.markdown, FleetFormat::Markdown),
            (&self.csv, FleetFormat::Csv),
        ];
        all.into_iter()
            .filter_map(|(path, format)| Some((path.as_deref()?, format)))
            .collect()
    }

    fn no_report_message(&self) -> String {
        format!("{} holds no report", self.files[0].display())
    }
}

/// Prints a note for each JSON file that turned out to be something other than a report.
fn note_files_left_out(saved: &SavedReports) {
    for path in &saved.others {
        print_note(&format!(
            "{} is not a report, and is left out",
            path.display()
        ));
    }
}
