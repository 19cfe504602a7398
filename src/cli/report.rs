//! `firedrill report FILE...`: merge shards, or render saved reports.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::proof::Proof;
use super::{Output, complain};
use crate::config::saved;
use crate::config::text::Text;
use crate::results::{Exit, Report, merge};
use crate::run::excerpts;

#[derive(clap::Args)]
pub struct Merge {
    /// One report saved with --json, all the shards of a run, or a folder of reports over time
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    proof: Proof,
}

fn read(path: &Path) -> Result<(String, Report)> {
    let text = Text::read_argument(path)?;
    Ok((text.name.clone(), saved::report(&text)?))
}

/// The runs in a folder, oldest first, each with its shards merged.
fn runs_in(folder: &Path) -> Result<Vec<Report>> {
    let paths = walkdir::WalkDir::new(folder).max_depth(2).into_iter().flatten().map(|entry| entry.path().to_owned());
    let mut paths: Vec<PathBuf> =
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "json")).collect();
    paths.sort();
    let mut groups: Vec<Vec<(String, Report)>> = Vec::new();
    for path in paths {
        // Statements and records are often kept beside the reports.
        if Text::read_argument(&path)?.json::<serde_json::Value>()?.get("results").is_none() {
            complain("note", &format!("{} is no report, and is left out", path.display()));
            continue;
        }
        let (name, report) = read(&path)?;
        let fits = |group: &&mut Vec<(String, Report)>| {
            let pairs = || group.iter().map(|(_, other)| other.shard.as_ref().zip(report.shard.as_ref()));
            pairs().all(|pair| pair.is_some_and(|(a, b)| a.run == b.run && a.shard != b.shard))
        };
        match groups.iter_mut().rfind(fits) {
            Some(group) => group.push((name, report)),
            None => groups.push(vec![(name, report)]),
        }
    }
    let mut runs = groups.into_iter().map(merge::merge).collect::<Result<Vec<_>>>()?;
    runs.sort_by_key(|run| run.timestamp);
    Ok(runs)
}

impl Merge {
    pub fn execute(self) -> Result<Exit> {
        self.output.check()?;
        self.proof.check(false, Path::new("."))?;
        let (mut report, runs) = match &self.files[..] {
            [folder] if folder.is_dir() => {
                let runs = runs_in(folder)?;
                (runs.last().cloned().with_context(|| format!("{} holds no report", folder.display()))?, runs)
            }
            files => {
                ensure!(!files.iter().any(|file| file.is_dir()), "give one folder, or files");
                (merge::merge(files.iter().map(|file| read(file)).collect::<Result<_>>()?)?, Vec::new())
            }
        };
        report.allow_warnings = self.output.allow_warnings;
        report.exit_code = report.exit() as u8;
        excerpts::add_sources(&mut report, Path::new("."));
        let exit = self.output.show_with_history(&report, &runs)?;
        self.proof.keep(&report, Path::new("."))?;
        Ok(exit)
    }
}
