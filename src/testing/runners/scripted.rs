//! Shortcuts for runners that take the real edit: one instrumented run, and then shorter runs.

use anyhow::Result;

use super::likely::Likely;
use super::recognise::Recognised;
use super::{Classify, QuickRuns, TestRunner};
use crate::mutate::Mutant;
use crate::results::canary::Shortcut;
use crate::results::mutant::Reach;
use crate::testing::command::{QuickCommand, Run};
use crate::testing::tripwires::Markers;
use crate::testing::workers::{Edit, Workers, edit};

pub struct Scripted(pub Recognised);

impl Scripted {
    /// The ways in which the command that we run differs from the verifier's own.
    fn changes(&self) -> Vec<Shortcut> {
        let direct = self.0.is_package_script().then_some(Shortcut::DirectScript);
        direct
            .into_iter()
            .chain(self.0.runner.stop_flag.map(|_| Shortcut::FirstFailure))
            .collect()
    }
}

impl TestRunner for Scripted {
    fn run_quickly<'m>(
        &self,
        workers: &mut Workers,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<QuickRuns<'m>> {
        let whole: Vec<QuickCommand> = (0..workers.jobs())
            .map(|job| self.0.whole(&workers.worktree(job)))
            .collect();
        let is_direct = self.0.is_package_script();
        let markers = markers(workers, &whole[0], mutants)?;
        if markers.is_none() && !alone(workers, &whole[0], &[])?.accepted() {
            return Ok(QuickRuns::dropping(
                self.changes(),
                "the unchanged code was rejected with it",
            ));
        }
        workers.stopping = Some(whole[0].clone()).filter(|_| !is_direct);
        let (workers, mut likely) = (&*workers, Likely::new(&self.0));
        let mut runs = QuickRuns {
            used: self.changes(),
            ..QuickRuns::default()
        };
        let reached = match markers {
            Some(markers) => sort_by_reach(mutants, markers, &mut runs, &mut likely),
            None => {
                runs.dropped.push((
                    Shortcut::UnreachedSites,
                    "the instrumented code was rejected",
                ));
                mutants.to_vec()
            }
        };
        let verdicts = workers.each("mutants", workers.jobs(), &reached, |job, mutant| {
            let run = match likely.rejection(workers, job, mutant)? {
                Some(run) => run,
                None => workers.attempt_with(
                    Some(&whole[job]),
                    job,
                    &[edit(mutant)],
                    workers.mutant_limits(),
                )?,
            };
            (!(run.accepted() && is_direct))
                .then(|| classify(workers, mutant, &run))
                .transpose()
        })?;
        runs.used
            .extend(likely.has_caught().then_some(Shortcut::LikelyTests));
        runs.add(&reached, verdicts);
        if is_direct
            && !runs.repeat(workers, &reached, |mutant| {
                Ok(!alone(workers, &whole[0], &[edit(mutant)])?.accepted())
            })?
        {
            return Ok(QuickRuns::dropping(
                [Shortcut::DirectScript],
                "a catch did not repeat",
            ));
        }
        Ok(runs)
    }
}

/// A run with nothing beside it, and time to spare.
fn alone(workers: &Workers, command: &QuickCommand, edits: &[Edit]) -> Result<Run> {
    workers.attempt_with(Some(command), 0, edits, workers.patient_limits())
}

/// What a tripwire at each mutant's line left behind. `None` unless the tests accepted the instrumented code.
fn markers(
    workers: &Workers,
    command: &QuickCommand,
    mutants: &[&Mutant],
) -> Result<Option<Markers>> {
    let marked = workers.once("finding what is run", || {
        workers.mark(mutants, |edits| alone(workers, command, edits))
    })?;
    Ok(marked
        .filter(|(run, _)| run.accepted() && workers.has_run_everything(run))
        .map(|(_, markers)| markers))
}

/// Returns the mutants whose lines are run.
fn sort_by_reach<'m>(
    mutants: &[&'m Mutant],
    markers: Markers,
    runs: &mut QuickRuns<'m>,
    likely: &mut Likely,
) -> Vec<&'m Mutant> {
    let mut reached = Vec::new();
    for (mutant, marker) in mutants.iter().zip(markers) {
        runs.reached(
            mutant,
            if marker.is_some() {
                Reach::RunButNotChecked
            } else {
                Reach::NeverReached
            },
        );
        match marker {
            Some(marker) => {
                likely.learn(mutant, &marker);
                reached.push(*mutant);
            }
            None => runs.unreached.push(mutant),
        }
    }
    reached
}
