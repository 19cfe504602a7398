//! Lists the files that may be mutated, and yields their mutants (small planted bugs) in the order
//! in which a run's sample draws them.
//!
//! A file is parsed only when the sample reaches it, so a small sample of a large project stays
//! fast.

mod links;
mod packages;
mod reading;
mod selection;
mod summary;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::Verifier;
use crate::config::text::read_leniently;
use crate::glob::is_real_path;
use crate::host::git::{self, ChangedLines};
use crate::host::interrupt;
use crate::mutate::{DELETES, DrawOrder, Mutant, Source};
use crate::project::package_json::{self, PackageJson};
use crate::project::scripts::test_scripts;
use selection::{Candidate, Selection};

/// The source files that one verifier's mutants are drawn from.
pub struct SourceFiles {
    root: PathBuf,
    seed: u64,
    selection: Selection,
    /// With `--since`, the merge base and the lines changed since then.
    pub changes: Option<(String, ChangedLines)>,
    /// Grows as the sample reaches more files.
    sites: RefCell<SiteCounts>,
}

/// Counts of the sites, or places where a mutant could go, in the files parsed so far.
#[derive(Default)]
struct SiteCounts {
    /// The sites that the sample may draw.
    mutable: usize,
    /// The sites left alone because their code deletes files.
    deleting_files: usize,
    /// All the sites left alone, by reason.
    skipped: BTreeMap<String, usize>,
}

impl SiteCounts {
    fn add(&mut self, source: &Arc<Source>) {
        self.mutable += source.mutants().count();
        self.deleting_files += source.skipped.get(DELETES).unwrap_or(&0);
        for (reason, count) in &source.skipped {
            *self.skipped.entry((*reason).to_owned()).or_default() += count;
        }
    }
}

impl SourceFiles {
    /// Chooses the files. With `since`, only the lines changed since the merge base with that
    /// commit are mutated.
    ///
    /// Git is asked about the checkout, but the files are read below `root`, which may be a
    /// snapshot of it.
    pub fn new(verifier: &Verifier, root: PathBuf, since: Option<&str>) -> Result<Self> {
        let checkout = &verifier.tests.checkout;
        let changes = match (since, &checkout.repo) {
            (Some(reference), Some(repo)) => {
                let base = repo.merge_base(reference)?;
                let lines = git::changed_lines(&checkout.root, &base)?;
                Some((base, lines))
            }
            _ => None,
        };
        let changed_lines = changes.as_ref().map(|(_, lines)| lines);
        let selection = selection::select(verifier, &root, changed_lines)?;
        Ok(Self {
            root,
            seed: verifier.seed,
            selection,
            changes,
            sites: RefCell::default(),
        })
    }

    /// Returns every mutant, in the order in which the sample draws them.
    pub fn mutants_in_sample_order(&self) -> impl Iterator<Item = Mutant> {
        let lazy_files = self
            .selection
            .candidates
            .iter()
            .take_while(|_| interrupt::check().is_ok())
            .map(move |candidate| {
                (candidate.earliest_rank, move || {
                    self.parse_and_count(candidate)
                })
            });
        DrawOrder::new(lazy_files, self.seed)
    }

    /// Returns the mutant with this key, whether or not the sample would hold it.
    pub fn find(&self, key: &str) -> Option<Mutant> {
        find_mutant(&self.root, key)
    }

    /// Parses a file, and adds its sites to the counts for the run's summary.
    fn parse_and_count(&self, candidate: &Candidate) -> Option<Arc<Source>> {
        let source = self.parse(candidate)?;
        self.sites.borrow_mut().add(&source);
        Some(source)
    }

    /// Parses a file. With `--since`, only its changed lines get mutants.
    fn parse(&self, candidate: &Candidate) -> Option<Arc<Source>> {
        let changed = self
            .changes
            .as_ref()
            .map(|(_, lines)| &lines[&candidate.path]);
        reading::parse(&self.root, &candidate.path, candidate.language, |line| {
            changed.is_none_or(|ranges| ranges.iter().any(|range| range.contains(&line)))
        })
    }
}

/// Returns the mutant with this key in the project at `root`, even if its file would be left out of
/// a run.
pub fn find_mutant(root: &Path, key: &str) -> Option<Mutant> {
    // A key is the file's path and two more fields, with colons between. The path may hold colons
    // too.
    let path = key
        .rsplitn(3, ':')
        .nth(2)
        .filter(|path| is_real_path(path))?;
    let language = reading::language_of(root, path)?;
    reading::parse(root, path, language, |_| true)?
        .mutants()
        .find(|mutant| mutant.key() == key)
}

/// Returns the scripts that the verifier's test, build and setup commands run. They are part of the
/// verifier, not of the code that it verifies.
pub fn verifier_scripts(verifier: &Verifier, root: &Path) -> HashSet<String> {
    let package = PackageJson::parse(&read_leniently(&root.join(package_json::FILE_NAME)));
    test_scripts(
        &verifier.tests.command_lines(),
        &package.unwrap_or_default(),
    )
}
