//! Tests many mutants in one start of pytest or a JavaScript runner.
//!
//! Every mutant is written into the code behind a numbered switch. Our driver, inside the runner,
//! turns on one switch at a time and logs what the tests do. It only ever finds catches: what it
//! does not catch is still tried as a real edit.
//!
//! A *mutant* is a small planted bug, and its *real edit* is that bug written into the file with no
//! switch. A *catch* is a mutant that a test fails on. A *job* is the number of one worktree, a
//! throwaway copy of the project.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use serde::Deserialize;

use super::known::Family;
use super::recognise::RecognisedCommand;
use super::{Classify, QuickRuns, TestRunner, drivers};
use crate::config::text::read_leniently;
use crate::host::process::Limits;
use crate::mutate::switches::{Switch, with_switches};
use crate::mutate::{Mutant, Source, layout, probes};
use crate::results::canary::Shortcut;
use crate::results::mutant::Status;
use crate::testing::command::Run;
use crate::testing::outcomes::Test;
use crate::testing::verdict::Verdict;
use crate::testing::workers::{Edit, Workers, real_edit};

const MUTANT_BLOCKED: &str = "the sandbox stopped a mutant in it";
/// From this many test files on, it pays to try vitest without a process for each.
const MANY_FILES: usize = 8;

/// A well-known runner that is started once for all of the mutants.
pub struct Warm(pub RecognisedCommand);

/// One line of the drivers' log. The numbers are those of switches.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    /// The switches that were read during a test.
    reached: Vec<usize>,
    /// The switches that were read where the driver cannot try them, as on import or in a test that
    /// does not repeat.
    open: Vec<usize>,
    /// A test sat idle with this switch on, and was cut short.
    waited: Option<usize>,
    /// `test` failed with this switch on.
    caught: Option<usize>,
    test: String,
    /// The test file that the line is about, for a runner that has a process for each.
    file: Option<String>,
    /// Whether the catch was an endless loop.
    endless: bool,
}

/// What the drivers found, by the number of the switch.
#[derive(Default)]
struct Findings {
    /// The switches that anything read.
    read: HashSet<usize>,
    /// The test files in which the mutant is still to be tried. `None` stands for all of them.
    open: HashMap<usize, BTreeSet<Option<String>>>,
    waited: HashSet<usize>,
    catches: HashMap<usize, Verdict>,
}

/// The switches to put into the code.
struct Plan<'m> {
    /// The mutants that have a switch, in the order of the code. A mutant's index is the number of
    /// its switch.
    mutants: Vec<&'m Mutant>,
    /// For each mutant, the switch that is read exactly when its edited code runs.
    probes: Vec<usize>,
    /// The mutants' files with all of the switches in.
    edits: Vec<Edit>,
}

/// What real edits showed about a mutant that the driver could not try.
enum FreshRun {
    Accepted,
    Rejected(Verdict),
    /// The mutant is left to an ordinary run.
    Undecided,
}

/// Returns the file that a switch creates when it is read in a process without a driver, such as
/// one that a test starts.
fn marker(folder: &str, number: usize) -> String {
    format!("{folder}/elsewhere-{number}")
}

impl<'m> Plan<'m> {
    /// Gives a switch to each mutant that can have one. `folder` is where the switches leave their
    /// markers.
    fn new(mutants: &[&'m Mutant], folder: &str) -> Self {
        let mut sorted = mutants.to_vec();
        sorted.sort_by_key(|mutant| (&mutant.source.path, mutant.line()));

        let mut mutants = Vec::new();
        let mut switches = Vec::new();
        for mutant in sorted {
            let number = switches.len();
            if let Some(switch) = mutant.script_switch(number, &marker(folder, number)) {
                mutants.push(mutant);
                switches.push((mutant, switch));
            }
        }

        // A mutant's own switch may be read though its edited code does not run. It then gets a second that only records.
        let mut probes = Vec::new();
        for (mutant_number, mutant) in mutants.iter().enumerate() {
            let number = switches.len();
            if let Some(probe) = mutant.script_probe(number, &marker(folder, number)) {
                probes.push(number);
                switches.push((*mutant, probe));
            } else {
                probes.push(mutant_number);
            }
        }

        Self {
            edits: switched_files(&switches),
            mutants,
            probes,
        }
    }
}

/// Returns the edits that put these switches into their mutants' files.
fn switched_files(switches: &[(&Mutant, Switch)]) -> Vec<Edit> {
    let mut files: BTreeMap<&str, (&Source, Vec<&Switch>)> = BTreeMap::new();
    for (mutant, switch) in switches {
        let source = &mutant.source;
        let (_, in_file) = files.entry(&source.path).or_insert((source, Vec::new()));
        in_file.push(switch);
    }

    let mut edits = Vec::new();
    for (path, (source, in_file)) in files {
        let switched = with_switches(&source.bytes, &in_file);
        // With the layout spoilt, a test that looks for the original text fails now, and not later on a real edit.
        let spoilt = layout::respaced(source.language, &switched.bytes, |line| {
            String::from_utf8_lossy(line).contains("firedrillSwitch")
        });
        edits.push((path.to_owned(), spoilt));
    }
    edits
}

impl Findings {
    /// Reads the drivers' log, and the markers that processes without a driver left in `folder`.
    fn read(log: &str, plan: &Plan, folder: &str) -> Self {
        let mut findings = Self::default();
        for record in log.lines().flat_map(serde_json::from_str) {
            findings.add(record);
        }
        for number in (0..plan.mutants.len()).chain(plan.probes.iter().copied()) {
            if Path::new(&marker(folder, number)).exists() {
                findings.read.insert(number);
                findings.open.entry(number).or_default().insert(None);
                // That process ran the unchanged code, and a test may have failed only for the difference.
                findings.catches.remove(&number);
            }
        }
        findings
    }

    /// Merges one line of the drivers' log into the findings.
    fn add(&mut self, record: Record) {
        self.read.extend(record.reached.iter().chain(&record.open));
        self.waited.extend(record.waited);
        for number in record.open {
            self.open
                .entry(number)
                .or_default()
                .insert(record.file.clone());
        }
        if let Some(number) = record.caught {
            let mut verdict = if record.endless {
                Verdict::endless()
            } else {
                Verdict::new(Status::Caught, "rejected")
            };
            verdict.killing_test = Some(Test {
                name: record.test,
                file: record.file,
            });
            self.catches.insert(number, verdict);
        }
    }

    /// Files each mutant in `runs` by what was found. Returns those still to be tried in a fresh
    /// process, with their test files.
    fn sort_into<'m>(
        mut self,
        plan: &Plan<'m>,
        runs: &mut QuickRuns<'m>,
    ) -> Vec<(&'m Mutant, Vec<String>)> {
        let mut open = Vec::new();
        for (number, mutant) in plan.mutants.iter().copied().enumerate() {
            if let Some(verdict) = self.catches.remove(&number) {
                runs.verdicts.insert(mutant.key().to_owned(), verdict);
                continue;
            }
            // Unless every test ran, the lack of a catch shows nothing.
            if !runs.passed_whole_suite {
                continue;
            }
            runs.note_reach(mutant, self.read.contains(&plan.probes[number]));
            if self.waited.contains(&number) {
                runs.waiting.push(mutant);
            } else if let Some(files) = self.open.remove(&number) {
                // A mutant that needs all of the files is left to an ordinary run.
                let files: Option<Vec<String>> = files.into_iter().collect();
                if let Some(files) = files {
                    open.push((mutant, files));
                }
            } else if self.read.contains(&number) {
                runs.accepted.push(mutant);
            } else {
                runs.unreached.push(mutant);
            }
        }
        open
    }
}

impl TestRunner for Warm {
    fn run_quickly<'m>(
        &self,
        workers: &mut Workers,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<QuickRuns<'m>> {
        let folder = tempfile::tempdir_in(&workers.worktree(0).private)?;
        let folder = &*folder.path().to_string_lossy();
        let plan = Plan::new(mutants, folder);
        if plan.mutants.is_empty() || !probes::is_valid_marker_path(folder) {
            return Ok(QuickRuns::default());
        }

        let starts = self.run_drivers(workers, &plan, folder)?;
        // The log does not say which mutant the sandbox stopped, so none of its catches can be trusted.
        if starts
            .iter()
            .any(|run| !workers.calibration.newly_blocked(run).is_empty())
        {
            return Ok(QuickRuns::dropping([Shortcut::WarmRunner], MUTANT_BLOCKED));
        }

        let has_passed = starts.iter().all(Run::accepted);
        let log = read_leniently(&Path::new(folder).join("log"));
        let mut runs = QuickRuns {
            // An empty log means that the driver was never loaded, or that no switch was read.
            passed_whole_suite: has_passed && !log.is_empty(),
            ..QuickRuns::default()
        };
        let open = Findings::read(&log, &plan, folder).sort_into(&plan, &mut runs);
        // The drivers repeat each catch themselves before they log it.
        runs.repeated = super::share_of_repeats(runs.verdicts.len());
        if runs.passed_whole_suite || !runs.verdicts.is_empty() {
            runs.used.push(Shortcut::WarmRunner);
            self.speed_up_real_edits(workers);
        }
        if !has_passed {
            runs.dropped
                .push((Shortcut::WarmRunner, super::SWITCHES_FAILED));
        }

        self.try_afresh(workers, &open, classify, &mut runs)?;
        Ok(runs)
    }
}

impl Warm {
    /// Starts the runner with its driver once in each job, or only once if it is parallel itself. A
    /// run is accepted if every test passed with the switches off.
    fn run_drivers(&self, workers: &Workers, plan: &Plan, folder: &str) -> Result<Vec<Run>> {
        drivers::install(Path::new(folder))?;
        let jobs = if self.0.runner.family.is_parallel() {
            1
        } else {
            workers.jobs()
        };
        // A mutant runs only the tests that reach it, so a fifth of the suite's time is allowed for each.
        let time_per_mutant = (workers.usual_time() / 5).max(Duration::from_secs(1));
        let patient = workers.patient_limits();
        let limits = Limits {
            time: patient.time + time_per_mutant * plan.mutants.len() as u32,
            memory: patient.memory * 2,
            ..patient
        };

        let job_numbers: Vec<usize> = (0..jobs).collect();
        let label = "mutants, in one start of the runner";
        workers.each(label, jobs, &job_numbers, |_, job| {
            let worktree = workers.worktree(*job);
            let mut quick = drivers::command(&self.0, &worktree, folder, limits)?;
            let settings = [
                ("FIREDRILL_WARM", folder.to_owned()),
                ("FIREDRILL_MUTANTS", plan.mutants.len().to_string()),
                ("FIREDRILL_SHARE", format!("{job}/{jobs}")),
                ("FIREDRILL_ROOT", worktree.root.display().to_string()),
            ];
            for (name, value) in settings {
                quick.call.variables.push((name.to_owned(), value.into()));
            }
            quick.call.needs.shared_folder = Some(folder.into());
            // The attempt locks the worktree again.
            drop(worktree);
            workers.attempt_with(Some(&quick), *job, &plan.edits, limits)
        })
    }

    /// Tells the workers how to run a single test and, for pytest, how to stop at the first
    /// failure.
    fn speed_up_real_edits(&self, workers: &mut Workers) {
        let recognised = self.0.clone();
        let is_pytest = recognised.runner.family == Family::Pytest;
        let stopping = if is_pytest {
            Some(recognised.whole_suite(&workers.worktree(0)))
        } else {
            None
        };
        workers.fail_fast_command = stopping;
        workers.picking = Some(Box::new(move |worktree, test| {
            // pytest can pick one test by its name. The JavaScript runners are given its file.
            let selection = if is_pytest {
                &test.name
            } else {
                test.file.as_ref()?
            };
            recognised.only_tests(worktree, &[selection])
        }));
    }

    /// Tries real edits on the test files in which a driver could not try a mutant, and adds the
    /// answers to `runs`.
    fn try_afresh<'m>(
        &self,
        workers: &Workers,
        open: &[(&'m Mutant, Vec<String>)],
        classify: Classify,
        runs: &mut QuickRuns<'m>,
    ) -> Result<()> {
        let fresh = FreshRunner {
            recognised: &self.0,
            workers,
            passing: Mutex::default(),
        };
        let label = "mutants that need a fresh process";
        let answers = workers.each(label, workers.jobs(), open, |job, (mutant, files)| {
            let files: Vec<&str> = files.iter().map(String::as_str).collect();
            fresh.try_mutant(job, mutant, &files, classify)
        })?;
        for ((mutant, _), answer) in open.iter().zip(answers) {
            match answer {
                FreshRun::Accepted => runs.accepted.push(mutant),
                FreshRun::Rejected(verdict) => {
                    runs.verdicts.insert(mutant.key().to_owned(), verdict);
                }
                FreshRun::Undecided => {}
            }
        }
        Ok(())
    }
}

/// Runs a few test files at a time on real edits, each time in a new process.
struct FreshRunner<'a> {
    recognised: &'a RecognisedCommand,
    workers: &'a Workers<'a>,
    /// Whether test files pass by themselves on the unchanged code, by their paths joined with line
    /// breaks.
    passing: Mutex<HashMap<String, bool>>,
}

impl FreshRunner<'_> {
    /// Runs these test files on a mutant. A failure counts only if its file passes by itself on the
    /// unchanged code.
    fn try_mutant(
        &self,
        job: usize,
        mutant: &Mutant,
        files: &[&str],
        classify: Classify,
    ) -> Result<FreshRun> {
        if self.passes_in_one_process(job, mutant, files)? {
            return Ok(FreshRun::Accepted);
        }
        let Some(run) = self.run_files(job, files, &[real_edit(mutant)])? else {
            return Ok(FreshRun::Undecided);
        };
        let Some(failed) = run.outcomes.failed.first() else {
            return Ok(if run.accepted() {
                FreshRun::Accepted
            } else {
                FreshRun::Undecided
            });
        };

        let failed_in = failed.file.as_ref().unwrap_or(&failed.name);
        let failing_files = match files.iter().find(|file| failed_in.ends_with(**file)) {
            Some(file) => std::slice::from_ref(file),
            None => files,
        };
        if !self.pass_unchanged(job, failing_files)? {
            return Ok(FreshRun::Undecided);
        }
        Ok(FreshRun::Rejected(classify(self.workers, mutant, &run)?))
    }

    /// Whether vitest accepts the mutant with all of these files in one process.
    ///
    /// Most of its time can go to starting a process for each file. But files may disturb each
    /// other, so a failure shows nothing.
    fn passes_in_one_process(&self, job: usize, mutant: &Mutant, files: &[&str]) -> Result<bool> {
        if self.recognised.runner.family != Family::Vitest || files.len() < MANY_FILES {
            return Ok(false);
        }
        let workers = self.workers;
        let Some(mut command) = self.recognised.only_tests(&workers.worktree(job), files) else {
            return Ok(false);
        };
        command.call.arguments.push("--no-isolate".to_owned());
        let run = workers.attempt_with(
            Some(&command),
            job,
            &[real_edit(mutant)],
            workers.hasty_limits(),
        )?;
        Ok(run.accepted())
    }

    /// Whether these test files pass by themselves on the unchanged code. The answer is remembered.
    fn pass_unchanged(&self, job: usize, files: &[&str]) -> Result<bool> {
        let key = files.join("\n");
        if let Some(passes) = self.passing.lock().get(&key) {
            return Ok(*passes);
        }
        let passes = self
            .run_files(job, files, &[])?
            .is_some_and(|run| run.accepted());
        self.passing.lock().insert(key, passes);
        Ok(passes)
    }

    /// Runs only these test files. Returns `None` if the runner cannot be told to.
    fn run_files(&self, job: usize, files: &[&str], edits: &[Edit]) -> Result<Option<Run>> {
        let workers = self.workers;
        let Some(command) = self.recognised.only_tests(&workers.worktree(job), files) else {
            return Ok(None);
        };
        workers
            .attempt_with(Some(&command), job, edits, workers.mutant_limits())
            .map(Some)
    }
}
