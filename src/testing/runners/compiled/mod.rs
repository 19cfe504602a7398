//! For cargo and go: one build that holds every mutant, and a run of the tests with each switched on.

mod cargo;
mod go;
mod recording;
mod sifting;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::Signal;

use super::recognise::Recognised;
use super::{Classify, QuickRuns, SWITCHES_FAILED, TestRunner};
use crate::config::text::read_leniently;
use crate::host::ending::Crash;
use crate::host::process::Limits;
use crate::mutate::switches::{Switch, with_switches};
use crate::mutate::{Mutant, combine, probes};
use crate::results::canary::Shortcut;
use crate::results::mutant::{Reach, Status};
use crate::testing::command::{QuickCommand, Run};
use crate::testing::outcomes::Test;
use crate::testing::verdict::Verdict;
use crate::testing::workers::{Edit, Picking, Workers};
pub use cargo::Cargo;
pub use go::Go;
use recording::Recording;
use sifting::{blamed, sift};

/// Tests that are run directly get this, and five times what they take with every switch off.
const MIN_TIME: Duration = Duration::from_secs(1);

/// What differs between languages.
pub trait Toolchain: Sync {
    fn has_switch_for(&self, mutant: &Mutant) -> bool;
    /// The mutant's switch, and its probe if it needs one. They keep their records in `folder`.
    fn switches(&self, mutant: &Mutant, number: usize, folder: &Path) -> Vec<Switch>;
    /// The number of a switch that is read exactly when the edited code runs, if there is one.
    fn probe(&self, mutant: &Mutant, number: usize) -> Option<usize>;
    /// The mutant's file with its switches, and with the code that they call. No line moves.
    fn with_driver(&self, mutant: &Mutant, switched: &[u8], folder: &Path) -> Vec<u8>;
    /// The flags with which the runner only builds.
    fn building_flags(&self) -> &[&str];
    /// The flags that every command on switched code needs.
    fn switched_flags(&self) -> &[&str];
    /// `control` is the run that was recorded.
    fn picking(&self, recognised: Recognised, recording: &Recording, control: &Run) -> Picking;
}

/// The switches in each worktree.
struct Switches<'a> {
    workers: &'a Workers<'a>,
    recognised: &'a Recognised,
    toolchain: &'a dyn Toolchain,
    /// Holds each job's log, and the file that says which switch is on. A file also reaches a program that
    /// a test starts with an empty environment.
    folders: Vec<PathBuf>,
    /// By the mutant's key. The number after a switch's is that of its probe.
    numbers: HashMap<String, usize>,
    /// Each sampled file with a comment added, for those that get no switch.
    placebos: Vec<Edit>,
    /// How long each command for a test binary takes with every switch off, if it passes.
    passing: Mutex<HashMap<String, Option<Duration>>>,
}

/// What the switches showed.
struct Shown<'m> {
    runs: QuickRuns<'m>,
    /// With every switch off, in each worktree. Their times include the build.
    controls: Vec<Run>,
    picking: Picking,
}

pub struct Switched(pub Recognised, pub &'static dyn Toolchain);

impl TestRunner for Switched {
    fn run_quickly<'m>(
        &self,
        workers: &mut Workers,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<QuickRuns<'m>> {
        if !mutants.iter().any(|mutant| self.1.has_switch_for(mutant)) {
            return Ok(QuickRuns::default());
        }
        let shown = Switches::new(workers, self, mutants)?.run(mutants, classify)?;
        (0..workers.jobs()).try_for_each(|job| workers.worktree(job).reset())?;
        let Shown {
            runs,
            controls,
            picking,
        } = match shown {
            Ok(shown) => shown,
            Err(why) => return Ok(QuickRuns::dropping([Shortcut::SwitchedMutants], why)),
        };
        workers.learn(&controls, true);
        let stopping = self
            .0
            .runner
            .stop_flag
            .map(|_| self.0.whole(&workers.worktree(0)));
        (workers.stopping, workers.picking) = (stopping, Some(picking));
        Ok(runs)
    }
}

/// A test binary that passes with the switch off, and aborts or faults with it on, has failed a test. It names none.
fn of_fault(run: &Run) -> Option<Verdict> {
    let faults = [Signal::ABORT, Signal::SEGV, Signal::BUS, Signal::ILL]
        .map(|signal| Err(Crash::Killed(signal.as_raw())));
    let caught = Verdict::new(Status::Caught, format!("rejected: {}", run.ending()));
    faults
        .contains(&run.finished.ending.exit_code())
        .then(|| Verdict {
            killing_test: Some(Test::default()),
            ..caught
        })
}

impl<'a> Switches<'a> {
    fn new(
        workers: &'a Workers<'a>,
        Switched(recognised, toolchain): &'a Switched,
        mutants: &[&Mutant],
    ) -> Result<Self> {
        let folder = |job| Ok(tempfile::tempdir_in(&workers.worktree(job).private)?.keep());
        let folders: Vec<PathBuf> = (0..workers.jobs()).map(folder).collect::<Result<_>>()?;
        for folder in &folders {
            fs::write(folder.join("switch.rs"), super::drivers::RUST)?;
            ["kept", "environments"]
                .iter()
                .try_for_each(|name| fs::create_dir(folder.join(name)))?;
        }
        let numbers = mutants
            .iter()
            .map(|mutant| mutant.key().to_owned())
            .zip((0..).step_by(2))
            .collect();
        let placebo =
            |(path, own): (&str, Vec<&Mutant>)| (path.to_owned(), probes::placebo(own[0]));
        let placebos = combine::by_file(mutants).into_iter().map(placebo).collect();
        Ok(Self {
            workers,
            recognised,
            toolchain: *toolchain,
            folders,
            numbers,
            placebos,
            passing: Mutex::default(),
        })
    }

    /// The error is the control that failed.
    fn run<'m>(
        &self,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<Result<Shown<'m>, &'static str>> {
        let workers = self.workers;
        let Some((fit, build_time)) = self.fit(mutants)? else {
            return Ok(Err("the mutants did not build together"));
        };
        let is_in =
            |recording: &Recording, mutant: &Mutant| recording.has_read(self.numbers[mutant.key()]);
        // A macro or a build script has run these, and a later build could bake their effect in.
        let in_build = self.recording(0);
        let at_run_time: Vec<&Mutant> = fit
            .iter()
            .copied()
            .filter(|mutant| !is_in(&in_build, mutant))
            .collect();
        let mut controls = workers.everywhere("control of the switches", |job| {
            self.test(job, None, workers.mutant_limits())
        })?;
        if !controls.iter().all(Run::accepted) {
            return Ok(Err(SWITCHES_FAILED));
        }
        let limits = workers.limits_for(
            controls
                .iter()
                .map(|run| run.finished.elapsed)
                .max()
                .unwrap_or_default(),
        );
        controls
            .iter_mut()
            .for_each(|run| run.finished.elapsed += build_time);
        let recordings = Vec::from_iter((0..workers.jobs()).map(|job| self.recording(job)));
        let (reached, unreached): (Vec<&Mutant>, _) = at_run_time
            .into_iter()
            .partition(|mutant| is_in(&recordings[0], mutant));
        let verdicts = workers.each("mutants", workers.jobs(), &reached, |job, mutant| {
            let run = self.rejection(job, mutant, &recordings[job], limits)?;
            let is_counted = fs::remove_file(self.folders[job].join("endless")).is_ok();
            let known = |run: &Run| {
                (is_counted || run.finished.ending.is_limit())
                    .then(Verdict::endless)
                    .or(of_fault(run))
            };
            // What does not build with switches in it says nothing about the real edit, which is tried with the survivors.
            let run = run.filter(|run| workers.calibration.build_failure(run).is_none());
            run.map(|run| known(&run).map_or_else(|| classify(workers, mutant, &run), Ok))
                .transpose()
        })?;
        let mut runs = QuickRuns {
            unreached,
            is_whole: true,
            used: vec![Shortcut::SwitchedMutants],
            ..QuickRuns::default()
        };
        runs.add(&reached, verdicts);
        if !runs.repeat(workers, &reached, |mutant| {
            Ok(self.rejection(0, mutant, &recordings[0], limits)?.is_some())
        })? {
            return Ok(Err("a catch did not repeat"));
        }
        let reach = |mutant: &&Mutant| {
            let is_run =
                recordings[0].has_read(self.toolchain.probe(mutant, self.numbers[mutant.key()])?);
            Some((
                mutant.key().to_owned(),
                if is_run {
                    Reach::RunButNotChecked
                } else {
                    Reach::NeverReached
                },
            ))
        };
        runs.reaches.extend(runs.accepted.iter().filter_map(reach));
        runs.reaches.extend(
            runs.unreached
                .iter()
                .map(|mutant| (mutant.key().to_owned(), Reach::NeverReached)),
        );
        let picking = self
            .toolchain
            .picking(self.recognised.clone(), &recordings[0], &controls[0]);
        Ok(Ok(Shown {
            runs,
            controls,
            picking,
        }))
    }

    /// Leaves every worktree built with the mutants that fit, and gives those and the time of that build.
    /// They must build as real edits too, which a lint may reject.
    fn fit<'m>(&self, mutants: &[&'m Mutant]) -> Result<Option<(Vec<&'m Mutant>, Duration)>> {
        let workers = self.workers;
        let mut mutants = Vec::from_iter(
            mutants
                .iter()
                .copied()
                .filter(|mutant| self.toolchain.has_switch_for(mutant)),
        );
        // Another edit could take away the use that needs the type, and so let such a mutant build.
        let (untyped, typed): (Vec<&Mutant>, Vec<_>) = mutants
            .iter()
            .partition(|mutant| mutant.operator().drops_type());
        let rounds = [combine::rounds(&untyped), combine::rounds(&typed)].concat();
        let built = workers.each(
            "building mutants together",
            workers.jobs(),
            &rounds,
            |job, round| sift(round.clone(), |round| self.build_real(job, round)),
        )?;
        let viable: HashSet<&str> = built.iter().flatten().map(|mutant| mutant.key()).collect();
        mutants.retain(|mutant| viable.contains(mutant.key()));
        let mut started = Instant::now();
        let fit = sift(mutants, |mutants| {
            started = Instant::now();
            Ok(workers
                .everywhere("building the switches", |job| self.build(job, mutants))?
                .into_iter()
                .flatten()
                .next())
        })?;
        Ok((!fit.is_empty()).then(|| (fit, started.elapsed())))
    }

    fn recording(&self, job: usize) -> Recording {
        let folder = &self.folders[job];
        Recording::read(&read_leniently(&folder.join("log")), |name| {
            fs::read(folder.join("environments").join(name)).ok()
        })
    }

    /// Leaves the switches in the worktree. Gives the blamed if they do not build.
    fn build<'m>(&self, job: usize, mutants: &[&'m Mutant]) -> Result<Option<Vec<&'m Mutant>>> {
        let (mut worktree, folder) = (self.workers.worktree(job), &self.folders[job]);
        worktree.reset()?;
        self.placebos
            .iter()
            .try_for_each(|(path, content)| worktree.write(path, content))?;
        let mut places = Vec::new();
        for (path, mutants) in combine::by_file(mutants) {
            let own = |mutant: &&'m Mutant| {
                let (mutant, number) = (*mutant, self.numbers[mutant.key()]);
                self.toolchain
                    .switches(mutant, number, folder)
                    .into_iter()
                    .map(move |switch| (mutant, switch))
            };
            let (owners, switches): (Vec<&Mutant>, Vec<Switch>) =
                mutants.iter().flat_map(own).unzip();
            let switched = with_switches(&mutants[0].source.bytes, &Vec::from_iter(&switches));
            worktree.write(
                path,
                &self
                    .toolchain
                    .with_driver(mutants[0], &switched.bytes, folder),
            )?;
            places.extend(owners.into_iter().zip(switched.lines));
        }
        worktree.settle()?;
        let flags = [
            self.toolchain.building_flags(),
            self.toolchain.switched_flags(),
        ]
        .concat();
        let run = self
            .recognised
            .with_flags(&worktree, &flags)
            .run(&worktree, self.workers.control_limits())?;
        Ok(blamed(&run, &places))
    }

    fn build_real<'m>(&self, job: usize, round: &[&'m Mutant]) -> Result<Option<Vec<&'m Mutant>>> {
        self.workers.worktree(job).reset()?;
        let building = self
            .recognised
            .with_flags(&self.workers.worktree(job), self.toolchain.building_flags());
        let edits = combine::applied_together(round);
        let run = self.workers.attempt_with(
            Some(&building),
            job,
            &edits,
            self.workers.control_limits(),
        )?;
        Ok(blamed(
            &run,
            &Vec::from_iter(
                round
                    .iter()
                    .map(|mutant| (*mutant, mutant.line()..=mutant.line())),
            ),
        ))
    }

    /// A run that rejects the mutant. The tests that reach it go first, and doc-tests run only if they reach it.
    fn rejection(
        &self,
        job: usize,
        mutant: &Mutant,
        recording: &Recording,
        limits: Limits,
    ) -> Result<Option<Run>> {
        let (number, file) = (self.numbers[mutant.key()], self.folders[job].join("on"));
        let switched_on = |direct: Option<QuickCommand>, time: Duration| {
            fs::write(&file, format!("{number} {}", recording.limit(number)))?;
            let run = self.test(
                job,
                direct,
                Limits {
                    time: time.min(limits.time),
                    ..limits
                },
            );
            fs::remove_file(&file)?;
            run.map(|run| Some(run).filter(|run| !run.accepted()))
        };
        for direct in recording.commands(number) {
            let Some(usual) = self.time_to_pass(job, &direct, limits)? else {
                return switched_on(None, limits.time);
            };
            if let Some(run) = switched_on(Some(direct), MIN_TIME + usual * 5)? {
                return Ok(Some(run));
            }
        }
        // Only cargo knows a doc-test's name, and whether it is meant to panic.
        let mut needs_runner = recording.needs_runner(number);
        for direct in recording.doc_tests(number) {
            needs_runner = needs_runner
                || self.time_to_pass(job, &direct, limits)?.is_none()
                || switched_on(Some(direct), limits.time)?.is_some();
        }
        if needs_runner {
            switched_on(None, limits.time)
        } else {
            Ok(None)
        }
    }

    fn time_to_pass(
        &self,
        job: usize,
        direct: &QuickCommand,
        limits: Limits,
    ) -> Result<Option<Duration>> {
        let (key, known) = (direct.command.to_string(), || {
            self.passing.lock().unwrap_or_else(PoisonError::into_inner)
        });
        if let Some(answer) = known().get(&key) {
            return Ok(*answer);
        }
        let run = self.test(job, Some(direct.clone()), limits)?;
        Ok(*known()
            .entry(key)
            .or_insert(run.accepted().then_some(run.finished.elapsed)))
    }

    /// `direct` takes the place of the runner.
    fn test(&self, job: usize, direct: Option<QuickCommand>, limits: Limits) -> Result<Run> {
        let mut worktree = self.workers.worktree(job);
        let mut tests = direct.unwrap_or_else(|| {
            self.recognised
                .with_flags(&worktree, self.toolchain.switched_flags())
        });
        // Printing a backtrace can take longer than the tests.
        tests
            .call
            .variables
            .push(("RUST_BACKTRACE".to_owned(), "0".into()));
        let run = tests.run(&worktree, limits)?;
        worktree.tidy()?;
        Ok(run)
    }
}
