//! `firedrill compare`: shows what got better or worse between two saved reports, or between two
//! versions of the prompt of a judge, which is a model that rates the risk of a change.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::printing::{is_dash, print, print_json};
use crate::config::text::Text;
use crate::config::{Flags, saved};
use crate::host::files;
use crate::output::{Screen, comparison, html};
use crate::results::Exit;
use crate::results::compare::Comparison;
use crate::run::prompt_versions;
use crate::run::secret_sources::{self, Depth};

#[derive(clap::Args)]
#[command(
    override_usage = "firedrill compare [OPTIONS] OLD.json NEW.json\n       firedrill compare [OPTIONS] --against REF [ROOT]"
)]
pub struct Compare {
    /// Two reports saved with --json, the older first; with --against, the project's folder
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Drill the risk judge's prompt as it is in the commit REF and as it is now, and compare the two runs
    #[arg(long, value_name = "REF", conflicts_with_all = ["mutate_prompt", "prompt_from"])]
    against: Option<String>,
    /// Print the comparison as JSON, and nothing else on stdout
    #[arg(long)]
    json: bool,
    /// Write the comparison as Markdown to FILE, or to stdout without one
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    markdown: Option<PathBuf>,
    /// Also write one page with the old and the new replies side by side
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[arg(from_global)]
    verbose: u8,
    /// Exit 0 instead of 1 on warnings
    #[arg(long)]
    allow_warnings: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Compare {
    /// Makes the comparison, writes it where the flags say, and returns its exit code.
    pub fn execute(self) -> Result<Exit> {
        self.check_destinations()?;
        let compared = match (&self.against, &self.paths[..]) {
            (None, [old, new]) => self.compare_reports(old, new)?,
            (Some(commit), []) => self.compare_prompts(Path::new("."), commit)?,
            (Some(commit), [root]) => {
                // At startup only the current folder was searched for secrets to mask.
                secret_sources::learn(root, Depth::Project);
                self.compare_prompts(root, commit)?
            }
            _ => bail!("give two reports, OLD.json and NEW.json, or else --against REF"),
        };
        self.write(&compared)?;
        Ok(compared.exit())
    }

    /// Fails if a file cannot be written, or if JSON and Markdown would both go to stdout.
    fn check_destinations(&self) -> Result<()> {
        if let Some(path) = self.markdown_file() {
            files::check_writable(path)?;
        }
        if let Some(path) = &self.html {
            files::check_writable(path)?;
        }
        ensure!(
            !(self.json && self.prints_markdown()),
            "--json takes stdout, so --markdown needs a file"
        );
        Ok(())
    }

    /// Reads two saved reports, and compares them.
    fn compare_reports(&self, old_file: &Path, new_file: &Path) -> Result<Comparison> {
        let old = saved::parse_report(&Text::read_argument(old_file)?)?;
        let new = saved::parse_report(&Text::read_argument(new_file)?)?;
        Ok(Comparison::new(&old, &new, None, self.allow_warnings))
    }

    /// Tests the judge with its prompt as it is in `commit` and as it is now, and compares the two
    /// runs.
    fn compare_prompts(&self, root: &Path, commit: &str) -> Result<Comparison> {
        let runs = prompt_versions::drill_both(root, commit, self.flags.clone())?;
        Ok(Comparison::new(
            &runs.old,
            &runs.new,
            Some(&runs.rematch),
            self.allow_warnings,
        ))
    }

    /// Prints the comparison, and writes each file that a flag asks for.
    fn write(&self, compared: &Comparison) -> Result<()> {
        if self.json {
            print_json(compared)?;
        } else if self.prints_markdown() {
            print(&comparison::markdown(compared))?;
        } else {
            let show_whole_replies = self.verbose > 0;
            let screen = Screen::for_stdout();
            print(&comparison::terminal(compared, show_whole_replies, screen))?;
        }

        if let Some(path) = self.markdown_file() {
            files::write(path, comparison::markdown(compared).as_bytes())?;
        }
        if let Some(path) = &self.html {
            files::write(path, html::comparison(compared)?.as_bytes())?;
        }
        Ok(())
    }

    /// Whether Markdown goes to stdout.
    fn prints_markdown(&self) -> bool {
        self.markdown.as_deref().is_some_and(is_dash)
    }

    /// Returns the file that Markdown goes to, unless it goes to stdout.
    fn markdown_file(&self) -> Option<&Path> {
        self.markdown.as_deref().filter(|path| !is_dash(path))
    }
}
