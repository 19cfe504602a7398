//! The stages of a mutation run, in order.

use std::collections::HashSet;

use anyhow::Result;

use super::cache::Memory;
use super::controls::{self, Closing, ControlRun};
use super::drills::Control;
use super::files::SourceFiles;
use super::sample::Sample;
use super::shortcuts::Shortcuts;
use super::trial::Trial;
use super::verdicts::Verdicts;
use super::weakened::Weakened;
use super::{Verifier, doubts, other_copies, survivors};

use crate::host::interrupt;
use crate::mutate::{Mutant, probes};
use crate::results::Recorder;
use crate::results::canary::Canary;
use crate::testing::command::TestCommand;
use crate::testing::workers::{Edit, Workers};
use crate::text::hash;

/// What the stages after the opening controls found.
#[derive(Default)]
struct Experiment {
    controls: Vec<ControlRun>,
    trials: Vec<Trial>,
}

pub fn run(verifier: &Verifier, recorder: &mut Recorder) -> Result<()> {
    let snapshot = verifier.tests.checkout.snapshot()?;
    let files = SourceFiles::new(verifier, snapshot.root(), verifier.since.as_deref())?;
    let mut sample = verifier.sample(&files)?;
    let base = files.changes.as_ref().filter(|_| verifier.replay.is_none());
    let mut weakened = base
        .map(|(base, _)| Weakened::find(&verifier.tests.checkout.root, base, sample.slots > 0))
        .transpose()?
        .flatten();
    interrupt::check()?;
    let mut shortcuts = Shortcuts::new(verifier, snapshot.root());
    let count = if weakened.is_some() { verifier.jobs } else { verifier.jobs.min(sample.first.len()).max(1) };
    let (mut workers, mut controls) = shortcuts.open(verifier, recorder.jobs(), count)?;
    let is_sound = controls.iter().all(ControlRun::has_passed);
    if let Some(weakened) = weakened.as_mut().filter(|_| is_sound) {
        let changed: Vec<Mutant> = files.order().collect();
        let covered = weakened.covered(&workers, &SourceFiles::new(verifier, snapshot.root(), None)?, &changed)?;
        sample = Sample::new(changed.into_iter().chain(covered), verifier.mutants, verifier.shard);
    }
    let mut canary = Canary { sample_size: sample.slots, sites_untried: sample.has_more, ..verifier.canary() };
    recorder.notes(files.account(&mut canary));
    recorder.notes(workers.worktree(0).notes.clone());
    let mut trials = Vec::new();
    if is_sound && !sample.first.is_empty() {
        let mut verdicts = Verdicts::new(Memory::open(verifier, &snapshot));
        workers.asks_pytest = true;
        let experiment = sound_experiment(&mut workers, &mut sample, &mut verdicts, &mut shortcuts)?;
        recorder.notes(verdicts.doubts.notes());
        controls.extend(experiment.controls);
        trials = experiment.trials;
    }
    recorder.notes(weakened.filter(|_| is_sound).map(|weakened| weakened.compare(&workers, &mut trials)).transpose()?);
    record_limits(verifier, &files, &mut trials, recorder);
    if let Some(why) = doubts::unrun(&workers, &trials)? {
        recorder.caveat(&verifier.entry.name, None, why);
    }
    if let (Some(_), Some(trial)) = (&verifier.replay, trials.first()) {
        let (worktree, log) = workers.replay(&trial.sampled.mutant)?;
        recorder.note(format!("The worktree, with the mutant applied: {}", worktree.display()));
        recorder.note(format!("The verifier's full output: {}", log.display()));
        recorder.note(format!("When you are done, remove {}", snapshot.scratch.path().display()));
    }
    recorder.notes(shortcuts.notes);
    let failed_control =
        controls.iter().find(|run| !run.has_passed()).map(|run| verifier.control(run.control).id.to_string());
    for ControlRun { control, observed } in controls {
        recorder.observed(&verifier.control(control), observed, None);
    }
    verifier.record_mutants(&trials, recorder)?;
    recorder.fingerprint(fingerprint(verifier, &snapshot.digest, &canary));
    recorder.canary(Canary { shortcuts: shortcuts.used, failed_control, ..canary });
    Ok(())
}

/// What the score leaves out.
fn record_limits(verifier: &Verifier, files: &SourceFiles, trials: &mut [Trial], recorder: &mut Recorder) {
    let voided = doubts::void_operators(trials);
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
    let Verifier { tests: TestCommand { command, build, settings, .. }, mutants, scope, seed, min_score, .. } =
        verifier;
    let choices = (command, build, &settings.setup, &settings.copy, mutants, scope, &canary.since, seed, min_score);
    hash::hex(&[snapshot_digest, &format!("{choices:?}")])
}

/// Runs the experiment again for as long as the cache or a shortcut turns out to be wrong.
fn sound_experiment(
    workers: &mut Workers,
    sample: &mut Sample,
    verdicts: &mut Verdicts,
    shortcuts: &mut Shortcuts,
) -> Result<Experiment> {
    loop {
        let outcome = experiment(workers, sample, verdicts, shortcuts)?;
        // Verdicts that a control has cast doubt on must not come back as cached ones.
        if outcome.as_ref().is_none_or(|experiment| !experiment.controls.iter().all(ControlRun::has_passed)) {
            verdicts.memory.clear();
        }
        if let Some(experiment) = outcome {
            return Ok(experiment);
        }
    }
}

/// Placebo, mutants and closing control. `None` when the cache or a shortcut turned out to be wrong.
fn experiment(
    workers: &mut Workers,
    sample: &mut Sample,
    verdicts: &mut Verdicts,
    shortcuts: &mut Shortcuts,
) -> Result<Option<Experiment>> {
    let mut experiment = Experiment::default();
    let mut commented: HashSet<String> = HashSet::new();
    let mut batch = sample.first.clone();
    while !batch.is_empty() {
        // A replacement may come from a file that has not had its placebo yet.
        let new_files =
            batch.iter().map(|sampled| &sampled.mutant).filter(|mutant| commented.insert(mutant.source.path.clone()));
        let placebos: Vec<Edit> =
            new_files.map(|mutant| (mutant.source.path.clone(), probes::placebo(mutant))).collect();
        if !placebos.is_empty()
            && let Some(failed) = controls::placebo(workers, &placebos)?
        {
            experiment.controls.push(failed);
            return Ok(Some(experiment));
        }
        let mut trials = verdicts.try_all(workers, shortcuts, batch)?;
        survivors::explain(workers, &mut trials)?;
        let unscored = trials.iter().filter(|trial| !trial.verdict.status.is_scored());
        batch = unscored.filter_map(|trial| sample.replacement(&trial.sampled)).collect();
        experiment.trials.extend(trials);
    }
    experiment.controls.push(Control::Placebo.accepted());
    match controls::close(workers, &experiment.trials, std::mem::take(&mut shortcuts.repeated))? {
        Closing::StaleCache => return Ok(None),
        Closing::FalseShortcut => {
            shortcuts.give_up(workers);
            return Ok(None);
        }
        Closing::Done(observed) => experiment.controls.push(Control::Closing.saw(*observed)),
    }
    experiment.controls.extend(other_copies::check(workers, &mut experiment.trials)?);
    Ok(Some(experiment))
}
