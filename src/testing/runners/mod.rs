//! The test runners that we know, and faster ways to run each on many mutants.
//!
//! `warm` and `compiled` put all mutants into the code at once, each behind a switch, and turn on
//! one at a time. `scripted` writes each real edit, and shortens the run. A mutant that gets no
//! verdict here is tested with the user's own command.
//!
//! A *mutant* is a small planted bug, and its *real edit* is that bug written into the file. The
//! *verifier* is the user's test command, and a *catch* is a mutant that it rejects. A *shortcut*
//! is a faster way to a verdict. A *control* is a run that checks that verdicts can be trusted, and
//! the *closing control* is the one after all mutants.

pub mod build_cache;
mod compiled;
mod drivers;
mod known;
mod likely;
mod recognise;
mod scripted;
mod warm;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::command::{QuickCommand, Run};
use super::verdict::{Verdict, repeats_due};
use super::workers::Workers;
use crate::host::process::Command;
use crate::host::worktree::Worktree;
use crate::mutate::Mutant;
use crate::results::canary::Shortcut;
use crate::results::mutant::{Reach, Status};
use known::Family;
use recognise::RecognisedCommand;

/// With fewer catches, the closing control makes all of the repeats.
const MANY_CATCHES: usize = 20;

/// Why switches were dropped, when the tests did not pass with all of them off.
const SWITCHES_FAILED: &str =
    "the tests failed, took too long or could not be kept warm with the switches in the code";

/// A faster way to test mutants with one well-known test runner.
pub trait TestRunner {
    /// Tests as many of the mutants as it can. It may also leave faster commands in `workers`, for
    /// later runs.
    fn run_quickly<'m>(
        &self,
        workers: &mut Workers,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<QuickRuns<'m>>;
}

/// Turns a finished run on a mutant into a verdict. It runs nothing itself.
pub type Classify<'a> = &'a (dyn Fn(&Workers, &Mutant, &Run) -> Result<Verdict> + Sync);

/// Returns the shortcuts for real edits, if `command` only starts a runner that has some. `root` is
/// the project's folder in the snapshot that is being tested.
pub fn recognise(command: &Command, root: PathBuf) -> Option<Box<dyn TestRunner>> {
    let recognised = RecognisedCommand::new(command, root)?;
    if recognised.runner.family == Family::Cargo {
        return None;
    }
    Some(Box::new(scripted::Scripted(recognised)))
}

/// Returns the runner that puts every mutant behind a switch, if that can be done for `command`.
pub fn recognise_warm(command: &Command, root: PathBuf) -> Option<Box<dyn TestRunner>> {
    let recognised = RecognisedCommand::new(command, root)?;
    match recognised.runner.family {
        Family::Cargo => Some(Box::new(compiled::Switched {
            recognised,
            toolchain: &compiled::Cargo,
        })),
        Family::Go => Some(Box::new(compiled::Switched {
            recognised,
            toolchain: &compiled::Go,
        })),
        Family::Other => None,
        // The flags that load our driver go at the end, where they would no longer be the runner's.
        _ if recognised.runner.words.contains(&"--".to_owned()) => None,
        _ => Some(Box::new(warm::Warm(recognised))),
    }
}

/// Returns how many worktrees (throwaway copies of the project) are of use, given how many the user
/// asked for.
pub fn useful_jobs(command: &Command, root: PathBuf, asked: Option<usize>, cores: usize) -> usize {
    match RecognisedCommand::new(command, root).map(|recognised| recognised.runner.family) {
        // A runner that starts a process for each file keeps every core busy from one worktree.
        Some(family) if family.isolates_files() => {
            asked.filter(|asked| *asked > cores).unwrap_or(1)
        }
        Some(family) if !family.is_parallel() => asked.unwrap_or(cores),
        _ => asked.unwrap_or(1),
    }
}

/// Returns how many catches a shortcut may repeat in its own way: six in ten of those that are due.
/// The closing control repeats the rest as real edits.
fn share_of_repeats(catches: usize) -> usize {
    if catches < MANY_CATCHES {
        0
    } else {
        repeats_due(catches) * 6 / 10
    }
}

/// Returns the verifier with its flag for stopping at the first failure, if it is a runner that has
/// one.
pub fn fail_fast_command(command: &Command, worktree: &Worktree) -> Option<QuickCommand> {
    let recognised = RecognisedCommand::new(command, worktree.root.clone())?;
    if recognised.runner.stop_flag.is_none() || recognised.is_package_script() {
        return None;
    }
    Some(recognised.whole_suite(worktree))
}

/// What a runner's shortcuts found.
#[derive(Default)]
pub struct QuickRuns<'m> {
    /// By the mutant's key.
    pub verdicts: HashMap<String, Verdict>,
    /// By the mutant's key, whether the tests run its line.
    pub reaches: HashMap<String, Reach>,
    /// Mutants whose lines no test runs.
    pub unreached: Vec<&'m Mutant>,
    /// Mutants that a shortcut accepted. They count as survivors only once the verifier accepts
    /// their real edits.
    pub accepted: Vec<&'m Mutant>,
    /// Mutants under which a test sat idle, and was cut short.
    pub waiting: Vec<&'m Mutant>,
    /// How many catches were repeated alone, in the way that they were made.
    pub repeated: usize,
    /// Whether all of the tests passed on files that were rewritten throughout, which is what the
    /// placebo (an edit that only adds a comment) would show.
    pub passed_whole_suite: bool,
    pub used: Vec<Shortcut>,
    /// The shortcuts whose control failed, and how it did.
    pub dropped: Vec<(Shortcut, &'static str)>,
}

impl<'m> QuickRuns<'m> {
    /// Returns a result with no verdicts, which says that these shortcuts failed their control.
    fn dropping(shortcuts: impl IntoIterator<Item = Shortcut>, why: &'static str) -> Self {
        Self {
            dropped: shortcuts
                .into_iter()
                .map(|shortcut| (shortcut, why))
                .collect(),
            ..Self::default()
        }
    }

    /// Notes whether the tests run a mutant's line.
    fn note_reach(&mut self, mutant: &Mutant, is_run: bool) {
        let reach = if is_run {
            Reach::RunButNotChecked
        } else {
            Reach::NeverReached
        };
        self.reaches.insert(mutant.key().to_owned(), reach);
    }

    /// Adds one answer for each mutant that was tried: its verdict, or `None` if it was accepted.
    fn add(&mut self, tried: &[&'m Mutant], verdicts: Vec<Option<Verdict>>) {
        for (mutant, verdict) in tried.iter().zip(verdicts) {
            if let Some(verdict) = verdict {
                self.verdicts.insert(mutant.key().to_owned(), verdict);
            } else {
                self.accepted.push(mutant);
            }
        }
    }

    /// Repeats the shortcut's share of the catches, one at a time and the latest first. Returns
    /// whether all were rejected again.
    fn repeat_catches(
        &mut self,
        workers: &Workers,
        tried: &[&Mutant],
        is_rejected: impl Fn(&Mutant) -> Result<bool> + Sync,
    ) -> Result<bool> {
        let mut catches: Vec<&Mutant> = tried.iter().rev().copied().collect();
        catches.retain(|mutant| {
            self.verdicts
                .get(mutant.key())
                .is_some_and(|verdict| verdict.status == Status::Caught)
        });
        catches.truncate(share_of_repeats(catches.len()));
        self.repeated = catches.len();

        let rejected = workers.each("repeating catches", 1, &catches, |_, mutant| {
            is_rejected(mutant)
        })?;
        Ok(!rejected.contains(&false))
    }
}
