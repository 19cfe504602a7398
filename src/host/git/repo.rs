//! Answers questions about the user's repository as a whole: its name, branches and commits.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{run, run_unchecked, split_paths, text};
use crate::text::pattern;

/// A git repository with a working tree.
#[derive(Debug)]
pub struct Repo {
    /// The top folder of the working tree.
    pub top: PathBuf,
    /// The commit that is checked out. `None` before the first commit.
    pub head: Option<String>,
}

impl Repo {
    /// Finds the repository whose working tree holds `folder`, if any.
    pub fn discover(folder: &Path) -> Result<Option<Self>> {
        if !folder
            .ancestors()
            .any(|ancestor| ancestor.join(".git").exists())
        {
            return Ok(None);
        }
        // libgit2 saves two processes, but cannot open every repository that git can.
        if let Ok(repo) = git2::Repository::discover(folder)
            && let Some(Ok(top)) = repo.workdir().map(Path::canonicalize)
            && let Ok(Some(head)) = repo.head().map(|head| head.target())
        {
            return Ok(Some(Self {
                top,
                head: Some(head.to_string()),
            }));
        }

        let output = run_unchecked(folder, &["rev-parse", "--show-toplevel"], b"")?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        if stderr.contains("not a git repository") {
            return Ok(None);
        }
        if !output.status.success() {
            bail!(
                "git cannot read the repository at {}: {}",
                folder.display(),
                stderr.trim()
            );
        }
        let top = output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout);
        let top = Path::new(OsStr::from_bytes(top)).canonicalize()?;
        let head = text(&top, &["rev-parse", "--verify", "--quiet", "HEAD"]).ok();
        Ok(Some(Self { top, head }))
    }

    /// Returns where git keeps `name`, such as `objects`, for this working tree.
    pub fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self
            .top
            .join(text(&self.top, &["rev-parse", "--git-path", name])?))
    }

    /// Returns `OWNER/NAME` from the address of `origin`, without its host or any password.
    pub fn name(&self) -> Option<String> {
        name_in(&self.origin_address()?)
    }

    /// Returns the server in the address of `origin`, or `None` if that is a local path.
    pub fn host(&self) -> Option<String> {
        let address = self.origin_address()?;
        // Only an address with a name has a server.
        name_in(&address)?;
        let found = pattern!(r"^(?:\w[\w+]*://)?(?:.*@)?([^/:]+)").captures(address.trim())?;
        Some(found[1].to_lowercase())
    }

    fn origin_address(&self) -> Option<String> {
        text(&self.top, &["config", "remote.origin.url"]).ok()
    }

    /// Returns the first commit of the history, or `None` in a shallow clone, where that is
    /// unknown.
    pub fn root_commit(&self) -> Option<String> {
        if self.git_path("shallow").ok()?.exists() {
            return None;
        }
        text(
            &self.top,
            &[
                "rev-list",
                "--max-parents=0",
                "--first-parent",
                "HEAD",
                "--",
            ],
        )
        .ok()
    }

    /// Returns how many commits HEAD has after this one, or `None` if it is not in HEAD's history.
    pub fn commits_since(&self, commit: &str) -> Option<usize> {
        let commit = self.commit(commit).ok()?;
        run(&self.top, &["merge-base", "--is-ancestor", &commit, "HEAD"]).ok()?;
        let count = text(
            &self.top,
            &["rev-list", "--count", &format!("{commit}..HEAD"), "--"],
        )
        .ok()?;
        count.parse().ok()
    }

    /// Returns the branch that is checked out, or `None` on a detached HEAD.
    pub fn branch(&self) -> Option<String> {
        text(&self.top, &["branch", "--show-current"])
            .ok()
            .filter(|name| !name.is_empty())
    }

    /// Returns the branch that work is merged into: the remote's default, or else the first usual
    /// name that exists.
    pub fn default_branch(&self) -> String {
        let remote_head = text(
            &self.top,
            &["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"],
        )
        .unwrap_or_default();
        if let Some(name) = remote_head.strip_prefix("refs/remotes/origin/") {
            return name.to_owned();
        }
        for name in ["main", "master", "trunk", "develop"] {
            if self.commit(name).is_ok() || self.commit(&format!("origin/{name}")).is_ok() {
                return name.to_owned();
            }
        }
        "main".to_owned()
    }

    /// Returns the names of the local branches and of the remote's.
    pub fn branches(&self) -> Vec<String> {
        let arguments = [
            "for-each-ref",
            "--format=%(refname:lstrip=2)",
            "refs/heads",
            "refs/remotes/origin",
        ];
        let refs = text(&self.top, &arguments).unwrap_or_default();
        refs.lines()
            .map(|name| name.trim_start_matches("origin/").to_owned())
            .collect()
    }

    /// Returns the id of the commit that a branch, tag or other reference names.
    pub fn commit(&self, reference: &str) -> Result<String> {
        let commit = format!("{reference}^{{commit}}");
        let output = run_unchecked(
            &self.top,
            &[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &commit,
            ],
            b"",
        )?;
        ensure!(
            output.status.success(),
            "`{reference}` is not a commit in this repository; in CI, fetch it first"
        );
        Ok(String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned())
    }

    /// Returns the last commit that HEAD shares with `reference`.
    pub fn merge_base(&self, reference: &str) -> Result<String> {
        let commit = self.commit(reference)?;
        text(&self.top, &["merge-base", &commit, "HEAD"]).ok().with_context(|| {
            format!(
                "`{reference}` and HEAD have no merge base; if this clone is shallow, fetch more \
                 history (git fetch --unshallow)"
            )
        })
    }

    /// Returns every path that differs from `base` in HEAD, the index or the working tree, relative
    /// to the top. A rename gives both of its names.
    pub fn changed_paths(&self, base: &str) -> Result<BTreeSet<PathBuf>> {
        let mut changed = BTreeSet::new();
        if self.head.as_deref() != Some(base) {
            let committed = run(
                &self.top,
                &[
                    "diff-tree",
                    "-r",
                    "-z",
                    "--name-only",
                    "--no-renames",
                    "--ignore-submodules=none",
                    base,
                    "HEAD",
                ],
            )?;
            changed.extend(split_paths(&committed));
        }
        let status = run(
            &self.top,
            &[
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "--untracked-files=all",
            ],
        )?;
        for entry in status.split(|byte| *byte == 0) {
            // An entry is two letters of status, a space and the path.
            if let Some(path) = entry.get(3..) {
                changed.extend(split_paths(path));
            }
        }
        Ok(changed)
    }
}

/// Returns `shop/till` for an address such as `https://host/shop/till.git` or `git@host:shop/till`.
fn name_in(address: &str) -> Option<String> {
    let found = pattern!(r"^(?:\w[\w+]*://(?:.*@)?[^/]+/|[^/:]+:)([^/?#][^?#]*)")
        .captures(address.trim())?;
    Some(
        found[1]
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .to_owned(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_named_without_its_host_or_password() {
        for address in [
            "https://a:p/w@h/shop/till.git",
            "git@h:shop/till",
            "ssh://git@h:22/shop/till.git/",
            "https://h/shop/till?token=a",
        ] {
            assert_eq!(name_in(address).as_deref(), Some("shop/till"), "{address}");
        }
        assert_eq!(
            ["/home/a/till", "file:///a/till", "../till"].map(name_in),
            [None, None, None]
        );
    }
}
