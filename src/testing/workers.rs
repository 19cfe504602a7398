//! Runs the verifier on edited code, in a pool of worktrees that are reused from one run to the
//! next.
//!
//! Each job has one worktree. The pool also learns what accepted runs look like, and derives the
//! mutants' limits from that.
//!
//! The *verifier* is the project's test command, a *worktree* is a throwaway copy of the project,
//! and a *mutant* is a small planted bug. An *attempt* is one run on a set of edits. A *control* is
//! a run on code with no bug, such as the *placebo*, which only adds a comment.

use std::collections::HashSet;
use std::fs;
use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};

use super::command::{QuickCommand, Run, TestCommand};
use super::outcomes::Test;
use super::rejection::Calibration;
use crate::drill::Jobs;
use crate::host::process::Limits;
use crate::host::secrets;
use crate::host::worktree::{Contents, Worktree};
use crate::mutate::Mutant;

// A mutant's run may take this many times the time, memory and output of an accepted run.
const TIME_FACTOR: u32 = 5;
const MEMORY_FACTOR: u64 = 3;
const OUTPUT_FACTOR: u64 = 10;

// However small an accepted run is, a mutant's run may take this much.
const MIN_TIME: Duration = Duration::from_secs(5);
const MIN_MEMORY: u64 = 1 << 30;
const MIN_OUTPUT: u64 = 64 << 20;

/// A file, by its path from the root, and its new content.
pub type Edit = (String, Vec<u8>);

/// Returns the command that runs only one test, or its file, if there is such a command.
pub type Picking = Box<dyn Fn(&Worktree, &Test) -> Option<QuickCommand> + Sync>;

/// Returns the mutant's real edit: its file with the bug written into it.
pub fn real_edit(mutant: &Mutant) -> Edit {
    (mutant.source.path.clone(), mutant.edited_file())
}

/// Returns the text without any ASCII whitespace, including line ends.
fn without_spaces(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .collect()
}

fn read_without_spaces(worktree: &Worktree, path: &str) -> Option<Vec<u8>> {
    let bytes = fs::read(worktree.root.join(path)).ok()?;
    Some(without_spaces(&bytes))
}

/// The worktrees in which one verifier runs, and what has been learnt from its runs.
pub struct Workers<'a> {
    pub tests: &'a TestCommand,
    /// Runs work in parallel, and shows its progress.
    jobs: Jobs,
    worktrees: Vec<Mutex<Worktree>>,
    usual: Usual,
    pub calibration: Calibration,
    /// Whether pytest is asked for a JUnit file.
    pub asks_pytest: bool,
    /// The verifier with its flag for stopping at the first failure, once a control has passed with
    /// that.
    pub fail_fast_command: Option<QuickCommand>,
    /// How to run a single test, once a shortcut has found out.
    pub picking: Option<Picking>,
    /// The files in which the verifier undid our edit, as a build does when it writes its output
    /// anew.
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
    /// The highest peak of memory, in bytes.
    memory: u64,
    /// The longest output, in bytes.
    output: u64,
}

impl<'a> Workers<'a> {
    /// Makes `count` worktrees, and runs the setup command in each.
    pub fn new(tests: &'a TestCommand, jobs: Jobs, count: usize) -> Result<Self> {
        tests.settings.sandbox.require()?;
        // Setups run one at a time, because package managers share caches that they do not all lock.
        let at_once = if tests.settings.setup.is_some() {
            1
        } else {
            count
        };
        let numbers: Vec<usize> = (0..count).collect();
        let worktrees = jobs.run_parallel(
            &format!("{}: worktrees", tests.name),
            at_once,
            &numbers,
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
            fail_fast_command: None,
            picking: None,
            overwritten: Mutex::default(),
            ends_accepted: (0..count).map(|_| AtomicBool::new(false)).collect(),
        })
    }

    /// Whether some run of the verifier has undone an edit to this file.
    pub fn has_overwritten(&self, path: &str) -> bool {
        self.overwritten.lock().contains(path)
    }

    /// Whether the last attempt in every worktree was of the verifier's own command, and was
    /// accepted.
    pub fn has_just_accepted_everywhere(&self) -> bool {
        self.ends_accepted
            .iter()
            .all(|accepted| accepted.load(Ordering::SeqCst))
    }

    /// Returns the number of worktrees.
    pub fn jobs(&self) -> usize {
        self.worktrees.len()
    }

    /// Locks a job's worktree. The guard must be dropped before that job makes an attempt, which
    /// locks it too.
    pub fn worktree(&self, job: usize) -> MutexGuard<'_, Worktree> {
        self.worktrees[job].lock()
    }

    /// Does `work` on each item in the first `jobs` worktrees, under a progress bar. `work` is
    /// given its job's number.
    pub fn each<T: Sync, R: Send>(
        &self,
        what: &str,
        jobs: usize,
        items: &[T],
        work: impl Fn(usize, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.jobs
            .run_parallel(&format!("{}: {what}", self.tests.name), jobs, items, work)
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
        let jobs: Vec<usize> = (0..self.jobs()).collect();
        self.each(what, self.jobs(), &jobs, |_, job| work(*job))
    }

    /// Applies the edits, runs the verifier and puts the worktree back.
    pub fn attempt(&self, job: usize, edits: &[Edit], limits: Limits) -> Result<Run> {
        self.attempt_with(None, job, edits, limits)
    }

    /// Runs the verifier on a mutant's real edit. It stops at the first failure, if that is known
    /// to be safe.
    pub fn attempt_mutant(&self, job: usize, mutant: &Mutant, limits: Limits) -> Result<Run> {
        self.attempt_with(
            self.fail_fast_command.as_ref(),
            job,
            &[real_edit(mutant)],
            limits,
        )
    }

    /// Whether the mutant's real edit fails a test when only its killing test (the one that caught
    /// it) is run, in a fresh process.
    pub fn fails_killing_test(
        &self,
        job: usize,
        mutant: &Mutant,
        killing_test: &Test,
    ) -> Result<bool> {
        let run = self.attempt_only(
            job,
            &[real_edit(mutant)],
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

    /// Whether the mutant's real edit is stopped at a limit while it is busy, and not while it
    /// builds or waits.
    pub fn outlasts_limit(&self, job: usize, mutant: &Mutant, test: Option<&Test>) -> Result<bool> {
        // One test may take as long as the whole suite usually does.
        let one_test = self.limits_for(self.usual_time() / TIME_FACTOR);
        let run = match self.attempt_only(job, &[real_edit(mutant)], test, one_test)? {
            Some(run) => run,
            None => {
                let whole_suite = Limits {
                    time: (one_test.time + self.usual_time()).min(self.mutant_limits().time),
                    ..one_test
                };
                self.attempt_mutant(job, mutant, whole_suite)?
            }
        };
        Ok(run.finished.ending.is_limit() && !run.build_failed && !run.finished.was_idle)
    }

    /// Runs one test on these edits. Returns `None` if the test cannot be run by itself.
    fn attempt_only(
        &self,
        job: usize,
        edits: &[Edit],
        test: Option<&Test>,
        limits: Limits,
    ) -> Result<Option<Run>> {
        let (Some(pick), Some(test)) = (&self.picking, test) else {
            return Ok(None);
        };
        let Some(command) = pick(&self.worktree(job), test) else {
            return Ok(None);
        };
        self.attempt_with(Some(&command), job, edits, limits)
            .map(Some)
    }

    /// Like [`Self::attempt`], with `quick` in place of the verifier's command if it is given.
    ///
    /// It also notes whether the run was accepted, and any edit that the command undid.
    pub fn attempt_with(
        &self,
        quick: Option<&QuickCommand>,
        job: usize,
        edits: &[Edit],
        limits: Limits,
    ) -> Result<Run> {
        let mut worktree = self.worktree(job);

        // The originals show afterwards whether the verifier undid an edit. A formatter may undo a change of layout, which
        // is no overwriting, so spaces are left out.
        let mut originals = Vec::new();
        for (path, content) in edits {
            if let Some(original) = read_without_spaces(&worktree, path)
                && original != without_spaces(content)
            {
                originals.push((path, original));
            }
        }
        for (path, content) in edits {
            if worktree.root.join(path).symlink_metadata().is_ok() {
                worktree.write(path, content)?;
            } else {
                worktree.create_or_replace(path, content)?;
            }
        }

        let run = self
            .tests
            .run_with(quick, self.asks_pytest, &worktree, limits)?;
        self.ends_accepted[job].store(quick.is_none() && run.accepted(), Ordering::SeqCst);

        for (path, original) in originals {
            if read_without_spaces(&worktree, path) == Some(original) {
                self.overwritten.lock().insert(path.clone());
            }
        }
        worktree.reset()?;
        Ok(run)
    }

    /// Tries the same edits in every worktree at once, which is the load that mutants run under.
    pub fn attempt_everywhere(&self, what: &str, edits: &[Edit]) -> Result<Vec<Run>> {
        self.everywhere(what, |job| self.attempt(job, edits, self.control_limits()))
    }

    /// Takes note of accepted runs, from which the mutants' limits follow. `edited` is false for a
    /// worktree's first run.
    pub fn learn_accepted_runs(&mut self, runs: &[Run], edited: bool) {
        for run in runs {
            let finished = &run.finished;
            let usual = &mut self.usual;
            if edited {
                usual.warm = usual.warm.max(finished.elapsed);
            } else {
                usual.cold = usual.cold.max(finished.elapsed);
            }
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

    /// Returns the limits for a run on code with no bug: the user's own timeout.
    pub fn control_limits(&self) -> Limits {
        Limits::with_timeout(self.tests.settings.timeout)
    }

    /// Returns how long a run after an edit takes or, until that is known, how long the first run
    /// took.
    pub fn usual_time(&self) -> Duration {
        if self.usual.warm.is_zero() {
            self.usual.cold
        } else {
            self.usual.warm
        }
    }

    /// Returns the limits for a run of the whole suite on a mutant.
    pub fn mutant_limits(&self) -> Limits {
        self.limits_for(self.usual_time())
    }

    /// Returns the limits for a mutant in a run that usually takes this long.
    pub fn limits_for(&self, usual: Duration) -> Limits {
        let max = self.control_limits();
        let memory = (self.usual.memory * MEMORY_FACTOR)
            .max(MIN_MEMORY)
            .min(max.memory / self.jobs() as u64);
        Limits {
            time: (usual * TIME_FACTOR).max(MIN_TIME).min(max.time),
            memory: self.tests.max_memory.unwrap_or(memory),
            output: (self.usual.output * OUTPUT_FACTOR).max(MIN_OUTPUT),
        }
    }

    /// Returns the limits for a part of the suite, which is no use if it takes longer than the
    /// whole.
    pub fn hasty_limits(&self) -> Limits {
        let usual = self.mutant_limits();
        Limits {
            time: self.usual_time().max(MIN_TIME / 2).min(usual.time),
            ..usual
        }
    }

    /// Returns generous limits, for retries and probes. A cache may have served the placebo, so
    /// this allows for a cold run too.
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

    /// Runs a mutant once more and leaves it on disk. Returns the path of the worktree, which is
    /// kept, and that of a file with the masked output.
    pub fn replay(&self, mutant: &Mutant) -> Result<(PathBuf, PathBuf)> {
        let mut worktree = self.worktree(0);
        let log = worktree.private.join("output.log");
        // The output first goes to a file without a name, so that only its masked copy stays on disk.
        let mut output = tempfile::tempfile_in(&worktree.private)?;
        worktree.log = Some(output.try_clone()?);
        worktree.write(&mutant.source.path, &mutant.edited_file())?;
        self.tests.run(&worktree, self.mutant_limits())?;
        secrets::learn_source(&String::from_utf8_lossy(&mutant.source.bytes));
        output.rewind()?;
        secrets::copy_masked(output, File::create(&log)?)?;
        worktree.keep()?;
        Ok((worktree.root.clone(), log))
    }
}
