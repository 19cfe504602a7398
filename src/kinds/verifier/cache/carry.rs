//! Which verdicts a change leaves alone. The changed code is made to fail, and a killing test that still passes does not run it.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;

use crate::host::cache::Cache;
use crate::host::git;
use crate::host::snapshot::Snapshot;
use crate::mutate::classify::{self, TESTS};
use crate::mutate::{Language, changes};
use crate::results::mutant::Status;
use crate::testing::command::Run;
use crate::testing::verdict::Verdict;
use crate::testing::workers::{Edit, Workers};
use crate::text::pattern;

/// Each file's mode and object id, by its path from the top.
type Tree = BTreeMap<String, String>;

const TREE: &str = "tree";

/// The changes since an earlier snapshot.
pub struct Since {
    /// The changed code, made to fail.
    broken: Vec<Edit>,
    /// The prose that changed, which may hold tests.
    prose: Vec<String>,
    touches_tests: bool,
    run: Option<Run>,
}

/// `None` with a submodule, whose files git does not list.
fn tree(snapshot: &Snapshot) -> Option<Tree> {
    let listing = git::text(&snapshot.top, &["ls-tree", "-r", "-z", "HEAD"]).ok()?;
    let entries = listing.split_terminator('\0').map(|entry| {
        entry
            .split_once('\t')
            .filter(|(object, _)| object.contains(" blob "))
    });
    entries
        .map(|entry| entry.map(|(object, path)| (path.to_owned(), object.to_owned())))
        .collect()
}

pub fn keep_tree(snapshot: &Snapshot) {
    let cache = Cache::<Tree>::open(&snapshot.digest, &snapshot.origin)
        .filter(|cache| cache.get(TREE).is_none());
    if let Some((cache, tree)) = cache.and_then(|cache| Some((cache, tree(snapshot)?))) {
        cache.put(TREE, &tree);
    }
}

impl Since {
    /// `None` if any test might depend on what changed, as on a file of settings or data.
    pub fn of(earlier: &str, snapshot: &Snapshot) -> Option<Self> {
        let (stored, now) = (
            Cache::<Tree>::open(earlier, &snapshot.origin)?,
            tree(snapshot)?,
        );
        let (_, then) = stored
            .get(TREE)
            .filter(|(_, then)| *then != now && then.keys().all(|path| now.contains_key(path)))?;
        let mut since = Self {
            broken: Vec::new(),
            prose: Vec::new(),
            touches_tests: false,
            run: None,
        };
        for (path, object) in now
            .iter()
            .filter(|(path, object)| then.get(*path) != Some(object))
        {
            let is_test = classify::by_path(path) == Some(TESTS);
            since.touches_tests |= is_test;
            if !is_test && pattern!(r"\.(md|rst|adoc)$").is_match(path) {
                since.prose.push(path.rsplit('/').next()?.to_owned());
                continue;
            }
            let old = then.get(path).and_then(|old| {
                git::run(
                    &snapshot.top,
                    &["cat-file", "blob", old.rsplit(' ').next()?],
                )
                .ok()
            });
            let new = fs::read(snapshot.top.join(path))
                .ok()
                .filter(|_| object.starts_with("100"))?;
            let from_root = std::path::Path::new(path)
                .strip_prefix(&snapshot.prefix)
                .ok()?
                .to_str()?;
            since.broken.push((
                from_root.to_owned(),
                changes::broken(Language::by_extension(path)?, old.as_deref(), &new)?,
            ));
        }
        Some(since)
    }

    /// Whether a verdict from before the changes may stand. The first catch that asks costs one run.
    pub fn spares(&mut self, workers: &Workers, verdict: &Verdict) -> Result<bool> {
        let Some(killing_test) = verdict
            .killing_test
            .as_ref()
            .filter(|killing_test| !killing_test.name.is_empty())
        else {
            return Ok(verdict.status == Status::Survived && !self.touches_tests);
        };
        // Rust's documentation tests are in comments, or in prose that the source includes.
        if killing_test.name.contains("(line ")
            || self
                .prose
                .iter()
                .any(|name| killing_test.name.contains(name))
        {
            return Ok(false);
        } else if self.broken.is_empty() {
            return Ok(true);
        }
        let run = match &mut self.run {
            Some(run) => run,
            absent => absent.insert(workers.once("finding what the change touches", || {
                workers.attempt(0, &self.broken, workers.patient_limits())
            })?),
        };
        Ok(run.accepted()
            || run
                .outcomes
                .has_passed(killing_test, workers.calibration.tests))
    }
}
