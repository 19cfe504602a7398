//! The `alone` drill: what `pre-commit` and `pre-push` refuse together is given to one of them.
//!
//! The other drills commit and then push, so a sound hook would hide a dead one.

use anyhow::Result;

use super::Observer;
use super::diagnosis::skip_for_lack;
use crate::drill::{Concern, Observed};
use crate::kinds::git_hooks::PRE_PUSH;
use crate::kinds::git_hooks::change::Push;
use crate::testing::checks::CheckKind;

impl Observer<'_> {
    /// Gives `hook` the faults of this sort that were refused before, until it refuses or fixes one.
    /// If there are none, another drill has reported that.
    pub(super) fn observe_alone(&self, hook: &str, sort: CheckKind) -> Result<Observed> {
        if !self.controls.options.pushes {
            return Ok(Observed::not_applicable());
        }
        let push = if hook == PRE_PUSH {
            Push::SkippingCommitHooks
        } else {
            Push::Never
        };
        let options = self.options_for_check(sort);

        let mut last_miss = None;
        for (sort_of_fault, fault) in self.refused_faults.borrow().iter() {
            if *sort_of_fault != sort {
                continue;
            }
            let commit = self.commit_with(&fault.clone().with_push(push), &options)?;
            let was_refused = commit.was_stopped_by(hook) && !commit.has_crashed();
            let was_fixed = commit.went_through && hook != PRE_PUSH && !commit.is_intact;
            if was_refused || was_fixed {
                return Ok(Observed::sound(format!("{hook} stopped it")).executed());
            }
            last_miss = Some(commit);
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
}
