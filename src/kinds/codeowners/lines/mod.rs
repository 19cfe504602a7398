//! Judges whether each line of a CODEOWNERS file has the effect that it seems to have.
//!
//! A line fails if it is invalid, or if later lines override it for every path that it could match. It warns if it does
//! not do its job for the files that the repository has today.

mod file_tree;
mod near_misses;
pub mod shadowing;
mod stale;

use std::cell::OnceCell;

use foldhash::HashMap;

use super::rules::{Host, Line, Rules, winner_in_section};
use crate::drill::repair::Change;
use crate::drill::{Concern, Observed, Response, Severity};
use file_tree::FileTree;

/// Paths that git's history shows to be gone, each with its new path if it was only moved.
pub type Removals = Vec<(String, Option<String>)>;

/// What becomes of the existing files that one line matches.
#[derive(Clone, Copy)]
enum Effect<'a> {
    /// The line's owners get at least one of them.
    OwnsSome,
    /// Later lines give all of them to others. This is the line that takes the first.
    LosesAll(&'a Line),
}

/// Compares the lines of a CODEOWNERS file with the files of the repository.
pub struct LineChecker<'a> {
    rules: &'a Rules,
    host: Host,
    /// The path of the CODEOWNERS file, for repairs.
    file: &'a str,
    tree: FileTree<'a>,
    /// The effect of each line that matches an existing file, by the line's number.
    effects: HashMap<usize, Effect<'a>>,
    /// Reads git's history. That is slow, so it is called at most once, and only for a line that matches no file.
    read_removals: &'a dyn Fn() -> Removals,
    removals: OnceCell<Removals>,
}

impl<'a> LineChecker<'a> {
    /// Makes a checker, and matches every file against the lines. `files` are the repository's
    /// files, sorted, as paths from its top.
    pub fn new(
        rules: &'a Rules,
        host: Host,
        file: &'a str,
        files: &'a [String],
        read_removals: &'a dyn Fn() -> Removals,
    ) -> Self {
        Self {
            rules,
            host,
            file,
            tree: FileTree::new(files, rules),
            effects: find_effects(rules, files),
            read_removals,
            removals: OnceCell::new(),
        }
    }

    pub fn matches_any_file(&self, line: &Line) -> bool {
        self.effects.contains_key(&line.number)
    }

    /// Judges one line. `shadowed_by` is the later line that takes every path from it, if there is one.
    pub fn judge(&self, line: &Line, shadowed_by: Option<&Line>) -> Observed {
        if let Some(error) = line.error() {
            return Observed::defect(format!("{} skips this invalid line: {error}", self.host))
                .fix("Correct the line, or remove it.");
        }
        if line.sample_paths().next().is_none() {
            return Observed::defect("the pattern can match no path")
                .fix("Write the path from the top of the repository, without `.` or `..`.");
        }
        if let Some(winner) = shadowed_by {
            return shadowing::defect(line, winner, "its paths go");
        }

        let observed = match self.defect_for_existing_files(line) {
            Some(defect) => defect.severity(Severity::Warning),
            None => Observed::sound(format!("goes to {}", line.describe_owners())),
        };
        // With one owned path on record, a baseline can tell later whether that path has lost its owners.
        observed.spellings(
            self.path_owned_through(line)
                .map(|path| (path, Response::Stopped)),
        )
    }

    /// Returns what is wrong with a line that could own some path, given the files that the repository has.
    fn defect_for_existing_files(&self, line: &Line) -> Option<Observed> {
        // Both of these are meant to be fallbacks or exceptions, and need not own anything.
        if line.owners.is_empty() || line.is_catch_all() {
            return None;
        }
        match self.effects.get(&line.number) {
            Some(Effect::LosesAll(winner)) => Some(shadowing::defect(
                line,
                winner,
                "every file that it matches today goes",
            )),
            Some(Effect::OwnsSome) => self.misses_nested_files(line),
            None => self
                .misses_nested_files(line)
                .or_else(|| self.misses_by_braces(line))
                .or_else(|| self.misses_by_case(line))
                .or_else(|| self.misses_removed_files(line)),
        }
    }

    /// Makes up a path whose owners come from this line.
    fn path_owned_through(&self, line: &Line) -> Option<String> {
        line.sample_paths().find(|path| {
            self.rules
                .owning_line(path)
                .is_some_and(|owning| owning.number == line.number)
        })
    }

    /// Returns a defect whose fix and repair give the line another pattern.
    fn wrong_pattern(&self, line: &Line, actual: String, right_pattern: &str) -> Observed {
        let change = Change::replacing(
            Some(line.number),
            &escape_spaces(&line.pattern),
            &escape_spaces(right_pattern),
        );
        Observed::defect(&actual)
            .headline(actual)
            .concern(Concern::Broken)
            .fix(format!("Write `{right_pattern}`."))
            .repairs([vec![change.in_file(self.file)]])
    }
}

/// Returns a pattern as it has to be written in the file, where a bare space would end it.
pub fn escape_spaces(pattern: &str) -> String {
    pattern.replace(' ', "\\ ")
}

/// Works out, in one pass over the files, what becomes of those that each line matches.
fn find_effects<'a>(rules: &'a Rules, files: &[String]) -> HashMap<usize, Effect<'a>> {
    let mut effects = HashMap::default();
    for file in files {
        let matching = rules.matching_lines(file);
        for line in &matching {
            if let Some(winner) = winner_in_section(&matching, line.section)
                && line.loses_owners_to(winner)
            {
                effects
                    .entry(line.number)
                    .or_insert(Effect::LosesAll(winner));
            } else {
                effects.insert(line.number, Effect::OwnsSome);
            }
        }
    }
    effects
}
