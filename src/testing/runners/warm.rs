//! For pytest and the JavaScript runners: one start, with every mutant behind a switch, in which a driver tries them.
//!
//! A driver only ever finds catches. What it does not catch still goes to the verifier, as a real edit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;

use super::known::Family;
use super::recognise::Recognised;
use super::{Classify, QuickRuns, TestRunner, drivers};
use crate::config::text::read_leniently;
use crate::host::process::Limits;
use crate::mutate::switches::{Switch, with_switches};
use crate::mutate::{Mutant, Source, layout, probes};
use crate::results::canary::Shortcut;
use crate::results::mutant::{Reach, Status};
use crate::testing::command::Run;
use crate::testing::outcomes::Test;
use crate::testing::verdict::Verdict;
use crate::testing::workers::{Edit, Workers, edit};

const MUTANT_BLOCKED: &str = "the sandbox stopped a mutant in it";
const MANY_FILES: usize = 8;

pub struct Warm(pub Recognised);

/// One line of the drivers' log. The numbers are those of switches.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    /// Read during a test.
    reached: Vec<usize>,
    /// Read where the driver cannot try them, as on import or in a test that does not repeat.
    open: Vec<usize>,
    /// A test waited with this one on.
    waited: Option<usize>,
    caught: Option<usize>,
    test: String,
    file: Option<String>,
    endless: bool,
}

/// What the drivers found, by the number of the switch.
#[derive(Default)]
struct Findings {
    read: HashSet<usize>,
    /// The files of tests in which it is still to be tried. `None` stands for all of them.
    open: HashMap<usize, BTreeSet<Option<String>>>,
    waited: HashSet<usize>,
    catches: HashMap<usize, Verdict>,
}

/// The mutants that have a switch, in the order of the code, and their files with all of the switches in.
struct Plan<'m> {
    mutants: Vec<&'m Mutant>,
    /// For each mutant, the switch that is read exactly when its edited code runs.
    probes: Vec<usize>,
    edits: Vec<Edit>,
}

fn marker(folder: &str, number: usize) -> String {
    format!("{folder}/elsewhere-{number}")
}

impl<'m> Plan<'m> {
    fn new(mutants: &[&'m Mutant], folder: &str) -> Self {
        let mut sorted = mutants.to_vec();
        sorted.sort_by_key(|mutant| (&mutant.source.path, mutant.line()));
        let (mut mutants, mut switches) = (Vec::new(), Vec::new());
        for mutant in sorted {
            if let Some(switch) =
                mutant.script_switch(mutants.len(), &marker(folder, mutants.len()))
            {
                mutants.push(mutant);
                switches.push((mutant, switch));
            }
        }
        let mut probes = Vec::new();
        for (own, mutant) in mutants.iter().enumerate() {
            let probe = mutant.script_probe(switches.len(), &marker(folder, switches.len()));
            probes.push(if probe.is_some() { switches.len() } else { own });
            switches.extend(probe.map(|probe| (*mutant, probe)));
        }
        let mut files: BTreeMap<&str, (&Source, Vec<&Switch>)> = BTreeMap::new();
        for (mutant, switch) in &switches {
            files
                .entry(&mutant.source.path)
                .or_insert((&mutant.source, Vec::new()))
                .1
                .push(switch);
        }
        // With the layout spoilt, a test that looks for the original text fails now, and not later on a real edit.
        let has_switch = |line: &[u8]| String::from_utf8_lossy(line).contains("firedrillSwitch");
        let edits = files.into_iter().map(|(path, (source, own))| {
            (
                path.to_owned(),
                layout::respaced(
                    source.language,
                    &with_switches(&source.bytes, &own).bytes,
                    has_switch,
                ),
            )
        });
        Self {
            edits: edits.collect(),
            mutants,
            probes,
        }
    }
}

impl Findings {
    /// `is_elsewhere` says whether a process without a driver has read a switch.
    fn read(log: &str, plan: &Plan, is_elsewhere: impl Fn(usize) -> bool) -> Self {
        let mut findings = Self::default();
        for Record {
            reached,
            open,
            waited,
            caught,
            test,
            file,
            endless,
        } in log.lines().flat_map(serde_json::from_str)
        {
            findings.read.extend(reached.iter().chain(&open));
            findings.waited.extend(waited);
            for number in open {
                findings
                    .open
                    .entry(number)
                    .or_default()
                    .insert(file.clone());
            }
            let killing_test = Some(Test { name: test, file });
            let verdict = Verdict {
                killing_test,
                ..if endless {
                    Verdict::endless()
                } else {
                    Verdict::new(Status::Caught, "rejected")
                }
            };
            findings
                .catches
                .extend(caught.map(|number| (number, verdict)));
        }
        for number in (0..plan.mutants.len())
            .chain(plan.probes.clone())
            .filter(|number| is_elsewhere(*number))
        {
            findings.read.insert(number);
            findings.open.entry(number).or_default().insert(None);
            // That process ran the unchanged code, and a test may have failed only for the difference.
            findings.catches.remove(&number);
        }
        findings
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
        if plan.mutants.is_empty() || !probes::can_mark(folder) {
            return Ok(QuickRuns::default());
        }
        let starts = self.start(workers, &plan, folder)?;
        // The log does not say which mutant the sandbox stopped, so none of its catches can be trusted.
        if starts
            .iter()
            .any(|run| !workers.calibration.newly_blocked(run).is_empty())
        {
            return Ok(QuickRuns {
                dropped: vec![(Shortcut::WarmRunner, MUTANT_BLOCKED)],
                ..QuickRuns::default()
            });
        }
        let has_passed = starts.iter().all(Run::accepted);
        let log = read_leniently(&Path::new(folder).join("log"));
        let mut findings = Findings::read(&log, &plan, |number| {
            Path::new(&marker(folder, number)).exists()
        });
        let mut runs = QuickRuns {
            is_whole: has_passed && !log.is_empty(),
            ..QuickRuns::default()
        };
        let mut open = Vec::new();
        for (number, mutant) in plan.mutants.iter().copied().enumerate() {
            if let Some(verdict) = findings.catches.remove(&number) {
                runs.verdicts.insert(mutant.key().to_owned(), verdict);
            } else if runs.is_whole {
                let is_reached = findings.read.contains(&plan.probes[number]);
                runs.reached(
                    mutant,
                    if is_reached {
                        Reach::RunButNotChecked
                    } else {
                        Reach::NeverReached
                    },
                );
                match findings.open.remove(&number) {
                    _ if findings.waited.contains(&number) => runs.waiting.push(mutant),
                    Some(files) => open.extend(
                        Option::<Vec<String>>::from_iter(files).map(|files| (mutant, files)),
                    ),
                    None if findings.read.contains(&number) => runs.accepted.push(mutant),
                    None => runs.unreached.push(mutant),
                }
            }
        }
        runs.repeated = super::share_of_repeats(runs.verdicts.len());
        if runs.is_whole || !runs.verdicts.is_empty() {
            runs.used.push(Shortcut::WarmRunner);
            self.equip(workers);
        }
        runs.dropped
            .extend((!has_passed).then_some((Shortcut::WarmRunner, super::SWITCHES_FAILED)));
        self.try_afresh(workers, &open, classify, &mut runs)?;
        Ok(runs)
    }
}

impl Warm {
    /// Runs the drivers. A run is accepted if every test passed with the switches off.
    fn start(&self, workers: &Workers, plan: &Plan, folder: &str) -> Result<Vec<Run>> {
        drivers::install(Path::new(folder))?;
        let jobs = if self.0.runner.family.is_parallel() {
            1
        } else {
            workers.jobs()
        };
        let each = (workers.usual_time() / 5).max(Duration::from_secs(1));
        let patient = workers.patient_limits();
        let limits = Limits {
            time: patient.time + each * plan.mutants.len() as u32,
            memory: patient.memory * 2,
            ..patient
        };
        workers.each(
            "mutants, in one start of the runner",
            jobs,
            &Vec::from_iter(0..jobs),
            |_, job| {
                let worktree = workers.worktree(*job);
                let mut quick = drivers::command(&self.0, &worktree, folder, limits)?;
                let settings = [
                    ("WARM", folder.to_owned()),
                    ("MUTANTS", plan.mutants.len().to_string()),
                    ("SHARE", format!("{job}/{jobs}")),
                    ("ROOT", worktree.root.display().to_string()),
                ];
                quick.call.variables.extend(
                    settings.map(|(name, value)| (format!("FIREDRILL_{name}"), value.into())),
                );
                quick.call.needs.shared_folder = Some(folder.into());
                drop(worktree);
                workers.attempt_with(Some(&quick), *job, &plan.edits, limits)
            },
        )
    }

    /// Makes the runs of real edits that follow quicker.
    fn equip(&self, workers: &mut Workers) {
        let (recognised, is_pytest) = (self.0.clone(), self.0.runner.family == Family::Pytest);
        let stopping = is_pytest.then(|| recognised.whole(&workers.worktree(0)));
        workers.stopping = stopping;
        workers.picking = Some(Box::new(move |worktree, test| {
            recognised.only(
                worktree,
                &[if is_pytest {
                    &test.name
                } else {
                    test.file.as_ref()?
                }],
            )
        }));
    }

    /// Most of vitest's time can go to starting a process for each file. A failure without that shows nothing.
    fn passes_in_one_process(
        &self,
        workers: &Workers,
        job: usize,
        mutant: &Mutant,
        files: &[&str],
    ) -> Result<bool> {
        let only = self.0.only(&workers.worktree(job), files);
        let Some(mut only) =
            only.filter(|_| self.0.runner.family == Family::Vitest && files.len() >= MANY_FILES)
        else {
            return Ok(false);
        };
        only.call.arguments.push("--no-isolate".to_owned());
        Ok(workers
            .attempt_with(Some(&only), job, &[edit(mutant)], workers.hasty_limits())?
            .accepted())
    }

    /// Tries real edits on the files of tests in which a driver could not. A failure counts only if its file passes alone.
    fn try_afresh<'m>(
        &self,
        workers: &Workers,
        open: &[(&'m Mutant, Vec<String>)],
        classify: Classify,
        runs: &mut QuickRuns<'m>,
    ) -> Result<()> {
        let passing = Mutex::new(HashMap::new());
        let known = || passing.lock().unwrap_or_else(PoisonError::into_inner);
        let run = |job: usize, files: &[&str], edits: &[Edit]| {
            let only = self.0.only(&workers.worktree(job), files);
            only.map(|only| workers.attempt_with(Some(&only), job, edits, workers.mutant_limits()))
                .transpose()
        };
        let answers = workers.each(
            "mutants that need a fresh process",
            workers.jobs(),
            open,
            |job, (mutant, files)| {
                let files = Vec::from_iter(files.iter().map(String::as_str));
                if self.passes_in_one_process(workers, job, mutant, &files)? {
                    return Ok(Some((*mutant, None)));
                }
                let Some(tried) = run(job, &files, &[edit(mutant)])? else {
                    return Ok(None);
                };
                let Some(failed) = tried.outcomes.failed.first() else {
                    return Ok(tried.accepted().then_some((*mutant, None)));
                };
                let own = files.iter().find(|file| {
                    failed
                        .file
                        .as_ref()
                        .unwrap_or(&failed.name)
                        .ends_with(**file)
                });
                let own = own.map_or(files.clone(), |file| vec![*file]);
                let passes = known().get(&own.join("\n")).copied();
                let passes = passes.map_or_else(
                    || {
                        Ok::<_, anyhow::Error>(
                            run(job, &own, &[])?.is_some_and(|run| run.accepted()),
                        )
                    },
                    Ok,
                )?;
                known().insert(own.join("\n"), passes);
                passes
                    .then(|| Ok((*mutant, Some(classify(workers, mutant, &tried)?))))
                    .transpose()
            },
        )?;
        let (tried, verdicts): (Vec<_>, Vec<_>) = answers.into_iter().flatten().unzip();
        runs.add(&tried, verdicts);
        Ok(())
    }
}
