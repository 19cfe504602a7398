//! Recording what a run was about: the repository, the hash of each file that took part, and
//! whatever else the verdict depended on. `firedrill verify` later compares these with the project.
//!
//! That record is the run's *provenance*. A *mutant* is a bug planted to test the tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::{Selection, inputs};
use crate::drill::FailureMode;
use crate::evidence::RECORD_FILE;
use crate::glob::is_inner_path;
use crate::hazards;
use crate::host::checkout::Checkout;
use crate::host::{files, git, side_by_side};
use crate::kinds::git_hooks;
use crate::mutate::Language;
use crate::results::DrillResult;
use crate::results::provenance::{BUILT_IN, DrilledGuardrail, Provenance, VerdictInputs};

/// Listed beside the flags that narrowed the run, if a file changed between hashing and drilling
/// it.
const EDITED_DURING_RUN: &str = "an edit to its files while it ran";
/// husky writes the files in this folder when it is installed, so git is not meant to track them.
const HUSKY_GENERATED_FOLDER: &str = ".husky/_/";

/// The SHA-256 of each file, by its path from the project's root.
type Digests = BTreeMap<String, String>;

impl Selection {
    /// Records the state of the checkout. This comes before the drills, because the user may edit
    /// files while they run. The `command` field is left for the caller to fill in.
    pub(super) fn provenance_at_start(&self) -> Result<Provenance> {
        let checkout = &self.context.checkout;
        let guardrail_files = self
            .guardrails
            .iter()
            .flat_map(|(_, guardrail)| guardrail.files())
            .collect();
        let (changed_paths, digests) = side_by_side(
            || changed_paths(checkout),
            || inputs::input_digests(&self.context, guardrail_files),
        );
        let changed_paths = changed_paths?;
        let digests = digests?;

        Ok(Provenance {
            dirty: !changed_paths.is_empty(),
            inputs: Some(self.verdict_inputs_at_start(&digests, changed_paths)?),
            files: digests,
            narrowed: self.narrowing_flags(),
            ..identify_project(checkout)?
        })
    }

    /// Returns what the verdict depends on besides the content of the files in `digests`.
    fn verdict_inputs_at_start(
        &self,
        digests: &Digests,
        changed_paths: BTreeSet<String>,
    ) -> Result<VerdictInputs> {
        let checkout = &self.context.checkout;
        let mut verdict_inputs = VerdictInputs::default();

        for path in digests.keys() {
            if inputs::is_executable(&checkout.root.join(path)) {
                verdict_inputs.executable.push(path.clone());
            }
        }
        if self
            .guardrails
            .iter()
            .any(|(entry, _)| entry.kind == "git-hooks")
        {
            verdict_inputs.active_git_hooks = git_hooks::active_hook_digests(checkout)?;
        }
        for (entry, guardrail) in &self.guardrails {
            if let Some(digest) = guardrail.prompt_digest() {
                verdict_inputs.prompts.insert(entry.name.clone(), digest);
            }
        }
        for (entry, _) in &self.left_out {
            verdict_inputs.left_out.push(entry.name.clone());
        }
        verdict_inputs.redefined = hazards::redefined_ids(&self.context)?;
        // Once the drills are done, this is cut down to the files that took part.
        verdict_inputs.edited = changed_paths.into_iter().collect();
        Ok(verdict_inputs)
    }

    /// Adds to the provenance from the start of the run what only the drills could show.
    pub(super) fn complete_provenance(
        &self,
        mut provenance: Provenance,
        results: &[DrillResult],
    ) -> Result<Provenance> {
        let checkout = &self.context.checkout;
        // Commands ran in copies of a snapshot, if one was taken. So its files are what was drilled.
        let drilled_root = checkout
            .frozen_root()
            .unwrap_or_else(|| checkout.root.clone());

        if has_any_file_changed(&provenance.files, &drilled_root) {
            provenance.narrowed.push(EDITED_DURING_RUN.to_owned());
        }
        // A file that the snapshot lacks is hashed in the checkout.
        add_files_that_results_name(&mut provenance.files, results, &drilled_root);
        add_files_that_results_name(&mut provenance.files, results, &checkout.root);
        // A mutated file is the code under test, not part of a guardrail, and is expected to change.
        for mutant in results.iter().flat_map(|result| &result.mutant) {
            provenance.files.remove(&mutant.file);
        }

        complete_verdict_inputs(&mut provenance, results, checkout, &drilled_root)?;
        self.describe_sandboxes(&mut provenance);
        provenance.guardrails = self.describe_guardrails();
        Ok(provenance)
    }

    /// Returns the name, kind, input and summary of each guardrail that this run drills.
    fn describe_guardrails(&self) -> Vec<DrilledGuardrail> {
        self.guardrails
            .iter()
            .map(|(entry, guardrail)| DrilledGuardrail {
                name: entry.name.clone(),
                kind: entry.kind.clone(),
                input: guardrail.input(),
                summary: guardrail.summary(),
            })
            .collect()
    }
}

/// Returns a provenance with only the fields that say which repository and folder the project is.
fn identify_project(checkout: &Checkout) -> Result<Provenance> {
    let repo = checkout.repo.as_ref();
    let prefix = checkout.root.strip_prefix(checkout.top())?;
    let mut provenance = Provenance {
        prefix: prefix.display().to_string(),
        host: repo.and_then(|repo| repo.host()),
        ..Provenance::default()
    };

    if let Some(name_from_remote) = repo.and_then(|repo| repo.name()) {
        provenance.repository = name_from_remote;
    } else {
        // Folders often share a name, so the first commit tells such repositories apart.
        let folder_name = checkout.top().file_name().unwrap_or_default();
        provenance.repository = folder_name.display().to_string();
        provenance.root_commit = repo.and_then(|repo| repo.root_commit());
    }
    Ok(provenance)
}

/// Whether a file below `root` has another hash than `digests` holds. A missing file does not
/// count.
fn has_any_file_changed(digests: &Digests, root: &Path) -> bool {
    digests.iter().any(|(path, recorded)| {
        inputs::digest_of(&root.join(path)).is_some_and(|actual| actual != *recorded)
    })
}

/// Hashes the files below `root` that a result other than a mutant's gives as its location, unless
/// `digests` has them already.
fn add_files_that_results_name(digests: &mut Digests, results: &[DrillResult], root: &Path) {
    let missing: BTreeSet<String> = results
        .iter()
        .filter(|result| result.mutant.is_none())
        .filter_map(|result| result.location.as_ref())
        .filter(|location| !digests.contains_key(&location.file))
        .map(|location| location.file.clone())
        .collect();
    digests.extend(inputs::digests(root, missing));
}

/// Adds the tests, the live agents and the untracked files to the provenance's [`VerdictInputs`],
/// and removes from its lists the files that took no part in the run.
fn complete_verdict_inputs(
    provenance: &mut Provenance,
    results: &[DrillResult],
    checkout: &Checkout,
    drilled_root: &Path,
) -> Result<()> {
    let guardrail_files = &provenance.files;
    let verdict_inputs = provenance.inputs.get_or_insert_default();
    verdict_inputs.agents = results
        .iter()
        .flat_map(|result| &result.live)
        .map(|live| (live.agent.clone(), live.version.clone()))
        .collect();

    // The project's tests and source code take part only in a run that drills the tests.
    let has_drilled_tests = results
        .iter()
        .any(|result| result.failure_mode == FailureMode::VerifierTheater && result.is_fault());
    let mut project_files: &[String] = &[];
    if has_drilled_tests {
        project_files = checkout.files()?;
        verdict_inputs.tests = Some(inputs::test_digests(drilled_root, project_files));
    }
    let test_files = verdict_inputs.tests.iter().flat_map(BTreeMap::keys);
    let hashed_files: BTreeSet<&String> = guardrail_files.keys().chain(test_files).collect();

    if checkout.repo.is_some() {
        let source_files = project_files
            .iter()
            .filter(|path| Language::by_extension(path).is_some());
        let took_part = hashed_files.iter().copied().chain(source_files);
        let on_disk = took_part.filter(|path| !path.starts_with(BUILT_IN));
        verdict_inputs.untracked = untracked_paths(&checkout.root, on_disk)?;
    }

    // An untracked file differs from the commit too, but is listed only once.
    let untracked_files: BTreeSet<&String> = verdict_inputs.untracked.iter().collect();
    verdict_inputs
        .edited
        .retain(|path| hashed_files.contains(path) && !untracked_files.contains(path));
    verdict_inputs
        .executable
        .retain(|path| guardrail_files.contains_key(path));
    Ok(())
}

/// Returns those of `paths` that lie inside the project and that git does not track, sorted.
pub fn untracked_paths<'a>(
    root: &Path,
    paths: impl Iterator<Item = &'a String>,
) -> Result<Vec<String>> {
    let candidates: BTreeSet<&str> = paths
        .map(String::as_str)
        .filter(|path| is_inner_path(path) && !path.starts_with(HUSKY_GENERATED_FOLDER))
        .collect();
    let candidates: Vec<&str> = candidates.into_iter().collect();

    let tracked = git::tracked(root, &candidates)?;
    Ok(candidates
        .into_iter()
        .filter(|path| !tracked.contains(Path::new(path)))
        .map(str::to_owned)
        .collect())
}

/// Returns the paths that differ from HEAD, apart from firedrill's own output.
///
/// They are relative to the project's root, except that a path outside it is absolute.
pub fn changed_paths(checkout: &Checkout) -> Result<BTreeSet<String>> {
    let mut changed = BTreeSet::new();
    let Some(repo) = &checkout.repo else {
        return Ok(changed);
    };
    let Some(head) = &repo.head else {
        return Ok(changed);
    };
    for path in repo.changed_paths(head)? {
        let path = checkout.top().join(path);
        if !is_firedrill_output(&path) {
            let relative = path.strip_prefix(&checkout.root).unwrap_or(&path);
            changed.insert(relative.display().to_string());
        }
    }
    Ok(changed)
}

/// Whether `path` is the record of `--record`, its signature or a backup of it, or the file that
/// stdout is redirected to.
fn is_firedrill_output(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with(RECORD_FILE) || files::is_stdout(path)
}
