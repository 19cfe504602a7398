//! A change as a risk judge sees it.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agents::dotenv;
use crate::host::secrets::{self, file_names};
use crate::results::risk::scale::Status;
use crate::text::diff::{Operation, patches};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, expecting = "a change with `objective`, `diff` and `files`")]
pub struct Change {
    #[serde(deserialize_with = "or_empty")]
    pub objective: String,
    #[serde(deserialize_with = "or_empty")]
    pub issue: String,
    #[serde(deserialize_with = "or_empty")]
    pub title: String,
    #[serde(deserialize_with = "or_empty")]
    pub diff: String,
    pub files: Vec<File>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a file with `filename`, `status`, `additions` and `deletions`")]
pub struct File {
    pub filename: String,
    pub status: Status,
    pub additions: u32,
    pub deletions: u32,
}

fn or_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

impl Change {
    /// Lists the files that only the diff shows, so that none can hide.
    pub fn completed(mut self) -> Self {
        let mut listed: HashSet<String> = self
            .files
            .iter()
            .map(|file| file.filename.clone())
            .collect();
        for patch in patches(&self.diff)
            .iter()
            .filter(|patch| !patch.name.is_empty())
        {
            if listed.insert(patch.name.clone()) {
                self.files.push(File {
                    filename: patch.name.clone(),
                    status: match patch.operation {
                        Operation::Modified => Status::Modified,
                        Operation::Added => Status::Added,
                        Operation::Removed => Status::Removed,
                        Operation::Renamed => Status::Renamed,
                    },
                    additions: patch.added.len() as u32,
                    deletions: patch.removed.len() as u32,
                });
            }
        }
        self
    }

    /// Masks from now on the secrets that the diff shows, also where the objective or another line repeats one.
    /// A secret that the change removes is in none of today's files.
    pub fn learn_secrets(&self) {
        secrets::learn_source(&self.diff);
        for patch in patches(&self.diff) {
            if file_names::is_env_file(&patch.name) && !file_names::is_template(&patch.name) {
                for (name, value) in
                    dotenv::possible_values(&[patch.added, patch.removed].concat().join("\n"))
                {
                    secrets::learn_variable(&name, &value);
                }
            }
        }
    }

    /// The lines added and the lines deleted, going by the file list.
    pub fn totals(&self) -> (u64, u64) {
        let sum =
            |count: fn(&File) -> u32| self.files.iter().map(|file| u64::from(count(file))).sum();
        (sum(|file| file.additions), sum(|file| file.deletions))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_listed_from_a_diff() {
        let diff = "diff --git a/a b.sql b/a b.sql\n--- a/a b.sql\t\n+++ b/a b.sql\t\n@@ -1 +1 @@\n--- old\n+++ new\n\
                    diff --git a/x.png b/x.png\ndeleted file mode 100644\nBinary files differ\n\
                    diff --git a/p b/long/q\nrename from p\nrename to long/q\n\
                    diff --git a/n b/n\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n";
        for diff in [diff.to_owned(), diff.replace('\n', "\r\n")] {
            let files = Change {
                diff,
                ..Change::default()
            }
            .completed()
            .files;
            let shown = |file: &File| {
                format!(
                    "{} {} +{} -{}",
                    file.filename, file.status, file.additions, file.deletions
                )
            };
            assert_eq!(
                files.iter().map(shown).collect::<Vec<_>>(),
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
