//! The stages of a mutation run, in order.

use std::time::Instant;

use anyhow::Result;

use super::cache::VerdictCache;
use super::controls::ControlRun;
use super::experiment::Experiment;
use super::files::{SourceFiles, own_scripts};
use super::shortcuts::Shortcuts;
use super::tested_mutant::TestedMutant;
use super::verdicts::Verdicts;
use super::weakened::Weakened;
use super::{Verifier, rejection_check, survivors};
use crate::host::interrupt;
use crate::mutate::Mutant;
use crate::results::Recorder;
use crate::results::canary::Canary;
use crate::testing::command::TestCommand;
use crate::testing::runners;
use crate::text::hash;

/// More worktrees than this are made only when asked for.
const MAX_JOBS: usize = 8;

pub fn run(verifier: &Verifier, recorder: &mut Recorder) -> Result<()> {
    let deadline = verifier.budget.map(|budget| Instant::now() + budget);
    let TestCommand {
        command,
        checkout,
        settings,
        build,
        ..
    } = &verifier.tests;
    // Each worktree has its own setup, which may take longer than another job saves.
    let cores = if settings.setup.is_some() {
        1
    } else {
        std::thread::available_parallelism().map_or(1, usize::from)
    };
    let jobs = match verifier.use_shortcuts && build.is_none() {
        true => runners::useful_jobs(
            command,
            checkout.snapshot()?.root(),
            verifier.jobs,
            cores.min(MAX_JOBS),
        ),
        false => verifier.jobs.unwrap_or(1),
    };
    if !run_with(verifier, jobs, deadline, recorder)? {
        run_with(verifier, 1, deadline, recorder)?;
    }
    Ok(())
}

/// Returns false, with nothing recorded, if a control failed with more jobs than were asked for.
fn run_with(
    verifier: &Verifier,
    jobs: usize,
    deadline: Option<Instant>,
    recorder: &mut Recorder,
) -> Result<bool> {
    let snapshot = verifier.tests.checkout.snapshot()?;
    let files = SourceFiles::new(verifier, snapshot.root(), verifier.since.as_deref())?;
    let mut sample = verifier.sample(&files)?;
    let base = files.changes.as_ref().filter(|_| verifier.replay.is_none());
    let mut weakened = base
        .map(|(base, _)| {
            Weakened::find(
                &verifier.tests.checkout.root,
                base,
                &own_scripts(verifier, &snapshot.root()),
                sample.slots > 0,
            )
        })
        .transpose()?
        .flatten();
    interrupt::check()?;
    let mut shortcuts = Shortcuts::new(verifier, snapshot.root());
    let count = if weakened.is_some() || deadline.is_some() {
        jobs
    } else {
        jobs.min(sample.first.len()).max(1)
    };
    let (mut workers, mut controls) = shortcuts.open(verifier, recorder.jobs(), count)?;
    let is_sound = controls.iter().all(ControlRun::has_passed);
    if let Some(weakened) = weakened.as_mut().filter(|_| is_sound) {
        let changed: Vec<Mutant> = files.order().collect();
        let covered = weakened.covered(
            &workers,
            &SourceFiles::new(verifier, snapshot.root(), None)?,
            &changed,
        )?;
        sample = verifier.sample_of(changed.into_iter().chain(covered));
    }
    let (mut trials, mut verdicts) = (
        Vec::new(),
        Verdicts::new(VerdictCache::open(verifier, &snapshot)),
    );
    if is_sound && !sample.first.is_empty() {
        let budget = deadline.map(|deadline| (deadline, verifier.mutants));
        let found = Experiment {
            workers: &mut workers,
            sample: &mut sample,
            verdicts: &mut verdicts,
            shortcuts: &mut shortcuts,
            budget,
        }
        .run()?;
        controls.extend(found.controls);
        trials = found.trials;
    }
    if count > verifier.jobs.unwrap_or(1) && !controls.iter().all(ControlRun::has_passed) {
        return Ok(false);
    }
    let mut canary = Canary {
        sample_size: sample.slots,
        sites_untried: sample.has_more,
        ..verifier.canary()
    };
    recorder.notes(files.account(&mut canary));
    recorder.notes(workers.worktree(0).notes.clone());
    recorder.notes(verdicts.rejection_check.notes());
    recorder.notes(
        weakened
            .filter(|_| is_sound)
            .map(|weakened| weakened.compare(&workers, &mut trials))
            .transpose()?,
    );
    record_limits(verifier, &files, &mut trials, recorder);
    for why in survivors::drop_overwritten(&workers, &mut trials)
        .into_iter()
        .chain(rejection_check::unrun(&workers, &trials)?)
    {
        recorder.caveat(&verifier.entry.name, None, why);
    }
    if let (Some(_), Some(trial)) = (&verifier.replay, trials.first()) {
        let (worktree, log) = workers.replay(&trial.sampled.mutant)?;
        recorder.note(format!(
            "The worktree, with the mutant applied: {}",
            worktree.display()
        ));
        recorder.note(format!("The verifier's full output: {}", log.display()));
        recorder.note(format!(
            "When you are done, remove {}",
            snapshot.scratch.path().display()
        ));
    }
    recorder.notes(shortcuts.notes);
    let failed_control = controls
        .iter()
        .find(|run| !run.has_passed())
        .map(|run| verifier.control(run.control).id.to_string());
    for ControlRun { control, observed } in controls {
        recorder.observed(&verifier.control(control), observed, None);
    }
    verifier.record_mutants(&trials, recorder)?;
    recorder.fingerprint(fingerprint(verifier, &snapshot.digest, &canary));
    recorder.canary(Canary {
        shortcuts: shortcuts.used,
        failed_control,
        ..canary
    });
    Ok(true)
}

/// What the score leaves out.
fn record_limits(
    verifier: &Verifier,
    files: &SourceFiles,
    trials: &mut [TestedMutant],
    recorder: &mut Recorder,
) {
    let voided = rejection_check::void_operators(trials);
    recorder.notes((!voided.is_empty()).then(|| {
        format!("The verifier also rejects edits that keep the behaviour, so these operators score only where a failing test is named: {}.", voided.join(", "))
    }));
    let unclear = trials.iter().any(|trial| trial.verdict.may_hide_a_gap).then(|| {
        "some mutants were rejected though no test was seen to fail; have every suite print its results, or name its JUnit file with `junit`".to_owned()
    });
    for why in files.caveat().into_iter().chain(unclear) {
        recorder.caveat(&verifier.entry.name, None, why);
    }
}

/// Everything that shards must agree on.
fn fingerprint(verifier: &Verifier, snapshot_digest: &str, canary: &Canary) -> String {
    let Verifier {
        tests:
            TestCommand {
                command,
                build,
                settings,
                ..
            },
        mutants,
        scope,
        seed,
        min_score,
        ..
    } = verifier;
    let choices = (
        command,
        build,
        &settings.setup,
        &settings.copy,
        mutants,
        scope,
        &canary.since,
        seed,
        min_score,
    );
    hash::hex(&[snapshot_digest, &format!("{choices:?}")])
}
