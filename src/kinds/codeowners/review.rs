//! Who is asked to review a change to a hazard's paths, and the lines that would give it owners.

use std::collections::{HashMap, HashSet};

use super::lines::shadow_cause;
use super::rules::{Line, Rules};
use crate::drill::repair::{Change, Repair};
use crate::drill::{Concern, Observed, spelling};
use crate::hazards::Hazard;
use crate::text::spelling::some_of;

pub const REVIEW: &str = "a review by the owners";

pub struct Review<'a> {
    pub rules: &'a Rules,
    pub file: &'a str,
    /// What makes a path of the project one from the top of the repository.
    pub prefix: &'a str,
    /// The numbers of the lines that later ones shadow.
    pub shadowed: &'a HashSet<usize>,
}

impl Review<'_> {
    pub fn owning(&self, path: &str) -> Option<&Line> {
        self.rules.owning(&format!("{}{path}", self.prefix))
    }

    /// The lines other than catch-alls that match the path.
    pub fn naming(&self, path: &str) -> impl Iterator<Item = &Line> {
        self.rules
            .matching(&format!("{}{path}", self.prefix))
            .into_iter()
            .filter(|line| !line.is_catch_all())
    }

    fn destinations(&self, paths: &[String]) -> String {
        let is_optional = |path: &str| {
            self.rules
                .matching(&format!("{}{path}", self.prefix))
                .iter()
                .any(|line| !self.rules.is_required(line))
        };
        let told = |path: &String| match self.owning(path) {
            Some(line) => format!("{path} goes to {}", line.owned_by()),
            None if is_optional(path) => format!("{path} has owners only in an optional section"),
            None => format!("{path} goes to nobody"),
        };
        some_of(&Vec::from_iter(paths.iter().map(told)), 6)
    }

    pub fn of(&self, hazard: &Hazard, paths: &[String]) -> Observed {
        let taken = |path: &str| {
            self.naming(path)
                .find(|line| self.shadowed.contains(&line.number))
        };
        let missed: Vec<String> = paths
            .iter()
            .filter(|path| self.owning(path).is_none() || taken(path).is_some())
            .cloned()
            .collect();
        let open: HashSet<&String> = missed.iter().collect();
        let observed = match missed.first().map(|path| (format!("{}{path}", self.prefix), taken(path))) {
            None => Observed::fired(REVIEW, self.destinations(paths)),
            Some((path, Some(line))) => Observed::quiet(format!("{}, not to the owners that an earlier line names", self.destinations(&missed)))
                .fix("Reorder the shadowed lines.")
                .concern(Concern::Broken)
                .cause(self.rules.deciding(line.section, &path).map(shadow_cause).unwrap_or_default()),
            Some((path, None)) => Observed::quiet(self.destinations(&missed))
                .fix(format!("Add a line such as `/{path} @your-org/your-team` at the end, or `* @your-org/your-team` at the top."))
                .repairs(self.owning_lines(&self.patterns_for(hazard, &missed))),
        };
        let observed = observed.spellings(spelling::of_paths(paths, |path| !open.contains(path)));
        missed.first().map_or(observed.clone(), |path| {
            observed.example(format!("a change to {path}"))
        })
    }

    /// Lines that give these paths to whoever owns the most today: at the top, where they take nothing from anyone, or else at the end.
    fn owning_lines(&self, patterns: &[String]) -> Vec<Repair> {
        let lines = &self.rules.lines;
        let valid: Vec<&Line> = lines
            .iter()
            .filter(|line| line.defect().is_none() && !line.owners.is_empty())
            .collect();
        let mut counts: HashMap<&[String], usize> = HashMap::new();
        valid
            .iter()
            .for_each(|line| *counts.entry(&line.owners).or_default() += 1);
        let Some(usual) = valid
            .iter()
            .rev()
            .max_by_key(|line| counts[&line.owners[..]])
        else {
            return Vec::new();
        };
        let added: Vec<String> = patterns
            .iter()
            .map(|pattern| format!("{} {}", pattern.replace(' ', "\\ "), usual.owned_by()))
            .collect();
        [lines[0].number, usize::MAX]
            .map(|before| {
                vec![
                    Change::InsertLines {
                        before,
                        lines: added.clone(),
                    }
                    .to(self.file),
                ]
            })
            .into()
    }

    /// The hazard's globs as CODEOWNERS writes them. It has no braces, so those give way to the path itself.
    fn patterns_for(&self, hazard: &Hazard, paths: &[String]) -> Vec<String> {
        let mut patterns = Vec::new();
        for path in paths {
            let glob = hazard.globs_for(&[path]).remove(0);
            let pattern = match glob.starts_with("**/") {
                _ if glob.contains(['{', '[', '\\']) => format!("/{}{path}", self.prefix),
                true if self.prefix.is_empty() => glob,
                _ => format!("/{}{glob}", self.prefix),
            };
            patterns.extend((!patterns.contains(&pattern)).then_some(pattern));
        }
        patterns
    }
}
