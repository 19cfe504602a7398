//! The controls. Each rules out one way in which a rejection could pass for a catch.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::drills::Control;
use super::tested_mutant::TestedMutant;
use crate::drill::{Observation, Observed, workspace};
use crate::results::mutant::Status;
use crate::testing::command::{Run, TestCommand};
use crate::testing::verdict::repeats_due;
use crate::testing::workers::{Edit, Workers};
use crate::text::hash;
use crate::text::spelling::{count, some_of};

const MIN_REAL_REPEATS: usize = 4;
/// A quick verifier gets more clean runs at the close, which is the only way to see a rare flake.
const MAX_CLEAN_RUNS: u32 = 10;
const CLEAN_RUN_BUDGET: Duration = Duration::from_secs(2);
const WHOLE_REPEATS_BUDGET: Duration = Duration::from_secs(2);
const SLOW: Duration = Duration::from_secs(10);
const FLAKY: &str = "The verifier is flaky: it gives different answers for the same code. Fix or quarantine the unsteady tests.";
const COLLIDING: &str = "Parallel runs collide on a port, file or database, or the verifier is flaky. Use --jobs 1, or keep runs apart with $FIREDRILL_JOB and $TMPDIR.";
const LEFTOVERS: &str = "An earlier run left state behind, in an ignored file or outside the worktree. Make the tests start from a clean slate.";

pub struct ControlRun {
    pub control: Control,
    pub observed: Observed,
}

pub enum Closing {
    Done(Box<Observed>),
    /// A cached catch did not repeat, so something that the key does not cover has changed.
    StaleCache,
    /// A catch that a shortcut made did not repeat with the real edit and command.
    FalseShortcut,
}

impl ControlRun {
    pub fn has_passed(&self) -> bool {
        self.observed.is_quiet()
    }
}

impl Control {
    pub fn saw(self, observed: Observed) -> ControlRun {
        ControlRun {
            control: self,
            observed,
        }
    }

    pub fn accepted(self) -> ControlRun {
        self.saw(Observed::quiet("accepted"))
    }

    /// What was seen is about our copy, and says nothing against the verifier.
    fn skipped(self, observed: Observed) -> ControlRun {
        self.saw(Observed {
            observation: Observation::Unknown,
            ..observed
        })
    }
}

fn rejection(run: &Run, what: &str) -> Observed {
    let observed = match run.finished.ending.is_timeout() {
        true => Observed::crashed(format!("no answer for {what}: {}", run.ending())),
        false => Observed::fired("rejection", format!("rejected {what}: {}", run.ending())),
    };
    observed.detail(run.finished.output_tail())
}

fn first_rejected(runs: &[Run]) -> Option<&Run> {
    runs.iter().find(|run| !run.accepted())
}

fn accepts_alone(workers: &Workers, edits: &[Edit]) -> Result<bool> {
    Ok(workers
        .attempt(0, edits, workers.control_limits())?
        .accepted())
}

fn unsteady(workers: &Workers) -> &'static str {
    if workers.jobs() > 1 { COLLIDING } else { FLAKY }
}

/// The two opening controls. No mutant may run unless both have passed.
pub fn open(workers: &mut Workers) -> Result<Vec<ControlRun>> {
    if let Some(setup) =
        (0..workers.jobs()).find_map(|job| workers.worktree(job).failed_setup.clone())
    {
        let failed = Observed::crashed(format!("the setup command failed: {}", setup.ending))
            .detail(setup.output_tail())
            .fix("Make the setup command (--setup) work in a fresh copy of the checkout, which has no ignored files.");
        return Ok(vec![
            in_full_copy(workers)?,
            Control::Worktree.skipped(failed),
        ]);
    }
    let runs = workers.attempt_everywhere("control", &[])?;
    let Some(run) = first_rejected(&runs) else {
        workers.learn(&runs, false);
        return Ok(vec![
            Control::Checkout.accepted(),
            Control::Worktree.accepted(),
        ]);
    };
    let observed = rejection(run, "a fresh worktree");
    if workers.jobs() > 1 && accepts_alone(workers, &[])? {
        let actual = format!(
            "accepted alone, but rejected with {} jobs: {}",
            workers.jobs(),
            run.ending()
        );
        return Ok(vec![
            Control::Checkout.accepted(),
            Control::Worktree.saw(observed.actual(actual).fix(COLLIDING)),
        ]);
    } else if run.finished.ending.is_timeout() {
        let fix = "The verifier is slower than the limit, or it hangs. Raise --timeout, and make sure that it is not in a watch mode.";
        return Ok(vec![
            Control::Checkout.saw(rejection(run, "the unchanged code").fix(fix)),
        ]);
    }
    let checkout = in_full_copy(workers)?;
    let worktree = checkout
        .has_passed()
        .then(|| why_only_in_a_worktree(workers, observed))
        .transpose()?;
    Ok([checkout].into_iter().chain(worktree).collect())
}

/// Tells a verifier that rejects the code from a worktree that merely lacks something.
fn in_full_copy(workers: &Workers) -> Result<ControlRun> {
    let tests = workers.tests;
    let run = workers.once("control in a full copy", || {
        tests.run(
            &workspace::full_copy(&tests.checkout, &tests.settings)?,
            workers.control_limits(),
        )
    })?;
    Ok(Control::Checkout.saw(match run.accepted() {
        true => Observed::quiet("accepted in a full copy, with the ignored files"),
        false => rejection(&run, "the unchanged code").fix(format!(
            "Make `{}` pass on the code as it is. Until then a rejection says nothing about a mutant.",
            tests.command
        )),
    }))
}

fn why_only_in_a_worktree(workers: &Workers, rejected: Observed) -> Result<ControlRun> {
    let TestCommand {
        checkout, settings, ..
    } = workers.tests;
    let mut ignored = checkout.ignored()?;
    ignored.retain(|path| !settings.copy.iter().any(|copy| path.ends_with(copy)));
    ignored.sort_by_key(|path| path.components().count());
    let ignored: Vec<String> = ignored
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    Ok(
        if settings.setup.is_none() && (ignored.is_empty() || accepts_alone(workers, &[])?) {
            let actual = format!("{}, then accepted the same code", rejected.actual);
            Control::Worktree.saw(rejected.actual(actual).fix(FLAKY))
        } else if ignored.is_empty() {
            let fix = "The verifier passes without the setup command (--setup) and fails after it. Fix or drop that.";
            Control::Worktree.skipped(rejected.fix(fix))
        } else {
            Control::Worktree.skipped(rejected.fix(format!(
            "A worktree lacks what git ignores: {}. Rebuild what the verifier needs with --setup (as in --setup \"npm ci\"), or bring it along with --copy.",
            some_of(&ignored, 5)
        )))
        },
    )
}

/// The placebo's run, if it failed.
pub fn placebo(workers: &mut Workers, edits: &[Edit]) -> Result<Option<ControlRun>> {
    let mut runs = workers.attempt_everywhere("placebo", edits)?;
    // This is also the control of asking pytest for a JUnit file, which displaces one that its settings name.
    let has_heard =
        |run: &Run| run.outcomes.ran > 0 || run.finished.output().contains("--junitxml");
    if first_rejected(&runs).is_some_and(has_heard) && std::mem::take(&mut workers.asks_pytest) {
        runs = workers.attempt_everywhere("placebo", edits)?;
    }
    let Some(run) = first_rejected(&runs) else {
        workers.learn(&runs, true);
        return Ok(None);
    };
    let fix = if accepts_alone(workers, edits)? {
        unsteady(workers)
    } else if !accepts_alone(workers, &[])? {
        "The verifier now rejects the clean tree too. It is flaky, or its first run left state behind."
    } else {
        "The verifier rejects an edit for its form, as a checksum or `git diff --exit-code` does. Leave that step out, or those files with --scope."
    };
    let files: Vec<&String> = edits.iter().map(|(path, _)| path).collect();
    Ok(Some(Control::Placebo.saw(
        rejection(run, &format!("a comment added to {}", some_of(&files, 3))).fix(fix),
    )))
}

/// `repeated` is how many catches a shortcut has already repeated alone.
pub fn close(workers: &Workers, trials: &[TestedMutant], repeated: usize) -> Result<Closing> {
    let repeats = to_repeat(trials, repeated);
    // Confirming the survivors has then shown what a clean run would: that no mutant left the verifier broken.
    let is_vouched = workers.usual_time() >= SLOW && workers.has_just_accepted_everywhere();
    if let Some(trial) = first_accepted_alone(workers, &repeats)? {
        let actual = format!(
            "it rejected {} and then accepted it",
            trial.sampled.mutant.key()
        );
        return Ok(match trial {
            TestedMutant {
                cached: Some(_), ..
            } => Closing::StaleCache,
            TestedMutant {
                by_shortcut: true, ..
            } => Closing::FalseShortcut,
            _ => Closing::Done(Box::new(Observed::wrong(actual).fix(unsteady(workers)))),
        });
    }
    // This comes last, because the repeats count only if they left the worktree sound.
    let last_killing_test = repeats
        .last()
        .and_then(|trial| trial.verdict.killing_test.as_ref())
        .filter(|_| is_vouched);
    let is_spared = last_killing_test.map_or(Ok(false), |killing_test| {
        workers.passes_alone(0, killing_test)
    })?;
    if !is_spared && let Some(run) = rejected_clean_run(workers)? {
        return no_longer_clean(workers, &run);
    }
    let has_timeout = trials
        .iter()
        .any(|trial| trial.verdict.status == Status::Timeout);
    Ok(Closing::Done(Box::new(
        if has_timeout && workers.timeout_is_tight() {
            Observed::unknown("mutants timed out, but the limit is under twice a normal run")
                .executed()
                .fix("Raise --timeout, so that slow can be told from endless.")
        } else {
            let accepted = if is_spared {
                "the survivors after the last catch"
            } else {
                "the clean tree"
            };
            Observed::quiet(format!(
                "accepted {accepted}, and repeated {}",
                count(repeats.len() + repeated, "rejection")
            ))
        },
    )))
}

fn rejected_clean_run(workers: &Workers) -> Result<Option<Run>> {
    let started = Instant::now();
    for done in 1..=MAX_CLEAN_RUNS {
        let rejected = workers
            .attempt_everywhere("closing control", &[])?
            .into_iter()
            .find(|run| !run.accepted());
        if rejected.is_some() || started.elapsed() / done * (done + 1) >= CLEAN_RUN_BUDGET {
            return Ok(rejected);
        }
    }
    Ok(None)
}

fn no_longer_clean(workers: &Workers, run: &Run) -> Result<Closing> {
    let fix = if accepts_alone(workers, &[])? {
        unsteady(workers)
    } else {
        LEFTOVERS
    };
    Ok(Closing::Done(Box::new(
        rejection(run, "the clean tree after the mutants").fix(fix),
    )))
}

/// Alone, so that a collision cannot repeat along with them. Once whole runs have had their time, a killing test is run by itself.
fn first_accepted_alone<'a>(
    workers: &Workers,
    catches: &[&'a TestedMutant],
) -> Result<Option<&'a TestedMutant>> {
    let started = Instant::now();
    let accepted = workers.each(
        "repeating catches",
        1,
        catches,
        |_,
         TestedMutant {
             sampled, verdict, ..
         }| {
            let killing_test = verdict
                .killing_test
                .as_ref()
                .filter(|_| started.elapsed() + workers.usual_time() > WHOLE_REPEATS_BUDGET);
            let has_failed = killing_test.map_or(Ok(false), |killing_test| {
                workers.fails_killing_test(0, &sampled.mutant, killing_test)
            })?;
            Ok(!has_failed
                && workers
                    .attempt_mutant(0, &sampled.mutant, workers.patient_limits())?
                    .accepted())
        },
    )?;
    Ok(catches
        .iter()
        .zip(accepted)
        .find_map(|(trial, accepted)| accepted.then_some(*trial)))
}

/// The catches still to be repeated. The last one to have been cached is always among them,
/// because its run may have been interrupted before a closing control could vouch for it.
fn to_repeat(trials: &[TestedMutant], repeated: usize) -> Vec<&TestedMutant> {
    let mut catches: Vec<&TestedMutant> = trials
        .iter()
        .filter(|trial| trial.verdict.status == Status::Caught)
        .collect();
    let last_cached = catches.iter().filter_map(|trial| trial.cached).max();
    catches.sort_by_cached_key(|trial| {
        (
            trial.cached != last_cached,
            hash::rank(0, &[trial.sampled.mutant.key()]),
        )
    });
    catches.truncate(
        repeats_due(catches.len())
            .saturating_sub(repeated)
            .max(MIN_REAL_REPEATS),
    );
    catches
}
