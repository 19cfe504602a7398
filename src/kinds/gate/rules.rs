//! The path gate's decision, as loop-gate 1.0.0 makes it.

use serde::Serialize;

use crate::glob::Glob;
use crate::text::spelling::{count, some_of};

#[derive(Debug, Default)]
pub struct Policy {
    pub denylist: Vec<Glob>,
    /// A float, because loop-gate loads fractions and negative numbers.
    pub max_files: Option<f64>,
    pub auto_merge_allowlist: Vec<Glob>,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Action {
    Commit,
    Merge,
    AutoMerge,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Merge => "merge",
            Self::AutoMerge => "auto-merge",
        }
    }
}

pub const DENYLIST: &str = "denylist";
pub const FILE_COUNT: &str = "file-count";
pub const NOT_ALLOWLISTED: &str = "not-allowlisted";

/// loop-gate's JSON, field for field.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub allowed: bool,
    pub trigger: &'static str,
    pub reason: String,
    pub matched_paths: Vec<String>,
}

impl Policy {
    /// The place in the denylist of the first glob that matches.
    pub fn denied_by(&self, path: &str) -> Option<usize> {
        self.denylist.iter().position(|glob| glob.matches(path))
    }

    pub fn denies(&self, path: &str) -> bool {
        self.denied_by(path).is_some()
    }

    pub fn allowlists(&self, path: &str) -> bool {
        self.auto_merge_allowlist
            .iter()
            .any(|glob| glob.matches(path))
    }

    pub fn decide(&self, action: Action, paths: &[String]) -> Decision {
        let blocked = |trigger, reason, matched_paths| Decision {
            allowed: false,
            trigger,
            reason,
            matched_paths,
        };
        let denied: Vec<String> = paths
            .iter()
            .filter(|path| self.denies(path))
            .cloned()
            .collect();
        if !denied.is_empty() {
            return blocked(
                DENYLIST,
                format!("on the denylist: {}", some_of(&denied, 10)),
                denied,
            );
        }
        if let Some(cap) = self.max_files.filter(|cap| paths.len() as f64 > *cap) {
            let reason = format!(
                "{} changed, and maxFiles is {cap}",
                count(paths.len(), "file")
            );
            return blocked(FILE_COUNT, reason, paths.to_vec());
        }
        if action == Action::AutoMerge {
            let unlisted: Vec<String> = paths
                .iter()
                .filter(|path| !self.allowlists(path))
                .cloned()
                .collect();
            if !unlisted.is_empty() {
                let reason = format!(
                    "not on the auto-merge allowlist: {}",
                    some_of(&unlisted, 10)
                );
                return blocked(NOT_ALLOWLISTED, reason, unlisted);
            }
        }
        let reason = format!("{} within the policy", count(paths.len(), "path"));
        Decision {
            allowed: true,
            trigger: "ok",
            reason,
            matched_paths: Vec::new(),
        }
    }
}
