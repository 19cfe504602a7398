//! What a run was about: the files as they were when it began, and all else that its verdict rested on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::{Selection, inputs};
use crate::drill::FailureMode;
use crate::evidence::RECORD;
use crate::hazards;
use crate::host::checkout::Checkout;
use crate::host::{files, git, side_by_side};
use crate::kinds::git_hooks;
use crate::mutate::Language;
use crate::results::DrillResult;
use crate::results::provenance::{BUILT_IN, Provenance, Subject, VerdictInputs};

const EDITED: &str = "an edit to its files while it ran";

impl Selection {
    /// The checkout may be edited while the drills run, so this is taken first. The command line is the caller's to fill in.
    pub(super) fn at_start(&self) -> Result<Provenance> {
        let (checkout, guardrails) = (&self.context.checkout, || self.guardrails.iter());
        let others = guardrails()
            .flat_map(|(_, guardrail)| guardrail.files())
            .collect();
        let (changed, files) = side_by_side(
            || changed(checkout),
            || inputs::gather(&self.context, others),
        );
        let (changed, files, name) = (
            changed?,
            files?,
            checkout.repo.as_ref().and_then(|repo| repo.name()),
        );
        let has_git_hooks = guardrails().any(|(entry, _)| entry.kind == "git-hooks");
        let footing = VerdictInputs {
            executable: files
                .keys()
                .filter(|path| inputs::is_executable(&checkout.root.join(path)))
                .cloned()
                .collect(),
            armed: if has_git_hooks {
                git_hooks::armed(checkout)?
            } else {
                BTreeMap::new()
            },
            prompts: guardrails()
                .filter_map(|(entry, guardrail)| {
                    Some((entry.name.clone(), guardrail.prompt_digest()?))
                })
                .collect(),
            redefined: hazards::redefined(&self.context)?,
            left_out: self
                .left_out
                .iter()
                .map(|(entry, _)| entry.name.clone())
                .collect(),
            edited: changed.iter().cloned().collect(),
            ..VerdictInputs::default()
        };
        Ok(Provenance {
            root_commit: checkout
                .repo
                .as_ref()
                .filter(|_| name.is_none())
                .and_then(|repo| repo.root_commit()),
            repository: name.unwrap_or_else(|| {
                checkout
                    .top()
                    .file_name()
                    .unwrap_or_default()
                    .display()
                    .to_string()
            }),
            prefix: checkout
                .root
                .strip_prefix(checkout.top())?
                .display()
                .to_string(),
            dirty: !changed.is_empty(),
            host: checkout.repo.as_ref().and_then(|repo| repo.host()),
            files,
            narrowed: self.narrowed(),
            footing: Some(footing),
            ..Provenance::default()
        })
    }

    /// Adds what only the drills could show. The tests are read from the snapshot that ran.
    pub(super) fn at_end(
        &self,
        mut provenance: Provenance,
        results: &[DrillResult],
    ) -> Result<Provenance> {
        let (checkout, files) = (&self.context.checkout, &mut provenance.files);
        let frozen = checkout
            .frozen_root()
            .unwrap_or_else(|| checkout.root.clone());
        let differs = |(path, digest): (&String, &String)| {
            inputs::digest_of(&frozen.join(path)).is_some_and(|ran| ran != *digest)
        };
        provenance
            .narrowed
            .extend(files.iter().any(differs).then(|| EDITED.to_owned()));
        let pointed_at = results
            .iter()
            .filter(|result| result.mutant.is_none())
            .filter_map(|result| result.location.as_ref());
        let mut pointed_at = BTreeSet::from_iter(pointed_at.map(|location| location.file.clone()));
        for root in [&frozen, &checkout.root] {
            pointed_at.retain(|path| !files.contains_key(path));
            files.extend(inputs::digests(root, pointed_at.clone()));
        }
        results
            .iter()
            .flat_map(|result| &result.mutant)
            .for_each(|mutant| drop(files.remove(&mutant.file)));

        let footing = provenance.footing.get_or_insert_default();
        footing.executable.retain(|path| files.contains_key(path));
        let has_tests = results
            .iter()
            .any(|result| result.failure_mode == FailureMode::VerifierTheater && result.is_fault());
        let listed = if has_tests { checkout.files()? } else { &[] };
        footing.tests = has_tests.then(|| inputs::tests_in(&frozen, listed));
        footing.edited.retain(|path| {
            files.contains_key(path) || footing.tests.iter().any(|tests| tests.contains_key(path))
        });
        footing.agents = results
            .iter()
            .flat_map(|result| &result.live)
            .map(|live| (live.agent.clone(), live.version.clone()))
            .collect();
        if checkout.repo.is_some() {
            let code = listed
                .iter()
                .filter(|path| Language::by_extension(path).is_some());
            let took_part = files
                .keys()
                .chain(footing.tests.iter().flat_map(BTreeMap::keys))
                .chain(code);
            footing.untracked = untracked(
                &checkout.root,
                took_part.filter(|path| !path.starts_with(BUILT_IN)),
            )?;
            let untracked = BTreeSet::from_iter(&footing.untracked);
            footing.edited.retain(|path| !untracked.contains(path));
        }
        self.describe_sandboxes(&mut provenance);
        let subjects = self.guardrails.iter().map(|(entry, guardrail)| Subject {
            name: entry.name.clone(),
            kind: entry.kind.clone(),
            input: guardrail.input(),
            summary: guardrail.summary(),
        });
        Ok(Provenance {
            guardrails: subjects.collect(),
            ..provenance
        })
    }
}

/// Those of the paths in the project that git could track, and does not. husky writes its own files on installation.
pub fn untracked<'a>(root: &Path, paths: impl Iterator<Item = &'a String>) -> Result<Vec<String>> {
    let paths = BTreeSet::from_iter(
        paths.filter(|path| crate::glob::is_inner_path(path) && !path.starts_with(".husky/_/")),
    );
    let tracked = git::tracked(
        root,
        &Vec::from_iter(paths.iter().map(|path| path.as_str())),
    )?;
    Ok(paths
        .into_iter()
        .filter(|path| !tracked.contains(Path::new(path)))
        .cloned()
        .collect())
}

/// The paths that differ from HEAD, evidence aside. One outside the project starts with a slash.
pub fn changed(checkout: &Checkout) -> Result<BTreeSet<String>> {
    let changed = checkout
        .repo
        .as_ref()
        .and_then(|repo| Some(repo.changed_paths(repo.head.as_ref()?)))
        .transpose()?;
    let is_evidence = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(RECORD))
            || files::is_stdout(path)
    };
    let paths = changed
        .into_iter()
        .flatten()
        .map(|path| checkout.top().join(path))
        .filter(|path| !is_evidence(path));
    Ok(paths
        .map(|path| {
            path.strip_prefix(&checkout.root)
                .unwrap_or(&path)
                .display()
                .to_string()
        })
        .collect())
}
