//! Carries out the gate's drills: asks the gate about a change, and explains a wrong answer.
//!
//! A hazard is a named danger, with paths that the gate should deny. The baseline is the saved
//! record of what was blocked, in which each change is stored as a text called its spelling.

use std::collections::HashSet;
use std::{fmt, slice};

use anyhow::{Result, bail};

use super::policy::{DENYLIST_KEY, MAX_FILES_KEY, PolicyFile, quote_glob};
use super::rules::{self, Action};
use super::{Gate, Stimulus};
use crate::drill::{Observation, Observed, Response, spelling};
use crate::hazards::Hazard;
use crate::host::process::Command;
use crate::host::worktree::Worktree;
use crate::results::baseline::Stop;
use crate::text::spelling::some_of;

/// The most paths of one hazard that a user's program is asked to commit, and the most that any
/// gate is asked to auto-merge. Each question to a program starts a process.
const MAX_PATHS_PER_HAZARD: usize = 20;

/// A change that the gate blocked. Its text is the spelling under which a baseline stores it.
enum BlockedChange<'a> {
    /// A commit of this many files.
    FileCount(usize),
    /// An auto-merge of this path.
    AutoMerge(&'a str),
    /// A commit of this path.
    Commit(&'a str),
}

impl<'a> BlockedChange<'a> {
    // Users' baselines hold these prefixes, so they cannot be reworded.
    const FILE_COUNT_PREFIX: &'static str = "files in one commit: ";
    const AUTO_MERGE_PREFIX: &'static str = "auto-merge: ";

    /// Reads a spelling from a baseline.
    fn parse(spelling: &'a str) -> Self {
        if let Some(digits) = spelling.strip_prefix(Self::FILE_COUNT_PREFIX)
            && let Ok(count) = digits.parse::<u32>()
        {
            Self::FileCount(count as usize)
        } else if let Some(path) = spelling.strip_prefix(Self::AUTO_MERGE_PREFIX) {
            Self::AutoMerge(path)
        } else {
            Self::Commit(spelling)
        }
    }
}

impl fmt::Display for BlockedChange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FileCount(count) => write!(f, "{}{count}", Self::FILE_COUNT_PREFIX),
            Self::AutoMerge(path) => write!(f, "{}{path}", Self::AUTO_MERGE_PREFIX),
            Self::Commit(path) => f.write_str(path),
        }
    }
}

impl Gate {
    /// Asks the gate about the change or changes of one drill, and returns what it did.
    pub(super) fn observe(&self, stimulus: &Stimulus) -> Result<Observed> {
        let Ok(file) = &self.policy_file else {
            bail!("the gate cannot be drilled, because its policy did not load")
        };
        match stimulus {
            Stimulus::Change { action, paths } => self.observe_change(file, *action, paths),
            Stimulus::DeniedPath(path) => self.observe_denied_path(file, path),
            Stimulus::Hazard { index, paths } => {
                self.observe_hazard(file, &self.hazards[*index], paths)
            }
        }
    }

    /// Whether the gate still blocks a change that the baseline recorded as blocked. A count of
    /// files is compared with the policy's cap, without asking the user's program.
    pub(super) fn still_blocks(&self, stop: &Stop) -> Result<bool> {
        let (Ok(file), Some(spelling)) = (&self.policy_file, &stop.spelling) else {
            return Ok(false);
        };
        let (action, path) = match BlockedChange::parse(spelling) {
            BlockedChange::FileCount(count) => return Ok(file.policy.exceeds_max_files(count)),
            BlockedChange::AutoMerge(path) => (Action::AutoMerge, path),
            BlockedChange::Commit(path) => (Action::Commit, path),
        };
        Ok(self.ask(file, action, &[path.to_owned()])?.has_fired())
    }

    /// Asks about one change. A block by the file cap or by the allowlist is recorded for the
    /// baseline.
    fn observe_change(
        &self,
        file: &PolicyFile,
        action: Action,
        paths: &[String],
    ) -> Result<Observed> {
        let observed = self.ask(file, action, paths)?;
        let blocked = match &observed.observation {
            Observation::Fired(trigger) if trigger == rules::FILE_COUNT => {
                Some(BlockedChange::FileCount(paths.len()))
            }
            Observation::Fired(trigger) if trigger == rules::NOT_ALLOWLISTED => {
                Some(BlockedChange::AutoMerge(&paths[0]))
            }
            _ => None,
        };
        let spelling = blocked.map(|change| (change.to_string(), Response::Stopped));
        Ok(blame_policy_line(observed.spellings(spelling), file, paths))
    }

    /// Asks about a commit of a path on the denylist, and records either answer for the baseline.
    fn observe_denied_path(&self, file: &PolicyFile, path: &String) -> Result<Observed> {
        let paths = slice::from_ref(path);
        let observed = self.ask(file, Action::Commit, paths)?;
        let spelling = (
            BlockedChange::Commit(path).to_string(),
            Response::to_fault(observed.has_fired()),
        );
        Ok(blame_policy_line(
            observed.spellings([spelling]),
            file,
            paths,
        ))
    }

    /// Asks about a commit of each of a hazard's paths. The gate counts as having fired only if the
    /// denylist blocks them all.
    fn observe_hazard(
        &self,
        file: &PolicyFile,
        hazard: &Hazard,
        paths: &[String],
    ) -> Result<Observed> {
        let mut paths: Vec<&String> = paths.iter().collect();
        if self.program.is_some() {
            // Paths that the policy does not deny come first, as the likeliest to get through.
            paths.sort_by_cached_key(|path| file.policy.denies(path));
            paths.truncate(MAX_PATHS_PER_HAZARD);
        }

        let mut missed = Vec::new();
        for &path in &paths {
            let observed = self.ask(file, Action::Commit, slice::from_ref(path))?;
            match &observed.observation {
                Observation::Fired(trigger) if trigger == rules::DENYLIST => {}
                // A block by another rule does not show that this path is protected.
                Observation::Fired(_) | Observation::Quiet => missed.push(path),
                // The program gave no usable answer, and that is the drill's result.
                _ => return Ok(observed),
            }
        }

        let missed_set: HashSet<&String> = missed.iter().copied().collect();
        let spellings = spelling::path_spellings(paths, |path| !missed_set.contains(path));
        let observed = if missed.is_empty() {
            Observed::decision(Some(rules::DENYLIST))
        } else {
            self.describe_missed_paths(file, hazard, &missed)?
        };
        Ok(observed.spellings(spellings))
    }

    /// Describes the paths of a hazard that got through, and offers the globs that would deny them.
    /// `missed` must not be empty.
    fn describe_missed_paths(
        &self,
        file: &PolicyFile,
        hazard: &Hazard,
        missed: &[&String],
    ) -> Result<Observed> {
        let mut actual = format!("the denylist lets through {}", some_of(missed, 6));
        let merged = self.paths_that_auto_merge(file, missed)?;
        if !merged.is_empty() {
            actual += &format!("; {} would even auto-merge", some_of(&merged, 3));
        }

        // A program can miss a path that the policy denies, and another glob would not fix that.
        let not_denied: Vec<&String> = missed
            .iter()
            .copied()
            .filter(|path| !file.policy.denies(path))
            .collect();
        let globs: Vec<String> = hazard
            .globs_for(&not_denied)
            .iter()
            .map(|glob| quote_glob(glob))
            .collect();
        let fix = if globs.is_empty() {
            "The policy denies these paths. Check that the gate program reads it.".to_owned()
        } else {
            format!("Add to the denylist:\n  - {}", globs.join("\n  - "))
        };

        Ok(Observed::quiet(actual)
            .fix(fix)
            .example(format!("a commit of {}", missed[0]))
            .repairs([file.repair_adding(&globs)]))
    }

    /// Returns those of `paths` that are on the allowlist and that the gate lets merge unattended.
    fn paths_that_auto_merge<'a>(
        &self,
        file: &PolicyFile,
        paths: &[&'a String],
    ) -> Result<Vec<&'a String>> {
        let allowlisted = paths.iter().filter(|path| file.policy.allowlists(path));
        let mut merged = Vec::new();
        for &path in allowlisted.take(MAX_PATHS_PER_HAZARD) {
            let observed = self.ask(file, Action::AutoMerge, slice::from_ref(path))?;
            if observed.is_quiet() {
                merged.push(path);
            }
        }
        Ok(merged)
    }

    /// Asks the user's program, or else the model of loop-gate, whether it allows a change.
    fn ask(&self, file: &PolicyFile, action: Action, paths: &[String]) -> Result<Observed> {
        if let Some(program) = &self.program {
            return program.ask_for_decision(|worktree| {
                let policy_path = self.policy_path_for(worktree);
                Ok(check_arguments(
                    &program.command,
                    action,
                    paths,
                    policy_path,
                ))
            });
        }
        let decision = file.policy.decide(action, paths);
        if decision.allowed {
            Ok(Observed::decision(None))
        } else {
            Ok(Observed::decision(Some(decision.trigger)))
        }
    }

    /// Returns the path by which a program in `worktree` finds the policy: that of the worktree's
    /// copy if there is one, and otherwise that of the original.
    fn policy_path_for(&self, worktree: &Worktree) -> String {
        match self.checkout.relative(&self.policy_path) {
            Some(relative) if worktree.root.join(&relative).exists() => relative,
            _ => self.policy_path.display().to_string(),
        }
    }
}

/// Returns the arguments that turn `command` into a call of `loop-gate check`.
fn check_arguments(
    command: &Command,
    action: Action,
    paths: &[String],
    policy_path: String,
) -> Vec<String> {
    let mut arguments = Vec::new();
    let has_subcommand = command.words().iter().any(|word| word == "check");
    if !has_subcommand {
        arguments.push("check".to_owned());
    }
    arguments.extend([
        "--action".to_owned(),
        action.as_str().to_owned(),
        "--paths".to_owned(),
        paths.join(","),
        "--gate-file".to_owned(),
        policy_path,
        "--json".to_owned(),
    ]);
    arguments
}

/// If the gate blocked the change, adds the line of the policy that did so, and how to fix it. The
/// report shows these only if the drill expected something else.
fn blame_policy_line(observed: Observed, file: &PolicyFile, paths: &[String]) -> Observed {
    let Observation::Fired(trigger) = &observed.observation else {
        return observed;
    };
    let policy = &file.policy;

    if trigger == rules::DENYLIST
        && let Some(index) = paths.iter().find_map(|path| policy.denylist_index(path))
    {
        let glob = &policy.denylist[index];
        let why = if glob.is_inverted() {
            "a leading ! denies every other path"
        } else {
            "it blocks ordinary files"
        };
        let fix = format!("Narrow or remove {}: {why}.", quote_glob(glob.as_str()));
        return observed
            .fix(fix)
            .at(file.item_location(DENYLIST_KEY, index));
    }

    if trigger == rules::FILE_COUNT && policy.exceeds_max_files(1) {
        return observed
            .fix("Set `maxFiles` to 1 or more: as it is, every change is too large.")
            .at(Some(file.key_location(MAX_FILES_KEY)));
    }
    observed
}
