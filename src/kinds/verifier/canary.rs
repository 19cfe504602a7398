//! The stages of a mutation run, in order.

use std::collections::HashSet;

use anyhow::Result;

use super::controls::Closing;
use super::drills::Control;
use super::sample::Draw;
use super::shortcuts::Shortcuts;
use super::source_files::Pool;
use super::verdicts::{Trial, Verdicts};
use super::{Verifier, other_copies};
use crate::drill::Runner;
use crate::host::cache::Cache;
use crate::host::interrupt;
use crate::mutate::probes;
use crate::results::{DrillResult, Findings, Outcome};
use crate::testing::workers::{Edit, Lab};
use crate::text::hash;

/// What the stages after the opening controls found.
#[derive(Default)]
struct Experiment {
    controls: Vec<DrillResult>,
    trials: Vec<Trial>,
}

pub fn run(verifier: &Verifier, runner: &Runner) -> Result<Findings> {
    let snapshot = verifier.checkout.snapshot()?;
    let pool = Pool::new(verifier, snapshot.root())?;
    let mut draw = verifier.draw(&pool)?;
    interrupt::check()?;
    let mut canary = verifier.canary();
    (canary.sample_size, canary.sites_untried) = (draw.slots, draw.has_more);
    let mut notes = pool.account(&mut canary);

    let mut shortcuts = Shortcuts::new(verifier, snapshot.root());
    let (mut lab, mut results) = shortcuts.open(verifier, runner, verifier.jobs.min(draw.first.len()).max(1))?;
    notes.extend(lab.worktree(0).notes.clone());
    let all_passed = |results: &[DrillResult]| results.iter().all(|result| result.outcome == Outcome::Passed);
    let mut trials = Vec::new();
    if all_passed(&results) && !draw.first.is_empty() {
        let cache =
            verifier.use_cache.then(|| Cache::open(&verifier.cache_key(&snapshot.digest), &snapshot.origin)).flatten();
        let mut verdicts = Verdicts::new(cache);
        let experiment = loop {
            let outcome = experiment(&mut lab, &mut draw, &mut verdicts, &mut shortcuts)?;
            // Verdicts that a control has cast doubt on must not come back as cached ones.
            if outcome.as_ref().is_none_or(|experiment| !all_passed(&experiment.controls)) {
                verdicts.cache.iter_mut().for_each(Cache::clear);
            }
            if let Some(experiment) = outcome {
                break experiment;
            }
        };
        results.extend(experiment.controls);
        notes.extend(verdicts.notes());
        trials = experiment.trials;
    }
    if let (Some(_), Some(trial)) = (&verifier.replay, trials.first()) {
        let (worktree, log) = lab.exhibit(&trial.drawn.mutant)?;
        notes.push(format!("The worktree, with the mutant applied: {}", worktree.display()));
        notes.push(format!("The verifier's full output: {}", log.display()));
        notes.push(format!("When you are done, remove {}", snapshot.scratch.path().display()));
    }

    notes.extend(shortcuts.notes);
    canary.shortcuts = shortcuts.used;
    canary.failed_control =
        results.iter().find(|result| result.outcome != Outcome::Passed).map(|result| result.id.clone());

    results.extend(trials.iter().map(|trial| verifier.mutant_result(trial)));
    results.sort_by_cached_key(DrillResult::mutant_order);
    let choices = format!(
        "{:?}",
        (
            &verifier.command,
            &verifier.build,
            &verifier.recipe.setup,
            &verifier.recipe.copy,
            verifier.mutants,
            &verifier.scope,
            &canary.since,
            verifier.seed,
            verifier.min_score
        )
    );
    let fingerprints = vec![hash::hex(&[&snapshot.digest, &choices])];
    Ok(Findings { results, notes, canaries: vec![canary], fingerprints, ..Findings::default() })
}

/// Placebo, mutants and closing control. `None` when the cache or a shortcut turned out to be wrong.
fn experiment(
    lab: &mut Lab,
    draw: &mut Draw,
    verdicts: &mut Verdicts,
    shortcuts: &mut Shortcuts,
) -> Result<Option<Experiment>> {
    let mut experiment = Experiment::default();
    let mut commented: HashSet<String> = HashSet::new();
    let mut batch = draw.first.clone();
    while !batch.is_empty() {
        // A replacement may come from a file that has not had its placebo yet.
        let new_files =
            batch.iter().map(|drawn| &drawn.mutant).filter(|mutant| commented.insert(mutant.source.path.clone()));
        let placebos: Vec<Edit> =
            new_files.map(|mutant| (mutant.source.path.clone(), probes::placebo(mutant))).collect();
        if !placebos.is_empty()
            && let Some(failed) = lab.placebo(&placebos)?
        {
            experiment.controls.push(failed);
            return Ok(Some(experiment));
        }
        let mut trials = verdicts.try_all(lab, shortcuts, batch)?;
        lab.explain_survivors(&mut trials)?;
        let unscored = trials.iter().filter(|trial| !trial.verdict.status.is_scored());
        batch = unscored.filter_map(|trial| draw.replacement(&trial.drawn)).collect();
        experiment.trials.extend(trials);
    }
    experiment.controls.push(lab.passed(Control::Placebo, "accepted"));
    match lab.close(&experiment.trials, std::mem::take(&mut shortcuts.repeated))? {
        Closing::StaleCache => return Ok(None),
        Closing::FalseShortcut => {
            shortcuts.give_up(lab);
            return Ok(None);
        }
        Closing::Done(result) => experiment.controls.push(*result),
    }
    experiment.controls.extend(other_copies::check(lab, &mut experiment.trials)?);
    Ok(Some(experiment))
}
