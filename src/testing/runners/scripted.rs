//! Shortcuts for testing each mutant as a real edit.
//!
//! One run with tripwires shows which lines the tests reach. Each mutant on such a line is then
//! tried on the test files most likely to catch it, and after that on the whole suite, up to the
//! first failure.
//!
//! A *mutant* is a small planted bug, and its *real edit* is that bug written into the file. A
//! *tripwire* is an edit that only leaves a *marker* file when its line runs. The *verifier* is the
//! user's own test command.

use anyhow::Result;

use super::likely::Likely;
use super::recognise::RecognisedCommand;
use super::{Classify, QuickRuns, TestRunner};
use crate::mutate::Mutant;
use crate::results::canary::Shortcut;
use crate::testing::command::{QuickCommand, Run};
use crate::testing::tripwires::Markers;
use crate::testing::workers::{Edit, Workers, real_edit};

/// A well-known runner that is started afresh for each mutant.
pub struct Scripted(pub RecognisedCommand);

impl Scripted {
    /// Returns the ways in which the command that we run differs from the verifier's own.
    fn command_shortcuts(&self) -> Vec<Shortcut> {
        let mut shortcuts = Vec::new();
        if self.0.is_package_script() {
            shortcuts.push(Shortcut::DirectScript);
        }
        if self.0.runner.stop_flag.is_some() {
            shortcuts.push(Shortcut::FirstFailure);
        }
        shortcuts
    }
}

impl TestRunner for Scripted {
    fn run_quickly<'m>(
        &self,
        workers: &mut Workers,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<QuickRuns<'m>> {
        let commands: Vec<QuickCommand> = (0..workers.jobs())
            .map(|job| self.0.whole_suite(&workers.worktree(job)))
            .collect();
        // Without its package manager the command is not quite the verifier, so its answers need more checking.
        let skips_package_manager = self.0.is_package_script();
        let markers = find_reached_lines(workers, &commands[0], mutants)?;
        if markers.is_none() && !run_alone(workers, &commands[0], &[])?.accepted() {
            let why = "the unchanged code was rejected with it";
            return Ok(QuickRuns::dropping(self.command_shortcuts(), why));
        }
        workers.fail_fast_command = if skips_package_manager {
            None
        } else {
            Some(commands[0].clone())
        };
        let workers = &*workers;

        let mut likely = Likely::new(&self.0);
        let mut runs = QuickRuns {
            used: self.command_shortcuts(),
            ..QuickRuns::default()
        };
        let reached = if let Some(markers) = markers {
            sort_by_reach(mutants, markers, &mut runs, &mut likely)
        } else {
            runs.dropped.push((
                Shortcut::UnreachedSites,
                "the instrumented code was rejected",
            ));
            mutants.to_vec()
        };

        let limits = workers.mutant_limits();
        let verdicts = workers.each("mutants", workers.jobs(), &reached, |job, mutant| {
            let run = match likely.find_rejection(workers, job, mutant)? {
                Some(run) => run,
                None => {
                    workers.attempt_with(Some(&commands[job]), job, &[real_edit(mutant)], limits)?
                }
            };
            if run.accepted() && skips_package_manager {
                return Ok(None);
            }
            classify(workers, mutant, &run).map(Some)
        })?;
        if likely.has_caught() {
            runs.used.push(Shortcut::LikelyTests);
        }
        runs.add(&reached, verdicts);

        if skips_package_manager {
            let all_repeated = runs.repeat_catches(workers, &reached, |mutant| {
                Ok(!run_alone(workers, &commands[0], &[real_edit(mutant)])?.accepted())
            })?;
            if !all_repeated {
                return Ok(QuickRuns::dropping(
                    [Shortcut::DirectScript],
                    "a catch did not repeat",
                ));
            }
        }
        Ok(runs)
    }
}

/// Runs a command on these edits in the first worktree (a copy of the project), with nothing beside
/// it and time to spare.
fn run_alone(workers: &Workers, command: &QuickCommand, edits: &[Edit]) -> Result<Run> {
    workers.attempt_with(Some(command), 0, edits, workers.patient_limits())
}

/// Runs the tests with a tripwire at each mutant's line, and returns the markers. Returns `None`
/// unless all tests passed.
fn find_reached_lines(
    workers: &Workers,
    command: &QuickCommand,
    mutants: &[&Mutant],
) -> Result<Option<Markers>> {
    let marked = workers.once("finding what is run", || {
        workers.mark(mutants, |edits| run_alone(workers, command, edits))
    })?;
    Ok(marked
        .filter(|marked| marked.run.accepted() && workers.has_run_everything(&marked.run))
        .map(|marked| marked.markers))
}

/// Returns the mutants whose lines are run, and tells `likely` which test files run them. The
/// others go into `runs`.
fn sort_by_reach<'m>(
    mutants: &[&'m Mutant],
    markers: Markers,
    runs: &mut QuickRuns<'m>,
    likely: &mut Likely,
) -> Vec<&'m Mutant> {
    let mut reached = Vec::new();
    for (mutant, marker) in mutants.iter().zip(markers) {
        runs.note_reach(mutant, marker.is_some());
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
