//! The `alone` drill: what `pre-commit` and `pre-push` refuse together is given to one of them.
//!
//! The other drills commit and then push, so a sound hook would hide a dead one.

use anyhow::Result;

use super::Observer;
use super::controls::ordinary_change;
use super::diagnosis::skip_for_lack;
use crate::drill::{Concern, Observed};
use crate::kinds::git_hooks::PRE_PUSH;
use crate::kinds::git_hooks::change::{Change, Push};
use crate::kinds::git_hooks::commits::CommitOptions;
use crate::testing::checks::CheckKind;

impl Observer<'_> {
    /// Gives `hook` the faults of this sort that were refused before, until it refuses or fixes one.
    /// If there are none, another drill has reported that.
    pub(super) fn observe_alone(&self, hook: &str, sort: CheckKind) -> Result<Observed> {
        if !self.controls.options.pushes {
            return Ok(Observed::not_applicable());
        }
        let mut last_miss = None;
        let branches = self.options_for_each_branch(hook, sort)?;
        for (sort_of_fault, fault) in self.refused_faults.borrow().iter() {
            if *sort_of_fault != sort {
                continue;
            }
            for options in &branches {
                let commit = self.commit_with(&for_hook_alone(fault.clone(), hook), options)?;
                let was_refused = commit.was_stopped_by(hook) && !commit.has_crashed();
                let was_fixed = commit.went_through && hook != PRE_PUSH && !commit.is_intact;
                if was_refused || was_fixed {
                    return Ok(Observed::sound(format!("{hook} stopped it")).executed());
                }
                last_miss = Some(commit);
            }
        }
        let Some(commit) = last_miss else {
            return Ok(Observed::not_applicable());
        };

        let fault = sort.describe_fault();
        if let Some(lack) = self.find_lack(&commit, hook) {
            return Ok(skip_for_lack(&lack, &commit));
        }
        if !commit.went_through {
            let why = format!(
                "{hook} could not be tried alone with {fault}: {}",
                commit.ending
            );
            return Ok(Observed::unknown(why));
        }
        let actual = format!("{hook} checks for {fault}, but only the other hook refuses it");
        Ok(Observed::defect(&actual)
            .headline(actual)
            .executed()
            .concern(Concern::Broken)
            .detail(commit.run.output_tail())
            .fix("Have it check what is committed or pushed, and exit with the check's status."))
    }

    /// Returns the options for the usual branch, and for each branch that the hooks name and on
    /// which this hook accepts an ordinary change. A hook may check only what goes to such a branch.
    fn options_for_each_branch(&self, hook: &str, sort: CheckKind) -> Result<Vec<CommitOptions>> {
        let usual = self.options_for_check(sort);
        let mut all = vec![usual.clone()];
        for branch in self.hooks.purpose.named_branches() {
            let options = CommitOptions {
                branch,
                ..usual.clone()
            };
            let twin = for_hook_alone(ordinary_change(self.file_type()), hook);
            if self.commit_with(&twin, &options)?.went_through {
                all.push(options);
            }
        }
        Ok(all)
    }
}

/// Returns the change in a form that only this hook gets to see.
fn for_hook_alone(change: Change, hook: &str) -> Change {
    if hook == PRE_PUSH {
        change.with_push(Push::SkippingCommitHooks)
    } else {
        change.with_push(Push::Never)
    }
}
