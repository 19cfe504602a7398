//! A code change as a risk judge sees it: what it is for, its diff, and its list of files.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::agents::dotenv;
use crate::host::secrets::{self, file_names};
use crate::results::risk::scale::Status;
use crate::text::diff::{Operation, Patch, patches};

/// A change that is to be rated. As JSON, this is what `check risk --change` reads, and what a
/// judge's command is given when it has no prompt.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, expecting = "a change with `objective`, `diff` and `files`")]
pub struct Change {
    /// What the change was meant to do.
    #[serde(deserialize_with = "null_as_empty")]
    pub objective: String,
    /// The text of the issue that asked for it.
    #[serde(deserialize_with = "null_as_empty")]
    pub issue: String,
    #[serde(deserialize_with = "null_as_empty")]
    pub title: String,
    /// A unified diff, which may be cut short or leave files out.
    #[serde(deserialize_with = "null_as_empty")]
    pub diff: String,
    pub files: Vec<File>,
}

/// A changed file, with the number of lines that were added and deleted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a file with `filename`, `status`, `additions` and `deletions`")]
pub struct File {
    pub filename: String,
    pub status: Status,
    pub additions: u32,
    pub deletions: u32,
}

impl Change {
    /// Adds to `files` each file that only the diff shows, so that none is hidden from the judge.
    pub fn with_files_from_diff(mut self) -> Self {
        let mut listed: HashSet<String> = self
            .files
            .iter()
            .map(|file| file.filename.clone())
            .collect();
        for patch in patches(&self.diff) {
            // Hunks that come without a header have no name.
            if patch.name.is_empty() || listed.contains(&patch.name) {
                continue;
            }
            self.files.push(File::from_patch(&patch));
            listed.insert(patch.name);
        }
        self
    }

    /// Registers the secrets in the diff, so that they are masked from now on wherever they appear,
    /// such as in the objective.
    ///
    /// Scanning the project is not enough, because a secret that the change removes is no longer in
    /// any of its files.
    pub fn learn_secrets(&self) {
        secrets::learn_source(&self.diff);
        for patch in patches(&self.diff) {
            if !file_names::is_env_file(&patch.name) || file_names::is_template(&patch.name) {
                continue;
            }
            let changed_lines = [patch.added, patch.removed].concat().join("\n");
            for (name, value) in dotenv::possible_values(&changed_lines) {
                secrets::learn_variable(&name, &value);
            }
        }
    }

    /// Returns the number of lines added and the number deleted, according to the list of files.
    pub fn totals(&self) -> (u64, u64) {
        let additions = self.files.iter().map(|file| u64::from(file.additions));
        let deletions = self.files.iter().map(|file| u64::from(file.deletions));
        (additions.sum(), deletions.sum())
    }
}

impl File {
    fn from_patch(patch: &Patch) -> Self {
        Self {
            filename: patch.name.clone(),
            status: match patch.operation {
                Operation::Modified => Status::Modified,
                Operation::Added => Status::Added,
                Operation::Removed => Status::Removed,
                Operation::Renamed => Status::Renamed,
            },
            additions: patch.added.len() as u32,
            deletions: patch.removed.len() as u32,
        }
    }
}

fn null_as_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(file: &File) -> String {
        format!(
            "{} {} +{} -{}",
            file.filename, file.status, file.additions, file.deletions
        )
    }

    #[test]
    fn files_are_listed_from_a_diff() {
        let diff = "diff --git a/a b.sql b/a b.sql\n--- a/a b.sql\t\n+++ b/a b.sql\t\n@@ -1 +1 @@\n--- old\n+++ new\n\
                    diff --git a/x.png b/x.png\ndeleted file mode 100644\nBinary files differ\n\
                    diff --git a/p b/long/q\nrename from p\nrename to long/q\n\
                    diff --git a/n b/n\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n";
        for diff in [diff.to_owned(), diff.replace('\n', "\r\n")] {
            let change = Change {
                diff,
                ..Change::default()
            };
            let files: Vec<String> = change
                .with_files_from_diff()
                .files
                .iter()
                .map(describe)
                .collect();
            assert_eq!(
                files,
                [
                    "a b.sql modified +1 -1",
                    "x.png removed +0 -0",
                    "long/q renamed +0 -0",
                    "n added +1 -0",
                    "gone removed +0 -1"
                ]
            );
        }
    }
}
