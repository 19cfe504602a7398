//! Takes one verifier's mutation run, or canary, through its stages.
//!
//! It draws the sample, makes the worktrees, runs the opening controls, tests the mutants, and
//! records the results.
//!
//! The verifier is the test command, and a mutant is a small planted bug that it must reject. A
//! control is a run that rules out another reason for a rejection, such as tests that fail on
//! unchanged code. A worktree is a throwaway copy of the project.

use std::time::Instant;

use anyhow::Result;

use super::cache::VerdictCache;
use super::controls::{self, ControlRun};
use super::experiment::{Budget, Experiment};
use super::files::{SourceFiles, verifier_scripts};
use super::inventory;
use super::sample::Sample;
use super::shortcuts::Shortcuts;
use super::tested_mutant::TestedMutant;
use super::verdicts::Verdicts;
use super::weakened::{SuspectEdits, Weakened};
use super::{Verifier, rejection_check, suites, survivors};
use crate::host::interrupt;
use crate::host::snapshot::Snapshot;
use crate::mutate::Mutant;
use crate::results::Recorder;
use crate::results::canary::MutationRun;
use crate::testing::runners;
use crate::testing::workers::Workers;
use crate::text::hash;

/// More worktrees than this are made only when the user asks for them.
const MAX_JOBS: usize = 8;

/// How an attempt at the whole run ended.
#[derive(PartialEq)]
enum RunOutcome {
    Recorded,
    /// A control failed with more jobs than the user asked for, which may be the cause. Nothing was
    /// recorded.
    NeedsOneJob,
}

/// Runs the controls and the mutants, and records their results. If a control fails with more jobs
/// than the user asked for, it starts again with one job.
pub fn run(verifier: &Verifier, recorder: &mut Recorder) -> Result<()> {
    let budget = verifier.budget.map(|time| Budget {
        deadline: Instant::now() + time,
        max_mutants: verifier.mutants,
    });
    let jobs = choose_jobs(verifier)?;
    if run_with(verifier, jobs, budget, recorder)? == RunOutcome::NeedsOneJob {
        run_with(verifier, 1, budget, recorder)?;
    }
    Ok(())
}

/// Returns how many worktrees to use. Only a well-known test runner gets several without the user
/// asking.
fn choose_jobs(verifier: &Verifier) -> Result<usize> {
    let tests = &verifier.tests;
    if !verifier.use_shortcuts || tests.build.is_some() {
        return Ok(verifier.jobs.unwrap_or(1));
    }
    // Each worktree has its own setup, which may take longer than another job saves.
    let cores = if tests.settings.setup.is_some() {
        1
    } else {
        std::thread::available_parallelism().map_or(1, usize::from)
    };
    Ok(runners::useful_jobs(
        &tests.command,
        tests.checkout.snapshot()?.root(),
        verifier.jobs,
        cores.min(MAX_JOBS),
    ))
}

/// Carries out the whole run, in at most `max_jobs` worktrees.
fn run_with(
    verifier: &Verifier,
    max_jobs: usize,
    budget: Option<Budget>,
    recorder: &mut Recorder,
) -> Result<RunOutcome> {
    let snapshot = verifier.tests.checkout.snapshot()?;
    let files = SourceFiles::new(verifier, snapshot.root(), verifier.since.as_deref())?;
    let mut sample = verifier.sample(&files)?;
    let mut weakened = find_weakened_tests(verifier, &snapshot, &files, &sample)?;
    interrupt::check()?;

    // More worktrees than mutants are of no use, unless the sample is still to grow.
    let jobs = if weakened.is_some() || budget.is_some() {
        max_jobs
    } else {
        max_jobs.min(sample.first_draws.len()).max(1)
    };
    let mut shortcuts = Shortcuts::new(verifier, snapshot.root());
    let (mut workers, mut controls) = shortcuts.open(verifier, recorder.jobs(), jobs)?;
    let may_test_mutants = controls::all_passed(&controls);

    if may_test_mutants && let Some(weakened) = &mut weakened {
        let changed: Vec<Mutant> = files.mutants_in_sample_order().collect();
        let all_files = SourceFiles::new(verifier, snapshot.root(), None)?;
        let covered = weakened.find_covered_mutants(&workers, &all_files, &changed)?;
        sample = verifier.sample_from(changed.into_iter().chain(covered));
    }

    let mut tested = Vec::new();
    let mut verdicts = Verdicts::new(VerdictCache::open(verifier, &snapshot));
    if may_test_mutants && !sample.first_draws.is_empty() {
        let mut experiment = Experiment {
            workers: &mut workers,
            sample: &mut sample,
            verdicts: &mut verdicts,
            shortcuts: &mut shortcuts,
            budget,
        };
        let results = experiment.run()?;
        controls.extend(results.controls);
        tested = results.tested;
    }
    if jobs > verifier.jobs.unwrap_or(1) && !controls::all_passed(&controls) {
        return Ok(RunOutcome::NeedsOneJob);
    }

    let mut canary = MutationRun {
        sample_size: sample.slots,
        sites_untried: sample.has_more,
        shortcuts: shortcuts.used,
        ..verifier.empty_canary()
    };
    recorder.notes(files.record_summary(&mut canary));
    if may_test_mutants {
        account_for_sources_and_tests(verifier, &files, &workers, recorder)?;
    }
    recorder.notes(workers.worktree(0).notes.clone());
    recorder.notes(verdicts.rejection_check.note());
    if may_test_mutants && let Some(weakened) = &weakened {
        recorder.note(weakened.compare(&workers, &mut tested)?);
    }
    discount_doubtful_verdicts(verifier, &files, &workers, &mut tested, recorder)?;
    if verifier.replay.is_some()
        && let Some(replayed) = tested.first()
    {
        keep_for_inspection(&workers, &snapshot, replayed.mutant(), recorder)?;
    }
    recorder.notes(shortcuts.notes);

    canary.failed_control = record_controls(verifier, controls, recorder);
    verifier.record_mutants(&tested, recorder)?;
    recorder.fingerprint(fingerprint(verifier, &snapshot.digest, &canary));
    recorder.canary(canary);
    Ok(RunOutcome::Recorded)
}

/// Records which source files and suites of tests the run exercised.
fn account_for_sources_and_tests(
    verifier: &Verifier,
    files: &SourceFiles,
    workers: &Workers,
    recorder: &mut Recorder,
) -> Result<()> {
    let checkout = &verifier.tests.checkout;
    let skipped = workers.calibration.skipped.unwrap_or_default();
    recorder.account_for(inventory::skipped_tests(
        checkout,
        &verifier.entry.name,
        skipped,
    )?);
    recorder.account_for(files.inventory());
    // A run on one mutant or one change proves no mode anyway, and must be quick.
    if verifier.replay.is_none() && verifier.since.is_none() {
        recorder.account_for(suites::account_for(checkout, workers)?);
    }
    Ok(())
}

/// With `--since`, returns the tests that the change may have weakened.
fn find_weakened_tests(
    verifier: &Verifier,
    snapshot: &Snapshot,
    files: &SourceFiles,
    sample: &Sample,
) -> Result<Option<Weakened>> {
    if verifier.replay.is_some() {
        return Ok(None);
    }
    let Some((merge_base, _)) = &files.changes else {
        return Ok(None);
    };
    let suspect_edits = if sample.slots > 0 {
        SuspectEdits::AllButAdditions
    } else {
        SuspectEdits::All
    };
    let scripts = verifier_scripts(verifier, &snapshot.root());
    Weakened::find(
        &verifier.tests.checkout.root,
        merge_base,
        &scripts,
        suspect_edits,
    )
}

/// Takes out of the score the verdicts that the run as a whole puts in doubt, and records what the
/// score does not show.
fn discount_doubtful_verdicts(
    verifier: &Verifier,
    files: &SourceFiles,
    workers: &Workers,
    tested: &mut [TestedMutant],
    recorder: &mut Recorder,
) -> Result<()> {
    let name = &verifier.entry.name;
    let voided = rejection_check::void_operators(tested);
    if !voided.is_empty() {
        recorder.note(format!(
            "The verifier also rejects edits that keep the behaviour, so these operators score only where a failing test is named: {}.",
            voided.join(", ")
        ));
    }
    if let Some(why) = files.caveat() {
        recorder.caveat(name, None, why);
    }
    if tested.iter().any(|tested| tested.verdict.may_hide_a_gap) {
        let why = "some mutants were rejected though no test was seen to fail; have every suite print its results, or name its JUnit file with `junit`";
        recorder.caveat(name, None, why.to_owned());
    }

    let overwritten = survivors::drop_overwritten(workers, tested);
    let never_run = rejection_check::caveat_if_never_run(workers, tested)?;
    for why in overwritten.into_iter().chain(never_run) {
        recorder.caveat(name, None, why);
    }
    Ok(())
}

/// Leaves a replayed mutant's worktree and output on disk, and tells the user where they are.
fn keep_for_inspection(
    workers: &Workers,
    snapshot: &Snapshot,
    mutant: &Mutant,
    recorder: &mut Recorder,
) -> Result<()> {
    let (worktree, log) = workers.replay(mutant)?;
    recorder.note(format!(
        "The worktree, with the mutant applied: {}",
        worktree.display()
    ));
    recorder.note(format!("The verifier's full output: {}", log.display()));
    recorder.note(format!(
        "When you are done, remove {}",
        snapshot.scratch.path().display()
    ));
    Ok(())
}

/// Records the controls' results, and returns the drill id of the first that failed.
fn record_controls(
    verifier: &Verifier,
    controls: Vec<ControlRun>,
    recorder: &mut Recorder,
) -> Option<String> {
    let first_failed = controls
        .iter()
        .find(|run| !run.has_passed())
        .map(|run| verifier.control_drill(run.control).id.to_string());
    for ControlRun { control, observed } in controls {
        recorder.record(&verifier.control_drill(control), observed, None);
    }
    first_failed
}

/// Returns a hash of everything that shards, the parts of a run that is split across machines, must
/// agree on before their reports can be merged.
fn fingerprint(verifier: &Verifier, snapshot_digest: &str, canary: &MutationRun) -> String {
    let tests = &verifier.tests;
    let choices = (
        &tests.command,
        &tests.build,
        &tests.settings.setup,
        &tests.settings.copy,
        &verifier.mutants,
        &verifier.scope,
        &canary.since,
        &verifier.seed,
        &verifier.min_score,
    );
    hash::hex(&[snapshot_digest, &format!("{choices:?}")])
}
