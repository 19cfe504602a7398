//! Saved reports, sorted into projects and runs. Of most, only the head is read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::config::saved;
use crate::config::text::Text;
use crate::drill::{Jobs, ShardInfo};
use crate::results::provenance::project;
use crate::results::{Past, Report, merge};

/// As in `reports/OWNER/NAME/RUN/0.json`.
const DEEPEST: usize = 4;
const UNNAMED: &str = "(unnamed)";

#[derive(Deserialize)]
struct Head {
    results: Option<IgnoredAny>,
    timestamp: Option<jiff::Timestamp>,
    commit: Option<String>,
    coverage: Option<Vec<crate::results::ModeStatus>>,
    shard: Option<ShardInfo>,
    provenance: Option<Whose>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Whose {
    repository: String,
    prefix: String,
    root_commit: Option<String>,
}

/// A report, or one shard of it.
struct File {
    path: PathBuf,
    past: Past,
    shard: Option<ShardInfo>,
}

pub struct Project {
    pub name: String,
    /// Oldest first, each with its shards.
    runs: Vec<Vec<File>>,
}

#[derive(Default)]
pub struct Saved {
    pub projects: Vec<Project>,
    /// JSON files that are something else, such as statements.
    pub others: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, anyhow::Error)>,
}

pub fn read(path: &Path) -> Result<(String, Report)> {
    let text = Text::read_argument(path)?;
    Ok((text.name.clone(), saved::report(&text)?))
}

/// `None` for a file that is no report.
fn head(path: &Path) -> Result<Option<(Whose, File)>> {
    let text = Text::read_argument(path)?;
    let (whose, past, shard) = match text.json::<Head>() {
        Ok(Head { results: None, .. }) => return Ok(None),
        Ok(Head { timestamp: Some(timestamp), commit, coverage: Some(coverage), shard, provenance, .. }) => {
            (provenance.unwrap_or_default(), Past { timestamp, commit, coverage }, shard)
        }
        _ if text.json::<serde_json::Value>()?.get("results").is_none() => return Ok(None),
        // Reading it whole says what is wrong with it.
        _ => saved::report(&text).map(|report| (Whose::default(), Past::from(&report), report.shard))?,
    };
    Ok(Some((whose, File { path: path.to_owned(), past, shard })))
}

impl Saved {
    /// `places` are files and folders.
    pub fn at(places: &[PathBuf]) -> Result<Self> {
        let is_json = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "json") && !path.is_dir();
        let below = |folder| {
            walkdir::WalkDir::new(folder).max_depth(DEEPEST).into_iter().flatten().map(|entry| entry.path().to_owned())
        };
        let mut paths = Vec::new();
        for place in places {
            if place.is_dir() { paths.extend(below(place).filter(is_json)) } else { paths.push(place.clone()) }
        }
        paths.sort();
        paths.dedup();
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(4);
        let heads = Jobs::default().each("reports", threads, &paths, |_, path| Ok(head(path)))?;
        let (mut saved, mut files) = (Self::default(), BTreeMap::<_, Vec<File>>::new());
        for (path, head) in paths.into_iter().zip(heads) {
            match head {
                Ok(Some((whose, file))) => {
                    files.entry((project(&whose.repository, &whose.prefix), whose.root_commit)).or_default().push(file)
                }
                Ok(None) => saved.others.push(path),
                Err(error) => saved.unreadable.push((path, error)),
            }
        }
        // Reports from before repositories were named are the history of the only one that is.
        if files.len() == 2
            && let Some(mut older) = files.remove(&(String::new(), None))
        {
            files.values_mut().for_each(|own| own.append(&mut older));
        }
        let names = Vec::from_iter(files.keys().map(|(name, _)| name.clone()));
        for ((name, root), files) in files {
            let is_shared = names.iter().filter(|other| **other == name).count() > 1;
            let name = match root.as_deref().and_then(|root| root.get(..7)).filter(|_| is_shared) {
                Some(root) => format!("{name} ({root})"),
                None if name.is_empty() => UNNAMED.to_owned(),
                None => name,
            };
            saved.projects.push(Project { name, runs: runs(files) });
        }
        Ok(saved)
    }
}

fn runs(files: Vec<File>) -> Vec<Vec<File>> {
    let mut runs: Vec<Vec<File>> = Vec::new();
    for file in files {
        let fits = |run: &&mut Vec<File>| {
            run.iter().all(|other| {
                other.shard.as_ref().zip(file.shard.as_ref()).is_some_and(|(a, b)| a.run == b.run && a.shard != b.shard)
            })
        };
        match runs.iter_mut().rfind(fits) {
            Some(run) => run.push(file),
            None => runs.push(vec![file]),
        }
    }
    runs.sort_by_key(|run| run.iter().map(|file| file.past.timestamp).max());
    runs
}

fn merged(run: &[File]) -> Result<Report> {
    merge::merge(run.iter().map(|file| read(&file.path)).collect::<Result<_>>()?)
}

impl Project {
    pub fn latest(&self) -> Result<Report> {
        merged(self.runs.last().map_or(&[], Vec::as_slice))
    }

    /// Oldest first. A run whose shards are not all there is an error.
    pub fn history(&self) -> impl Iterator<Item = Result<Past>> {
        self.runs.iter().map(|run| match &run[..] {
            [File { shard: None, past, .. }] => Ok(past.clone()),
            shards => merged(shards).map(|report| Past::from(&report)),
        })
    }
}
