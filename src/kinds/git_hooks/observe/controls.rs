//! The controls: an ordinary commit and an ordinary push, made before any drill.
//!
//! Hooks may have rules about messages, branch names or source files that have nothing to do with
//! what a drill tests. This module searches for a way to commit that satisfies them.

use std::time::Duration;

use anyhow::Result;

use crate::drill::workspace::Attempt;
use crate::hazards::planting;
use crate::kinds::git_hooks::change::{Change, ORDINARY_TEXT};
use crate::kinds::git_hooks::commits::{CommitOptions, CommitResult, HookOrigin};
use crate::kinds::git_hooks::delivery::{Delivery, FileType};
use crate::kinds::git_hooks::messages::{self, Author};
use crate::kinds::git_hooks::{COMMIT_MSG, GitHooks, PRE_PUSH};

const BRANCH: &str = "feature/drill";
const BRANCH_WITH_TICKET: &str = "feature/ABC-123-drill";

/// The results of the controls, and the way of committing that all drills then use.
pub struct Controls {
    pub file_type: FileType,
    pub options: CommitOptions,
    /// The last ordinary commit that was tried. It may have been refused.
    pub commit: CommitResult,
    /// The same change pushed as well, if there is a `pre-push` hook that could be tried.
    pub push: Option<CommitResult>,
}

impl Controls {
    /// Makes the ordinary commit and push. The inner error is a failure of the `setup` command.
    pub fn run(hooks: &GitHooks) -> Result<Attempt<Self>> {
        let (extension, comment) = planting::main_language(hooks.workspace.checkout.files()?);
        let mut file_type = FileType { extension, comment };
        let mut options = CommitOptions {
            message: messages::DEFAULT.to_owned(),
            branch: BRANCH.to_owned(),
            author: Author::find(&hooks.installation.top),
            skips_message_hook: false,
            pushes: false,
            limits: hooks.workspace.limits(),
        };

        let mut attempt = commit_with_accepted_message(hooks, &file_type, &mut options)?;
        if is_refused(&attempt) {
            // A hook may want a ticket in the branch's name.
            options.branch = BRANCH_WITH_TICKET.to_owned();
            attempt = commit_with_accepted_message(hooks, &file_type, &mut options)?;
        }
        if is_refused(&attempt) {
            // A linter may refuse a source file that holds only comments.
            file_type = FileType::plain_text();
            attempt = commit_with_accepted_message(hooks, &file_type, &mut options)?;
        }
        let commit = match attempt {
            Ok(commit) => commit,
            Err(failed_setup) => return Ok(Err(failed_setup)),
        };

        let mut push = None;
        if can_try_push(hooks, &commit) {
            options.pushes = true;
            let change = ordinary_change(&file_type);
            push = hooks.commit_control(&change, &options)?.ok();
        }
        // The drills push only if an ordinary push goes through.
        options.pushes = push.as_ref().is_some_and(|push| push.went_through);

        Ok(Ok(Self {
            file_type,
            options,
            commit,
            push,
        }))
    }

    /// Returns how long the ordinary commit and push took together.
    pub fn elapsed(&self) -> Duration {
        let push_time = self.push.as_ref().map(|push| push.run.elapsed);
        self.commit.run.elapsed + push_time.unwrap_or_default()
    }
}

/// Returns a change that adds a file with one harmless comment.
pub fn ordinary_change(file_type: &FileType) -> Change {
    Delivery::NewFileAtRoot.change(ORDINARY_TEXT, file_type)
}

/// Commits the ordinary change, with other messages in turn while `commit-msg` refuses it. If that
/// hook crashes or accepts none, it is left out. `options` is updated to what was tried last.
fn commit_with_accepted_message(
    hooks: &GitHooks,
    file_type: &FileType,
    options: &mut CommitOptions,
) -> Result<Attempt<CommitResult>> {
    let change = ordinary_change(file_type);
    let mut attempt = hooks.commit_control(&change, options)?;
    if options.skips_message_hook || !is_stopped_by_message_hook(&attempt) {
        return Ok(attempt);
    }

    for message in messages::alternatives(&hooks.installation.top, &options.author) {
        if attempt.is_ok_and(|commit| commit.has_crashed()) {
            break;
        }
        options.message = message;
        attempt = hooks.commit_control(&change, options)?;
        if !is_stopped_by_message_hook(&attempt) {
            return Ok(attempt);
        }
    }

    options.skips_message_hook = true;
    hooks.commit_control(&change, options)
}

fn is_stopped_by_message_hook(attempt: &Attempt<CommitResult>) -> bool {
    attempt
        .as_ref()
        .is_ok_and(|commit| commit.was_stopped_by(COMMIT_MSG))
}

/// Whether the hooks stopped the commit by themselves. One that hit a limit is not worth repeating.
fn is_refused(attempt: &Attempt<CommitResult>) -> bool {
    attempt
        .as_ref()
        .is_ok_and(|commit| !commit.went_through && !commit.run.ending.is_limit())
}

/// Whether there is a `pre-push` hook that can start, and a commit can get as far as that hook.
fn can_try_push(hooks: &GitHooks, ordinary_commit: &CommitResult) -> bool {
    // Git waits for ever on a `pre-push` whose interpreter is missing.
    let lacks_interpreter = hooks
        .purpose
        .programs_missing_for(PRE_PUSH)
        .any(|program| program.starts_with('/'));
    hooks.purpose.has_push_hook
        && !lacks_interpreter
        && ordinary_commit.went_through
        && ordinary_commit.hook_origin != HookOrigin::Nowhere
}
