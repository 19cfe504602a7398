//! Quicker ways to the same verdicts. Each has a control, and is dropped when that fails.
//!
//! Two more controls cover them all. A survivor counts only once the verifier itself has accepted its
//! real edit, and the closing control repeats catches with theirs.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;

use super::controls::{self, ControlRun};
use super::{Verifier, survivors};
use crate::drill::Jobs;

use crate::mutate::Mutant;
use crate::results::canary::Shortcut;
use crate::results::mutant::{Reach, Status};
use crate::testing::runners::build_cache::BuildCache;
use crate::testing::runners::{self, Classify, QuickRuns, TestRunner};
use crate::testing::verdict::Verdict;
use crate::testing::workers::Workers;

/// With fewer mutants, a shortcut's controls cost more than it saves.
const MIN_MUTANTS: usize = 4;

#[derive(Default)]
pub struct Shortcuts {
    /// Absent for a verifier that is not a plain test runner, and once a shortcut has been wrong.
    runner: Option<Box<dyn TestRunner>>,
    /// The same with switches, which goes first.
    warm: Option<Box<dyn TestRunner>>,
    reaches: HashMap<String, Reach>,
    /// How many catches have been repeated alone, in the way that they were made.
    pub repeated: usize,
    pub used: BTreeSet<Shortcut>,
    pub notes: Vec<String>,
}

/// Gives the real edit its time wherever the runner cut a test short. A loop that a mutant has only made long,
/// as by removing an early exit, is left to the ordinary path.
fn wait_out(
    workers: &Workers,
    mutants: &[&Mutant],
    runs: &mut QuickRuns,
    classify: Classify,
) -> Result<()> {
    let is_looping = |mutant: &&Mutant| {
        runs.verdicts
            .get(mutant.key())
            .is_some_and(|verdict| verdict.is_seen_twice)
    };
    let slow = Vec::from_iter(
        runs.waiting
            .iter()
            .copied()
            .chain(mutants.iter().copied().filter(is_looping)),
    );
    let verdicts = workers.each(
        "mutants that loop or wait",
        workers.jobs(),
        &slow,
        |job, mutant| {
            if let Some(looping) = runs.verdicts.get(mutant.key()) {
                return Ok(workers
                    .outlasts_limit(job, mutant, looping.killing_test.as_ref())?
                    .then(Verdict::endless));
            }
            let run = workers.attempt_mutant(job, mutant, workers.patient_limits())?;
            Ok(Some(match &run.finished.ending {
                ending if ending.is_limit() => Verdict {
                    is_seen_twice: true,
                    ..Verdict::new(Status::Timeout, format!("{ending}, on a second try"))
                },
                _ => classify(workers, mutant, &run)?,
            }))
        },
    )?;
    for (mutant, verdict) in slow.into_iter().zip(verdicts) {
        runs.verdicts.remove(mutant.key());
        runs.verdicts
            .extend(verdict.map(|verdict| (mutant.key().to_owned(), verdict)));
    }
    Ok(())
}

impl Shortcuts {
    /// `root` is the snapshot's.
    pub fn new(verifier: &Verifier, root: PathBuf) -> Self {
        // A build command may judge the edit's text, as a linter does.
        let may_be_replaced = verifier.use_shortcuts && verifier.tests.build.is_none();
        Self {
            warm: may_be_replaced
                .then(|| runners::recognise_warm(&verifier.tests.command, root.clone()))
                .flatten(),
            runner: may_be_replaced
                .then(|| runners::recognise(&verifier.tests.command, root))
                .flatten(),
            ..Self::default()
        }
    }

    /// Makes the worktrees and runs the opening controls, which are also the build cache's.
    pub fn open<'a>(
        &mut self,
        verifier: &'a Verifier,
        jobs: Jobs,
        count: usize,
    ) -> Result<(Workers<'a>, Vec<ControlRun>)> {
        let mut cache = verifier
            .use_shortcuts
            .then(|| BuildCache::of(&verifier.tests, count))
            .flatten();
        loop {
            let mut workers = Workers::new(&verifier.tests, jobs, count)?;
            self.used.clear();
            for job in (0..count).filter(|_| verifier.use_shortcuts) {
                let mut worktree = workers.worktree(job);
                self.used
                    .extend(worktree.watch().then_some(Shortcut::WatchedFiles));
                self.used.extend(
                    cache
                        .as_ref()
                        .filter(|cache| cache.plant(&worktree))
                        .map(|_| Shortcut::SeededBuild),
                );
            }
            let controls = controls::open(&mut workers)?;
            if controls.iter().all(ControlRun::has_passed)
                || !self.used.contains(&Shortcut::SeededBuild)
            {
                return Ok((workers, controls));
            }
            cache = None;
            self.dropped(
                Shortcut::SeededBuild,
                "the opening controls did not pass with it",
            );
        }
    }

    /// Whether a warm runner will be tried on so many mutants.
    pub fn is_warm_for(&self, mutants: usize) -> bool {
        self.warm.is_some() && mutants >= MIN_MUTANTS
    }

    /// The verdicts that a warm runner finds, by key, and whether it has stood in for the placebo.
    pub fn take_warm(
        &mut self,
        workers: &mut Workers,
        mutants: &[&Mutant],
        classify: Classify,
    ) -> Result<(HashMap<String, Verdict>, bool)> {
        let Some(warm) = self
            .warm
            .as_ref()
            .filter(|_| self.is_warm_for(mutants.len()))
        else {
            return Ok(Default::default());
        };
        let runs = warm.run_quickly(workers, mutants, classify)?;
        let is_whole = runs.is_whole;
        self.warm.take_if(|_| !is_whole);
        Ok((self.finish(workers, mutants, runs, classify)?, is_whole))
    }

    /// The verdicts, by key, of those mutants that a shortcut can settle.
    pub fn take(
        &mut self,
        workers: &mut Workers,
        mutants: &[&Mutant],
        classify: Classify,
    ) -> Result<HashMap<String, Verdict>> {
        let Some(runner) = self
            .runner
            .as_ref()
            .filter(|_| mutants.len() >= MIN_MUTANTS)
        else {
            return Ok(HashMap::new());
        };
        let mut runs = runner.run_quickly(workers, mutants, classify)?;
        // A run that stopped at a test of the text has not asked the tests of behaviour.
        if workers.calibration.minds_text() {
            workers.stopping = None;
            runs.verdicts
                .retain(|_, verdict| verdict.status == Status::Caught && verdict.doubt.is_none());
        }
        self.finish(workers, mutants, runs, classify)
    }

    /// Takes note of what a runner found, and confirms its loops and survivors.
    fn finish(
        &mut self,
        workers: &Workers,
        mutants: &[&Mutant],
        mut runs: QuickRuns,
        classify: Classify,
    ) -> Result<HashMap<String, Verdict>> {
        wait_out(workers, mutants, &mut runs, classify)?;
        self.repeated += runs.repeated;
        self.reaches.extend(runs.reaches);
        self.used.extend(runs.used);
        self.used
            .extend((!runs.unreached.is_empty()).then_some(Shortcut::UnreachedSites));
        runs.dropped
            .into_iter()
            .for_each(|(shortcut, why)| self.dropped(shortcut, why));
        let survivor = |mutant: &Mutant| {
            (
                mutant.key().to_owned(),
                Verdict::new(Status::Survived, Verdict::ACCEPTED),
            )
        };
        runs.verdicts.extend(
            survivors::confirm(workers, &runs.accepted, &runs.unreached)?
                .into_iter()
                .map(survivor),
        );
        Ok(runs.verdicts)
    }

    /// Whether the mutant's line is run, if a shortcut has found out on its way.
    pub fn reach(&self, mutant: &Mutant) -> Option<Reach> {
        self.reaches.get(mutant.key()).copied()
    }

    pub fn give_up(&mut self, workers: &mut Workers) {
        (self.runner, self.warm, workers.stopping, workers.picking) = (None, None, None, None);
        self.reaches.clear();
        self.used
            .retain(|shortcut| [Shortcut::SeededBuild, Shortcut::WatchedFiles].contains(shortcut));
        self.notes.push(
            "A catch that a shortcut made did not repeat, so every mutant was run again in full."
                .to_owned(),
        );
    }

    fn dropped(&mut self, shortcut: Shortcut, why: &str) {
        self.notes.push(format!(
            "The shortcut {} was dropped, because {why}.",
            shortcut.name()
        ));
    }
}
