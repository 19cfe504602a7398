//! The flags that say where a report goes, and sending it there.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::print;
use crate::host::files;
use crate::output::terminal::Length;
use crate::output::{
    Screen, annotations, html, json, junit, mutation_report, sarif, summary, terminal,
};
use crate::results::{Exit, Past, Report};

#[derive(clap::Args)]
pub struct Output {
    /// Print the report as JSON, and nothing else on stdout
    #[arg(long)]
    pub json: bool,
    /// Log each command to stderr, and list the passing drills too; twice logs more. With `compare`, show whole replies
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// Show every finding, note and failing drill, and not just one screen
    #[arg(long)]
    pub all_findings: bool,
    /// Exit 0 instead of 1 on warnings and skips, unless a canary gave no score
    #[arg(long)]
    pub allow_warnings: bool,
    /// Also write one self-contained page for an auditor
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub html: Option<PathBuf>,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Also write SARIF 2.1.0
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    sarif: Option<PathBuf>,
    /// Also write the mutants in the format that Stryker's viewer and dashboard read
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    mutation_report: Option<PathBuf>,
    /// Also write Markdown, for a job summary or a pull request comment. For each of these, - is stdout
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub markdown: Option<PathBuf>,
}

/// Renders a report, and the runs before it.
type Format = fn(&Report, &[Past]) -> Result<String>;

pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

impl Output {
    fn formats(&self) -> impl Iterator<Item = (&Path, Format)> {
        let all: [(_, Format); 5] = [
            (&self.mutation_report, |report, _| {
                mutation_report::render(report)
            }),
            (&self.html, html::render),
            (&self.junit, |report, _| junit::render(report)),
            (&self.sarif, |report, _| sarif::render(report)),
            (&self.markdown, |report, _| Ok(summary::render(report))),
        ];
        all.into_iter()
            .filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    pub fn check(&self) -> Result<()> {
        self.check_with(None)
    }

    /// `another` is a file of the command's own.
    pub fn check_with(&self, another: Option<&Path>) -> Result<()> {
        let mut taken = Vec::from_iter(self.json.then_some(Path::new("-")));
        for path in self.formats().map(|(path, _)| path).chain(another) {
            let is_shared = taken.contains(&path) && path != Path::new("/dev/null");
            ensure!(
                !is_shared,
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

    pub fn page(&self) -> Option<&Path> {
        self.html.as_deref().filter(|path| !is_dash(path))
    }

    /// Whether it asks for a format that only one repository has.
    pub fn is_for_one(&self) -> bool {
        self.junit.is_some() || self.sarif.is_some() || self.mutation_report.is_some()
    }

    pub fn show(&self, report: &Report) -> Result<Exit> {
        self.show_with_history(report, &[])
    }

    /// Stdout comes first, so that a file that cannot be written loses nothing.
    pub fn show_with_history(&self, report: &Report, runs: &[Past]) -> Result<Exit> {
        print(&match self.formats().find(|(path, _)| is_dash(path)) {
            Some((_, format)) => format(report, runs)?,
            None if self.json => json::render(report)?,
            None => terminal::render(
                report,
                Length::of(self.all_findings, self.verbose),
                Screen::for_stdout(),
            ),
        })?;
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            let _ = std::io::stderr().write_all(annotations::render(report).as_bytes());
        }
        for (path, format) in self.formats().filter(|(path, _)| !is_dash(path)) {
            files::write(path, format(report, runs)?.as_bytes())?;
        }
        Ok(report.exit())
    }
}
