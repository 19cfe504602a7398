//! The facts about a change that the rubric works out once, and that all of its criteria share.
//!
//! The rubric is the built-in set of rules that rates a change's risk. The objective is the
//! change's stated task. A file has a role if it is critical to the project, as a manifest or a CI
//! workflow is.

use std::collections::HashMap;

use super::files::{ChangedFile, tally};
use super::intent::Intent;
use super::{Rubric, critical_files, evidence};
use crate::kinds::risk::change::Change;
use crate::results::risk::assessment::Tally;
use crate::results::risk::scale::{Category, Status};
use crate::text::diff::Patch;

pub struct Facts<'a> {
    pub rubric: &'a Rubric,
    /// What the objective asks for.
    pub intent: Intent,
    pub files: Vec<ChangedFile<'a>>,
    /// Each reason why the change cannot be judged in full, such as "the diff is truncated".
    pub evidence_gaps: Vec<String>,
    /// Each harm to a critical file that the objective does not ask for, such as "Cargo.toml is
    /// removed".
    pub unrequested_critical_edits: Vec<String>,
}

impl<'a> Facts<'a> {
    /// Analyses a change. `patches` is its diff, parsed.
    pub fn gather(change: &'a Change, patches: &'a [Patch<'a>], rubric: &'a Rubric) -> Self {
        let intent = Intent::read(change, rubric);
        let files = classify_files(change, patches, rubric, &intent);
        Self {
            evidence_gaps: evidence::find_gaps(&change.diff, patches, &files, &intent, rubric),
            unrequested_critical_edits: critical_files::unrequested_edits(&files, &intent, rubric),
            rubric,
            intent,
            files,
        }
    }

    pub fn files_in(&self, category: Category) -> impl Iterator<Item = &ChangedFile<'a>> {
        self.files
            .iter()
            .filter(move |file| file.category == category)
    }

    /// Counts the files of one category, and their added and deleted lines.
    pub fn tally(&self, category: Category) -> Tally {
        tally(self.files_in(category))
    }
}

/// Gives each listed file its category, its role and its part of the diff.
fn classify_files<'a>(
    change: &'a Change,
    patches: &'a [Patch<'a>],
    rubric: &Rubric,
    intent: &Intent,
) -> Vec<ChangedFile<'a>> {
    let patch_by_path: HashMap<&str, &Patch> = patches
        .iter()
        .map(|patch| (patch.name.as_str(), patch))
        .collect();

    let mut files = Vec::new();
    for file in &change.files {
        let path = file.filename.as_str();
        let role = rubric.role(path);

        // Hunks without a header have an empty name. With only one file, they must belong to it.
        let mut patch = patch_by_path.get(path);
        if patch.is_none() && change.files.len() == 1 {
            patch = patch_by_path.get("");
        }

        let loses_content = file.deletions > 0 || file.status == Status::Removed;
        files.push(ChangedFile {
            path,
            status: file.status,
            additions: file.additions.into(),
            deletions: file.deletions.into(),
            category: rubric.category(path),
            role,
            patch: patch.copied(),
            is_removal_requested: loses_content && intent.asks_to_remove(path, role),
        });
    }
    files
}
