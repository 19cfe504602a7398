//! The flags that choose a report's formats and files, and writing the report to them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::printing::{is_dash, print, print_to_stderr};
use crate::host::files;
use crate::output::terminal::Length;
use crate::output::{
    Screen, annotations, html, json, junit, mutation_report, sarif, summary, terminal,
};
use crate::results::{Exit, PastRun, Report};

/// The heading in `--help` of the flags that name a report file.
const REPORTS: &str = "Reports (give - as the FILE to write to stdout)";

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Print the report as JSON, and nothing else on stdout
    #[arg(long)]
    pub json: bool,
    /// Log each command to stderr, and list the passing drills too; -vv logs more. With `compare`, show whole replies
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// Show every finding, note and failing drill, not only those that fit on one screen
    #[arg(long)]
    pub all_findings: bool,
    /// Exit 0 instead of 1 on warnings and skips, unless a claim, a control or a live run could not be drilled
    #[arg(long)]
    pub allow_warnings: bool,
    /// Also write one self-contained page for an auditor
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    pub html: Option<PathBuf>,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    junit: Option<PathBuf>,
    /// Also write SARIF 2.1.0, for code scanning
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    sarif: Option<PathBuf>,
    /// Also write the mutants in the format that Stryker's viewer and dashboard read
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    mutation_report: Option<PathBuf>,
    /// Also write Markdown, for a job summary or a pull request comment
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    pub markdown: Option<PathBuf>,
}

/// A format in which a report can be written to a file.
#[derive(Clone, Copy)]
enum ReportFormat {
    MutationReport,
    Html,
    Junit,
    Sarif,
    Markdown,
}

impl ReportFormat {
    /// Renders `report`. Only the HTML page shows `history`, the project's other saved runs.
    fn render(self, report: &Report, history: &[PastRun]) -> Result<String> {
        match self {
            Self::MutationReport => mutation_report::render(report),
            Self::Html => html::render(report, history),
            Self::Junit => junit::render(report),
            Self::Sarif => sarif::render(report),
            Self::Markdown => Ok(summary::render(report)),
        }
    }
}

impl OutputFlags {
    /// Returns each format that a flag asks for, after the path that it goes to.
    fn requested_formats(&self) -> Vec<(&Path, ReportFormat)> {
        let all = [
            (&self.mutation_report, ReportFormat::MutationReport),
            (&self.html, ReportFormat::Html),
            (&self.junit, ReportFormat::Junit),
            (&self.sarif, ReportFormat::Sarif),
            (&self.markdown, ReportFormat::Markdown),
        ];
        all.into_iter()
            .filter_map(|(path, format)| Some((path.as_deref()?, format)))
            .collect()
    }

    /// Fails if a file cannot be written, or if two formats would go to the same place.
    ///
    /// `extra_file` is one more output of the command, such as the CSV file of `report`.
    pub fn check_destinations(&self, extra_file: Option<&Path>) -> Result<()> {
        let mut taken = Vec::new();
        if self.json {
            taken.push(Path::new("-"));
        }

        let report_files = self.requested_formats().into_iter().map(|(path, _)| path);
        for path in report_files.chain(extra_file) {
            ensure!(
                !taken.contains(&path) || path == Path::new("/dev/null"),
                "two formats would both go to `{}`; give each a file of its own",
                path.display()
            );
            taken.push(path);
            if !is_dash(path) {
                files::check_writable(path)?;
            }
        }
        Ok(())
    }

    /// Returns the file that the HTML page goes to, unless it goes to stdout.
    pub fn html_file(&self) -> Option<&Path> {
        self.html.as_deref().filter(|path| !is_dash(path))
    }

    pub fn wants_mutation_report(&self) -> bool {
        self.mutation_report.is_some()
    }

    /// Whether a flag asks for a format that cannot describe several repositories.
    pub fn has_single_repository_format(&self) -> bool {
        self.junit.is_some() || self.sarif.is_some() || self.mutation_report.is_some()
    }

    /// Prints the report, writes each file that a flag asks for, and returns the report's exit
    /// code.
    pub fn write_report(&self, report: &Report, history: &[PastRun]) -> Result<Exit> {
        // Stdout comes first, so that the results are not lost if a file cannot be written.
        print(&self.render_for_stdout(report, history)?)?;

        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            print_to_stderr(&annotations::render(report));
        }
        for (path, format) in self.requested_formats() {
            if !is_dash(path) {
                files::write(path, format.render(report, history)?.as_bytes())?;
            }
        }
        Ok(report.exit())
    }

    /// Renders the format that was given `-` as its file, or else JSON or the text for a terminal.
    fn render_for_stdout(&self, report: &Report, history: &[PastRun]) -> Result<String> {
        for (path, format) in self.requested_formats() {
            if is_dash(path) {
                return format.render(report, history);
            }
        }
        if self.json {
            return json::render(report);
        }
        let length = Length::from_flags(self.all_findings, self.verbose);
        Ok(terminal::render(report, length, Screen::for_stdout()))
    }
}
