//! Decides which cached verdicts on mutants (small planted bugs) still hold after the project's
//! files have changed. A snapshot is the copy of those files that one run works from.
//!
//! The changed code is edited so that it aborts whenever it runs, and the tests are run once. A
//! test that still passes does not run the changed code, so the mutants that it caught stay caught.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::host::cache::Cache;
use crate::host::git;
use crate::host::snapshot::Snapshot;
use crate::mutate::classify::{self, TESTS};
use crate::mutate::{self, Language};
use crate::results::mutant::Status;
use crate::testing::command::Run;
use crate::testing::outcomes::Test;
use crate::testing::verdict::Verdict;
use crate::testing::workers::{Edit, Workers};
use crate::text::pattern;

/// For each file's path from the top of the repository, its entry in git's tree, such as
/// `100644 blob 9daeafb…`.
type FileListing = BTreeMap<String, String>;

/// The id under which a snapshot's listing is cached.
const LISTING_ID: &str = "tree";
/// How git's mode starts for a regular file, as against a link.
const REGULAR_FILE_MODE: &str = "100";

/// Stores the snapshot's list of files, so that a later run can tell what has changed since.
pub fn store_listing(snapshot: &Snapshot) {
    if let Some(cache) = Cache::<FileListing>::open(&snapshot.digest, &snapshot.origin)
        && cache.get(LISTING_ID).is_none()
        && let Some(listing) = list_files(snapshot)
    {
        cache.put(LISTING_ID, &listing);
    }
}

/// Lists a snapshot's files. Returns `None` if it has a submodule, whose files git does not list.
fn list_files(snapshot: &Snapshot) -> Option<FileListing> {
    let output = git::text(&snapshot.top, &["ls-tree", "-r", "-z", "HEAD"]).ok()?;
    let mut listing = FileListing::new();
    for line in output.split_terminator('\0') {
        let (entry, path) = line.split_once('\t')?;
        if !entry.contains(" blob ") {
            return None;
        }
        listing.insert(path.to_owned(), entry.to_owned());
    }
    Some(listing)
}

/// What has changed between an earlier snapshot and the present one.
#[derive(Default)]
pub struct Changes {
    /// The changed source files, edited so that their changed code aborts.
    aborting_edits: Vec<Edit>,
    /// The file names of the changed documents, which may hold tests.
    documents: Vec<String>,
    touches_tests: bool,
    /// The run of the tests on `aborting_edits`, once a verdict has needed it.
    aborting_run: Option<Run>,
}

impl Changes {
    /// Compares `snapshot` with the earlier one that has this digest.
    ///
    /// Returns `None` if the earlier snapshot's files are not known, or if any test might depend on
    /// what changed: a file was deleted, holds settings or data, or cannot be made to abort.
    pub fn since(earlier_digest: &str, snapshot: &Snapshot) -> Option<Self> {
        let cache = Cache::<FileListing>::open(earlier_digest, &snapshot.origin)?;
        let (_, before) = cache.get(LISTING_ID)?;
        let now = list_files(snapshot)?;
        // If the digests differ and the listings do not, something has changed that we cannot see.
        if *before == now || before.keys().any(|path| !now.contains_key(path)) {
            return None;
        }

        let mut changes = Self::default();
        for (path, entry) in &now {
            let old_entry = before.get(path);
            if old_entry == Some(entry) {
                continue;
            }
            let is_test = classify::skip_reason_by_path(path) == Some(TESTS);
            changes.touches_tests |= is_test;
            if !is_test && pattern!(r"\.(md|rst|adoc)$").is_match(path) {
                changes.documents.push(path.rsplit('/').next()?.to_owned());
            } else if entry.starts_with(REGULAR_FILE_MODE) {
                let old_content = old_entry.and_then(|entry| read_blob(snapshot, entry));
                let edit = aborting_edit(snapshot, path, old_content.as_deref())?;
                changes.aborting_edits.push(edit);
            } else {
                return None;
            }
        }
        Some(changes)
    }

    /// Whether a verdict from before these changes still holds. The first catch that is asked about
    /// may cost a test run.
    pub fn preserve(&mut self, workers: &Workers, verdict: &Verdict) -> Result<bool> {
        let killing_test = match &verdict.killing_test {
            Some(test) if !test.name.is_empty() => test,
            // Without a test's name, only a survivor can be kept, and only while the tests are the
            // same.
            _ => return Ok(verdict.status == Status::Survived && !self.touches_tests),
        };
        if self.may_be_changed_documentation(killing_test) {
            return Ok(false);
        }
        if self.aborting_edits.is_empty() {
            return Ok(true);
        }
        let run = self.aborting_run(workers)?;
        Ok(run.accepted()
            || run
                .outcomes
                .has_passed(killing_test, workers.calibration.tests))
    }

    /// Whether the test lives in documentation, where a change leaves no code that could be made to
    /// abort.
    fn may_be_changed_documentation(&self, test: &Test) -> bool {
        // Rust's doc-tests have names such as `src/lib.rs - add (line 3)`. They are in comments, or
        // in included documents.
        test.name.contains("(line ") || self.documents.iter().any(|name| test.name.contains(name))
    }

    /// Returns the run of the tests on the aborting edits. Only the first call runs them.
    fn aborting_run(&mut self, workers: &Workers) -> Result<&Run> {
        let run = match self.aborting_run.take() {
            Some(run) => run,
            None => workers.once("finding what the change touches", || {
                workers.attempt(0, &self.aborting_edits, workers.patient_limits())
            })?,
        };
        Ok(self.aborting_run.insert(run))
    }
}

/// Returns the content of the file with this entry in a listing, if git still has it.
fn read_blob(snapshot: &Snapshot, entry: &str) -> Option<Vec<u8>> {
    let object_id = entry.rsplit(' ').next()?;
    git::run(&snapshot.top, &["cat-file", "blob", object_id]).ok()
}

/// Returns the edit that makes a file's changed code abort, or `None` if there is none or the file
/// is outside the project.
fn aborting_edit(snapshot: &Snapshot, path: &str, old_content: Option<&[u8]>) -> Option<Edit> {
    let language = Language::by_extension(path)?;
    let path_from_root = Path::new(path)
        .strip_prefix(&snapshot.prefix)
        .ok()?
        .to_str()?;
    let content = fs::read(snapshot.top.join(path)).ok()?;
    let aborting = mutate::changes::break_changed_code(language, old_content, &content)?;
    Some((path_from_root.to_owned(), aborting))
}
