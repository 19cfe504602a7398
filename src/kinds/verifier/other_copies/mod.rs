//! Finds out whether the tests load another copy of the code than the one that was mutated.
//!
//! Such tests never see a mutant (a small planted bug), so every mutant survives, however good they
//! are. The search covers *silent* files: those that have survivors, and in which no line was seen
//! to run. A copy inside the worktree, the throwaway copy of the project in which tests run, can be
//! proved to run. A way back to the user's checkout can only be suspected, because nothing there
//! may be edited.

mod in_worktree;
mod python;
mod suspects;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use regex::Regex;
use walkdir::WalkDir;

use super::controls::ControlRun;
use super::drills::Control;
use super::tested_mutant::TestedMutant;
use crate::drill::Observed;
use crate::host::redirect::path_in;
use crate::host::site::Call;
use crate::mutate::{Mutant, Source};
use crate::results::mutant::{Reach, Status};
use crate::testing::workers::Workers;
use crate::text::spelling::some_of;

const MAX_FILES_NAMED: usize = 3;

/// The finding that the tests load another copy of some files.
struct OtherCopy {
    /// The source files whose mutants the tests never see.
    files: Vec<String>,
    /// What leads the tests to the copy, in words for the user.
    cause: String,
    fix: &'static str,
}

/// A search for other copies, in the first worktree.
struct Search<'a> {
    workers: &'a Workers<'a>,
    /// The top folder of the user's checkout.
    checkout_top: &'a Path,
    /// Matches a path at or below `checkout_top`.
    checkout_path_pattern: Regex,
    worktree_top: PathBuf,
    /// Every file and link in the worktree, dependencies included.
    worktree_files: Vec<PathBuf>,
    /// The files with survivors in which no line was seen to run.
    silent_files: Vec<&'a Arc<Source>>,
    /// The paths of the files in which some line did run.
    executed_files: HashSet<&'a str>,
}

/// Looks for another copy of the survivors' files. If there is one, marks every tested mutant of
/// the files that it hides, and returns the isolation control as failed. This may run the tests.
pub fn check(workers: &Workers, tested: &mut [TestedMutant]) -> Result<Option<ControlRun>> {
    let Some(copy) = find(workers, tested)? else {
        return Ok(None);
    };
    for tested in tested {
        if copy.files.contains(&tested.mutant().source.path) {
            tested.reach = Some(Reach::OtherCopy);
        }
    }

    let actual = format!(
        "the tests load another copy of {}, not the worktree's: {}",
        some_of(&copy.files, MAX_FILES_NAMED),
        copy.cause
    );
    let observed = Observed::defect(actual).executed().fix(copy.fix);
    Ok(Some(Control::Isolation.saw(observed)))
}

/// Returns the first copy that is found. Those that can be proved are looked for first.
fn find(workers: &Workers, tested: &[TestedMutant]) -> Result<Option<OtherCopy>> {
    let Some(search) = Search::new(workers, tested)? else {
        return Ok(None);
    };
    if let Some(copy) = search.find_loaded_copy()? {
        return Ok(Some(copy));
    }
    if let Some(copy) = search.find_loaded_build()? {
        return Ok(Some(copy));
    }
    search.find_way_out_of_worktree()
}

/// Whether the mutant's line is known to have run.
fn was_executed(tested: &TestedMutant) -> bool {
    matches!(tested.verdict.status, Status::Caught | Status::Timeout)
        || tested.reach == Some(Reach::RunButNotChecked)
}

fn paths_of(sources: &[&Arc<Source>]) -> Vec<String> {
    sources.iter().map(|source| source.path.clone()).collect()
}

impl<'a> Search<'a> {
    /// Prepares a search, and lists the first worktree's files. Returns `None` if there is no
    /// silent file, and so nothing to explain.
    fn new(workers: &'a Workers<'a>, tested: &'a [TestedMutant]) -> Result<Option<Self>> {
        let executed_files: HashSet<&str> = tested
            .iter()
            .filter(|tested| was_executed(tested))
            .map(TestedMutant::path)
            .collect();
        let silent_files: BTreeMap<&str, &Arc<Source>> = tested
            .iter()
            .filter(|tested| tested.has_survived() && !executed_files.contains(tested.path()))
            .map(|tested| (tested.path(), &tested.mutant().source))
            .collect();
        if silent_files.is_empty() {
            return Ok(None);
        }

        let checkout_top = workers.tests.checkout.top();
        let worktree_top = workers.worktree(0).top.clone();
        let worktree_files = WalkDir::new(&worktree_top)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| entry.into_path())
            .collect();
        Ok(Some(Self {
            workers,
            checkout_top,
            checkout_path_pattern: path_in(checkout_top)?,
            worktree_top,
            worktree_files,
            silent_files: silent_files.into_values().collect(),
            executed_files,
        }))
    }

    /// Looks for an install, link, command or script that leads out of the worktree, and that
    /// explains silent files.
    fn find_way_out_of_worktree(&self) -> Result<Option<OtherCopy>> {
        let command_suspect = self.suspect_command()?;
        let command_names_checkout = command_suspect.is_some();
        let mut suspects = self.suspect_python_installs()?;
        suspects.extend(self.suspect_links());
        suspects.extend(command_suspect);
        suspects.extend(self.suspect_scripts()?);

        let root = &self.workers.tests.checkout.root;
        for suspect in suspects {
            let mut affected = self.silent_files.clone();
            affected.retain(|source| suspect.affects(root, &source.path));
            // One line that runs in any file that the suspect would affect clears it.
            if affected.is_empty()
                || self
                    .executed_files
                    .iter()
                    .any(|path| suspect.affects(root, path))
                || self.runs_any_line_of(&affected)?
            {
                continue;
            }
            // A verifier that passes with no project around it tests nothing, whatever is
            // installed. One that names the checkout would pass anywhere, so for it this experiment
            // shows nothing.
            if !command_names_checkout && self.accepts_an_empty_folder()? {
                return Ok(None);
            }
            return Ok(Some(OtherCopy {
                files: paths_of(&affected),
                cause: suspect.cause,
                fix: suspect.fix,
            }));
        }
        Ok(None)
    }

    /// Runs the tests with a tripwire, an edit that leaves a mark when it runs, at every mutation
    /// site of these files. Returns whether any was reached.
    fn runs_any_line_of(&self, sources: &[&Arc<Source>]) -> Result<bool> {
        let mutants: Vec<Mutant> = sources.iter().flat_map(|source| source.mutants()).collect();
        let sites: Vec<&Mutant> = mutants.iter().collect();
        let marked = self.workers.mark(&sites, |edits| {
            self.workers
                .attempt(0, edits, self.workers.patient_limits())
        })?;
        Ok(marked.is_some_and(|marked| marked.reached_any()))
    }

    /// Runs the verifier in an empty folder, and returns whether it passes there.
    fn accepts_an_empty_folder(&self) -> Result<bool> {
        let worktree = self.workers.worktree(0);
        let empty_folder = worktree.private.join("empty");
        fs::create_dir_all(&empty_folder)?;

        let call = Call {
            folder: Some(empty_folder),
            ..Call::default()
        };
        let limits = self.workers.mutant_limits();
        let finished = worktree.call(&self.workers.tests.command, &call, limits)?;
        Ok(finished.succeeded())
    }

    /// Returns a path from the top of the worktree. A path outside the worktree is returned whole.
    fn relative_path(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.worktree_top).unwrap_or(path);
        relative.display().to_string()
    }
}
