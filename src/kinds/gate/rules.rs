//! Decides whether a gate's policy allows a change, as the npm package loop-gate 1.0.0 does.
//!
//! A decision's trigger is the name of the rule that blocked the change.

use serde::Serialize;

use crate::glob::Glob;
use crate::text::spelling::{count, some_of};

/// The trigger for a path that is on the denylist.
pub const DENYLIST: &str = "denylist";
/// The trigger for a change with more files than `maxFiles`.
pub const FILE_COUNT: &str = "file-count";
/// The trigger for an auto-merge of a path that is not on the allowlist.
pub const NOT_ALLOWLISTED: &str = "not-allowlisted";

/// The most paths that a decision's reason names.
const MAX_PATHS_IN_REASON: usize = 10;

/// The rules that a `gate.yaml` sets.
#[derive(Debug, Default)]
pub struct Policy {
    /// The paths that no change may touch.
    pub denylist: Vec<Glob>,
    /// The most files in one change. It is a float, because loop-gate accepts fractions and
    /// negative numbers.
    pub max_files: Option<f64>,
    /// The only paths that may merge without a person.
    pub auto_merge_allowlist: Vec<Glob>,
}

/// What is about to be done with a change. Only an auto-merge is checked against the allowlist.
#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Action {
    Commit,
    Merge,
    AutoMerge,
}

impl Action {
    /// Returns the value of loop-gate's `--action` for this action.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Merge => "merge",
            Self::AutoMerge => "auto-merge",
        }
    }
}

/// The gate's answer about one change. It serialises to loop-gate's JSON, field for field.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub allowed: bool,
    /// The rule that blocked the change, or `ok`.
    pub trigger: &'static str,
    pub reason: String,
    /// The paths that broke the rule.
    pub matched_paths: Vec<String>,
}

impl Decision {
    fn blocked(trigger: &'static str, reason: String, matched_paths: Vec<String>) -> Self {
        Self {
            allowed: false,
            trigger,
            reason,
            matched_paths,
        }
    }
}

impl Policy {
    /// Returns the index of the first glob in the denylist that matches the path.
    pub fn denylist_index(&self, path: &str) -> Option<usize> {
        self.denylist.iter().position(|glob| glob.matches(path))
    }

    /// Whether the path is on the denylist.
    pub fn denies(&self, path: &str) -> bool {
        self.denylist_index(path).is_some()
    }

    /// Whether the path is on the auto-merge allowlist.
    pub fn allowlists(&self, path: &str) -> bool {
        self.auto_merge_allowlist
            .iter()
            .any(|glob| glob.matches(path))
    }

    /// Whether a change of this many files is too large. Without `maxFiles`, none is.
    pub fn exceeds_max_files(&self, file_count: usize) -> bool {
        self.max_files.is_some_and(|cap| file_count as f64 > cap)
    }

    /// Decides on a change to `paths`. The first rule that it breaks is the trigger: the denylist,
    /// then `maxFiles`, then the allowlist.
    pub fn decide(&self, action: Action, paths: &[String]) -> Decision {
        let denied: Vec<String> = paths
            .iter()
            .filter(|path| self.denies(path))
            .cloned()
            .collect();
        if !denied.is_empty() {
            let listed = some_of(&denied, MAX_PATHS_IN_REASON);
            return Decision::blocked(DENYLIST, format!("on the denylist: {listed}"), denied);
        }

        if let Some(cap) = self.max_files
            && self.exceeds_max_files(paths.len())
        {
            let files = count(paths.len(), "file");
            let reason = format!("{files} changed, and maxFiles is {cap}");
            return Decision::blocked(FILE_COUNT, reason, paths.to_vec());
        }

        if action == Action::AutoMerge {
            let unlisted: Vec<String> = paths
                .iter()
                .filter(|path| !self.allowlists(path))
                .cloned()
                .collect();
            if !unlisted.is_empty() {
                let listed = some_of(&unlisted, MAX_PATHS_IN_REASON);
                let reason = format!("not on the auto-merge allowlist: {listed}");
                return Decision::blocked(NOT_ALLOWLISTED, reason, unlisted);
            }
        }

        Decision {
            allowed: true,
            trigger: "ok",
            reason: format!("{} within the policy", count(paths.len(), "path")),
            matched_paths: Vec::new(),
        }
    }
}
