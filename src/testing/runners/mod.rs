//! The test runners that we know, and quicker ways to run each on many mutants.
//!
//! A runner only ever hands in a run to be classified. A mutant that it leaves takes the ordinary path.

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
use recognise::Recognised;

/// With fewer catches, the closing control makes all of the repeats.
const MANY_CATCHES: usize = 20;

const SWITCHES_FAILED: &str =
    "the tests failed, took too long or could not be kept warm with the switches in the code";

pub trait TestRunner {
    fn run_quickly<'m>(
        &self,
        workers: &mut Workers,
        mutants: &[&'m Mutant],
        classify: Classify,
    ) -> Result<QuickRuns<'m>>;
}

/// Reads a mutant's run, and runs nothing itself.
pub type Classify<'a> = &'a (dyn Fn(&Workers, &Mutant, &Run) -> Result<Verdict> + Sync);

/// The runner that `command` does nothing but start. `root` is the snapshot's.
pub fn recognise(command: &Command, root: PathBuf) -> Option<Box<dyn TestRunner>> {
    let recognised =
        Recognised::new(command, root).filter(|it| it.runner.family != Family::Cargo)?;
    Some(Box::new(scripted::Scripted(recognised)))
}

/// The same runner with every mutant behind a switch, if that can be done for it.
pub fn recognise_warm(command: &Command, root: PathBuf) -> Option<Box<dyn TestRunner>> {
    let recognised = Recognised::new(command, root)?;
    match recognised.runner.family {
        Family::Cargo => Some(Box::new(compiled::Switched(recognised, &compiled::Cargo))),
        Family::Go => Some(Box::new(compiled::Switched(recognised, &compiled::Go))),
        Family::Other => None,
        _ if recognised.runner.words.contains(&"--".to_owned()) => None,
        _ => Some(Box::new(warm::Warm(recognised))),
    }
}

/// How many worktrees are of use, given how many were asked for. A runner that starts a process for each file needs one.
pub fn useful_jobs(command: &Command, root: PathBuf, asked: Option<usize>, cores: usize) -> usize {
    match Recognised::new(command, root).map(|it| it.runner.family) {
        Some(family) if family.isolates_files() => {
            asked.filter(|asked| *asked > cores).unwrap_or(1)
        }
        Some(family) if !family.is_parallel() => asked.unwrap_or(cores),
        _ => asked.unwrap_or(1),
    }
}

/// How many of the repeats that are due a shortcut may make in its own way: six in ten.
fn share_of_repeats(catches: usize) -> usize {
    if catches < MANY_CATCHES {
        0
    } else {
        repeats_due(catches) * 6 / 10
    }
}

/// The verifier with its flag for stopping at the first failure, if it is a runner that has one.
pub fn stopping(command: &Command, worktree: &Worktree) -> Option<QuickCommand> {
    let recognised = Recognised::new(command, worktree.root.clone())?;
    (recognised.runner.stop_flag.is_some() && !recognised.is_package_script())
        .then(|| recognised.whole(worktree))
}

/// What a runner's shortcuts found.
#[derive(Default)]
pub struct QuickRuns<'m> {
    /// By the mutant's key.
    pub verdicts: HashMap<String, Verdict>,
    pub reaches: HashMap<String, Reach>,
    /// Mutants whose lines no test runs.
    pub unreached: Vec<&'m Mutant>,
    /// Mutants that something other than the verifier on the real edit has accepted.
    pub accepted: Vec<&'m Mutant>,
    /// Mutants under which a test waited, and was not waited for.
    pub waiting: Vec<&'m Mutant>,
    /// How many catches were repeated alone, in the way that they were made.
    pub repeated: usize,
    /// Whether all of the tests passed on files that were rewritten throughout, which is what the placebo would show.
    pub is_whole: bool,
    pub used: Vec<Shortcut>,
    /// The shortcuts whose control failed, and how it did.
    pub dropped: Vec<(Shortcut, &'static str)>,
}

impl<'m> QuickRuns<'m> {
    fn dropping(shortcuts: impl IntoIterator<Item = Shortcut>, why: &'static str) -> Self {
        Self {
            dropped: shortcuts
                .into_iter()
                .map(|shortcut| (shortcut, why))
                .collect(),
            ..Self::default()
        }
    }

    fn reached(&mut self, mutant: &Mutant, reach: Reach) {
        self.reaches.insert(mutant.key().to_owned(), reach);
    }

    /// Each mutant that was tried has a verdict, or none if it was accepted.
    fn add(&mut self, tried: &[&'m Mutant], verdicts: Vec<Option<Verdict>>) {
        for (mutant, verdict) in tried.iter().zip(verdicts) {
            match verdict {
                Some(verdict) => drop(self.verdicts.insert(mutant.key().to_owned(), verdict)),
                None => self.accepted.push(mutant),
            }
        }
    }

    /// Makes its share of the repeats, in the first worktree. Returns whether all were rejected again.
    fn repeat(
        &mut self,
        workers: &Workers,
        tried: &[&Mutant],
        is_rejected: impl Fn(&Mutant) -> Result<bool> + Sync,
    ) -> Result<bool> {
        let mut catches: Vec<&Mutant> = tried.iter().rev().copied().collect();
        catches.retain(|mutant| {
            self.verdicts
                .get(mutant.key())
                .is_some_and(|it| it.status == Status::Caught)
        });
        catches.truncate(share_of_repeats(catches.len()));
        self.repeated = catches.len();
        Ok(!workers
            .each("repeating catches", 1, &catches, |_, mutant| {
                is_rejected(mutant)
            })?
            .contains(&false))
    }
}
