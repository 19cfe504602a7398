//! `firedrill compare`: what got better or worse between two reports, or two versions of a prompt.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::print;
use crate::config::text::Text;
use crate::config::{Flags, saved};
use crate::drill::Jobs;
use crate::host::files;
use crate::output::{Screen, comparison, json};
use crate::results::compare::Comparison;
use crate::results::{Exit, Report};
use crate::run::Selection;

#[derive(clap::Args)]
#[command(
    override_usage = "firedrill compare [OPTIONS] OLD.json NEW.json\n       firedrill compare [OPTIONS] --against REF [ROOT]"
)]
pub struct Compare {
    /// Two reports saved with --json, the older first; with --against, the project's folder
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Drill the risk prompt as it is in REF and as it is now, and compare the two runs
    #[arg(long, value_name = "REF", conflicts_with_all = ["mutate_prompt", "prompt_from"])]
    against: Option<String>,
    /// Print the comparison as JSON, and nothing else on stdout
    #[arg(long)]
    json: bool,
    /// Write the comparison as Markdown to FILE, or to stdout without one
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    markdown: Option<PathBuf>,
    #[arg(from_global)]
    verbose: u8,
    /// Exit 0 instead of 1 on warnings
    #[arg(long)]
    allow_warnings: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Compare {
    pub fn execute(self) -> Result<Exit> {
        let to_stdout = self.markdown.as_deref() == Some(Path::new("-"));
        let file = self.markdown.as_deref().filter(|_| !to_stdout);
        file.map(files::check_writable).transpose()?;
        let read = |path: &Path| saved::report(&Text::read_argument(path)?);
        let [old, new] = match (&self.against, &self.paths[..]) {
            _ if to_stdout && self.json => bail!("--json takes stdout, so --markdown needs a file"),
            (None, [old, new]) => [read(old)?, read(new)?],
            (Some(commit), []) => self.drill_both(Path::new("."), commit)?,
            (Some(commit), [root]) => self.drill_both(root, commit)?,
            _ => bail!("give two reports, OLD.json and NEW.json, or else --against REF"),
        };
        let compared = Comparison::of(&old, &new, self.allow_warnings);
        print(&match (self.json, to_stdout) {
            (true, _) => json::render(&compared)?,
            (_, true) => comparison::markdown(&compared),
            _ => comparison::terminal(&compared, self.verbose > 0, Screen::for_stdout()),
        })?;
        file.map(|path| files::write(path, comparison::markdown(&compared).as_bytes())).transpose()?;
        Ok(compared.exit())
    }

    fn drill_both(&self, root: &Path, commit: &str) -> Result<[Report; 2]> {
        let mut new = self.flags.clone();
        if new.only.is_empty() {
            new.only.push("risk".to_owned());
        }
        let mut old = new.clone();
        old.judge.prompt_from = Some(commit.to_owned());
        // Both are loaded first, so that a mistake in either costs no call.
        let selections = [Selection::load(root, old)?, Selection::load(root, new)?];
        let [old, new] = selections.map(|selection| move || selection.run(Jobs::default(), false));
        Ok([answered(old()?)?, answered(new()?)?])
    }
}

/// Two runs in which the judge never answered are alike, but show nothing about a prompt.
fn answered(report: Report) -> Result<Report> {
    let mut cases = report.results.iter().filter_map(|result| Some((result, result.judged.as_ref()?)));
    match cases.find(|(_, judged)| judged.score().1 == 0) {
        Some((result, _)) => bail!(
            "the judge did not answer {}: {}. {}",
            result.id,
            result.actual,
            result.fix.as_deref().unwrap_or_default()
        ),
        None => Ok(report),
    }
}
