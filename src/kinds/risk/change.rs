//! A change as a risk judge sees it, and the reading of its unified diff.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::results::risk::scale::Status;
use crate::text::pattern;
use crate::text::quoting::unquote;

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

/// One file's part of a diff. Lines are without their `+` or `-`.
#[derive(Debug, Default)]
pub struct Patch<'a> {
    /// Empty for hunks that come with no header.
    pub name: String,
    pub old_name: String,
    status: Option<Status>,
    /// Git shows none of its lines.
    pub is_binary: bool,
    pub added: Vec<&'a str>,
    /// For each added line, how many unchanged lines come before it. Neighbours have the same number.
    pub places: Vec<usize>,
    pub removed: Vec<&'a str>,
    /// Unchanged lines and hunk headers.
    pub context: Vec<&'a str>,
}

fn or_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

impl Change {
    /// Lists the files that only the diff shows, so that none can hide.
    pub fn completed(mut self) -> Self {
        let mut listed: HashSet<String> = self.files.iter().map(|file| file.filename.clone()).collect();
        for patch in patches(&self.diff).iter().filter(|patch| !patch.name.is_empty()) {
            if listed.insert(patch.name.clone()) {
                self.files.push(File {
                    filename: patch.name.clone(),
                    status: patch.status.unwrap_or(Status::Modified),
                    additions: patch.added.len() as u32,
                    deletions: patch.removed.len() as u32,
                });
            }
        }
        self
    }

    /// The lines added and the lines deleted, going by the file list.
    pub fn totals(&self) -> (u64, u64) {
        let sum = |count: fn(&File) -> u32| self.files.iter().map(|file| u64::from(count(file))).sum();
        (sum(|file| file.additions), sum(|file| file.deletions))
    }
}

pub fn patches(diff: &str) -> Vec<Patch<'_>> {
    let mut patches = Vec::new();
    let mut patch = Patch::default();
    // Within a hunk, a line such as `--- x` is content.
    let (mut old_left, mut new_left) = (0_u64, 0_u64);
    let mut in_git_header = false;
    let mut lines = diff.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            patches.push(std::mem::take(&mut patch));
            patch.name = second_name(names);
            (old_left, new_left, in_git_header) = (0, 0, true);
        } else if let Some(old) = line.strip_prefix("--- ").filter(|_| old_left + new_left == 0)
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
        {
            if !std::mem::take(&mut in_git_header) {
                patches.push(std::mem::take(&mut patch));
            }
            match (name(old), name(&new[4..])) {
                (old, new) if new == "/dev/null" => (patch.name, patch.status) = (old, Some(Status::Removed)),
                (old, new) if old == "/dev/null" => (patch.name, patch.status) = (new, Some(Status::Added)),
                (_, new) => patch.name = new,
            }
        } else if line.starts_with("@@") {
            let header = pattern!(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@").captures(line);
            let length = |at| {
                header.as_ref().map_or(0, |found| found.get(at).map_or(1, |n| n.as_str().parse().unwrap_or(0_u32)))
            };
            (old_left, new_left, in_git_header) = (length(1).into(), length(2).into(), false);
            patch.context.push(line);
        } else if let Some(text) = line.strip_prefix('+') {
            patch.added.push(text);
            patch.places.push(patch.context.len());
            new_left = new_left.saturating_sub(1);
        } else if let Some(text) = line.strip_prefix('-') {
            patch.removed.push(text);
            old_left = old_left.saturating_sub(1);
        } else if in_git_header {
            patch.read_header(line);
        } else if !line.starts_with('\\') {
            patch.context.push(line);
            (old_left, new_left) = (old_left.saturating_sub(1), new_left.saturating_sub(1));
        }
    }
    patches.push(patch);
    patches
}

impl Patch<'_> {
    fn read_header(&mut self, line: &str) {
        if line.starts_with("new file mode") {
            self.status = Some(Status::Added);
        } else if line.starts_with("deleted file mode") {
            self.status = Some(Status::Removed);
        } else if line.starts_with("Binary files") {
            self.is_binary = true;
        } else if let Some(old) = line.strip_prefix("rename from ") {
            (self.old_name, self.status) = (unquote(old), Some(Status::Renamed));
        } else if let Some(new) = line.strip_prefix("rename to ") {
            self.name = unquote(new);
        }
    }
}

/// A path from a `---` or `+++` line.
fn name(text: &str) -> String {
    let path = unquote(text.split('\t').next().unwrap_or(text));
    path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(&path).to_owned()
}

/// The second path of `a/x y b/x y`. Both are the same unless a `rename to` line follows.
fn second_name(names: &str) -> String {
    name(names.get(names.len() / 2 + 1..).unwrap_or_default())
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
            let files = Change { diff, ..Change::default() }.completed().files;
            let shown =
                |file: &File| format!("{} {} +{} -{}", file.filename, file.status, file.additions, file.deletions);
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
