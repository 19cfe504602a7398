//! The remote that drills push to: a bare clone in the worktree's private folder.

use std::fs;

use anyhow::Result;

use crate::host::git;
use crate::host::worktree::Worktree;

const FETCH_REFSPEC: &str = "+refs/heads/*:refs/remotes/origin/*";

/// A bare clone of a worktree, which is that worktree's `origin`.
pub struct Remote {
    path: String,
}

impl Remote {
    /// Clones the worktree, in place of any earlier clone, and makes that its `origin`.
    ///
    /// The default branch and `origin/HEAD` are set to the current commit, because `pre-push`
    /// hooks often compare a push with them.
    pub fn create(worktree: &Worktree, default_branch: &str) -> Result<Self> {
        let top = &worktree.top;
        let folder = worktree.private.join("remote.git");
        // The folder does not exist before the first push.
        let _ = fs::remove_dir_all(&folder);
        let path = folder.to_string_lossy().into_owned();

        let local_default = format!("refs/heads/{default_branch}");
        git::run(top, &["update-ref", &local_default, "HEAD"])?;
        let clone = [
            "clone",
            "--quiet",
            "--bare",
            "--shared",
            "--template=",
            ".",
            &path,
        ];
        git::run(top, &clone)?;
        git::run(top, &["config", "remote.origin.url", &path])?;
        git::run(top, &["config", "remote.origin.fetch", FETCH_REFSPEC])?;

        let remote_default = format!("refs/remotes/origin/{default_branch}");
        let remote_head = "refs/remotes/origin/HEAD";
        git::run(top, &["update-ref", &remote_default, "HEAD"])?;
        git::run(top, &["symbolic-ref", remote_head, &remote_default])?;
        Ok(Self { path })
    }

    /// Deletes a branch from the remote, so that the next push of it is its first.
    pub fn delete_branch(&self, worktree: &Worktree, branch: &str) -> Result<()> {
        let reference = format!("refs/heads/{branch}");
        let arguments = ["--git-dir", &self.path, "update-ref", "-d", &reference];
        git::run(&worktree.top, &arguments)?;
        Ok(())
    }

    /// Returns the commit that a branch is at on the remote, if the remote has that branch.
    pub fn tip_of(&self, worktree: &Worktree, branch: &str) -> Option<String> {
        let arguments = ["--git-dir", &self.path, "rev-parse", "--verify", branch];
        git::text(&worktree.top, &arguments).ok()
    }
}

/// Makes the worktree's current branch track `origin/BRANCH`, as if it had just been pushed.
pub fn set_upstream(worktree: &Worktree, branch: &str) -> Result<()> {
    let remote_branch = format!("refs/remotes/origin/{branch}");
    git::run(&worktree.top, &["update-ref", &remote_branch, "HEAD"])?;
    let upstream_flag = format!("--set-upstream-to=origin/{branch}");
    git::run(&worktree.top, &["branch", "--quiet", &upstream_flag])?;
    Ok(())
}
