//! Finds CODEOWNERS lines whose files have been moved or deleted, and works out where they went.
//!
//! A line's *literal prefix* is its pattern up to the first name with a wildcard or an escape, such
//! as `src/db` for `/src/db/*.sql`.

use itertools::Itertools;

use super::LineChecker;
use super::file_tree::literal_prefix;
use crate::drill::{Concern, Observed};
use crate::glob::is_inner_path;
use crate::kinds::codeowners::rules::Line;

impl LineChecker<'_> {
    /// For a line that matches no file, returns a defect if its files were moved or deleted. A line for files that may yet
    /// be added is in order.
    pub(super) fn misses_removed_files(&self, line: &Line) -> Option<Observed> {
        let old_path = literal_prefix(line);
        let has_matched_before = self.removed_files(line).next().is_some();
        let new_path = self.new_path_from_history(line).or_else(|| {
            if has_matched_before {
                self.only_path_with_same_name(old_path)
            } else {
                self.only_path_at_other_depth(old_path)
            }
        });

        let actual = format!("`{}` matches no file any more", line.pattern);
        if let Some(new_path) = new_path
            && self.has_lost_owners(line, new_path)
        {
            let rest_of_pattern = &line.pattern.trim_start_matches('/')[old_path.len()..];
            let actual = format!("{actual}; {old_path} has probably moved to {new_path}");
            return Some(self.wrong_pattern(
                line,
                actual,
                &format!("/{new_path}{rest_of_pattern}"),
            ));
        }
        if !has_matched_before {
            return None;
        }
        Some(
            Observed::defect(actual)
                .concern(Concern::Minor)
                .cause("lines for deleted files")
                .fix("Remove the line."),
        )
    }

    /// Returns the files that the line matched before they were removed, each with its new path if it was moved.
    fn removed_files(&self, line: &Line) -> impl Iterator<Item = &(String, Option<String>)> {
        let old_path = literal_prefix(line);
        let removals = self.removals.get_or_init(self.read_removals);
        removals
            .iter()
            .filter(move |(file, _)| file.starts_with(old_path) && line.matches(file))
    }

    /// Returns where git's history says that the line's literal prefix went, if that path still exists. For example, if
    /// `engine/a.py` became `lib/core/a.py`, then `engine` went to `lib/core`.
    fn new_path_from_history<'s>(&'s self, line: &'s Line) -> Option<&'s str> {
        let old_path = literal_prefix(line);
        if old_path.is_empty() {
            return None;
        }
        let new_path = self.removed_files(line).find_map(|(file, moved_to)| {
            moved_to.as_ref()?.strip_suffix(&file[old_path.len()..])
        })?;
        if is_inner_path(new_path) && self.tree.contains(new_path) {
            Some(new_path)
        } else {
            None
        }
    }

    /// Returns the one other file or folder with the same last name, if there is exactly one.
    fn only_path_with_same_name(&self, old_path: &str) -> Option<&str> {
        self.tree
            .paths_named_like(old_path)
            .iter()
            .copied()
            .filter(|path| *path != old_path)
            .exactly_one()
            .ok()
    }

    /// Returns the one path that is the old one moved deeper or higher, as `lib/engine` is for `engine`, if there is
    /// exactly one. This is for a line that history says nothing about, where the same name alone is too weak a sign.
    fn only_path_at_other_depth(&self, old_path: &str) -> Option<&str> {
        self.tree
            .paths_named_like(old_path)
            .iter()
            .copied()
            .filter(|path| {
                path.ends_with(&format!("/{old_path}")) || old_path.ends_with(&format!("/{path}"))
            })
            .exactly_one()
            .ok()
    }

    /// Whether the file at `new_path`, or the first file in that folder, now lacks one of the line's owners.
    fn has_lost_owners(&self, line: &Line, new_path: &str) -> bool {
        let file = self
            .tree
            .files_below(new_path)
            .next()
            .map_or(new_path, String::as_str);
        self.rules
            .deciding_line(line.section, file)
            .is_none_or(|winner| line.loses_owners_to(winner))
    }
}
