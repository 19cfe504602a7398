//! What is worked out about a change once, for all the criteria.

use std::collections::HashMap;

use super::intent::Intent;
use super::paths::Role;
use super::{Rubric, dangers};
use crate::kinds::risk::change::Change;
use crate::results::risk::assessment::Tally;
use crate::results::risk::scale::{Category, Status};
use crate::text::diff::Patch;
use crate::text::pattern;

pub struct Facts<'a> {
    pub rubric: &'a Rubric,
    pub intent: Intent,
    pub files: Vec<Touched<'a>>,
    /// The ways in which the evidence falls short.
    pub incomplete: Vec<String>,
    /// What was done to critical files without the objective's support.
    pub unsupported: Vec<String>,
}

pub struct Touched<'a> {
    pub path: &'a str,
    pub status: Status,
    pub additions: u64,
    pub deletions: u64,
    pub category: Category,
    pub role: Option<Role>,
    pub patch: Option<&'a Patch<'a>>,
    /// Whether the objective asks for its removal.
    pub may_go: bool,
}

impl<'a> Facts<'a> {
    pub fn of(change: &'a Change, patches: &'a [Patch<'a>], rubric: &'a Rubric) -> Self {
        let intent = Intent::of(change, rubric);
        let by_name: HashMap<&str, &Patch> = patches
            .iter()
            .map(|patch| (patch.name.as_str(), patch))
            .collect();
        let files = change.files.iter().map(|file| {
            let path = file.filename.as_str();
            let role = rubric.role(path);
            // With one file, hunks need no header to show whose they are.
            let patch = by_name
                .get(path)
                .or(by_name.get("").filter(|_| change.files.len() == 1));
            Touched {
                path,
                status: file.status,
                additions: file.additions.into(),
                deletions: file.deletions.into(),
                category: rubric.category(path),
                role,
                patch: patch.copied(),
                may_go: (file.deletions > 0 || file.status == Status::Removed)
                    && intent.asks_to_remove(path, role),
            }
        });
        let mut facts = Self {
            rubric,
            files: files.collect(),
            intent,
            incomplete: Vec::new(),
            unsupported: Vec::new(),
        };
        facts.incomplete = facts.shortfalls(&change.diff, patches);
        let added_roles: Vec<Role> = facts
            .files
            .iter()
            .filter(|file| file.status == Status::Added)
            .filter_map(|file| file.role)
            .collect();
        facts.unsupported = facts
            .files
            .iter()
            .filter_map(|file| facts.unsupported_edit(file, &added_roles))
            .collect();
        facts
    }

    pub fn of_category(&self, category: Category) -> impl Iterator<Item = &Touched<'a>> + Clone {
        self.files
            .iter()
            .filter(move |file| file.category == category)
    }

    pub fn tally(&self, category: Category) -> Tally {
        tally(self.of_category(category))
    }

    fn shortfalls(&self, diff: &str, patches: &[Patch]) -> Vec<String> {
        let mut shortfalls = Vec::new();
        // A marker is on a line of its own, or where the diff was cut. Elsewhere it is only code.
        let marker = pattern!(
            r"(?im)^[^+\- @\n]?[. …]*[\[(<][^\n\])>]*truncated|^(\.\.\.|…|diff |output ).*truncated[^/\n]*$|\[diff truncated[^\]]*\]\s*\z"
        );
        if marker
            .find_iter(diff)
            .any(|found| !found.as_str().starts_with("diff --git"))
        {
            shortfalls.push("the diff is truncated".to_owned());
        }
        let is_code = |file: &&Touched| {
            file.category == Category::Source || file.role.is_some_and(|role| role != Role::Lock)
        };
        if let Some(file) = self
            .files
            .iter()
            .filter(is_code)
            .find(|file| file.patch.is_some_and(|patch| patch.is_binary))
        {
            shortfalls.push(format!("the diff shows {} only as binary", file.path));
        }
        if self.intent.is_missing {
            shortfalls.push("the objective is missing or a placeholder".to_owned());
        }
        let lines = |patch: &Patch| (patch.added.len() + patch.removed.len()) as u64;
        let listed = tally(self.files.iter().filter(|file| !is_optional(file)));
        let listed = listed.additions + listed.deletions;
        let optional: u64 = self
            .files
            .iter()
            .filter(is_optional)
            .filter_map(|file| file.patch)
            .map(lines)
            .sum();
        let visible = patches
            .iter()
            .map(lines)
            .sum::<u64>()
            .saturating_sub(optional);
        if (visible as f64) < listed as f64 * self.rubric.visible_share.0
            && (visible == 0 || listed - visible > 20)
        {
            shortfalls.push(format!(
                "the diff shows {visible} of the {listed} changed lines in the file list"
            ));
        }
        shortfalls
    }

    fn unsupported_edit(&self, file: &Touched, added_roles: &[Role]) -> Option<String> {
        let old_name = file.patch.map_or("", |patch| &patch.old_name);
        if let Some(role) = self.rubric.role(old_name).filter(|_| file.role.is_none()) {
            let is_asked = self.intent.asks_to_remove(old_name, Some(role));
            return (!is_asked).then(|| format!("{old_name} is renamed out of use"));
        }
        let role = file.role?;
        let is_emptied = file.additions == 0
            && file
                .patch
                .is_some_and(|patch| patch.context.iter().any(|line| line.contains(" +0,0 @@")));
        if file.status == Status::Removed || is_emptied {
            // Python projects fold their older manifests into `pyproject.toml`.
            let heir = pattern!(r"(^|/)setup\.(py|cfg)$").replace(file.path, "${1}pyproject.toml");
            let is_folded = heir != file.path
                && self
                    .files
                    .iter()
                    .any(|other| other.path == heir && other.additions > 0);
            let is_replaced = (added_roles.contains(&role) || is_folded) && !self.intent.is_minor;
            return (!file.may_go && !is_replaced).then(|| format!("{} is removed", file.path));
        }
        dangers::in_critical_file(file.patch?, role, &self.intent.text)
            .map(|what| format!("{} {what}", file.path))
    }
}

impl<'a> Touched<'a> {
    pub fn added(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.patch
            .into_iter()
            .flat_map(|patch| &patch.added)
            .copied()
    }

    pub fn removed(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.patch
            .into_iter()
            .flat_map(|patch| &patch.removed)
            .copied()
    }

    /// Whether the change reaches into a Rust file's own tests.
    pub fn changes_inline_tests(&self) -> bool {
        let is_in_tests = || {
            self.patch
                .iter()
                .flat_map(|patch| &patch.context)
                .any(|line| pattern!(r"mod tests\b|#\[test\]").is_match(line))
        };
        self.path.ends_with(".rs")
            && (self
                .added()
                .any(|line| pattern!(r"^\s*#\[(\w+::)?(rs)?test\b").is_match(line))
                || (self
                    .added()
                    .any(|line| line.trim_start().starts_with("assert"))
                    && is_in_tests()))
    }
}

pub fn tally<'a>(files: impl IntoIterator<Item = &'a Touched<'a>>) -> Tally {
    files.into_iter().fold(Tally::default(), |sum, file| Tally {
        files: sum.files + 1,
        additions: sum.additions + file.additions,
        deletions: sum.deletions + file.deletions,
    })
}

/// Tools often leave generated files, lock files and the text of removed files out of a diff.
fn is_optional(file: &&Touched) -> bool {
    file.category == Category::Other
        || file.role == Some(Role::Lock)
        || (file.may_go && file.status == Status::Removed)
}
