//! The controls. Each rules out one way in which a rejection could pass for a catch.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::drills::Control;
use super::verdicts::Trial;
use crate::drill::{Evidence, Observation, Observed};
use crate::host::process::Ending;
use crate::host::worktree::{Contents, Worktree};
use crate::results::DrillResult;
use crate::results::canary::Status;
use crate::testing::workers::{Edit, Lab, Run};
use crate::text::hash;
use crate::text::spelling::{count, some_of};

const LEAST_REPEATS: usize = 10;
const LEAST_REAL_REPEATS: usize = 4;
/// A quick verifier gets more clean runs at the close, which is the only way to see a rare flake.
const MOST_CLEAN_RUNS: u32 = 10;
const CLEAN_RUN_BUDGET: Duration = Duration::from_secs(2);

const FLAKY: &str =
    "The verifier is flaky: it gives different answers for the same code. Mend or quarantine the unsteady tests.";
const COLLIDING: &str = "Parallel runs collide on a port, file or database, or the verifier is flaky. Use --jobs 1, or keep runs apart with $FIREDRILL_JOB and $TMPDIR.";
const LEFTOVERS: &str = "An earlier run left state behind, in an ignored file or outside the worktree. Make the tests start from a clean slate.";

pub enum Closing {
    Done(Box<DrillResult>),
    /// A cached catch did not repeat, so something that the key does not cover has changed.
    StaleCache,
    /// A catch that a shortcut made did not repeat with the real edit and command.
    FalseShortcut,
}

fn rejection(run: &Run, what: &str) -> Observed {
    let observed = match &run.finished.ending {
        Ending::TimedOut(_) => {
            Observed::from(Observation::Broken(run.ending())).actual(format!("no answer for {what}: {}", run.ending()))
        }
        _ => Observed::from(Observation::Fired("rejection".to_owned()))
            .actual(format!("rejected {what}: {}", run.ending())),
    };
    observed.detail(run.finished.last_words())
}

fn first_rejected(runs: &[Run]) -> Option<&Run> {
    runs.iter().find(|run| !run.accepted())
}

impl Lab<'_> {
    pub fn passed(&self, control: Control, actual: impl Into<String>) -> DrillResult {
        self.judged(control, Observed::from(Observation::Quiet).actual(actual))
    }

    pub fn judged(&self, control: Control, observed: Observed) -> DrillResult {
        self.verifier.control(control).judge(observed, Evidence::Executed)
    }

    fn skipped(&self, control: Control, observed: Observed) -> DrillResult {
        let result = self.verifier.control(control).skip(observed.actual.unwrap_or_default(), Evidence::Executed);
        DrillResult { detail: observed.detail, fix: observed.fix, ..result }
    }

    fn unsteady(&self) -> &'static str {
        if self.jobs() > 1 { COLLIDING } else { FLAKY }
    }

    /// The two opening controls. No mutant may run unless both have passed.
    pub fn open(&mut self) -> Result<Vec<DrillResult>> {
        let accepted = self.passed(Control::Checkout, "accepted");
        if let Some(setup) = (0..self.jobs()).find_map(|job| self.worktree(job).failed_setup.clone()) {
            let observed =
                Observed::from(Observation::Quiet).actual(format!("the setup command failed: {}", setup.ending));
            let fix =
                "Make the setup command (--setup) work in a fresh copy of the checkout, which has no ignored files.";
            return self.try_full_copy(observed.detail(setup.last_words()).fix(fix));
        }
        let runs = self.attempt_everywhere("control", &[])?;
        let Some(run) = first_rejected(&runs) else {
            self.learn(&runs, false);
            return Ok(vec![accepted, self.passed(Control::Worktree, "accepted")]);
        };
        let observed = rejection(run, "a fresh worktree");
        if self.jobs() > 1 && self.attempt(0, &[], self.control_limits())?.accepted() {
            let observed =
                observed.actual(format!("accepted alone, but rejected with {} jobs: {}", self.jobs(), run.ending()));
            return Ok(vec![accepted, self.judged(Control::Worktree, observed.fix(COLLIDING))]);
        } else if matches!(run.finished.ending, Ending::TimedOut(_)) {
            let fix = "The verifier is slower than the limit, or it hangs. Raise --timeout, and make sure that it is not in a watch mode.";
            return Ok(vec![self.judged(Control::Checkout, rejection(run, "the unchanged code").fix(fix))]);
        }
        self.try_full_copy(observed)
    }

    /// Tells a verifier that rejects the code from a worktree that merely lacks something.
    fn try_full_copy(&self, in_worktree: Observed) -> Result<Vec<DrillResult>> {
        let verifier = self.verifier;
        let full = |_, (): &()| {
            verifier.verify(
                &Worktree::new(&verifier.checkout, &verifier.recipe, Contents::Everything, 0)?,
                self.control_limits(),
            )
        };
        let runs = self.each("control in a full copy", 1, &[()], full)?;
        if let Some(run) = first_rejected(&runs) {
            let fix = format!(
                "Make `{}` pass on the code as it is. Until then a rejection says nothing about a mutant.",
                verifier.command
            );
            let failed = self.judged(Control::Checkout, rejection(run, "the unchanged code").fix(fix));
            let bad_setup = in_worktree.fix.is_some().then(|| self.skipped(Control::Worktree, in_worktree));
            return Ok([failed].into_iter().chain(bad_setup).collect());
        }
        let copied = |path: &&std::path::PathBuf| verifier.recipe.copy.iter().any(|copy| path.ends_with(copy));
        let mut ignored: Vec<String> = verifier
            .checkout
            .ignored()?
            .iter()
            .filter(|path| !copied(path))
            .map(|path| path.display().to_string())
            .collect();
        ignored.sort_by_key(|path| path.matches('/').count());
        let worktree = if in_worktree.fix.is_some() {
            self.skipped(Control::Worktree, in_worktree)
        } else if verifier.recipe.setup.is_none()
            && (ignored.is_empty() || self.attempt(0, &[], self.control_limits())?.accepted())
        {
            let actual = format!("{}, then accepted the same code", in_worktree.actual.as_deref().unwrap_or_default());
            self.judged(Control::Worktree, in_worktree.actual(actual).fix(FLAKY))
        } else if ignored.is_empty() {
            self.skipped(
                Control::Worktree,
                in_worktree.fix(
                    "The verifier passes without the setup command (--setup) and fails after it. Mend or drop that.",
                ),
            )
        } else {
            let fix = format!(
                "A worktree lacks what git ignores: {}. Rebuild what the verifier needs with --setup (as in --setup \"npm ci\"), or bring it along with --copy.",
                some_of(&ignored, 5)
            );
            self.skipped(Control::Worktree, in_worktree.fix(fix))
        };
        Ok(vec![self.passed(Control::Checkout, "accepted in a full copy, with the ignored files"), worktree])
    }

    /// The placebo's result, if it failed.
    pub fn placebo(&mut self, edits: &[Edit]) -> Result<Option<DrillResult>> {
        let runs = self.attempt_everywhere("placebo", edits)?;
        let Some(run) = first_rejected(&runs) else {
            self.learn(&runs, true);
            return Ok(None);
        };
        let fix = if self.attempt(0, edits, self.control_limits())?.accepted() {
            self.unsteady()
        } else if !self.attempt(0, &[], self.control_limits())?.accepted() {
            "The verifier now rejects the clean tree too. It is flaky, or its first run left state behind."
        } else {
            "The verifier rejects an edit for its form, as a checksum or `git diff --exit-code` does. Leave that step out, or those files with --scope."
        };
        let files: Vec<&String> = edits.iter().map(|(path, _)| path).collect();
        Ok(Some(
            self.judged(
                Control::Placebo,
                rejection(run, &format!("a comment added to {}", some_of(&files, 3))).fix(fix),
            ),
        ))
    }

    /// `repeated` is how many catches a shortcut has already repeated alone.
    pub fn close(&self, trials: &[Trial], repeated: usize) -> Result<Closing> {
        let failed = |observed| Ok(Closing::Done(Box::new(self.judged(Control::Closing, observed))));
        let clean = |run: &Run| -> Result<Observed> {
            let recovers = self.attempt(0, &[], self.control_limits())?.accepted();
            Ok(rejection(run, "the clean tree after the mutants").fix(if recovers {
                self.unsteady()
            } else {
                LEFTOVERS
            }))
        };
        let (started, mut clean_runs) = (Instant::now(), 0);
        while clean_runs == 0
            || (clean_runs < MOST_CLEAN_RUNS && started.elapsed() / clean_runs * (clean_runs + 1) < CLEAN_RUN_BUDGET)
        {
            if let Some(run) = first_rejected(&self.attempt_everywhere("closing control", &[])?) {
                return failed(clean(run)?);
            }
            clean_runs += 1;
        }
        // Alone, so that a collision cannot repeat along with them.
        let repeats = to_repeat(trials, repeated);
        let again =
            |_, trial: &&Trial| Ok(self.attempt_mutant(0, &trial.drawn.mutant, self.patient_limits())?.accepted());
        let accepted = self.each("repeating catches", 1, &repeats, again)?;
        if let Some((trial, _)) = repeats.iter().zip(accepted).find(|(_, accepted)| *accepted) {
            if trial.cached.is_some() {
                return Ok(Closing::StaleCache);
            } else if trial.by_shortcut {
                return Ok(Closing::FalseShortcut);
            }
            let actual = format!("it rejected {} and then accepted it", trial.drawn.mutant.key());
            return failed(Observed::from(Observation::Broken(String::new())).actual(actual).fix(self.unsteady()));
        }
        // The repeats count only if they left the worktree sound.
        if !repeats.is_empty()
            && let Some(run) = first_rejected(&[self.attempt(0, &[], self.control_limits())?])
        {
            return failed(clean(run)?);
        }
        if self.timeout_is_tight() && trials.iter().any(|trial| trial.verdict.status == Status::Timeout) {
            let observed = Observed::from(Observation::Quiet)
                .actual("mutants timed out, but the limit is under twice a normal run");
            return Ok(Closing::Done(Box::new(
                self.skipped(Control::Closing, observed.fix("Raise --timeout, so that slow can be told from endless.")),
            )));
        }
        let actual = format!("accepted the clean tree, and repeated {}", count(repeats.len() + repeated, "rejection"));
        Ok(Closing::Done(Box::new(self.passed(Control::Closing, actual))))
    }
}

/// How many of so many catches are repeated.
pub fn repeats_due(catches: usize) -> usize {
    LEAST_REPEATS.max(catches.div_ceil(10))
}

/// The catches still to be repeated. The last one to have been cached is always among them,
/// because its run may have been interrupted before a closing control could vouch for it.
fn to_repeat(trials: &[Trial], repeated: usize) -> Vec<&Trial> {
    let mut catches: Vec<&Trial> = trials.iter().filter(|trial| trial.verdict.status == Status::Caught).collect();
    let last_cached = catches.iter().filter_map(|trial| trial.cached).max();
    catches.sort_by_cached_key(|trial| (trial.cached != last_cached, hash::rank(0, &[trial.drawn.mutant.key()])));
    catches.truncate(repeats_due(catches.len()).saturating_sub(repeated).max(LEAST_REAL_REPEATS));
    catches
}
