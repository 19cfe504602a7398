//! Runs the controls of a mutation run. Each rules out one way in which the verifier (the test
//! command) could reject a mutant (a small planted bug) without having caught it.
//!
//! The opening controls run the unchanged code. The placebo adds only a comment to each sampled
//! file. The closing control repeats some of the catches, and then runs the unchanged code again.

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

/// At least this many catches are repeated as real edits, however many a shortcut (a faster way to
/// test mutants) has repeated in its own way.
const MIN_REAL_REPEATS: usize = 4;
/// A quick verifier gets more clean runs at the close, which is the only way to see a rare flake.
const MAX_CLEAN_RUNS: u32 = 10;
const CLEAN_RUN_BUDGET: Duration = Duration::from_secs(2);
/// Once repeats have taken this long, each runs only the test that caught its mutant, and not the
/// whole suite.
const WHOLE_REPEATS_BUDGET: Duration = Duration::from_secs(2);
/// A verifier that takes this long may be spared its clean run at the close.
const SLOW: Duration = Duration::from_secs(10);

const FLAKY: &str = "The verifier is flaky: it gives different answers for the same code. Fix or quarantine the unsteady tests.";
const COLLIDING: &str = "Parallel runs collide on a port, file or database, or the verifier is flaky. Use --jobs 1, or keep runs apart with $FIREDRILL_JOB and $TMPDIR.";
const LEFTOVERS: &str = "An earlier run left state behind, in an ignored file or outside the worktree. Make the tests start from a clean slate.";

/// A control, and what was seen when it ran.
pub struct ControlRun {
    pub control: Control,
    pub observed: Observed,
}

/// How the closing control ended.
pub enum Closing {
    /// It passed or failed, and this is to be reported.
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

pub fn all_passed(controls: &[ControlRun]) -> bool {
    controls.iter().all(ControlRun::has_passed)
}

impl Control {
    /// Pairs the control with what was seen.
    pub fn saw(self, observed: Observed) -> ControlRun {
        ControlRun {
            control: self,
            observed,
        }
    }

    /// Returns the control as passed: the verifier accepted the code.
    pub fn accepted(self) -> ControlRun {
        self.saw(Observed::quiet("accepted"))
    }

    /// Reports the control as undecided, for a failure that lies in our copy of the project and not
    /// in the verifier.
    fn skipped(self, observed: Observed) -> ControlRun {
        self.saw(Observed {
            observation: Observation::Unknown,
            ..observed
        })
    }
}

/// Describes a run that should have been accepted. `what` is the code that it ran on.
fn rejection(run: &Run, what: &str) -> Observed {
    let observed = if run.finished.ending.is_timeout() {
        Observed::crashed(format!("no answer for {what}: {}", run.describe_ending()))
    } else {
        Observed::fired(
            "rejection",
            format!("rejected {what}: {}", run.describe_ending()),
        )
    };
    observed.detail(run.finished.output_tail())
}

fn first_rejected(runs: &[Run]) -> Option<&Run> {
    runs.iter().find(|run| !run.accepted())
}

/// Whether the verifier accepts these edits when no other job is running.
fn accepts_alone(workers: &Workers, edits: &[Edit]) -> Result<bool> {
    Ok(workers
        .attempt(0, edits, workers.control_limits())?
        .accepted())
}

/// Returns the advice for a verifier that gave two answers for the same code.
fn unsteady(workers: &Workers) -> &'static str {
    if workers.jobs() > 1 { COLLIDING } else { FLAKY }
}

/// Runs the two opening controls: on the unchanged code, and in every worktree at once. No mutant
/// may run unless both have passed. If they pass, `workers` keeps what those runs show about a
/// normal run.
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
        workers.learn_accepted_runs(&runs, false);
        return Ok(vec![
            Control::Checkout.accepted(),
            Control::Worktree.accepted(),
        ]);
    };

    // A worktree was rejected. The rest finds out whether the jobs, the time limit, the code or the
    // worktree is the cause.
    let observed = rejection(run, "a fresh worktree");
    if workers.jobs() > 1 && accepts_alone(workers, &[])? {
        let actual = format!(
            "accepted alone, but rejected with {} jobs: {}",
            workers.jobs(),
            run.describe_ending()
        );
        return Ok(vec![
            Control::Checkout.accepted(),
            Control::Worktree.saw(observed.actual(actual).fix(COLLIDING)),
        ]);
    }
    if run.finished.ending.is_timeout() {
        let fix = "The verifier is slower than the limit, or it hangs. Raise --timeout, and make sure that it is not in a watch mode.";
        return Ok(vec![
            Control::Checkout.saw(rejection(run, "the unchanged code").fix(fix)),
        ]);
    }
    let checkout = in_full_copy(workers)?;
    if !checkout.has_passed() {
        return Ok(vec![checkout]);
    }
    Ok(vec![checkout, why_only_in_a_worktree(workers, observed)?])
}

/// Runs the verifier in a copy that has the ignored files too. This tells a verifier that rejects
/// the code from a worktree that merely lacks something.
fn in_full_copy(workers: &Workers) -> Result<ControlRun> {
    let tests = workers.tests;
    let run = workers.once("control in a full copy", || {
        tests.run(
            &workspace::full_copy(&tests.checkout, &tests.settings)?,
            workers.control_limits(),
        )
    })?;
    let observed = if run.accepted() {
        Observed::quiet("accepted in a full copy, with the ignored files")
    } else {
        rejection(&run, "the unchanged code").fix(format!(
            "Make `{}` pass on the code as it is. Until then a rejection says nothing about a mutant.",
            tests.command
        ))
    };
    Ok(Control::Checkout.saw(observed))
}

/// Explains why the verifier rejected a worktree, given that it accepts a full copy.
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

    if settings.setup.is_none() && (ignored.is_empty() || accepts_alone(workers, &[])?) {
        let actual = format!("{}, then accepted the same code", rejected.actual);
        return Ok(Control::Worktree.saw(rejected.actual(actual).fix(FLAKY)));
    }
    let fix = if ignored.is_empty() {
        "The verifier passes without the setup command (--setup) and fails after it. Fix or drop that.".to_owned()
    } else {
        format!(
            "A worktree lacks what git ignores: {}. Rebuild what the verifier needs with --setup (as in --setup \"npm ci\"), or bring it along with --copy.",
            some_of(&ignored, 5)
        )
    };
    Ok(Control::Worktree.skipped(rejected.fix(fix)))
}

/// Whether our request for a JUnit file may have reached pytest in this run.
fn may_have_seen_junit_flag(run: &Run) -> bool {
    run.outcomes.ran > 0 || run.finished.output().contains("--junitxml")
}

/// Runs the verifier on edits that only add a comment. Returns the control if it failed. If it
/// passed, `workers` keeps what those runs show about a normal run. It may also make `workers` stop
/// asking pytest for a JUnit file.
pub fn placebo(workers: &mut Workers, edits: &[Edit]) -> Result<Option<ControlRun>> {
    let mut runs = workers.attempt_everywhere("placebo", edits)?;
    // Asking pytest for a JUnit file displaces one that its settings name, which may be the cause.
    // So try without asking.
    if workers.asks_pytest && first_rejected(&runs).is_some_and(may_have_seen_junit_flag) {
        workers.asks_pytest = false;
        runs = workers.attempt_everywhere("placebo", edits)?;
    }
    let Some(run) = first_rejected(&runs) else {
        workers.learn_accepted_runs(&runs, true);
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
    let what = format!("a comment added to {}", some_of(&files, 3));
    Ok(Some(Control::Placebo.saw(rejection(run, &what).fix(fix))))
}

/// Runs the closing control: some catches must be rejected again, and then the clean tree must be
/// accepted.
///
/// `repeated` is how many catches a shortcut has already repeated alone.
pub fn close(workers: &Workers, tested: &[TestedMutant], repeated: usize) -> Result<Closing> {
    let repeats = catches_to_repeat(tested, repeated);
    // If the last runs confirmed survivors, they have shown what a clean run would: that no mutant
    // left the verifier broken.
    let may_skip_clean_run = workers.usual_time() >= SLOW && workers.has_just_accepted_everywhere();

    if let Some(flipped) = first_accepted_alone(workers, &repeats)? {
        if flipped.cache_position.is_some() {
            return Ok(Closing::StaleCache);
        }
        if flipped.by_shortcut {
            return Ok(Closing::FalseShortcut);
        }
        let actual = format!(
            "it rejected {} and then accepted it",
            flipped.mutant().key()
        );
        return Ok(Closing::Done(Box::new(
            Observed::wrong(actual).fix(unsteady(workers)),
        )));
    }

    // This comes last, because the repeats count only if they left the worktree sound.
    let last_killing_test = repeats
        .last()
        .and_then(|last| last.verdict.killing_test.as_ref());
    let skips_clean_run = match last_killing_test {
        Some(test) if may_skip_clean_run => workers.passes_alone(0, test)?,
        _ => false,
    };
    if !skips_clean_run && let Some(run) = rejected_clean_run(workers)? {
        return no_longer_clean(workers, &run);
    }

    let has_timeout = tested
        .iter()
        .any(|tested| tested.verdict.status == Status::Timeout);
    let observed = if has_timeout && workers.timeout_is_tight() {
        Observed::unknown("mutants timed out, but the limit is under twice a normal run")
            .executed()
            .fix("Raise --timeout, so that slow can be told from endless.")
    } else {
        let accepted = if skips_clean_run {
            "the survivors after the last catch"
        } else {
            "the clean tree"
        };
        let rejections = count(repeats.len() + repeated, "rejection");
        Observed::quiet(format!("accepted {accepted}, and repeated {rejections}"))
    };
    Ok(Closing::Done(Box::new(observed)))
}

/// Runs the clean tree in every worktree, several times if that is quick, and returns the first run
/// that is rejected.
fn rejected_clean_run(workers: &Workers) -> Result<Option<Run>> {
    let started = Instant::now();
    for done in 1..=MAX_CLEAN_RUNS {
        let rejected = workers
            .attempt_everywhere("closing control", &[])?
            .into_iter()
            .find(|run| !run.accepted());
        let time_with_one_more = started.elapsed() / done * (done + 1);
        if rejected.is_some() || time_with_one_more >= CLEAN_RUN_BUDGET {
            return Ok(rejected);
        }
    }
    Ok(None)
}

/// Explains why the verifier rejected the clean tree after the mutants.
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

/// Reruns caught mutants one at a time and returns the first that now passes. They run alone
/// because parallel runs could share a port and fail twice.
fn first_accepted_alone<'a>(
    workers: &Workers,
    catches: &[&'a TestedMutant],
) -> Result<Option<&'a TestedMutant>> {
    let started = Instant::now();
    let accepted = workers.each("repeating catches", 1, catches, |_, caught| {
        let is_short_of_time = started.elapsed() + workers.usual_time() > WHOLE_REPEATS_BUDGET;
        if is_short_of_time
            && let Some(killing_test) = &caught.verdict.killing_test
            && workers.fails_killing_test(0, caught.mutant(), killing_test)?
        {
            return Ok(false);
        }
        let run = workers.attempt_mutant(0, caught.mutant(), workers.patient_limits())?;
        Ok(run.accepted())
    })?;
    let first = accepted.iter().position(|is_accepted| *is_accepted);
    Ok(first.map(|index| catches[index]))
}

/// Picks the catches that are still to be repeated. The last one to have been cached is always
/// among them, because its run may have been interrupted before a closing control could vouch for
/// it.
fn catches_to_repeat(tested: &[TestedMutant], repeated: usize) -> Vec<&TestedMutant> {
    let mut catches: Vec<&TestedMutant> =
        tested.iter().filter(|tested| tested.is_caught()).collect();
    let last_cached = catches
        .iter()
        .filter_map(|caught| caught.cache_position)
        .max();
    // The others are ordered by a hash, which is a fair pick and the same in every run.
    catches.sort_by_cached_key(|caught| {
        (
            caught.cache_position != last_cached,
            hash::rank(0, &[caught.mutant().key()]),
        )
    });
    let still_due = repeats_due(catches.len()).saturating_sub(repeated);
    catches.truncate(still_due.max(MIN_REAL_REPEATS));
    catches
}
