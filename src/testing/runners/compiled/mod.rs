//! Tests many mutants of Rust or Go code on one build.
//!
//! Every mutant is compiled in behind a numbered switch. A run with all switches off records which
//! tests read each one. Then each switch is turned on in turn, and only those tests are run.
//!
//! A *mutant* is a small planted bug, and its *real edit* is that bug written into the file with no
//! switch. The *driver* is the code that we add to say which switch is on. A *job* is the number of
//! one worktree, a throwaway copy of the project. A *control* is a run that rules out a wrong
//! explanation, and a *catch* is a mutant that a test failed on.

mod cargo;
mod go;
mod recording;
mod sifting;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use rustix::process::Signal;

use super::known::KnownRunner;
use super::recognise::RecognisedCommand;
use super::{Classify, QuickRuns, SWITCHES_FAILED, TestRunner};
use crate::config::text::read_leniently;
use crate::host::ending::Crash;
use crate::host::process::Limits;
use crate::mutate::switches::{Switch, with_switches};
use crate::mutate::{Mutant, combine, probes};
use crate::results::canary::Shortcut;
use crate::results::mutant::Status;
use crate::testing::command::{QuickCommand, Run};
use crate::testing::outcomes::Test;
use crate::testing::verdict::Verdict;
use crate::testing::workers::{Edit, Picking, Workers};
pub use cargo::Cargo;
pub use go::Go;
use recording::SwitchLog;
use sifting::{Build, sift};

/// A test binary that is run directly gets this time, plus `TIME_FACTOR` times what it takes with
/// every switch off.
const MIN_TIME: Duration = Duration::from_secs(1);
const TIME_FACTOR: u32 = 5;

/// What differs between languages.
pub trait Toolchain: Sync {
    /// Whether this toolchain can put the mutant behind a switch.
    fn has_switch_for(&self, mutant: &Mutant) -> bool;

    /// Returns the mutant's switch, and its probe if it needs one. They keep their records in
    /// `folder`.
    fn switches(&self, mutant: &Mutant, number: usize, folder: &Path) -> Vec<Switch>;

    /// Returns the number of the mutant's probe: a switch that is read exactly when the edited code
    /// runs.
    fn probe(&self, mutant: &Mutant, number: usize) -> Option<usize>;

    /// Adds the code that the switches call to the mutant's `switched` file. No line moves.
    fn with_driver(&self, mutant: &Mutant, switched: &[u8], folder: &Path) -> Vec<u8>;

    /// Returns the flags with which the runner only builds.
    fn building_flags(&self, runner: &KnownRunner) -> &[&str];

    /// Returns the flags that every command on switched code needs.
    fn switched_flags(&self) -> &[&str];

    /// Returns the way to run a single test on a real edit. `build` made the recorded binaries.
    fn picking(&self, recognised: RecognisedCommand, recording: &SwitchLog, build: &Run)
    -> Picking;
}

/// Builds and runs one batch of switched mutants, in every worktree.
struct Switches<'a> {
    workers: &'a Workers<'a>,
    recognised: &'a RecognisedCommand,
    toolchain: &'a dyn Toolchain,
    /// Holds each job's log, and the file that says which switch is on. A file also reaches a
    /// program that a test starts with an empty environment.
    folders: Vec<PathBuf>,
    /// The number of each mutant's switch, by its key. They are even, and the next number is kept
    /// for its probe.
    numbers: HashMap<String, usize>,
    /// Each sampled file with a comment added, for those that get no switch.
    placebos: Vec<Edit>,
    /// How long each command for a test binary takes with every switch off, if it passes.
    passing: Mutex<HashMap<String, Option<Duration>>>,
}

/// How an attempt to use switches ended.
enum Outcome<'m> {
    Tested(Box<Findings<'m>>),
    /// A control failed, for this reason, so nothing that the switches showed counts.
    ControlFailed(&'static str),
}

/// A successful build of the switches.
struct Built<'m> {
    mutants: Vec<&'m Mutant>,
    /// The build in the first worktree.
    run: Run,
    /// How long it took to build every worktree.
    time: Duration,
}

/// What the switches showed.
struct Findings<'m> {
    runs: QuickRuns<'m>,
    /// The runs with every switch off, one in each worktree. Their times include the build.
    controls: Vec<Run>,
    picking: Picking,
}

/// A well-known runner for a compiled language.
pub struct Switched {
    pub recognised: RecognisedCommand,
    pub toolchain: &'static dyn Toolchain,
}

impl TestRunner for Switched {
    fn run_quickly<'m>(
        &self,
        workers: &mut Workers,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<QuickRuns<'m>> {
        if !mutants
            .iter()
            .any(|mutant| self.toolchain.has_switch_for(mutant))
        {
            return Ok(QuickRuns::default());
        }
        let outcome = Switches::new(workers, self, mutants)?.run(mutants, classify)?;
        for job in 0..workers.jobs() {
            workers.worktree(job).reset()?;
        }
        let findings = match outcome {
            Outcome::Tested(findings) => *findings,
            Outcome::ControlFailed(why) => {
                return Ok(QuickRuns::dropping([Shortcut::SwitchedMutants], why));
            }
        };

        // What was learnt here also speeds up the real edits that follow.
        workers.learn_accepted_runs(&findings.controls, true);
        let stopping = if self.recognised.runner.stop_flag.is_some() {
            Some(self.recognised.whole_suite(&workers.worktree(0)))
        } else {
            None
        };
        workers.fail_fast_command = stopping;
        workers.picking = Some(findings.picking);
        Ok(findings.runs)
    }
}

/// Whether a test binary aborted, or was ended by a fault of the processor.
fn has_aborted(run: &Run) -> bool {
    let signals = [Signal::ABORT, Signal::SEGV, Signal::BUS, Signal::ILL].map(Signal::as_raw);
    matches!(run.finished.ending.exit_code(), Err(Crash::Killed(signal)) if signals.contains(&signal))
}

impl<'a> Switches<'a> {
    /// Numbers the mutants' switches, and creates a folder for the driver and its records in each
    /// worktree.
    fn new(workers: &'a Workers<'a>, runner: &'a Switched, mutants: &[&Mutant]) -> Result<Self> {
        let mut folders = Vec::new();
        for job in 0..workers.jobs() {
            let folder = tempfile::tempdir_in(&workers.worktree(job).private)?.keep();
            fs::write(folder.join("switch.rs"), super::drivers::RUST)?;
            // The driver saves test programs and their variables in these, so that we can start them again directly.
            fs::create_dir(folder.join("kept"))?;
            fs::create_dir(folder.join("environments"))?;
            folders.push(folder);
        }
        let numbers = mutants
            .iter()
            .map(|mutant| mutant.key().to_owned())
            .zip((0..).step_by(2))
            .collect();
        let placebos = combine::by_file(mutants)
            .into_iter()
            .map(|(path, in_file)| (path.to_owned(), probes::placebo(in_file[0])))
            .collect();
        Ok(Self {
            workers,
            recognised: &runner.recognised,
            toolchain: runner.toolchain,
            folders,
            numbers,
            placebos,
            passing: Mutex::default(),
        })
    }

    /// Builds the switches, records a run with all of them off, and tests each mutant whose switch
    /// was read.
    fn run<'m>(&self, mutants: &[&'m Mutant], classify: Classify) -> Result<Outcome<'m>> {
        let workers = self.workers;
        let Some(mut built) = self.build_all(mutants)? else {
            return Ok(Outcome::ControlFailed("the mutants did not build together"));
        };
        // A macro or a build script has read these switches, and a later build could bake their effect in.
        let during_build = self.recording(0);
        built
            .mutants
            .retain(|mutant| !during_build.was_read(self.number(mutant)));

        let mut controls = workers.everywhere("control of the switches", |job| {
            self.run_tests(job, None, workers.mutant_limits())
        })?;
        if !controls.iter().all(Run::accepted) {
            return Ok(Outcome::ControlFailed(SWITCHES_FAILED));
        }
        let slowest = controls.iter().map(|run| run.finished.elapsed).max();
        let limits = workers.limits_for(slowest.unwrap_or_default());
        // The limits for real edits will follow from these runs, and a real edit must be built first.
        for run in &mut controls {
            run.finished.elapsed += built.time;
        }

        let recordings: Vec<SwitchLog> =
            (0..workers.jobs()).map(|job| self.recording(job)).collect();
        let recording = &recordings[0];
        let (reached, unreached): (Vec<&Mutant>, _) = built
            .mutants
            .into_iter()
            .partition(|mutant| recording.was_read(self.number(mutant)));
        let verdicts = workers.each("mutants", workers.jobs(), &reached, |job, mutant| {
            self.test_mutant(job, mutant, &recordings[job], limits, classify)
        })?;
        let mut runs = QuickRuns {
            unreached,
            passed_whole_suite: true,
            used: vec![Shortcut::SwitchedMutants],
            ..QuickRuns::default()
        };
        runs.add(&reached, verdicts);

        let all_repeated = runs.repeat_catches(workers, &reached, |mutant| {
            Ok(self.find_rejection(0, mutant, recording, limits)?.is_some())
        })?;
        if !all_repeated {
            return Ok(Outcome::ControlFailed("a catch did not repeat"));
        }

        self.note_reaches(&mut runs, recording);
        let picking = self
            .toolchain
            .picking(self.recognised.clone(), recording, &built.run);
        Ok(Outcome::Tested(Box::new(Findings {
            runs,
            controls,
            picking,
        })))
    }

    /// Returns the number of a mutant's switch.
    fn number(&self, mutant: &Mutant) -> usize {
        self.numbers[mutant.key()]
    }

    /// Runs the tests with a mutant switched on. Returns its verdict, or `None` if it is to be
    /// tried with the survivors.
    fn test_mutant(
        &self,
        job: usize,
        mutant: &Mutant,
        recording: &SwitchLog,
        limits: Limits,
        classify: Classify,
    ) -> Result<Option<Verdict>> {
        let rejection = self.find_rejection(job, mutant, recording, limits)?;
        // The driver leaves this file when a switch is read too often. It must be gone before the next mutant.
        let has_looped = fs::remove_file(self.folders[job].join("endless")).is_ok();
        let Some(run) = rejection else {
            return Ok(None);
        };

        // What does not build with switches in it says nothing about the real edit.
        if self.workers.calibration.build_failure(&run).is_some() {
            return Ok(None);
        }
        if has_looped || run.finished.ending.is_limit() {
            return Ok(Some(Verdict::endless()));
        }
        // A test binary that passes with the switch off and aborts with it on has failed a test, though it names none.
        if has_aborted(&run) {
            return Ok(Some(Verdict {
                killing_test: Some(Test::default()),
                ..Verdict::new(
                    Status::Caught,
                    format!("rejected: {}", run.describe_ending()),
                )
            }));
        }
        classify(self.workers, mutant, &run).map(Some)
    }

    /// Notes for each mutant that was not caught whether its edited code ran, where the recording
    /// can tell.
    fn note_reaches(&self, runs: &mut QuickRuns, recording: &SwitchLog) {
        for mutant in runs.accepted.clone() {
            if let Some(probe) = self.toolchain.probe(mutant, self.number(mutant)) {
                runs.note_reach(mutant, recording.was_read(probe));
            }
        }
        for mutant in runs.unreached.clone() {
            runs.note_reach(mutant, false);
        }
    }

    /// Builds every worktree with switches for as many mutants as build together.
    /// Returns `None` if there are none.
    fn build_all<'m>(&self, mutants: &[&'m Mutant]) -> Result<Option<Built<'m>>> {
        let mut mutants = mutants.to_vec();
        mutants.retain(|mutant| self.toolchain.has_switch_for(mutant));
        let viable = self.viable_as_real_edits(&mutants)?;
        mutants.retain(|mutant| viable.contains(mutant.key()));

        let mut built = None;
        sift(mutants, |mutants| {
            let started = Instant::now();
            let builds = self.workers.everywhere("building the switches", |job| {
                self.build_switches(job, mutants)
            })?;
            let mut runs = Vec::new();
            for (build, run) in builds {
                if let Build::Failed(_) = build {
                    return Ok(build);
                }
                runs.push(run);
            }
            if !mutants.is_empty() {
                built = Some(Built {
                    mutants: mutants.to_vec(),
                    run: runs.swap_remove(0),
                    time: started.elapsed(),
                });
            }
            Ok(Build::Passed)
        })?;
        Ok(built)
    }

    /// Returns the keys of the mutants that build as real edits. A lint may reject an edit whose
    /// switch builds.
    fn viable_as_real_edits<'m>(&self, mutants: &[&'m Mutant]) -> Result<HashSet<&'m str>> {
        // Mutants that drop a type are built apart. Another edit could take away the use that needs it, and so let them build.
        let (untyped, typed): (Vec<&Mutant>, Vec<_>) = mutants
            .iter()
            .partition(|mutant| mutant.operator().drops_type());
        let rounds = [combine::rounds(&untyped), combine::rounds(&typed)].concat();

        let workers = self.workers;
        let built = workers.each(
            "building mutants together",
            workers.jobs(),
            &rounds,
            |job, round| sift(round.clone(), |round| self.build_real_edits(job, round)),
        )?;
        Ok(built.into_iter().flatten().map(Mutant::key).collect())
    }

    /// Reads what the switches in a job's worktree have logged so far.
    fn recording(&self, job: usize) -> SwitchLog {
        let folder = &self.folders[job];
        SwitchLog::read(&read_leniently(&folder.join("log")), |name| {
            fs::read(folder.join("environments").join(name)).ok()
        })
    }

    /// Writes the mutants' switches into a worktree and builds it. The switches stay there.
    fn build_switches<'m>(&self, job: usize, mutants: &[&'m Mutant]) -> Result<(Build<'m>, Run)> {
        let mut worktree = self.workers.worktree(job);
        let folder = &self.folders[job];
        worktree.reset()?;
        for (path, content) in &self.placebos {
            worktree.write(path, content)?;
        }

        let mut places = Vec::new();
        for (path, in_file) in combine::by_file(mutants) {
            let mut owners = Vec::new();
            let mut switches = Vec::new();
            for mutant in &in_file {
                for switch in self.toolchain.switches(mutant, self.number(mutant), folder) {
                    owners.push(*mutant);
                    switches.push(switch);
                }
            }
            let switches: Vec<&Switch> = switches.iter().collect();
            let switched = with_switches(&in_file[0].source.bytes, &switches);
            let content = self
                .toolchain
                .with_driver(in_file[0], &switched.bytes, folder);
            worktree.write(path, &content)?;
            places.extend(owners.into_iter().zip(switched.lines));
        }
        worktree.date_edits_now()?;

        let flags = [
            self.toolchain.building_flags(&self.recognised.runner),
            self.toolchain.switched_flags(),
        ]
        .concat();
        let run = self
            .recognised
            .with_flags(&worktree, &flags)
            .run(&worktree, self.workers.control_limits())?;
        Ok((Build::read(&run, &places), run))
    }

    /// Builds the real edits of mutants that share no line, all at once.
    fn build_real_edits<'m>(&self, job: usize, round: &[&'m Mutant]) -> Result<Build<'m>> {
        let workers = self.workers;
        workers.worktree(job).reset()?;
        let flags = self.toolchain.building_flags(&self.recognised.runner);
        let building = self.recognised.with_flags(&workers.worktree(job), flags);
        let edits = combine::applied_together(round);
        let run = workers.attempt_with(Some(&building), job, &edits, workers.control_limits())?;
        let places: Vec<_> = round
            .iter()
            .map(|mutant| (*mutant, mutant.line()..=mutant.line()))
            .collect();
        Ok(Build::read(&run, &places))
    }

    /// Returns a run that rejects the mutant. The test binaries that reach it are run directly, and
    /// the runner itself only where those cannot tell.
    fn find_rejection(
        &self,
        job: usize,
        mutant: &Mutant,
        recording: &SwitchLog,
        limits: Limits,
    ) -> Result<Option<Run>> {
        let number = self.number(mutant);
        let switch_on = format!("{number} {}", recording.read_limit(number));
        for direct in recording.commands(number) {
            // These tests fail when run directly even with the switch off, so only the runner can judge.
            let Some(usual) = self.time_to_pass(job, &direct, limits)? else {
                return self.rejection_with_switch(job, &switch_on, None, limits);
            };
            let limits = Limits {
                time: (MIN_TIME + usual * TIME_FACTOR).min(limits.time),
                ..limits
            };
            if let Some(run) = self.rejection_with_switch(job, &switch_on, Some(direct), limits)? {
                return Ok(Some(run));
            }
        }

        // Only cargo knows a doc-test's name, and whether it is meant to panic. So one that fails is left to the runner.
        let mut needs_runner = recording.needs_runner(number);
        for direct in recording.doc_tests(number) {
            if needs_runner {
                break;
            }
            needs_runner = self.time_to_pass(job, &direct, limits)?.is_none()
                || self
                    .rejection_with_switch(job, &switch_on, Some(direct), limits)?
                    .is_some();
        }
        if !needs_runner {
            return Ok(None);
        }
        self.rejection_with_switch(job, &switch_on, None, limits)
    }

    /// Runs tests with one switch on, and returns the run if it failed.
    ///
    /// `switch_on` is what the driver reads: the switch's number, and how many reads of it mean an
    /// endless loop.
    fn rejection_with_switch(
        &self,
        job: usize,
        switch_on: &str,
        direct: Option<QuickCommand>,
        limits: Limits,
    ) -> Result<Option<Run>> {
        let file = self.folders[job].join("on");
        fs::write(&file, switch_on)?;
        let run = self.run_tests(job, direct, limits);
        fs::remove_file(&file)?;
        let run = run?;
        Ok(if run.accepted() { None } else { Some(run) })
    }

    /// Returns how long a command for a test binary takes with every switch off, or `None` if it
    /// fails. The answer is remembered.
    fn time_to_pass(
        &self,
        job: usize,
        direct: &QuickCommand,
        limits: Limits,
    ) -> Result<Option<Duration>> {
        let key = direct.command.to_string();
        if let Some(time) = self.passing.lock().get(&key) {
            return Ok(*time);
        }
        let run = self.run_tests(job, Some(direct.clone()), limits)?;
        let time = if run.accepted() {
            Some(run.finished.elapsed)
        } else {
            None
        };
        // If another job has found out in the meantime, its answer stands.
        Ok(*self.passing.lock().entry(key).or_insert(time))
    }

    /// Runs `direct`, or else the runner itself, on the switched code. The switches stay in the
    /// worktree.
    fn run_tests(&self, job: usize, direct: Option<QuickCommand>, limits: Limits) -> Result<Run> {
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
        worktree.undo_commands()?;
        Ok(run)
    }
}
