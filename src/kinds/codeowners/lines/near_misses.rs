//! Finds CODEOWNERS patterns that miss the files that they were evidently meant for, because of how the host reads them.

use super::LineChecker;
use super::file_tree::literal_prefix;
use crate::drill::{Concern, Observed};
use crate::kinds::codeowners::rules::{Host, Line};
use crate::text::pattern;

impl LineChecker<'_> {
    /// Returns a defect if the line is for a folder, and leaves files that are deeper in it without its owners.
    pub(super) fn misses_nested_files(&self, line: &Line) -> Option<Observed> {
        let folder = literal_prefix(line);
        // On both hosts, `docs/*` matches only the files directly in `docs`.
        let ends_in_star = line
            .pattern
            .strip_suffix("/*")
            .is_some_and(|rest| rest.trim_start_matches('/') == folder);
        // On GitLab, `docs` without a trailing slash matches only a file of that name.
        let lacks_trailing_slash = self.host == Host::GitLab
            && !folder.is_empty()
            && line.pattern.trim_start_matches('/') == folder;
        if !ends_in_star && !lacks_trailing_slash {
            return None;
        }

        // `docs/*` may be meant to leave subfolders to any other line. A line that matches nothing in its folder is a
        // mistake even if a catch-all gives the files some owner.
        let missed = self.tree.files_below(folder).find(|file| {
            !line.matches(file)
                && self
                    .rules
                    .matching_lines(file)
                    .iter()
                    .all(|other| lacks_trailing_slash && other.is_catch_all())
        })?;

        let actual = format!(
            "`{}` does not match {missed}, which is deeper in the folder",
            line.pattern
        );
        let whole_folder = if folder.is_empty() {
            "*".to_owned()
        } else {
            format!("/{folder}/")
        };
        Some(
            self.wrong_pattern(line, actual, &whole_folder)
                .concern(Concern::Leaky)
                .example(format!("a change to {missed}")),
        )
    }

    /// For a line that matches no file, returns a defect if it has braces as in `*.{js,ts}`. GitHub takes them literally.
    pub(super) fn misses_by_braces(&self, line: &Line) -> Option<Observed> {
        if self.host != Host::GitHub || !pattern!(r"\{.*,.*\}").is_match(&line.pattern) {
            return None;
        }
        let actual = format!(
            "`{}` matches no file, because braces are not expanded",
            line.pattern
        );
        Some(
            Observed::defect(actual)
                .concern(Concern::Broken)
                .fix("Write a line for each alternative."),
        )
    }

    /// For a line that matches no file, returns a defect if its path exists in another case. Paths in CODEOWNERS are
    /// case-sensitive, even where the developer's file system is not.
    pub(super) fn misses_by_case(&self, line: &Line) -> Option<Observed> {
        let written = literal_prefix(line);
        let real = self
            .tree
            .paths_named_like(written)
            .iter()
            .find(|path| **path != written && path.eq_ignore_ascii_case(written))?;
        let actual = format!(
            "`{}` does not match {real}, because case matters",
            line.pattern
        );
        Some(self.wrong_pattern(line, actual, &line.pattern.replacen(written, real, 1)))
    }
}
