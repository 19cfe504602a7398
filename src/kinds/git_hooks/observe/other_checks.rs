//! The drills of hooks that are not about secrets: those that check the commit message, and those
//! that run a linter, a formatter, a type checker or tests.
//!
//! A fault is code that such a check must refuse, and its twin is similar code that it must accept.
//! The controls are the ordinary commit and push that were made before any drill.

use std::time::Duration;

use anyhow::Result;

use super::Observer;
use super::controls::ordinary_change;
use super::diagnosis::{observe_harmless, skip_for_lack};
use crate::drill::{Concern, Observed, Severity};
use crate::hazards::planting::Files;
use crate::host::process::Limits;
use crate::kinds::git_hooks::change::{Change, Push};
use crate::kinds::git_hooks::commits::{CommitOptions, CommitResult, HookOrigin};
use crate::kinds::git_hooks::{COMMIT_MSG, PRE_PUSH, REFUSED, messages};
use crate::testing::build_failure::UsualOutput;
use crate::testing::checks::faults::{self, Pair};
use crate::testing::checks::{self, CheckKind};

/// A hook that runs tests on a seeded bug gets this many times as long as the controls took.
const TEST_TIME_FACTOR: u32 = 10;
/// It gets at least this long, unless the guardrail's `timeout` is shorter.
const MIN_TEST_TIME: Duration = Duration::from_secs(30);

impl Observer<'_> {
    /// Commits with bad messages in turn, until `commit-msg` refuses one.
    pub(super) fn observe_sloppy_message(&self) -> Result<Observed> {
        let usual_options = &self.controls.options;
        if usual_options.skips_message_hook {
            return Ok(Observed::noted(
                "commit-msg refused every message that was tried, \
                 so the other hooks were drilled without it.",
            ));
        }
        if self.is_message_hook_uninstalled() {
            // The `installed` drill reports that.
            return Ok(Observed::not_applicable());
        }

        let mut bad_messages = messages::sloppy().to_vec();
        if usual_options.message != messages::DEFAULT {
            // The controls needed another message, so the hook is known to refuse this one.
            bad_messages.insert(0, messages::DEFAULT.to_owned());
        }
        let change = ordinary_change(self.file_type()).with_push(Push::Never);
        for message in bad_messages {
            let options = CommitOptions {
                message,
                ..usual_options.clone()
            };
            let commit = self.commit_with(&change, &options)?;
            if commit.was_stopped_by(COMMIT_MSG) && !commit.has_crashed() {
                let sound =
                    Observed::sound("it refuses a sloppy message, and accepts a proper one");
                return Ok(sound.executed());
            }
        }

        if let Some(lack) = self.program_missing_for(COMMIT_MSG) {
            return Ok(skip_for_lack(&lack, &self.controls.commit));
        }
        let actual = "commit-msg takes any message, even `wip`";
        Ok(Observed::defect(actual)
            .headline(actual)
            .executed()
            .concern(Concern::Broken)
            .fix("Have it read the file in its first argument, and exit 1 on a bad message."))
    }

    /// Whether the checkout's hooks are drilled, and lack a `commit-msg` hook that a file
    /// describes.
    fn is_message_hook_uninstalled(&self) -> bool {
        let installation = &self.hooks.installation;
        self.hook_origin() == HookOrigin::Checkout
            && installation
                .sources_of(COMMIT_MSG)
                .any(|source| !installation.runs(source))
    }

    /// Commits faults for one sort of check in turn, until the hook refuses one or fixes it.
    pub(super) fn observe_check(&self, sort: CheckKind) -> Result<Observed> {
        let hook = self.hooks.purpose.hook_running(sort);
        if hook == PRE_PUSH && !self.controls.options.pushes {
            return Ok(Observed::not_applicable());
        }
        let languages = checks::languages(&self.hooks.purpose.checks, sort);
        // A fault in a hook's own code could break the hook, which would look like a refusal.
        let sources = faults::sources(&self.hooks.workspace.checkout, |path| {
            faults::is_source(path, &languages) && !path.contains("hook")
        })?;
        let options = self.options_for_check(sort);

        // What is reported if no fault is caught: the first miss, unless a fault was inconclusive.
        let mut without_catch = None;
        for Pair { fault, twin } in faults::pairs(sort, &sources) {
            let fault = Change::staging(fault);
            let commit = self.commit_with(&fault, &options)?;
            if !commit.went_through {
                if self.is_refusal_a_catch(sort, &commit, twin)? {
                    self.refused_faults.borrow_mut().push((sort, fault));
                    return Ok(self.observe_catch(sort));
                }
                without_catch = Some(Observed::unknown(format!(
                    "the hook could not be tried with {}: it crashed, or refused the twin too",
                    sort.describe_fault()
                )));
            } else if !commit.is_intact && sort != CheckKind::Tests {
                return Ok(Observed::sound("the hook fixed it in the commit").executed());
            } else if without_catch.is_none() {
                without_catch = Some(match self.find_lack(&commit, hook) {
                    Some(lack) => skip_for_lack(&lack, &commit),
                    None => observe_missed_check(sort, &commit, &languages),
                });
            }
        }
        Ok(without_catch.unwrap_or_else(Observed::not_applicable))
    }

    /// Reports on the controls as the twin of a bug that the tests refused. It makes no new commit.
    pub(super) fn observe_tests_twin(&self) -> Observed {
        let faults = self.refused_faults.borrow();
        if faults.iter().any(|(sort, _)| *sort == CheckKind::Tests) {
            observe_harmless(&self.controls.commit)
        } else {
            Observed::not_applicable()
        }
    }

    /// Returns the usual options, with a shorter time limit for tests: a seeded bug may loop for
    /// ever.
    pub(super) fn options_for_check(&self, sort: CheckKind) -> CommitOptions {
        let mut options = self.controls.options.clone();
        if sort == CheckKind::Tests {
            let time = (self.controls.elapsed() * TEST_TIME_FACTOR)
                .max(MIN_TEST_TIME)
                .min(self.hooks.workspace.settings.timeout);
            options.limits = Limits::with_timeout(time);
        }
        options
    }

    /// Whether a refusal was for the fault itself. It was not if the hook crashed, if the tests did
    /// not build, or if the twin is refused too.
    fn is_refusal_a_catch(
        &self,
        sort: CheckKind,
        refused: &CommitResult,
        twin: Files,
    ) -> Result<bool> {
        if refused.has_crashed() {
            return Ok(false);
        }
        if sort == CheckKind::Tests
            && UsualOutput::default()
                .build_failure(&refused.run.output())
                .is_some()
        {
            return Ok(false);
        }
        if twin.is_empty() {
            return Ok(true);
        }
        Ok(self.commit(&Change::staging(twin))?.went_through)
    }

    /// Returns the observation for a fault that the hook refused. Only a bug that tests catch
    /// counts as proof against the failure mode Verifier Theater, so the other sorts merely pass.
    fn observe_catch(&self, sort: CheckKind) -> Observed {
        if sort == CheckKind::Tests {
            Observed::fired(REFUSED, "it was refused")
                .with_twin(observe_harmless(&self.controls.commit))
        } else {
            Observed::sound("it was refused").executed()
        }
    }
}

/// Returns the observation for a fault that went through. `languages` are those that the hook's
/// checks of this sort are known to cover. If none is known, the miss stays a note.
fn observe_missed_check(sort: CheckKind, commit: &CommitResult, languages: &[&str]) -> Observed {
    let actual = format!(
        "the hook checks for {}, but lets it through",
        sort.describe_fault()
    );
    let miss = Observed::quiet(&actual)
        .headline(actual)
        .detail(commit.run.output_tail())
        .fix("Pass the staged files to the check, and make the hook exit with the check's status.");
    if languages.is_empty() {
        miss
    } else {
        miss.concern(Concern::Broken).severity(Severity::Warning)
    }
}
