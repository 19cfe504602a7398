//! `firedrill compare`: what got better or worse between two reports, or two versions of a prompt.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::print;
use crate::config::text::Text;
use crate::config::{Flags, saved};
use crate::host::files;
use crate::output::{Screen, comparison, html, json};
use crate::results::Exit;
use crate::results::compare::Comparison;
use crate::run::secret_sources::{self, Depth};
use crate::run::versions::drill_both;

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
    pub fn execute(self) -> Result<Exit> {
        let to_stdout = self.markdown.as_deref() == Some(Path::new("-"));
        let file = self.markdown.as_deref().filter(|_| !to_stdout);
        file.into_iter()
            .chain(self.html.as_deref())
            .try_for_each(files::check_writable)?;
        let drill = |root, commit| {
            drill_both(root, commit, self.flags.clone())
                .map(|(reports, rematch)| (reports, Some(rematch)))
        };
        let read = |path: &Path| saved::report(&Text::read_argument(path)?);
        let ([old, new], rematch) = match (&self.against, &self.paths[..]) {
            _ if to_stdout && self.json => bail!("--json takes stdout, so --markdown needs a file"),
            (None, [old, new]) => ([read(old)?, read(new)?], None),
            (Some(commit), []) => drill(Path::new("."), commit)?,
            (Some(commit), [root]) => {
                secret_sources::learn(root, Depth::Project);
                drill(root, commit)?
            }
            _ => bail!("give two reports, OLD.json and NEW.json, or else --against REF"),
        };
        let compared = Comparison::of(&old, &new, rematch.as_ref(), self.allow_warnings);
        print(&match (self.json, to_stdout) {
            (true, _) => json::render(&compared)?,
            (_, true) => comparison::markdown(&compared),
            _ => comparison::terminal(&compared, self.verbose > 0, Screen::for_stdout()),
        })?;
        file.map(|path| files::write(path, comparison::markdown(&compared).as_bytes()))
            .transpose()?;
        self.html
            .iter()
            .try_for_each(|path| files::write(path, html::comparison(&compared)?.as_bytes()))?;
        Ok(compared.exit())
    }
}
