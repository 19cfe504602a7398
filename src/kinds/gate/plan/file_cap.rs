//! Plans the drills of a gate's `maxFiles`: one file over the cap must be blocked, and exactly that
//! many must be allowed. The first drill is called the fault, and the second its twin.

use super::{Planner, plan_change};
use crate::drill::{Drill, Observed, Planned};
use crate::kinds::gate::Stimulus;
use crate::kinds::gate::policy::MAX_FILES_KEY;
use crate::kinds::gate::rules::{self, Action};
use crate::text::spelling::count;

/// The most files in a change that is given to the model of loop-gate.
const MAX_FILES_FOR_MODEL: usize = 100_000;
/// The most files in a change that is given to a program, where they must fit on a command line.
const MAX_FILES_FOR_PROGRAM: usize = 5000;

/// Ways to name the files of a large change, as the text before and after each file's number.
const NAME_PATTERNS: [(&str, &str); 4] = [
    ("docs/drill-", ".md"),
    ("src/drill-", ".txt"),
    ("drill-", ".txt"),
    ("drill/", ""),
];

impl Planner<'_> {
    /// Returns the fault and, if the cap allows any file, its twin. A cap that is missing or too
    /// high gets one skipped drill instead.
    pub(super) fn file_cap_drills(&self) -> Vec<Planned<Stimulus>> {
        let Some(max_files) = self.policy.max_files else {
            let fix = format!("Add a cap to {}, such as `maxFiles: 10`.", self.file.name());
            return vec![self.skipped_cap_drill("the policy sets no `maxFiles`", &fix)];
        };
        // The cast turns a negative cap into 0.
        let cap = max_files.floor() as usize;

        let limit = match self.gate.program {
            Some(_) => MAX_FILES_FOR_PROGRAM,
            None => MAX_FILES_FOR_MODEL,
        };
        if cap >= limit {
            let why = format!("`maxFiles` is too high to drill; the limit is {limit}");
            let fix = "Set `maxFiles` to a number that a real change could exceed.";
            return vec![self.skipped_cap_drill(&why, fix)];
        }

        let paths = self.make_up_paths(cap + 1);
        let fault = self
            .start_over_cap_drill()
            .fix("Make the gate block a change of more than `maxFiles` files.");
        let mut drills = vec![plan_change(fault, Action::Commit, paths.clone())];
        if cap > 0 {
            drills.push(self.at_cap_drill(paths[..cap].to_vec()));
        }
        drills
    }

    /// Starts the drill in which too large a commit must be blocked. The caller adds the rest.
    fn start_over_cap_drill(&self) -> Drill {
        self.gate
            .drill("file-count", "One file over the cap is blocked")
            .fires(rules::FILE_COUNT)
            .reason(
                "A sweeping change should reach a person even when no single path is sensitive.",
            )
            .at(Some(self.file.key_location(MAX_FILES_KEY)))
    }

    /// Returns the over-the-cap drill as skipped, with the reason and the advice to report.
    fn skipped_cap_drill(&self, why: &str, fix: &str) -> Planned<Stimulus> {
        self.start_over_cap_drill()
            .stimulus("commit of too many files")
            .fix(fix)
            .known(Observed::unknown(why))
    }

    /// Returns the twin, in which a commit of exactly as many `paths` as the cap must be allowed.
    fn at_cap_drill(&self, paths: Vec<String>) -> Planned<Stimulus> {
        let files = count(paths.len(), "file");
        let name = format!("A change of exactly {files} is allowed");
        let drill = self
            .gate
            .drill("file-count-at-cap", name)
            .reason("The cap must sit where the policy puts it, not one file earlier.")
            .fix("Make the gate allow a change of exactly `maxFiles` files.")
            .at(Some(self.file.key_location(MAX_FILES_KEY)));
        plan_change(drill, Action::Commit, paths)
    }

    /// Returns `file_count` paths, if possible ones that the denylist allows, so that only the cap
    /// can block them.
    fn make_up_paths(&self, file_count: usize) -> Vec<String> {
        for pattern in NAME_PATTERNS {
            let paths = numbered_paths(pattern, file_count);
            if !paths.iter().any(|path| self.policy.denies(path)) {
                return paths;
            }
        }
        numbered_paths(NAME_PATTERNS[0], file_count)
    }
}

fn numbered_paths((prefix, suffix): (&str, &str), file_count: usize) -> Vec<String> {
    (0..file_count)
        .map(|number| format!("{prefix}{number}{suffix}"))
        .collect()
}
