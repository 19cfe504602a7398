//! Chooses and applies shortcuts: faster ways to the same verdicts, for a test runner that we know.
//! Each has a control, and is dropped when that fails.
//!
//! Two more controls cover them all. A survivor counts only once the verifier itself has accepted
//! its real edit, and the closing control repeats catches with theirs.
//!
//! The verifier is the user's test command, and a mutant is a small planted bug that it catches or
//! lets survive. A control is a run that checks the method. A *warm runner* puts every mutant into
//! the code at once, each behind a switch. A *real edit* is one mutant written plainly into its
//! file.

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

/// The shortcuts that are still open to one mutation run, and what they have found.
#[derive(Default)]
pub struct Shortcuts {
    /// Tries real edits with shorter runs.
    /// Absent for a verifier that is not a plain test runner, and once a shortcut has been wrong.
    runner: Option<Box<dyn TestRunner>>,
    /// Puts every mutant into the code at once, each behind a switch. It is tried first.
    warm: Option<Box<dyn TestRunner>>,
    /// By the mutant's key, whether the tests run its line.
    reaches: HashMap<String, Reach>,
    /// How many catches have been repeated alone, in the way that they were made.
    pub repeated: usize,
    pub used: BTreeSet<Shortcut>,
    /// Tells the user which shortcuts were dropped, and why.
    pub notes: Vec<String>,
}

/// What a warm runner found.
#[derive(Default)]
pub struct WarmVerdicts {
    /// By the mutant's key.
    pub verdicts: HashMap<String, Verdict>,
    /// Whether every test passed with the sampled files rewritten, which is what the placebo, the
    /// control that only adds a comment to them, would show.
    pub passed_whole_suite: bool,
}

impl Shortcuts {
    /// Finds the shortcuts that the verifier's command allows. `root` is the project's root in the
    /// snapshot, the copy of its files that this run works from.
    pub fn new(verifier: &Verifier, root: PathBuf) -> Self {
        // A build command may judge the edit's text, as a linter does.
        if !verifier.use_shortcuts || verifier.tests.build.is_some() {
            return Self::default();
        }
        Self {
            warm: runners::recognise_warm(&verifier.tests.command, root.clone()),
            runner: runners::recognise(&verifier.tests.command, root),
            ..Self::default()
        }
    }

    /// Makes `count` worktrees and runs the opening controls. If those fail with a copied build
    /// cache, starts again without it.
    pub fn open<'a>(
        &mut self,
        verifier: &'a Verifier,
        jobs: Jobs,
        count: usize,
    ) -> Result<(Workers<'a>, Vec<ControlRun>)> {
        let mut build_cache = if verifier.use_shortcuts {
            BuildCache::find_for(&verifier.tests, count)
        } else {
            None
        };
        loop {
            let mut workers = Workers::new(&verifier.tests, jobs, count)?;
            self.used.clear();
            if verifier.use_shortcuts {
                self.speed_up_worktrees(&workers, build_cache.as_ref());
            }
            let controls = controls::open(&mut workers)?;
            if controls::all_passed(&controls) || !self.used.contains(&Shortcut::SeededBuild) {
                return Ok((workers, controls));
            }
            build_cache = None;
            self.note_dropped(
                Shortcut::SeededBuild,
                "the opening controls did not pass with it",
            );
        }
    }

    /// Where possible, has each worktree's files watched, so that it resets quickly, and copies the
    /// build cache into it.
    fn speed_up_worktrees(&mut self, workers: &Workers, build_cache: Option<&BuildCache>) {
        for job in 0..workers.jobs() {
            let mut worktree = workers.worktree(job);
            let is_watched = worktree.watch();
            if is_watched {
                self.used.insert(Shortcut::WatchedFiles);
            }
            if let Some(cache) = build_cache {
                let is_planted = cache.copy_into(&worktree);
                if is_planted {
                    self.used.insert(Shortcut::SeededBuild);
                }
            }
        }
    }

    /// Whether a warm runner will be tried on this many mutants.
    pub fn is_warm_for(&self, mutants: usize) -> bool {
        self.warm.is_some() && mutants >= MIN_MUTANTS
    }

    /// Tries the mutants in the warm runner, if there is one. It is not used again unless the whole
    /// suite passes in it.
    pub fn try_warm_runner(
        &mut self,
        workers: &mut Workers,
        mutants: &[&Mutant],
        classify: Classify,
    ) -> Result<WarmVerdicts> {
        let runs = match &self.warm {
            Some(warm) if mutants.len() >= MIN_MUTANTS => {
                warm.run_quickly(workers, mutants, classify)?
            }
            _ => return Ok(WarmVerdicts::default()),
        };
        let passed_whole_suite = runs.passed_whole_suite;
        if !passed_whole_suite {
            self.warm = None;
        }
        Ok(WarmVerdicts {
            verdicts: self.finish(workers, mutants, runs, classify)?,
            passed_whole_suite,
        })
    }

    /// Tries the mutants' real edits with shorter runs. Returns the verdicts, by key, of those that
    /// this settles.
    pub fn try_real_edits(
        &mut self,
        workers: &mut Workers,
        mutants: &[&Mutant],
        classify: Classify,
    ) -> Result<HashMap<String, Verdict>> {
        let mut runs = match &self.runner {
            Some(runner) if mutants.len() >= MIN_MUTANTS => {
                runner.run_quickly(workers, mutants, classify)?
            }
            _ => return Ok(HashMap::new()),
        };
        // A run that stopped at a test of the source text never got to the real tests, so only
        // clear catches are kept.
        if workers.calibration.has_source_text_tests() {
            workers.fail_fast_command = None;
            runs.verdicts
                .retain(|_, verdict| verdict.status == Status::Caught && verdict.doubt.is_none());
        }
        self.finish(workers, mutants, runs, classify)
    }

    /// Takes note of what a runner found, confirms its timeouts and survivors with real edits, and
    /// returns the verdicts.
    fn finish(
        &mut self,
        workers: &Workers,
        mutants: &[&Mutant],
        mut runs: QuickRuns,
        classify: Classify,
    ) -> Result<HashMap<String, Verdict>> {
        rerun_slow_mutants(workers, mutants, &mut runs, classify)?;

        self.repeated += runs.repeated;
        self.reaches.extend(runs.reaches);
        self.used.extend(runs.used);
        if !runs.unreached.is_empty() {
            self.used.insert(Shortcut::UnreachedSites);
        }
        for (shortcut, why) in runs.dropped {
            self.note_dropped(shortcut, why);
        }

        for survivor in survivors::confirm(workers, &runs.accepted, &runs.unreached)? {
            runs.verdicts
                .insert(survivor.key().to_owned(), Verdict::accepted());
        }
        Ok(runs.verdicts)
    }

    /// Returns whether the mutant's line is run, if a shortcut has found out on its way.
    pub fn reach(&self, mutant: &Mutant) -> Option<Reach> {
        self.reaches.get(mutant.key()).copied()
    }

    /// Turns off every shortcut that replaces the verifier's command, after one of them made a
    /// false catch.
    pub fn give_up(&mut self, workers: &mut Workers) {
        self.runner = None;
        self.warm = None;
        workers.fail_fast_command = None;
        workers.picking = None;
        self.reaches.clear();
        self.used
            .retain(|shortcut| [Shortcut::SeededBuild, Shortcut::WatchedFiles].contains(shortcut));
        self.notes.push(
            "A catch that a shortcut made did not repeat, so every mutant was run again in full."
                .to_owned(),
        );
    }

    fn note_dropped(&mut self, shortcut: Shortcut, why: &str) {
        self.notes.push(format!(
            "The shortcut {} was dropped, because {why}.",
            shortcut.name()
        ));
    }
}

/// Gives the real edit its full time wherever the runner cut a test short, for looping or for
/// waiting, and updates the verdicts in `runs`.
fn rerun_slow_mutants(
    workers: &Workers,
    mutants: &[&Mutant],
    runs: &mut QuickRuns,
    classify: Classify,
) -> Result<()> {
    let mut slow: Vec<&Mutant> = runs.waiting.clone();
    for mutant in mutants {
        let verdict = runs.verdicts.get(mutant.key());
        if verdict.is_some_and(|verdict| verdict.is_seen_twice) {
            slow.push(mutant);
        }
    }

    let verdicts = workers.each(
        "mutants that loop or wait",
        workers.jobs(),
        &slow,
        |job, mutant| {
            if let Some(looping) = runs.verdicts.get(mutant.key()) {
                if workers.outlasts_limit(job, mutant, looping.killing_test.as_ref())? {
                    return Ok(Some(Verdict::endless()));
                }
                // The mutant only made a loop long, as by removing an early exit. It is left to an
                // ordinary run.
                return Ok(None);
            }
            let run = workers.attempt_mutant(job, mutant, workers.patient_limits())?;
            let ending = &run.finished.ending;
            if ending.is_limit() {
                return Ok(Some(Verdict {
                    is_seen_twice: true,
                    ..Verdict::new(Status::Timeout, format!("{ending}, on a second try"))
                }));
            }
            Ok(Some(classify(workers, mutant, &run)?))
        },
    )?;

    for (mutant, verdict) in slow.into_iter().zip(verdicts) {
        match verdict {
            Some(verdict) => runs.verdicts.insert(mutant.key().to_owned(), verdict),
            None => runs.verdicts.remove(mutant.key()),
        };
    }
    Ok(())
}
