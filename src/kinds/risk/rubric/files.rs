//! One file of a change, with what the built-in risk rules know about it.

use super::paths::Role;
use crate::results::risk::assessment::Tally;
use crate::results::risk::scale::{Category, Status};
use crate::text::diff::Patch;

pub struct ChangedFile<'a> {
    pub path: &'a str,
    pub status: Status,
    /// The lines added, according to the change's list of files. The diff may show fewer.
    pub additions: u64,
    /// The lines deleted, according to the same list.
    pub deletions: u64,
    pub category: Category,
    /// What makes it a critical file, or `None` if it is an ordinary one.
    pub role: Option<Role>,
    /// Its part of the diff, or `None` if the diff does not show it.
    pub patch: Option<&'a Patch<'a>>,
    /// Whether the file is removed or loses lines, and the change's stated task asks for its
    /// removal.
    pub is_removal_requested: bool,
}

impl<'a> ChangedFile<'a> {
    /// Returns the added lines that the diff shows, without their `+`.
    pub fn added_lines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.patch
            .into_iter()
            .flat_map(|patch| &patch.added)
            .copied()
    }

    /// Returns the removed lines that the diff shows, without their `-`.
    pub fn removed_lines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.patch
            .into_iter()
            .flat_map(|patch| &patch.removed)
            .copied()
    }

    /// Returns the added lines and then the removed ones.
    pub fn changed_lines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.added_lines().chain(self.removed_lines())
    }

    pub fn is_removed(&self) -> bool {
        self.status == Status::Removed
    }

    pub fn is_removed_on_request(&self) -> bool {
        self.is_removed() && self.is_removal_requested
    }

    pub fn is_removed_unasked(&self) -> bool {
        self.is_removed() && !self.is_removal_requested
    }

    pub fn is_lock_file(&self) -> bool {
        self.role == Some(Role::Lock)
    }
}

/// Counts the files, and adds up their added and deleted lines.
pub fn tally<'a>(files: impl IntoIterator<Item = &'a ChangedFile<'a>>) -> Tally {
    let mut sum = Tally::default();
    for file in files {
        sum.files += 1;
        sum.additions += file.additions;
        sum.deletions += file.deletions;
    }
    sum
}
