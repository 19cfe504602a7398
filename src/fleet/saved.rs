//! Saved reports, sorted into projects and runs. Of most, only the head is read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::config::saved;
use crate::config::text::Text;
use crate::drill::{Jobs, ShardInfo};
use crate::results::coverage::Status;
use crate::results::provenance::project;
use crate::results::{Past, Report, merge};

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
    host: Option<String>,
    root_commit: Option<String>,
    narrowed: Vec<String>,
}

/// A report, or one shard of it.
struct File {
    path: PathBuf,
    past: Past,
    is_whole: bool,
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
        Ok(Head {
            timestamp: Some(timestamp),
            commit,
            coverage: Some(coverage),
            shard,
            provenance,
            ..
        }) => (
            provenance.unwrap_or_default(),
            Past {
                timestamp,
                commit,
                coverage,
            },
            shard,
        ),
        _ if text.json::<serde_json::Value>()?.get("results").is_none() => return Ok(None),
        // Reading it whole says what is wrong with it.
        _ => saved::report(&text)
            .map(|report| (Whose::default(), Past::from(&report), report.shard))?,
    };
    let file = File {
        path: path.to_owned(),
        past,
        is_whole: whose.narrowed.is_empty(),
        shard,
    };
    Ok(Some((whose, file)))
}

impl Saved {
    /// `places` are files and folders.
    pub fn at(places: &[PathBuf]) -> Result<Self> {
        let is_json = |path: &PathBuf| {
            path.extension()
                .is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
                && !path.is_dir()
        };
        let (folders, mut paths): (Vec<_>, Vec<_>) =
            places.iter().cloned().partition(|place| place.is_dir());
        for entry in folders.iter().flat_map(walkdir::WalkDir::new) {
            paths.extend(Some(entry?.path().to_owned()).filter(is_json));
        }
        paths.sort();
        paths.dedup();
        let threads = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(4);
        let heads = Jobs::default().each("reports", threads, &paths, |_, path| Ok(head(path)))?;
        let (mut saved, mut files) = (Self::default(), BTreeMap::<_, Vec<File>>::new());
        let mut spellings = BTreeMap::new();
        for (path, head) in paths.into_iter().zip(heads) {
            match head {
                Ok(Some((whose, file))) => {
                    let name = project(&whose.repository, &whose.prefix);
                    let name = spellings.entry(name.to_lowercase()).or_insert(name).clone();
                    let mark = whose.host.or(whose
                        .root_commit
                        .and_then(|root| Some(root.get(..7)?.to_owned())));
                    files.entry((name, mark)).or_default().push(file)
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
        for ((name, mark), files) in files {
            let is_shared = names.iter().filter(|other| **other == name).count() > 1;
            let name = match mark.filter(|_| is_shared) {
                Some(mark) => format!("{name} ({mark})"),
                None if name.is_empty() => UNNAMED.to_owned(),
                None => name,
            };
            saved.projects.push(Project {
                name,
                runs: runs(files),
            });
        }
        Ok(saved)
    }
}

fn runs(files: Vec<File>) -> Vec<Vec<File>> {
    let mut runs: Vec<Vec<File>> = Vec::new();
    for file in files {
        let fits = |run: &&mut Vec<File>| {
            run.iter().all(|other| {
                other
                    .shard
                    .as_ref()
                    .zip(file.shard.as_ref())
                    .is_some_and(|(a, b)| a.run == b.run && a.shard != b.shard)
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
    merge::merge(
        run.iter()
            .map(|file| read(&file.path))
            .collect::<Result<_>>()?,
    )
}

impl Project {
    /// A later run of less does not fix what the last whole run found.
    pub fn latest(&self) -> Result<Report> {
        let fails = |run: &&Vec<File>| {
            run.iter()
                .flat_map(|file| &file.past.coverage)
                .any(|row| row.status == Status::NotProven)
        };
        let whole = self
            .runs
            .iter()
            .rfind(|run| run.iter().all(|file| file.is_whole));
        merged(
            whole
                .filter(fails)
                .or(self.runs.last())
                .map_or(&[], Vec::as_slice),
        )
    }

    /// Oldest first. A run whose shards are not all there is an error.
    pub fn history(&self) -> impl Iterator<Item = Result<Past>> {
        self.runs.iter().map(|run| match &run[..] {
            [
                File {
                    shard: None, past, ..
                },
            ] => Ok(past.clone()),
            shards => merged(shards).map(|report| Past::from(&report)),
        })
    }
}
