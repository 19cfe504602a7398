//! The warm worktrees, and running the verifier in one of them on some edits.

use std::collections::HashSet;
use std::fs;
use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::command::{QuickCommand, Run, TestCommand};
use super::outcomes::Test;
use super::rejection::Calibration;
use crate::drill::Jobs;
use crate::host::process::Limits;
use crate::host::secrets;
use crate::host::worktree::{Contents, Worktree};
use crate::mutate::Mutant;

const MIN_TIME: Duration = Duration::from_secs(5);
const MIN_MEMORY: u64 = 1 << 30;
const MIN_OUTPUT: u64 = 64 << 20;

/// A file, by its path from the root, and its new content.
pub type Edit = (String, Vec<u8>);

pub type Picking = Box<dyn Fn(&Worktree, &Test) -> Option<QuickCommand> + Sync>;

pub fn edit(mutant: &Mutant) -> Edit {
    (mutant.source.path.clone(), mutant.applied())
}

fn without_spaces(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .collect()
}

pub struct Workers<'a> {
    pub tests: &'a TestCommand,
    jobs: Jobs,
    worktrees: Vec<Mutex<Worktree>>,
    usual: Usual,
    pub calibration: Calibration,
    /// Whether pytest is asked for a JUnit file.
    pub asks_pytest: bool,
    /// The verifier with its flag for stopping at the first failure, once a control has passed with that.
    pub stopping: Option<QuickCommand>,
    /// Gives the command that runs only this test, or its file.
    pub picking: Option<Picking>,
    /// The files that a run has put back as they were before an edit.
    overwritten: Mutex<HashSet<String>>,
    /// For each worktree, whether its last attempt was of the verifier itself, and was accepted.
    ends_accepted: Vec<AtomicBool>,
}

/// What accepted runs look like.
#[derive(Default)]
struct Usual {
    /// The slowest first run, which may hold a cold build.
    cold: Duration,
    /// The slowest run after an edit.
    warm: Duration,
    memory: u64,
    output: u64,
}

impl<'a> Workers<'a> {
    pub fn new(tests: &'a TestCommand, jobs: Jobs, count: usize) -> Result<Self> {
        tests.settings.sandbox.require()?;
        // Setups run one at a time, because package managers share caches that they do not all lock.
        let at_once = if tests.settings.setup.is_some() {
            1
        } else {
            count
        };
        let worktrees = jobs.each(
            &format!("{}: worktrees", tests.name),
            at_once,
            &Vec::from_iter(0..count),
            |_, job| {
                Worktree::new(&tests.checkout, &tests.settings, Contents::Prepared, *job)
                    .map(Mutex::new)
            },
        )?;
        Ok(Self {
            tests,
            jobs,
            worktrees,
            usual: Usual::default(),
            calibration: Calibration::default(),
            asks_pytest: false,
            stopping: None,
            picking: None,
            overwritten: Mutex::default(),
            ends_accepted: (0..count).map(|_| AtomicBool::new(false)).collect(),
        })
    }

    pub fn has_overwritten(&self, path: &str) -> bool {
        self.overwritten
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .contains(path)
    }

    pub fn has_just_accepted_everywhere(&self) -> bool {
        self.ends_accepted
            .iter()
            .all(|has| has.load(Ordering::SeqCst))
    }

    pub fn jobs(&self) -> usize {
        self.worktrees.len()
    }

    pub fn worktree(&self, job: usize) -> MutexGuard<'_, Worktree> {
        self.worktrees[job]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work` on each item in the first `jobs` worktrees, under a progress bar.
    pub fn each<T: Sync, R: Send>(
        &self,
        what: &str,
        jobs: usize,
        items: &[T],
        work: impl Fn(usize, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.jobs
            .each(&format!("{}: {what}", self.tests.name), jobs, items, work)
    }

    /// Does one piece of work under a progress bar.
    pub fn once<R>(&self, what: &str, work: impl FnOnce() -> Result<R>) -> Result<R> {
        self.jobs
            .once(&format!("{}: {what}", self.tests.name), work)
    }

    /// Does `work` once in each worktree, all at the same time.
    pub fn everywhere<R: Send>(
        &self,
        what: &str,
        work: impl Fn(usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.each(
            what,
            self.jobs(),
            &Vec::from_iter(0..self.jobs()),
            |_, job| work(*job),
        )
    }

    /// Applies the edits, runs the verifier and puts the worktree back.
    pub fn attempt(&self, job: usize, edits: &[Edit], limits: Limits) -> Result<Run> {
        self.attempt_with(None, job, edits, limits)
    }

    /// An attempt whose first failure is enough.
    pub fn attempt_mutant(&self, job: usize, mutant: &Mutant, limits: Limits) -> Result<Run> {
        self.attempt_with(self.stopping.as_ref(), job, &[edit(mutant)], limits)
    }

    /// Whether the mutant's real edit fails a test when only its killing test is run, in a fresh process.
    pub fn fails_killing_test(
        &self,
        job: usize,
        mutant: &Mutant,
        killing_test: &Test,
    ) -> Result<bool> {
        let run = self.attempt_only(
            job,
            &[edit(mutant)],
            Some(killing_test),
            self.patient_limits(),
        )?;
        Ok(run.is_some_and(|run| !run.accepted() && !run.outcomes.failed.is_empty()))
    }

    /// Whether this test can be run by itself, and passes on the unchanged code.
    pub fn passes_alone(&self, job: usize, test: &Test) -> Result<bool> {
        Ok(self
            .attempt_only(job, &[], Some(test), self.patient_limits())?
            .is_some_and(|run| run.accepted()))
    }

    /// Whether the mutant's real edit is stopped at a limit, hard at work. One test may take as long as they all usually do.
    pub fn outlasts_limit(&self, job: usize, mutant: &Mutant, test: Option<&Test>) -> Result<bool> {
        let one = self.limits_for(self.usual_time() / 5);
        let alone = self.attempt_only(job, &[edit(mutant)], test, one)?;
        let whole = Limits {
            time: (one.time + self.usual_time()).min(self.mutant_limits().time),
            ..one
        };
        let run = alone.map_or_else(|| self.attempt_mutant(job, mutant, whole), Ok)?;
        Ok(run.finished.ending.is_limit() && !run.in_build && !run.finished.was_idle)
    }

    /// `None` if the test cannot be run by itself.
    fn attempt_only(
        &self,
        job: usize,
        edits: &[Edit],
        test: Option<&Test>,
        limits: Limits,
    ) -> Result<Option<Run>> {
        let only = self
            .picking
            .as_ref()
            .zip(test)
            .and_then(|(pick, test)| pick(&self.worktree(job), test));
        only.map(|only| self.attempt_with(Some(&only), job, edits, limits))
            .transpose()
    }

    pub fn attempt_with(
        &self,
        quick: Option<&QuickCommand>,
        job: usize,
        edits: &[Edit],
        limits: Limits,
    ) -> Result<Run> {
        let mut worktree = self.worktree(job);
        let root = worktree.root.clone();
        // A formatter may undo a change of layout, and that is no overwriting.
        let read = |path: &str| {
            fs::read(root.join(path))
                .ok()
                .map(|bytes| without_spaces(&bytes))
        };
        let originals = Vec::from_iter(
            edits
                .iter()
                .map(|(path, content)| read(path).filter(|old| *old != without_spaces(content))),
        );
        for (path, content) in edits {
            if worktree.root.join(path).symlink_metadata().is_ok() {
                worktree.write(path, content)?
            } else {
                worktree.put(path, content)?
            }
        }
        let run = self
            .tests
            .run_as(quick, self.asks_pytest, &worktree, limits)?;
        self.ends_accepted[job].store(quick.is_none() && run.accepted(), Ordering::SeqCst);
        let undone = edits
            .iter()
            .zip(originals)
            .filter(|((path, _), old)| old.is_some() && read(path) == *old);
        self.overwritten
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(undone.map(|((path, _), _)| path.clone()));
        worktree.reset()?;
        Ok(run)
    }

    /// The same edits in every worktree at once, which is the load that mutants run under.
    pub fn attempt_everywhere(&self, what: &str, edits: &[Edit]) -> Result<Vec<Run>> {
        self.everywhere(what, |job| self.attempt(job, edits, self.control_limits()))
    }

    /// Takes note of accepted runs, from which the mutants' limits follow.
    pub fn learn(&mut self, runs: &[Run], edited: bool) {
        for run @ Run { finished, .. } in runs {
            let usual = &mut self.usual;
            let time = if edited {
                &mut usual.warm
            } else {
                &mut usual.cold
            };
            *time = finished.elapsed.max(*time);
            usual.memory = usual.memory.max(finished.peak_memory);
            usual.output = usual.output.max(finished.output_bytes);
            self.calibration.learn_accepted(run);
        }
    }

    /// Whether a run went through all of the tests, on code that was built.
    pub fn has_run_everything(&self, run: &Run) -> bool {
        self.calibration.has_passed_every_test(run)
            || (run.accepted() && self.calibration.build_failure(run).is_none())
    }

    pub fn control_limits(&self) -> Limits {
        Limits::of(self.tests.settings.timeout)
    }

    /// How long a run after an edit takes, or else the first one.
    pub fn usual_time(&self) -> Duration {
        if self.usual.warm.is_zero() {
            self.usual.cold
        } else {
            self.usual.warm
        }
    }

    pub fn mutant_limits(&self) -> Limits {
        self.limits_for(self.usual_time())
    }

    /// For a mutant in a run that usually takes this long.
    pub fn limits_for(&self, usual: Duration) -> Limits {
        let most = self.control_limits();
        let memory = (self.usual.memory * 3)
            .max(MIN_MEMORY)
            .min(most.memory / self.jobs() as u64);
        Limits {
            time: (usual * 5).max(MIN_TIME).min(most.time),
            memory: self.tests.max_memory.unwrap_or(memory),
            output: (self.usual.output * 10).max(MIN_OUTPUT),
        }
    }

    /// For a part of the suite, which is no use if it takes longer than the whole.
    pub fn hasty_limits(&self) -> Limits {
        let usual = self.mutant_limits();
        Limits {
            time: self.usual_time().max(MIN_TIME / 2).min(usual.time),
            ..usual
        }
    }

    /// For a second look. A cache may have served the placebo, so this allows for a cold run too.
    pub fn patient_limits(&self) -> Limits {
        let usual = self.mutant_limits();
        Limits {
            time: (usual.time.max(self.usual.cold) * 2).min(self.tests.settings.timeout),
            ..usual
        }
    }

    /// Whether the user's own limit is so near a normal run that passing it proves nothing.
    pub fn timeout_is_tight(&self) -> bool {
        self.tests.settings.timeout < self.usual_time() * 2
    }

    /// Runs a mutant once more and leaves it on disk. Returns the worktree and the output's file.
    pub fn replay(&self, mutant: &Mutant) -> Result<(PathBuf, PathBuf)> {
        let mut worktree = self.worktree(0);
        let log = worktree.private.join("output.log");
        // The output first goes to a file without a name, so that only its masked copy stays on disk.
        let mut output = tempfile::tempfile_in(&worktree.private)?;
        worktree.log = Some(output.try_clone()?);
        worktree.write(&mutant.source.path, &mutant.applied())?;
        self.tests.run(&worktree, self.mutant_limits())?;
        secrets::learn_source(&String::from_utf8_lossy(&mutant.source.bytes));
        output.rewind()?;
        secrets::copy_masked(output, File::create(&log)?)?;
        worktree.keep()?;
        Ok((worktree.root.clone(), log))
    }
}
