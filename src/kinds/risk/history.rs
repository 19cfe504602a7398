//! Changes read from git.

use std::os::unix::ffi::OsStrExt;

use anyhow::{Context as _, Result, ensure};

use super::change::Change;
use super::edits;
use crate::config::text::{DATA_LIMIT_MIB, Text};
use crate::host::git::{self, Repo};
use crate::results::risk::scale::Status;

pub struct History(Repo);

impl History {
    pub fn here() -> Result<Self> {
        let repo = Repo::discover(&std::env::current_dir()?)?;
        Ok(Self(repo.context(
            "this needs a git repository, and this folder is not in one",
        )?))
    }

    fn commit(&self, name: &str) -> Result<String> {
        self.0.commit(if name.is_empty() { "HEAD" } else { name })
    }

    fn diff(&self, command: &str, ends: &[&str]) -> Result<String> {
        let diff = git::run(
            &self.0.top,
            &[&[command, "--patch", "--find-renames"], ends].concat(),
        )?;
        Ok(String::from_utf8_lossy(&diff).into_owned())
    }

    /// All that changed since the merge base with `base`, uncommitted and untracked files included.
    pub fn since(&self, base: &str) -> Result<Change> {
        if base.contains("..") {
            return self.committed(base);
        }
        let mut diff = self.diff("diff-index", &[&self.0.merge_base(base)?])?;
        let untracked = git::run(
            &self.0.top,
            &["ls-files", "-z", "--others", "--exclude-standard"],
        )?;
        for name in untracked
            .split(|byte| *byte == 0)
            .filter(|name| !name.is_empty())
        {
            let (path, name) = (
                self.0.top.join(std::ffi::OsStr::from_bytes(name)),
                String::from_utf8_lossy(name),
            );
            // A link is not followed, and a binary file is listed without lines.
            let text = path
                .symlink_metadata()?
                .is_file()
                .then(|| Text::read(&path, &name, DATA_LIMIT_MIB).ok())
                .flatten();
            diff += &edits::file_diff(
                &name,
                &name,
                Status::Added,
                &text.map(|text| text.content).unwrap_or_default(),
            );
            within_limit(&diff)?;
        }
        within_limit(&diff)?;
        Ok(Change {
            diff,
            ..Change::default()
        }
        .completed())
    }

    /// Each commit of a range on its first-parent line, oldest first. A merge stands for all that it brought in.
    pub fn commits(&self, range: &str) -> Result<Vec<String>> {
        let Some((start, end)) = range.split_once("..") else {
            return Ok(vec![self.commit(range)?]);
        };
        let range = format!(
            "{}..{}",
            self.commit(start)?,
            self.commit(end.trim_start_matches('.'))?
        );
        let listed = git::text(
            &self.0.top,
            &["rev-list", "--first-parent", "--reverse", &range, "--"],
        )?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// One commit, or `A..B` as a pull request would show it, with the messages as its objective and issue.
    pub fn committed(&self, range: &str) -> Result<Change> {
        let top = &self.0.top;
        let (start, end) = range
            .split_once("..")
            .map_or((None, range), |(start, end)| {
                (Some(start), end.trim_start_matches('.'))
            });
        let end = self.commit(end)?;
        let start = match start {
            Some(start) => {
                let base = git::text(top, &["merge-base", &self.commit(start)?, &end]).ok();
                Some(base.with_context(|| format!("the ends of `{range}` have no merge base"))?)
            }
            None => self.commit(&format!("{end}^")).ok(),
        };
        let (diff, commits) = match &start {
            Some(start) => (
                self.diff("diff-tree", &[start, &end])?,
                format!("{start}..{end}"),
            ),
            None => (
                self.diff("diff-tree", &["--root", "--no-commit-id", &end])?,
                end,
            ),
        };
        within_limit(&diff)?;
        let log = |format| {
            git::text(
                top,
                &[
                    "log",
                    "--no-show-signature",
                    "--no-merges",
                    "--reverse",
                    format,
                    &commits,
                    "--",
                ],
            )
        };
        let (objective, issue) = (
            log("--format=%s")?.replace('\n', "; "),
            log("--format=%b")?.trim().to_owned(),
        );
        Ok(Change {
            objective,
            issue,
            diff,
            ..Change::default()
        }
        .completed())
    }
}

fn within_limit(diff: &str) -> Result<()> {
    ensure!(
        diff.len() as u64 <= DATA_LIMIT_MIB << 20,
        "the diff is larger than the limit of {DATA_LIMIT_MIB} MiB"
    );
    Ok(())
}
