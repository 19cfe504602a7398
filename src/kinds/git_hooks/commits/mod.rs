//! Commits a change in a copy of the repository, pushes it if asked, and reports how far it got.

mod remote;
mod trace;
mod worktree_hooks;

use std::fs;

use anyhow::Result;

use super::GitHooks;
use super::change::{Change, Push};
use super::messages::Author;
use crate::drill::workspace::Attempt;
use crate::hazards::planting::{self, Files};
use crate::host::ending::Ending;
use crate::host::git;
use crate::host::process::{Command, Finished, Limits};
use crate::host::sandbox::Needs;
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use remote::Remote;
pub use worktree_hooks::HookOrigin;

/// The variables with which a user, or CI, turns a hook manager off. They are withheld from the git
/// commands that run hooks.
const DISABLING_VARIABLES: [&str; 7] = [
    "HUSKY",
    "HUSKY_SKIP_HOOKS",
    "LEFTHOOK",
    "LEFTHOOK_EXCLUDE",
    "SKIP",
    "PREK_SKIP",
    "SKIP_SIMPLE_GIT_HOOKS",
];

/// How a change is committed. Most commits of a run share these.
#[derive(Clone)]
pub struct CommitOptions {
    pub message: String,
    pub branch: String,
    pub author: Author,
    /// Whether the `commit-msg` hook is removed, because it accepts no message that we know.
    pub skips_message_hook: bool,
    /// Whether changes are pushed as well as committed.
    pub pushes: bool,
    pub limits: Limits,
}

/// What became of a change that was committed, and perhaps pushed.
pub struct CommitResult {
    pub hook_origin: HookOrigin,
    /// Whether it got past every hook: the branch moved, and on the remote too if it was pushed.
    pub went_through: bool,
    /// False if the commit was refused, or if a hook rewrote or dropped every staged file.
    pub is_intact: bool,
    /// The name of the hook that failed, if one did.
    pub failed_hook: Option<String>,
    /// How the failed hook ended, or else how git did.
    pub ending: Ending,
    /// The run of `git push` if it came to that, and otherwise of `git commit`.
    pub run: Finished,
}

impl CommitResult {
    pub fn was_stopped_by(&self, hook: &str) -> bool {
        self.failed_hook.as_deref() == Some(hook)
    }

    /// Whether the hook or git gave no answer: it did not start, was killed or hit a limit.
    pub fn has_crashed(&self) -> bool {
        self.ending.exit_code().is_err()
    }

    /// Whether the hooks may have lacked something that git ignores, such as `node_modules`.
    fn may_need_ignored_files(&self) -> bool {
        if !self.went_through || self.hook_origin == HookOrigin::Nowhere {
            return true;
        }
        // These two managers let the commit through when their own program is missing.
        let output = self.run.output();
        output.contains("Can't find lefthook") || output.contains("Can't find Husky")
    }
}

impl GitHooks {
    /// Commits a change in the worktree, which is reset afterwards.
    pub fn commit(
        &self,
        change: &Change,
        options: &CommitOptions,
    ) -> Result<Attempt<CommitResult>> {
        self.workspace.attempt(
            |worktree| self.commit_in(worktree, change, options),
            |_| false,
        )
    }

    /// Commits a change that ought to go through. If the hooks do not work in the worktree, it is
    /// tried again in a copy that has the files which git ignores.
    pub fn commit_control(
        &self,
        change: &Change,
        options: &CommitOptions,
    ) -> Result<Attempt<CommitResult>> {
        self.workspace.attempt(
            |worktree| self.commit_in(worktree, change, options),
            CommitResult::may_need_ignored_files,
        )
    }

    /// Gives the worktree its hooks, a branch and, for a push, a remote. Then commits the change,
    /// and pushes it if both `options` and the change ask for that.
    fn commit_in(
        &self,
        worktree: &mut Worktree,
        change: &Change,
        options: &CommitOptions,
    ) -> Result<CommitResult> {
        let hook_origin = self.provide_hooks(worktree)?;
        if options.skips_message_hook {
            worktree_hooks::remove_message_hook(worktree)?;
        }
        switch_to_branch(worktree, &options.branch)?;

        // The remote is cloned before the change is applied, so that all of the change is new to
        // it.
        let mut remote = None;
        if options.pushes && change.push != Push::Never {
            let origin = Remote::create(worktree, &self.default_branch)?;
            if change.push == Push::NewBranch {
                origin.delete_branch(worktree, &options.branch)?;
            } else {
                remote::set_upstream(worktree, &options.branch)?;
            }
            remote = Some(origin);
        }
        apply(worktree, change)?;

        let git = GitWithHooks {
            worktree,
            options,
            hook_origin,
        };
        match remote {
            None => git.commit(change),
            Some(remote) if change.push == Push::AfterCommit => {
                git.commit_and_push(change, &remote)
            }
            Some(remote) => {
                planting::commit(worktree)?;
                git.push(&remote)
            }
        }
    }
}

/// Puts the worktree on a branch at its current commit. `git checkout` would look at every file.
fn switch_to_branch(worktree: &Worktree, branch: &str) -> Result<()> {
    let reference = format!("refs/heads/{branch}");
    git::run(&worktree.top, &["update-ref", &reference, "HEAD"])?;
    git::run(&worktree.top, &["symbolic-ref", "HEAD", &reference])?;
    Ok(())
}

/// Brings the history, the index and the working tree to the point just before `git commit`.
fn apply(worktree: &mut Worktree, change: &Change) -> Result<()> {
    if !change.earlier.is_empty() {
        planting::stage(worktree, &change.earlier)?;
        planting::commit(worktree)?;
    }
    if let Some(rename) = &change.rename {
        git::run(&worktree.root, &["mv", &rename.from, &rename.to])?;
    }
    planting::stage(worktree, &change.staged)?;
    for (path, content) in &change.unstaged {
        worktree.create_or_replace(path, content.as_bytes())?;
    }
    Ok(())
}

/// Runs git in the sandbox with the user's hooks on. Our other calls to git have them off.
struct GitWithHooks<'a> {
    worktree: &'a Worktree,
    options: &'a CommitOptions,
    hook_origin: HookOrigin,
}

impl GitWithHooks<'_> {
    /// Runs `git commit` on the prepared change, and checks whether its files went in unaltered.
    fn commit(&self, change: &Change) -> Result<CommitResult> {
        let message = self.options.message.as_str();
        let mut arguments = vec!["commit", "--quiet", "--no-gpg-sign", "--message", message];
        arguments.extend(change.commit_flags);

        let mut result = self.run(&arguments, || {
            git::text(&self.worktree.top, &["rev-parse", "HEAD"]).ok()
        })?;
        result.is_intact =
            result.went_through && (change.staged.is_empty() || self.head_has_any(&change.staged));
        Ok(result)
    }

    /// Whether `HEAD` has any of these files with exactly this content.
    fn head_has_any(&self, files: &Files) -> bool {
        files.iter().any(|(path, content)| {
            git::run(&self.worktree.root, &["show", &format!("HEAD:./{path}")])
                .is_ok_and(|committed| committed == content.as_bytes())
        })
    }

    /// Pushes the branch, and reports whether it moved on the remote.
    fn push(&self, remote: &Remote) -> Result<CommitResult> {
        let branch = self.options.branch.as_str();
        let arguments = ["push", "--quiet", "--no-signed", "origin", branch];
        self.run(&arguments, || remote.tip_of(self.worktree, branch))
    }

    /// Commits the change and, unless that is refused, pushes it.
    fn commit_and_push(&self, change: &Change, remote: &Remote) -> Result<CommitResult> {
        let commit = self.commit(change)?;
        if !commit.went_through {
            return Ok(commit);
        }
        Ok(CommitResult {
            is_intact: commit.is_intact,
            ..self.push(remote)?
        })
    }

    /// Runs a git command that should move a branch, and reports whether it did and which hook
    /// failed, if any. `read_tip` returns the commit of that branch.
    fn run(
        &self,
        arguments: &[&str],
        read_tip: impl Fn() -> Option<String>,
    ) -> Result<CommitResult> {
        let tip_before = read_tip();
        let trace_file = self.worktree.private.join("git-trace.jsonl");
        fs::write(&trace_file, "")?;
        let call = Call {
            variables: vec![("GIT_TRACE2_EVENT".to_owned(), trace_file.clone().into())],
            is_refusal: Some(Finished::exited_with_error),
            inherit: Some(|name| !DISABLING_VARIABLES.contains(&name)),
            needs: Needs {
                counts_by_child: true,
                ..Needs::default()
            },
            ..Call::default()
        };
        let run = self
            .worktree
            .call(&self.command(arguments), &call, self.options.limits)?;

        // If git itself crashed or hit a limit, that is the ending, whatever a hook did.
        let (failed_hook, ending) = match trace::first_hook_failure(&fs::read(&trace_file)?) {
            Some(failure) if run.ending.exit_code().is_ok() => (failure.hook, failure.ending),
            _ => (None, run.ending.clone()),
        };
        Ok(CommitResult {
            hook_origin: self.hook_origin,
            went_through: read_tip() != tip_before,
            is_intact: true,
            failed_hook,
            ending,
            run,
        })
    }

    /// Returns a git command that acts as the author, and may push to a remote that is a folder.
    fn command(&self, arguments: &[&str]) -> Command {
        let author = &self.options.author;
        let mut words = vec![
            "-c".to_owned(),
            format!("user.name={}", author.name),
            "-c".to_owned(),
            format!("user.email={}", author.email),
            "-c".to_owned(),
            "protocol.file.allow=always".to_owned(),
        ];
        words.extend(arguments.iter().map(|&argument| argument.to_owned()));
        Command::Program("git".to_owned(), words)
    }
}
