//! The flags that say where a report goes, and sending it there.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::print;
use crate::drill::{Exit, Report};
use crate::host::files;
use crate::report::{Screen, annotations, html, json, junit, sarif, summary, terminal};

#[derive(clap::Args)]
pub struct Output {
    /// Print the report as JSON, and nothing else on stdout
    #[arg(long)]
    pub json: bool,
    /// List the passing drills too
    #[arg(short, long)]
    pub verbose: bool,
    /// Exit 0 instead of 1 on warnings and skips
    #[arg(long)]
    pub allow_warnings: bool,
    /// Also write one self-contained page for an auditor
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Also write SARIF 2.1.0
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    sarif: Option<PathBuf>,
    /// Also write Markdown, for a job summary or a pull request comment
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    markdown: Option<PathBuf>,
}

impl Output {
    pub fn check(&self) -> Result<()> {
        [&self.html, &self.junit, &self.sarif, &self.markdown]
            .into_iter()
            .flatten()
            .try_for_each(|path| files::check_writable(path))
    }

    pub fn show(&self, report: &Report) -> Result<Exit> {
        self.show_with_history(report, &[])
    }

    /// Stdout comes first, so that a file that cannot be written loses nothing.
    pub fn show_with_history(&self, report: &Report, runs: &[Report]) -> Result<Exit> {
        print(&if self.json {
            json::render(report)?
        } else {
            terminal::render(report, self.verbose, Screen::for_stdout())
        })?;
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            let _ = std::io::stderr().write_all(annotations::render(report).as_bytes());
        }
        let save = |path: &Option<PathBuf>, render: &dyn Fn() -> Result<String>| {
            path.iter().try_for_each(|path| files::write(path, render()?.as_bytes()))
        };
        save(&self.html, &|| html::render(report, runs))?;
        save(&self.junit, &|| junit::render(report))?;
        save(&self.sarif, &|| sarif::render(report))?;
        save(&self.markdown, &|| Ok(summary::render(report)))?;
        Ok(report.exit())
    }
}
