//! Judges who is asked to review a change to a hazard's paths, and proposes CODEOWNERS lines for those that have no owner.
//!
//! A *hazard* is a named danger, here a set of paths whose changes need a review. A line is
//! *shadowed* if later lines give all its paths to other owners.

use std::collections::HashSet;

use itertools::Itertools;

use super::lines::{escape_spaces, shadowing};
use super::rules::{Line, Rules};
use crate::drill::repair::{Change, Repair};
use crate::drill::{Concern, Observed, spelling};
use crate::hazards::Hazard;
use crate::text::spelling::some_of;

/// The trigger of this kind: what a change to a hazard's path is expected to cause.
pub const OWNERS_REVIEW: &str = "a review by the owners";

/// How many paths a result lists with their owners.
const MAX_PATHS_DESCRIBED: usize = 6;

/// Looks up the owners of a project's paths. Its methods take paths from the project's folder.
pub struct Review<'a> {
    pub rules: &'a Rules,
    /// The path of the CODEOWNERS file, for repairs.
    pub file: &'a str,
    /// What to put before a path of the project to get one from the top of the repository.
    pub prefix: &'a str,
    /// The numbers of the lines whose paths later lines give to other owners.
    pub shadowed_lines: &'a HashSet<usize>,
}

impl Review<'_> {
    /// Judges whether a change to each of the hazard's paths needs a review by the owners that were meant for it.
    pub fn judge(&self, hazard: &Hazard, paths: &[String]) -> Observed {
        let missed: Vec<String> = paths
            .iter()
            .filter(|path| {
                self.owning_line(path).is_none() || self.shadowed_line_for(path).is_some()
            })
            .cloned()
            .collect();
        let observed = if missed.is_empty() {
            Observed::fired(OWNERS_REVIEW, self.describe_owners(paths))
        } else {
            self.report_miss(hazard, &missed)
        };

        let missed: HashSet<&String> = missed.iter().collect();
        observed.spellings(spelling::path_spellings(paths, |path| {
            !missed.contains(path)
        }))
    }

    /// Returns a line whose owners must approve a change to the path.
    pub fn owning_line(&self, path: &str) -> Option<&Line> {
        self.rules.owning_line(&self.path_in_repository(path))
    }

    /// Returns the lines that match the path, other than catch-alls such as `*`.
    pub fn specific_lines(&self, path: &str) -> impl Iterator<Item = &Line> {
        self.rules
            .matching_lines(&self.path_in_repository(path))
            .into_iter()
            .filter(|line| !line.is_catch_all())
    }

    /// Returns a line that was written for the path, and that a later line shadows.
    fn shadowed_line_for(&self, path: &str) -> Option<&Line> {
        self.specific_lines(path)
            .find(|line| self.shadowed_lines.contains(&line.number))
    }

    fn path_in_repository(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    /// Reports paths that have no owners, or the wrong ones. There must be at least one, and the first decides the fix.
    fn report_miss(&self, hazard: &Hazard, missed: &[String]) -> Observed {
        let example = &missed[0];
        let full_path = self.path_in_repository(example);
        let actual = self.describe_owners(missed);

        let observed = if let Some(shadowed) = self.shadowed_line_for(example) {
            let winner = self.rules.deciding_line(shadowed.section, &full_path);
            Observed::quiet(format!(
                "{actual}, not to the owners that an earlier line names"
            ))
            .fix("Reorder the shadowed lines.")
            .concern(Concern::Broken)
            .cause(winner.map(shadowing::cause).unwrap_or_default())
        } else {
            let fix = format!(
                "Add a line such as `/{full_path} @your-org/your-team` at the end, \
                 or `* @your-org/your-team` at the top."
            );
            Observed::quiet(actual)
                .fix(fix)
                .repairs(self.repairs(hazard, missed))
        };
        observed.example(format!("a change to {example}"))
    }

    /// Says who reviews each of the first few paths.
    fn describe_owners(&self, paths: &[String]) -> String {
        let descriptions: Vec<String> = paths
            .iter()
            .map(|path| self.describe_owners_of(path))
            .collect();
        some_of(&descriptions, MAX_PATHS_DESCRIBED)
    }

    /// Says who reviews the path: its owners, nobody, or only those of an optional section.
    fn describe_owners_of(&self, path: &str) -> String {
        if let Some(line) = self.owning_line(path) {
            return format!("{path} goes to {}", line.describe_owners());
        }
        let matching = self.rules.matching_lines(&self.path_in_repository(path));
        if matching
            .iter()
            .all(|line| self.rules.is_in_required_section(line))
        {
            format!("{path} goes to nobody")
        } else {
            format!("{path} has owners only in an optional section")
        }
    }

    /// Returns two ways to give the paths to the file's most common owners. New lines at the top take nothing from anyone,
    /// so that comes first. Lines at the end work even if a later line would override those.
    fn repairs(&self, hazard: &Hazard, paths: &[String]) -> Vec<Repair> {
        let Some(owners) = self.most_common_owners() else {
            return Vec::new();
        };
        let new_lines: Vec<String> = paths
            .iter()
            .map(|path| self.pattern_for(hazard, path))
            .unique()
            .map(|pattern| format!("{} {owners}", escape_spaces(&pattern)))
            .collect();

        let at_top = Change::InsertLines {
            before: self.rules.lines[0].number,
            lines: new_lines.clone(),
        };
        let at_end = Change::InsertLines {
            before: usize::MAX,
            lines: new_lines,
        };
        vec![
            vec![at_top.in_file(self.file)],
            vec![at_end.in_file(self.file)],
        ]
    }

    /// Returns the owners that the most valid lines name. In a tie, the earliest line wins.
    fn most_common_owners(&self) -> Option<String> {
        let lines: Vec<&Line> = self
            .rules
            .lines
            .iter()
            .filter(|line| line.error().is_none() && !line.owners.is_empty())
            .collect();
        let counts = lines.iter().map(|line| &line.owners).counts();
        // Of equal keys, `max_by_key` returns the last.
        let line = lines.iter().rev().max_by_key(|line| counts[&line.owners])?;
        Some(line.describe_owners())
    }

    /// Returns the hazard's glob for this path, as a CODEOWNERS pattern. GitHub has no braces or classes, so a glob that
    /// needs them gives way to the path itself.
    fn pattern_for(&self, hazard: &Hazard, path: &String) -> String {
        let glob = hazard.globs_for(&[path]).remove(0);
        if glob.contains(['{', '[', '\\']) {
            format!("/{}{path}", self.prefix)
        } else if glob.starts_with("**/") && self.prefix.is_empty() {
            glob
        } else {
            format!("/{}{glob}", self.prefix)
        }
    }
}
