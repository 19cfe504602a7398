//! Finds saved reports in files and folders, and groups them into projects and runs.
//!
//! There may be thousands of reports, so only a few fields of each are kept at first. A report is
//! read in full when it is needed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use walkdir::WalkDir;

use crate::config::saved;
use crate::config::text::Text;
use crate::drill::{Jobs, ShardInfo};
use crate::results::coverage::Status;
use crate::results::provenance::project_name;
use crate::results::{ModeStatus, PastRun, Report, merge, migration};

/// The name shown for reports that do not say which repository they are about.
const UNNAMED: &str = "(unnamed)";
/// How many reports are read at the same time.
const MAX_THREADS: usize = 4;
/// How much of a commit's hash is shown.
const SHORT_HASH_LENGTH: usize = 7;

/// Everything that was found in the given files and folders.
#[derive(Default)]
pub struct SavedReports {
    pub projects: Vec<Project>,
    /// The JSON files that are not reports, such as statements.
    pub others: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, anyhow::Error)>,
}

/// The saved runs of one project.
pub struct Project {
    /// The name to show. If several projects have the same name, a suffix tells them apart.
    pub name: String,
    /// The name without that suffix, as a policy would list it.
    pub plain_name: String,
    /// Oldest first.
    runs: Vec<Run>,
}

/// The files of one run: a single report, or its shards (the parts that several machines ran).
struct Run {
    files: Vec<ReportFile>,
}

/// What is kept in memory of one saved report or shard.
struct ReportFile {
    path: PathBuf,
    past: PastRun,
    shard: Option<ShardInfo>,
    origin: Origin,
}

/// The fields of a report that are read at first.
#[derive(Deserialize)]
struct Header {
    /// Only its presence matters: it tells a report from other JSON.
    results: Option<IgnoredAny>,
    timestamp: Option<Timestamp>,
    commit: Option<String>,
    coverage: Option<Vec<ModeStatus>>,
    shard: Option<ShardInfo>,
    provenance: Option<Origin>,
}

/// The fields of a report's `provenance` that say which project it covers, and how fully.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Origin {
    repository: String,
    prefix: String,
    host: Option<String>,
    root_commit: Option<String>,
    narrowed: Vec<String>,
}

/// What the reports of one project have in common.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct ProjectKey {
    name: String,
    /// Tells apart repositories with the same name: the remote's server, or else the first commit.
    qualifier: Option<String>,
}

/// Reads a whole report, and returns it with the name by which messages refer to its file.
pub fn read(path: &Path) -> Result<(String, Report)> {
    let text = Text::read_argument(path)?;
    Ok((text.name.clone(), saved::parse_report(&text)?))
}

impl SavedReports {
    /// Scans the given files, and the JSON files anywhere below the given folders.
    pub fn scan(places: &[PathBuf]) -> Result<Self> {
        let paths = list_files(places)?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // One unreadable file must not stop the scan, so each error is kept as that file's answer.
        let scanned = Jobs::default().run_parallel(
            "reports",
            cores.min(MAX_THREADS),
            &paths,
            |_, path| Ok(ReportFile::scan(path)),
        )?;

        let mut saved = Self::default();
        let mut reports = Vec::new();
        for (path, outcome) in paths.into_iter().zip(scanned) {
            match outcome {
                Ok(Some(report)) => reports.push(report),
                Ok(None) => saved.others.push(path),
                Err(error) => saved.unreadable.push((path, error)),
            }
        }
        saved.projects = group_into_projects(reports);
        Ok(saved)
    }
}

/// Replaces each folder among `places` by the JSON files below it. The result is sorted.
fn list_files(places: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for place in places {
        if !place.is_dir() {
            paths.push(place.clone());
            continue;
        }
        for entry in WalkDir::new(place) {
            let path = entry?.into_path();
            let is_json = path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
            if is_json && !path.is_dir() {
                paths.push(path);
            }
        }
    }
    paths.sort();
    paths.dedup();
    Ok(paths)
}

impl ReportFile {
    /// Reads the header of a file. Returns `None` if it is JSON but not a report.
    fn scan(path: &Path) -> Result<Option<Self>> {
        let text = Text::read_argument(path)?;
        if let Ok(header) = text.json::<Header>() {
            if header.results.is_none() {
                return Ok(None);
            }
            if let Some(timestamp) = header.timestamp
                && let Some(coverage) = header.coverage
            {
                return Ok(Some(Self {
                    path: path.to_owned(),
                    past: PastRun {
                        timestamp,
                        commit: header.commit,
                        coverage,
                    },
                    shard: header.shard,
                    origin: header.provenance.unwrap_or_default(),
                }));
            }
        }

        // The header does not fit. If this is meant to be a report, reading all of it gives an
        // error that says what is wrong.
        if text.json::<Value>()?.get("results").is_none() {
            return Ok(None);
        }
        let report = saved::parse_report(&text)?;
        Ok(Some(Self {
            path: path.to_owned(),
            past: PastRun::from(&report),
            shard: report.shard,
            origin: Origin::default(),
        }))
    }

    /// Whether the two files are different shards of the same run.
    fn is_sibling_shard(&self, other: &Self) -> bool {
        match (&self.shard, &other.shard) {
            (Some(a), Some(b)) => a.run == b.run && a.shard != b.shard,
            _ => false,
        }
    }
}

impl Origin {
    /// Returns what tells this repository from others of its name: the remote's server, or else the
    /// short hash of its first commit.
    fn qualifier(&self) -> Option<String> {
        if let Some(host) = &self.host {
            return Some(host.clone());
        }
        let short_hash = self.root_commit.as_ref()?.get(..SHORT_HASH_LENGTH)?;
        Some(short_hash.to_owned())
    }
}

/// Groups the files by project, in order of name.
fn group_into_projects(files: Vec<ReportFile>) -> Vec<Project> {
    let mut files_by_project: BTreeMap<ProjectKey, Vec<ReportFile>> = BTreeMap::new();
    // Names that differ only in letter case are the same, and the first one seen is shown.
    let mut name_by_lowercase = BTreeMap::new();
    for file in files {
        let name = project_name(&file.origin.repository, &file.origin.prefix);
        let key = ProjectKey {
            name: name_by_lowercase
                .entry(name.to_lowercase())
                .or_insert(name)
                .clone(),
            qualifier: file.origin.qualifier(),
        };
        files_by_project.entry(key).or_default().push(file);
    }
    migration::adopt_unnamed_reports(&mut files_by_project);

    let uses_of_name = files_by_project.keys().map(|key| key.name.clone()).counts();
    let mut projects = Vec::new();
    for (key, files) in files_by_project {
        let name = match &key.qualifier {
            Some(qualifier) if uses_of_name[&key.name] > 1 => format!("{} ({qualifier})", key.name),
            _ if key.name.is_empty() => UNNAMED.to_owned(),
            _ => key.name.clone(),
        };
        projects.push(Project {
            name,
            plain_name: key.name,
            runs: group_into_runs(files),
        });
    }
    projects
}

/// Groups one project's files into runs, oldest first. The same run may have been made twice, so a
/// shard joins the most recently started group that still lacks it.
fn group_into_runs(files: Vec<ReportFile>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for file in files {
        let run = runs
            .iter_mut()
            .rfind(|run| run.files.iter().all(|other| other.is_sibling_shard(&file)));
        match run {
            Some(run) => run.files.push(file),
            None => runs.push(Run { files: vec![file] }),
        }
    }
    runs.sort_by_key(|run| run.files.iter().map(|file| file.past.timestamp).max());
    runs
}

impl Run {
    /// Whether the run covers the whole config: all its shards are here, and nothing else narrowed
    /// it, such as `--only` or an edit while it ran.
    fn is_whole(&self) -> bool {
        self.files.iter().all(|file| {
            let shards = file.shard.as_ref().map_or(1, |info| info.shard.count);
            let mut causes = file.origin.narrowed.iter();
            self.files.len() == shards && !causes.any(|cause| merge::narrows_merged_run(cause))
        })
    }

    /// Whether any of the run's files has a failure mode with the status "not proven".
    fn has_failure(&self) -> bool {
        self.files
            .iter()
            .any(|file| file.past.worst_status() == Status::NotProven)
    }

    /// Reads the run's files in full, and merges them if they are shards.
    fn read_report(&self) -> Result<Report> {
        let reports = self
            .files
            .iter()
            .map(|file| read(&file.path))
            .collect::<Result<_>>()?;
        merge::merge(reports)
    }

    /// Returns the run's entry in the history. Only shards have to be read again for that.
    fn past(&self) -> Result<PastRun> {
        match self.files.as_slice() {
            [file] if file.shard.is_none() => Ok(file.past.clone()),
            _ => Ok(PastRun::from(&self.read_report()?)),
        }
    }
}

impl Project {
    /// Reads the report that stands for the project now. That is the newest, unless the newest
    /// whole run failed: a later run of fewer drills does not show that the failure is fixed.
    pub fn latest(&self) -> Result<Report> {
        if let Some(whole) = self.runs.iter().rfind(|run| run.is_whole())
            && whole.has_failure()
        {
            return whole.read_report();
        }
        self.runs
            .last()
            .context("the project has no report")?
            .read_report()
    }

    /// Returns each run's summary, oldest first. A run whose shards are not all there is an error.
    pub fn history(&self) -> impl Iterator<Item = Result<PastRun>> {
        self.runs.iter().map(Run::past)
    }
}
