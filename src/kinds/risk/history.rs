//! Reads changes from git for a risk judge: the work on a branch, one commit, or a range of
//! commits.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use super::change::Change;
use super::diff_writer;
use crate::config::text::{MAX_DATA_MIB, Text};
use crate::host::git::{self, Repo};
use crate::results::risk::scale::Status;

/// The git repository from which changes are read.
pub struct History {
    repo: Repo,
}

impl History {
    /// Opens the repository that holds the current folder.
    pub fn open_current() -> Result<Self> {
        let repo = Repo::discover(&std::env::current_dir()?)?
            .context("this needs a git repository, and this folder is not in one")?;
        Ok(Self { repo })
    }

    /// Returns all that changed since the merge base with `base`, including uncommitted and
    /// untracked files. If `base` is a range `A..B`, this is the same as
    /// [`Self::committed_change`].
    pub fn change_since(&self, base: &str) -> Result<Change> {
        if base.contains("..") {
            return self.committed_change(base);
        }
        let mut diff = self.diff("diff-index", &[&self.repo.merge_base(base)?])?;

        let list_untracked = ["ls-files", "-z", "--others", "--exclude-standard"];
        let untracked = git::run(&self.repo.top, &list_untracked)?;
        for name in untracked
            .split(|byte| *byte == 0)
            .filter(|name| !name.is_empty())
        {
            let path = self.repo.top.join(OsStr::from_bytes(name));
            diff += &untracked_file_diff(&path, &String::from_utf8_lossy(name))?;
            // Checking after each file keeps a huge folder from being read into memory.
            require_within_limit(&diff)?;
        }
        require_within_limit(&diff)?;

        let change = Change {
            diff,
            ..Change::default()
        };
        Ok(change.with_files_from_diff())
    }

    /// Returns the hash of one commit, or of each commit on the first-parent line of a range
    /// `A..B`, oldest first. A merge stands for all that it brought in.
    pub fn commits(&self, range: &str) -> Result<Vec<String>> {
        let Some((start, end)) = split_range(range) else {
            return Ok(vec![self.resolve(range)?]);
        };
        let range = format!("{}..{}", self.resolve(start)?, self.resolve(end)?);
        let arguments = ["rev-list", "--first-parent", "--reverse", &range, "--"];
        let hashes = git::text(&self.repo.top, &arguments)?;
        Ok(hashes.lines().map(str::to_owned).collect())
    }

    /// Returns the change made by one commit, or by a range `A..B` as a pull request would show it.
    /// The commits' subjects become its objective, and their bodies its issue.
    pub fn committed_change(&self, range: &str) -> Result<Change> {
        let (base, tip) = self.base_and_tip(range)?;
        let (diff, commits) = match base {
            Some(base) => (
                self.diff("diff-tree", &[&base, &tip])?,
                format!("{base}..{tip}"),
            ),
            None => (
                self.diff("diff-tree", &["--root", "--no-commit-id", &tip])?,
                tip,
            ),
        };
        require_within_limit(&diff)?;

        let change = Change {
            objective: self.log("--format=%s", &commits)?.replace('\n', "; "),
            issue: self.log("--format=%b", &commits)?.trim().to_owned(),
            diff,
            ..Change::default()
        };
        Ok(change.with_files_from_diff())
    }

    /// Returns the two commits to compare: the merge base and the end of a range, or else a single
    /// commit's parent and that commit. The base is `None` for a commit that has no parent.
    fn base_and_tip(&self, range: &str) -> Result<(Option<String>, String)> {
        let Some((start, end)) = split_range(range) else {
            let commit = self.resolve(range)?;
            let parent = self.resolve(&format!("{commit}^")).ok();
            return Ok((parent, commit));
        };
        let tip = self.resolve(end)?;
        let base = git::text(&self.repo.top, &["merge-base", &self.resolve(start)?, &tip])
            .ok()
            .with_context(|| format!("the ends of `{range}` have no merge base"))?;
        Ok((Some(base), tip))
    }

    /// Returns the hash of a commit. As in `main..`, an empty name stands for `HEAD`.
    fn resolve(&self, name: &str) -> Result<String> {
        self.repo
            .commit(if name.is_empty() { "HEAD" } else { name })
    }

    /// Runs `git diff-index` or `git diff-tree`, and returns its patch.
    fn diff(&self, subcommand: &str, operands: &[&str]) -> Result<String> {
        let mut arguments = vec![subcommand, "--patch", "--find-renames"];
        arguments.extend_from_slice(operands);
        let diff = git::run(&self.repo.top, &arguments)?;
        Ok(String::from_utf8_lossy(&diff).into_owned())
    }

    /// Returns a part of each commit's message, oldest first and without merges.
    fn log(&self, format_option: &str, commits: &str) -> Result<String> {
        let arguments = [
            "log",
            "--no-show-signature",
            "--no-merges",
            "--reverse",
            format_option,
            commits,
            "--",
        ];
        git::text(&self.repo.top, &arguments)
    }
}

/// Splits `A..B` or `A...B` into its two ends.
fn split_range(range: &str) -> Option<(&str, &str)> {
    let (start, end) = range.split_once("..")?;
    Some((start, end.trim_start_matches('.')))
}

/// Returns a diff that adds the file. A symbolic link, which is not followed, and a file that
/// cannot be read as text are listed without lines.
fn untracked_file_diff(path: &Path, name: &str) -> Result<String> {
    let mut content = String::new();
    if path.symlink_metadata()?.is_file()
        && let Ok(text) = Text::read(path, name, MAX_DATA_MIB)
    {
        content = text.content;
    }
    Ok(diff_writer::file_diff(name, name, Status::Added, &content))
}

/// Fails if the diff is larger than [`MAX_DATA_MIB`].
fn require_within_limit(diff: &str) -> Result<()> {
    ensure!(
        diff.len() as u64 <= MAX_DATA_MIB << 20,
        "the diff is larger than the limit of {MAX_DATA_MIB} MiB"
    );
    Ok(())
}
