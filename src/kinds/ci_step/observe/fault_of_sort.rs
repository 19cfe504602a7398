//! Tries the named step on the fault that one sort of check is there to find: bugs for tests, a lint error for a linter,
//! bad layout for a formatter, or a type error for a type checker.
//!
//! The *named step* is the CI step that the config names. It *catches* a fault by failing on it,
//! and *misses* it by staying *green*. A fault's *twin* is a harmless change like it, which must
//! pass.

use std::time::Duration;

use anyhow::Result;

use super::{Observer, demote_catch_to_check, stays_green};
use crate::drill::{Concern, Observation, Observed, Severity};
use crate::hazards::planting::Files;
use crate::host::process::{Finished, Limits};
use crate::kinds::ci_step::hidden_failure;
use crate::kinds::ci_step::run::{interpret_exit, run_step};
use crate::testing::build_failure::UsualOutput;
use crate::testing::checks::faults::{self, Pair};
use crate::testing::checks::{self, Check, CheckKind};

/// Seeded bugs may loop forever, so a run with bugs may take only this many times as long as the last green run.
const BUG_TIMEOUT_FACTOR: u32 = 5;
/// The time that a run with bugs gets even if the step is usually very quick.
const MIN_BUG_TIMEOUT: Duration = Duration::from_secs(10);

impl Observer<'_> {
    /// Tries each fault of this sort until the step catches one, or something is found that hides the failure.
    pub(super) fn try_fault_of_sort(&self, sort: CheckKind) -> Result<Observed> {
        // This is what gets reported if no fault settles the question.
        let mut fallback = Observed::not_applicable();

        for Pair { fault, twin } in faults::pairs(sort, &self.sources_for(sort)?) {
            let observed = if sort == CheckKind::Tests {
                self.run_on_bugs(&fault)?
            } else {
                self.run_on(&fault)?
            };

            if observed.has_fired() {
                let on_twin = self.run_on(&twin)?;
                if on_twin.is_quiet() {
                    if sort == CheckKind::Tests {
                        self.account_for_skipped_tests()?;
                    }
                    return Ok(credit_catch(observed.with_twin(on_twin), sort));
                }
                fallback = Observed::unknown(format!(
                    "the step also fails on the harmless twin of {}",
                    sort.describe_fault()
                ));
            } else if observed.is_quiet() {
                if let Some(diagnosed) = self.diagnose_miss(&fault, &observed, sort)? {
                    return Ok(diagnosed.severity(Severity::Failure));
                }
                if fallback.observation == Observation::NotApplicable {
                    fallback = self.judge_unexplained_miss(observed, sort);
                }
            } else {
                fallback = observed;
            }
        }
        Ok(fallback)
    }

    /// Returns the source files to seed: those that start the step, in the languages of its checks of this sort.
    pub(super) fn sources_for(&self, sort: CheckKind) -> Result<Files> {
        let named_step = self.named_step;
        let languages = checks::languages(&named_step.found.checks, sort);
        named_step.source_files(&self.workspace.checkout, &languages, |path| {
            // A bug in a test would fail the step without showing that the test catches anything.
            named_step.is_started_by(path)
                && !(sort == CheckKind::Tests && named_step.may_run_as_test(path))
        })
    }

    /// Runs the step on source files with seeded bugs, under a time limit that suits the step.
    pub(super) fn run_on_bugs(&self, bugs: &Files) -> Result<Observed> {
        let timeout = (self.named_step.last_green_duration.get() * BUG_TIMEOUT_FACTOR)
            .max(MIN_BUG_TIMEOUT)
            .min(self.workspace.settings.timeout);
        self.workspace.observe(|worktree| {
            let finished = run_step(worktree, self.script, bugs, Limits::with_timeout(timeout))?;
            Ok(interpret_run_on_bugs(&finished))
        })
    }

    /// Looks for what hid the failure in a `green` run: first by reading the step's commands, then by experiment.
    fn diagnose_miss(
        &self,
        fault: &Files,
        green: &Observed,
        sort: CheckKind,
    ) -> Result<Option<Observed>> {
        let found = &self.named_step.found;
        let checks: Vec<Check> = found
            .checks
            .iter()
            .filter(|check| check.sort == sort)
            .cloned()
            .collect();
        if let Some(obstacle) = hidden_failure::find_obstacle(&found.step, &checks) {
            return Ok(Some(stays_green(obstacle).executed()));
        }
        if checks.is_empty() || self.judged_by_later_step(sort).is_some() {
            return Ok(None);
        }
        self.diagnose_shell(fault, green)
    }

    /// Decides what a `green` run means when nothing was found that hides a failure.
    fn judge_unexplained_miss(&self, green: Observed, sort: CheckKind) -> Observed {
        let found = &self.named_step.found;
        if !found.has_check(sort) {
            // A linter is not expected to catch bugs. For a step with no recognised check, the miss remains a note.
            return if found.is_check() {
                Observed::not_applicable()
            } else {
                green
            };
        }
        if let Some(reason) = self.judged_by_later_step(sort) {
            return Observed::unknown(reason);
        }
        // If only a task's name says that this is a linter, the fault may be in a language that it is not meant for.
        if sort != CheckKind::Tests && checks::languages(&found.checks, sort).is_empty() {
            return green;
        }

        let fix = if sort == CheckKind::Tests {
            "Make sure that the step's filter selects tests, and that the step exits with their status."
        } else {
            "Make sure that the program is given the source files, and that it fails on what it finds."
        };
        green
            .headline(format!(
                "{} stays green on {}",
                found.step.title(),
                sort.describe_fault()
            ))
            .concern(Concern::Broken)
            .severity(Severity::Warning)
            .fix(fix)
    }

    /// Returns a reason if a later step of the job may be the one that fails on this sort of fault. Only the named step
    /// is run, so its staying green then shows nothing.
    fn judged_by_later_step(&self, sort: CheckKind) -> Option<&'static str> {
        let step = &self.named_step.found.step;
        match sort {
            CheckKind::Format if step.are_changes_used => {
                Some("a later step judges the formatter's changes")
            }
            CheckKind::Tests if step.is_report_judged => {
                Some("a later step judges the tests' report")
            }
            _ => None,
        }
    }
}

/// Returns a catch as it is to be reported. Only caught bugs count as proof, so any other catch
/// becomes a plain passed check.
fn credit_catch(caught: Observed, sort: CheckKind) -> Observed {
    if sort == CheckKind::Tests {
        caught
    } else {
        demote_catch_to_check(caught)
    }
}

/// Says what a run on seeded bugs means. The bugs may not build or may loop, and the step gets neither credit nor blame
/// for that.
fn interpret_run_on_bugs(finished: &Finished) -> Observed {
    if !finished.succeeded()
        && let Some(build_failure) = UsualOutput::default().build_failure(&finished.output())
    {
        return Observed::unknown(format!(
            "{} rejected the bugs, and no test did",
            build_failure.tool
        ));
    }
    if finished.ending.exit_code().is_err() {
        return Observed::unknown(format!(
            "with bugs in the code, the step did not end: {}",
            finished.ending
        ));
    }
    interpret_exit(finished)
}
