//! For cargo: one build that holds every mutant, and a run of the tests with each switched on.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use rustix::process::Signal;

use super::recognise::Recognised;
use super::test_binaries::Recording;
use super::{Classify, QuickRuns, SWITCHES_FAILED, TestRunner, drivers};
use crate::config::text::read_leniently;
use crate::host::ending::Crash;
use crate::host::process::Limits;
use crate::mutate::switches::{Switch, with_switches};
use crate::mutate::{Mutant, combine};
use crate::results::canary::Shortcut;
use crate::results::mutant::{Reach, Status};
use crate::testing::build_failure::rustc_errors;
use crate::testing::command::{QuickCommand, Run};
use crate::testing::outcomes::Test;
use crate::testing::verdict::Verdict;
use crate::testing::workers::Workers;

/// The compiler stops at the first stage that fails, so finding every misfit can take a few builds.
const MOST_BUILDS: usize = 6;

/// The switches in each worktree.
struct Switches<'a> {
    workers: &'a Workers<'a>,
    recognised: &'a Recognised,
    /// Holds each job's log, and the file that says which switch is on. A file also reaches a program that
    /// a test starts with an empty environment.
    folders: Vec<PathBuf>,
    /// By the mutant's key.
    numbers: HashMap<String, usize>,
    /// Whether each command for a test binary passes with every switch off.
    passing: Mutex<HashMap<String, bool>>,
}

pub struct Switched(pub Recognised);

impl TestRunner for Switched {
    fn run_quickly<'m>(
        &self,
        workers: &mut Workers,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<QuickRuns<'m>> {
        let mutants: Vec<&Mutant> =
            mutants.iter().copied().filter(|mutant| mutant.source.language.name == "rust").collect();
        if mutants.is_empty() {
            return Ok(QuickRuns::default());
        }
        let runs = Switches::new(workers, &self.0, &mutants)?.run(&mutants, classify)?;
        (0..workers.jobs()).try_for_each(|job| workers.worktree(job).reset())?;
        Ok(runs.unwrap_or_else(|why| QuickRuns::dropping([Shortcut::SwitchedMutants], why)))
    }
}

/// `None` if the build passed. Otherwise the mutants that it most likely failed on, given each one's lines.
/// A wrong guess costs only time: that mutant takes the ordinary path, and the next build fails too.
fn blamed<'m>(build: &Run, places: &[(&'m Mutant, RangeInclusive<usize>)]) -> Option<Vec<&'m Mutant>> {
    let mut near: Vec<(usize, &Mutant)> = Vec::new();
    for (file, line) in rustc_errors(&build.finished.stderr) {
        // The compiler's paths start at the workspace, which may be above or below the root.
        let is_file = |path: &Path| Path::new(&file).ends_with(path) || path.ends_with(&file);
        let in_file = places.iter().filter(|(mutant, _)| is_file(mutant.source.path.as_ref()));
        near.extend(in_file.map(|(mutant, lines)| (line.abs_diff(line.clamp(*lines.start(), *lines.end())), *mutant)));
    }
    let least = near.iter().map(|(distance, _)| *distance).min();
    let calls: Vec<&Mutant> =
        places.iter().map(|place| place.0).filter(|mutant| mutant.operator().drops_code()).collect();
    near.retain(|(distance, _)| Some(*distance) == least);
    // An error on another line is mostly about what removed code leaves unused.
    let is_elsewhere = least != Some(0) && !calls.is_empty();
    (!build.accepted()).then(|| if is_elsewhere { calls } else { near.into_iter().map(|near| near.1).collect() })
}

/// A test binary that passes with the switch off, and aborts or faults with it on, has failed a test. It names none.
fn of_fault(run: &Run) -> Option<Verdict> {
    let faults =
        [Signal::ABORT, Signal::SEGV, Signal::BUS, Signal::ILL].map(|signal| Err(Crash::Killed(signal.as_raw())));
    let caught = Verdict::new(Status::Caught, format!("rejected: {}", run.ending()));
    faults.contains(&run.finished.ending.exit_code()).then(|| Verdict { witness: Some(Test::default()), ..caught })
}

/// Builds and sets aside what is blamed until the rest builds. `build` gives the blamed if it fails.
fn sift<'m>(
    mut mutants: Vec<&'m Mutant>,
    build: impl Fn(&[&'m Mutant]) -> Result<Option<Vec<&'m Mutant>>>,
) -> Result<Vec<&'m Mutant>> {
    for _ in 0..MOST_BUILDS {
        let Some(blamed) = build(&mutants)? else { return Ok(mutants) };
        let blamed: HashSet<&str> = blamed.iter().map(|mutant| mutant.key()).collect();
        mutants.retain(|mutant| !blamed.contains(mutant.key()));
        if blamed.is_empty() || mutants.is_empty() {
            break;
        }
    }
    Ok(Vec::new())
}

impl<'a> Switches<'a> {
    fn new(workers: &'a Workers<'a>, recognised: &'a Recognised, mutants: &[&Mutant]) -> Result<Self> {
        let folder = |job| Ok(tempfile::tempdir_in(&workers.worktree(job).private)?.keep());
        let folders: Vec<PathBuf> = (0..workers.jobs()).map(folder).collect::<Result<_>>()?;
        folders.iter().try_for_each(|folder| fs::write(folder.join("switch.rs"), drivers::RUST))?;
        let numbers = mutants.iter().map(|mutant| mutant.key().to_owned()).zip(0..).collect();
        Ok(Self { workers, recognised, folders, numbers, passing: Mutex::default() })
    }

    /// What the switches showed, or the control that failed.
    fn run<'m>(&self, mutants: &[&'m Mutant], classify: Classify) -> Result<Result<QuickRuns<'m>, &'static str>> {
        let workers = self.workers;
        let fit = self.fit(mutants)?;
        if fit.is_empty()
            || workers.everywhere("building the switches", |job| self.build(job, &fit))?.iter().any(Option::is_some)
        {
            return Ok(Err("the mutants did not build together"));
        }
        // A macro or a build script has run these, and a later build could bake their effect in.
        let is_in =
            |recording: &Recording, mutant: &Mutant| recording.readers.contains_key(&self.numbers[mutant.key()]);
        let in_build = self.recording(0);
        let at_run_time: Vec<&Mutant> = fit.iter().copied().filter(|mutant| !is_in(&in_build, mutant)).collect();
        let Some(usual) = self.time_with_all_off()? else { return Ok(Err(SWITCHES_FAILED)) };
        let recordings = Vec::from_iter((0..workers.jobs()).map(|job| self.recording(job)));
        let (reached, unreached): (Vec<&Mutant>, _) =
            at_run_time.into_iter().partition(|mutant| is_in(&recordings[0], mutant));
        let limits = workers.limits_for(usual);
        let verdicts = workers.each("mutants", workers.jobs(), &reached, |job, mutant| {
            let run = self.rejection(job, mutant, &recordings[job], limits)?;
            let is_endless = fs::remove_file(self.folders[job].join("endless")).is_ok();
            let known = |run: &Run| is_endless.then(Verdict::endless).or_else(|| of_fault(run));
            run.map(|run| known(&run).map_or_else(|| classify(workers, mutant, &run), Ok)).transpose()
        })?;
        let mut runs = QuickRuns { unreached, used: vec![Shortcut::SwitchedMutants], ..QuickRuns::default() };
        runs.add(&reached, verdicts);
        if !runs.repeat(workers, &reached, |mutant| Ok(self.rejection(0, mutant, &recordings[0], limits)?.is_some()))? {
            return Ok(Err("a catch did not repeat"));
        }
        let run = runs.accepted.iter().filter(|mutant| mutant.runs_whenever_its_switch_does());
        runs.reaches.extend(run.map(|mutant| (mutant.key().to_owned(), Reach::RunButNotChecked)));
        runs.reaches.extend(runs.unreached.iter().map(|mutant| (mutant.key().to_owned(), Reach::NeverReached)));
        Ok(Ok(runs))
    }

    /// The mutants that build both behind a switch and as real edits, which a lint may still reject.
    fn fit<'m>(&self, mutants: &[&'m Mutant]) -> Result<Vec<&'m Mutant>> {
        let workers = self.workers;
        let tasks: Vec<Option<Vec<&Mutant>>> =
            [None].into_iter().chain(combine::rounds(mutants).into_iter().map(Some)).collect();
        let mut built = workers.each("building mutants together", workers.jobs(), &tasks, |job, task| match task {
            None => sift(mutants.to_vec(), |mutants| self.build(job, mutants)),
            Some(round) => sift(round.clone(), |round| self.build_real(job, round)),
        })?;
        let mut fit = built.remove(0);
        let viable: HashSet<&str> = built.iter().flatten().map(|mutant| mutant.key()).collect();
        fit.retain(|mutant| viable.contains(mutant.key()));
        Ok(fit)
    }

    fn recording(&self, job: usize) -> Recording {
        Recording::read(&read_leniently(&self.folders[job].join("log")))
    }

    /// Leaves the switches in the worktree. Gives the blamed if they do not build.
    fn build<'m>(&self, job: usize, mutants: &[&'m Mutant]) -> Result<Option<Vec<&'m Mutant>>> {
        let mut worktree = self.workers.worktree(job);
        worktree.reset()?;
        let mut places = Vec::new();
        for (path, mutants) in combine::by_file(mutants) {
            let folder = &self.folders[job];
            let is_on =
                |mutant: &Mutant| format!("firedrill_switch::is_on({folder:?}, {})", self.numbers[mutant.key()]);
            let switches: Vec<Switch> =
                mutants.iter().filter_map(|mutant| mutant.rust_switch(&is_on(mutant))).collect();
            let switched = with_switches(&mutants[0].source.bytes, &Vec::from_iter(&switches));
            let module = format!(
                "\n#[allow(warnings, unused, unused_extern_crates, unused_qualifications, unused_results)] #[path = {:?}] mod firedrill_switch;\n",
                folder.join("switch.rs")
            );
            worktree.write(path, &[&switched.bytes, module.as_bytes()].concat())?;
            places.extend(mutants.into_iter().zip(switched.lines));
        }
        worktree.settle()?;
        let run = self.recognised.building_only(&worktree).run(&worktree, self.workers.control_limits())?;
        Ok(blamed(&run, &places))
    }

    fn build_real<'m>(&self, job: usize, round: &[&'m Mutant]) -> Result<Option<Vec<&'m Mutant>>> {
        self.workers.worktree(job).reset()?;
        let building = self.recognised.building_only(&self.workers.worktree(job));
        let edits = combine::applied_together(round);
        let run = self.workers.attempt_with(Some(&building), job, &edits, self.workers.control_limits())?;
        Ok(blamed(&run, &Vec::from_iter(round.iter().map(|mutant| (*mutant, mutant.line()..=mutant.line())))))
    }

    /// A run that rejects the mutant. The tests that reach it go first, and doc-tests run only if they reach it.
    fn rejection(&self, job: usize, mutant: &Mutant, recording: &Recording, limits: Limits) -> Result<Option<Run>> {
        let (number, file) = (self.numbers[mutant.key()], self.folders[job].join("on"));
        let switched_on = |direct: Option<QuickCommand>| {
            fs::write(&file, format!("{number} {}", recording.limit()))?;
            let run = self.test(job, direct, limits);
            fs::remove_file(&file)?;
            run.map(|run| Some(run).filter(|run| !run.accepted()))
        };
        let Some(readers) = recording.readers.get(&number) else { return switched_on(None) };
        for direct in readers.commands() {
            if !self.passes(job, &direct, limits)? {
                return switched_on(None);
            } else if let Some(run) = switched_on(Some(direct))? {
                return Ok(Some(run));
            }
        }
        if readers.has_others { switched_on(None) } else { Ok(None) }
    }

    fn passes(&self, job: usize, direct: &QuickCommand, limits: Limits) -> Result<bool> {
        let (key, known) = (direct.command.to_string(), || self.passing.lock().unwrap_or_else(PoisonError::into_inner));
        let answer = known().get(&key).copied();
        let answer =
            answer.map_or_else(|| self.test(job, Some(direct.clone()), limits).map(|run| run.accepted()), Ok)?;
        known().insert(key, answer);
        Ok(answer)
    }

    /// `direct` takes the place of cargo.
    fn test(&self, job: usize, direct: Option<QuickCommand>, limits: Limits) -> Result<Run> {
        let mut worktree = self.workers.worktree(job);
        let mut tests = direct.unwrap_or_else(|| self.recognised.whole(&worktree));
        // Printing a backtrace can take longer than the tests.
        tests.call.variables.push(("RUST_BACKTRACE".to_owned(), "0".into()));
        let run = tests.run(&worktree, limits)?;
        worktree.tidy()?;
        Ok(run)
    }

    /// The slowest run's time, if every worktree accepts.
    fn time_with_all_off(&self) -> Result<Option<Duration>> {
        let runs = self
            .workers
            .everywhere("control of the switches", |job| self.test(job, None, self.workers.mutant_limits()))?;
        Ok(runs.iter().map(|run| run.finished.elapsed).max().filter(|_| runs.iter().all(Run::accepted)))
    }
}
