//! Quicker ways to the same verdicts. Each has a control, and is dropped when that fails.
//!
//! A shortcut only ever hands in a run for judging, and a mutant that it leaves takes the ordinary path.
//! Two more controls cover them all. A survivor counts only once the verifier itself has accepted its
//! real edit, and the closing control repeats catches with theirs.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;

use super::Verifier;
use super::controls::repeats_due;
use super::verdicts::Verdict;
use crate::drill::Runner;
use crate::host::process::Command;
use crate::mutate::{Mutant, combine};
use crate::results::canary::{Reach, Shortcut, Status};
use crate::results::{DrillResult, Outcome};
use crate::testing::runners::build_cache::Seed;
use crate::testing::runners::known::Family;
use crate::testing::runners::recognise::Recognised;
use crate::testing::workers::{Lab, Run};

/// With fewer mutants, a shortcut's controls cost more than it saves.
const FEWEST_MUTANTS: usize = 4;
/// With fewer catches, the closing control makes all of the repeats.
const MANY_CATCHES: usize = 20;

/// Gives the verdict for a mutant's run in a job's worktree.
pub type Judge<'a> = &'a (dyn Fn(&Lab, usize, &Mutant, &Run) -> Result<Verdict> + Sync);

/// What a shortcut found.
#[derive(Default)]
pub struct Sorted<'a> {
    pub verdicts: HashMap<String, Verdict>,
    /// Mutants whose lines no test runs.
    pub unreached: Vec<&'a Mutant>,
    /// Mutants that something other than the verifier on the real edit has accepted.
    pub accepted: Vec<&'a Mutant>,
    pub repeated: usize,
}

#[derive(Default)]
pub struct Shortcuts {
    /// Absent for a verifier that is not a plain test runner, and once a shortcut has been wrong.
    recognised: Option<Recognised>,
    pub reaches: HashMap<String, Reach>,
    /// How many catches have been repeated alone, in the way that they were made.
    pub repeated: usize,
    pub used: BTreeSet<Shortcut>,
    pub notes: Vec<String>,
}

impl Shortcuts {
    /// `root` is the snapshot's.
    pub fn new(verifier: &Verifier, root: PathBuf) -> Self {
        // A build command may judge the edit's text, as a linter does.
        let may_stand_in = verifier.use_shortcuts && verifier.build.is_none();
        Self { recognised: may_stand_in.then(|| Recognised::new(&verifier.command, root)).flatten(), ..Self::default() }
    }

    /// Makes the worktrees and runs the opening controls, which are also the seeded build's.
    pub fn open<'a>(
        &mut self,
        verifier: &'a Verifier,
        runner: &'a Runner,
        jobs: usize,
    ) -> Result<(Lab<'a>, Vec<DrillResult>)> {
        let mut seed = seed(verifier, jobs);
        loop {
            let mut lab = Lab::new(verifier, runner, jobs)?;
            self.used.clear();
            for job in (0..jobs).filter(|_| verifier.use_shortcuts) {
                let mut worktree = lab.worktree(job);
                self.used.extend(worktree.watch().then_some(Shortcut::WatchedFiles));
                self.used.extend(seed.as_ref().filter(|seed| seed.plant(&worktree)).map(|_| Shortcut::SeededBuild));
            }
            let results = lab.open()?;
            if !self.used.contains(&Shortcut::SeededBuild) || results.iter().all(|one| one.outcome == Outcome::Passed) {
                return Ok((lab, results));
            }
            seed = None;
            self.dropped(Shortcut::SeededBuild, "the opening controls did not pass with it");
        }
    }

    /// The verdicts, by key, of those mutants that a shortcut can settle.
    pub fn take(&mut self, lab: &mut Lab, mutants: &[&Mutant], judge: Judge) -> Result<HashMap<String, Verdict>> {
        let Some(recognised) = self.recognised.clone().filter(|_| mutants.len() >= FEWEST_MUTANTS) else {
            return Ok(HashMap::new());
        };
        let mut sorted = match recognised.runner.family {
            Family::Cargo => self.switched(lab, &recognised, mutants, judge)?,
            Family::Pytest | Family::Other => self.scripted(lab, &recognised, mutants, judge)?,
        };
        self.repeated += sorted.repeated;
        self.used.extend((!sorted.unreached.is_empty()).then_some(Shortcut::UnreachedSites));
        let groups = [combine::rounds(&sorted.unreached), combine::rounds(&sorted.accepted)].concat();
        sorted.verdicts.extend(confirm_survivors(lab, groups, judge)?);
        Ok(sorted.verdicts)
    }

    /// Whether the mutant's line is run, if a shortcut has found out on its way.
    pub fn reach(&self, mutant: &Mutant) -> Option<Reach> {
        self.reaches.get(mutant.key()).copied()
    }

    pub fn give_up(&mut self, lab: &mut Lab) {
        (self.recognised, lab.stopping) = (None, None);
        self.reaches.clear();
        self.used.retain(|shortcut| [Shortcut::SeededBuild, Shortcut::WatchedFiles].contains(shortcut));
        self.notes
            .push("A catch that a shortcut made did not repeat, so every mutant was run again in full.".to_owned());
    }

    pub fn dropped(&mut self, shortcut: Shortcut, why: &str) {
        self.notes.push(format!("The shortcut {} was dropped, because {why}.", shortcut.name()));
    }
}

fn seed(verifier: &Verifier, jobs: usize) -> Option<Seed> {
    let words: Vec<String> = verifier.commands().flat_map(Command::words).collect();
    let has = |wanted: &str| words.iter().any(|word| word.rsplit('/').next() == Some(wanted));
    let profile = if has("--release") { "release" } else { "debug" };
    let checkout = &verifier.checkout;
    (verifier.use_shortcuts && has("cargo")).then(|| Seed::find(checkout.top(), &checkout.root, profile, jobs))?
}

/// Runs the verifier on all of a group's real edits at once. If it accepts them, each has survived.
/// Otherwise the group is halved, and a mutant that ends up alone is left to the ordinary path.
fn confirm_survivors(lab: &Lab, mut groups: Vec<Vec<&Mutant>>, judge: Judge) -> Result<Vec<(String, Verdict)>> {
    let mut verdicts = Vec::new();
    loop {
        groups.retain(|group| group.len() > 1);
        if groups.is_empty() {
            return Ok(verdicts);
        }
        let confirmed = lab.each("confirming survivors", lab.jobs(), &groups, |job, group| {
            let edits = combine::applied_together(group);
            let run = lab.attempt_with(lab.stopping.as_ref(), job, &edits, lab.mutant_limits())?;
            let verdict = |mutant: &&Mutant| Ok((mutant.key().to_owned(), judge(lab, job, mutant, &run)?));
            run.accepted().then(|| group.iter().map(verdict).collect::<Result<Vec<_>>>()).transpose()
        })?;
        let rejected = groups.iter().zip(&confirmed).filter(|(_, confirmed)| confirmed.is_none());
        groups = rejected.flat_map(|(group, _)| group.chunks(group.len().div_ceil(2)).map(<[_]>::to_vec)).collect();
        verdicts.extend(confirmed.into_iter().flatten().flatten());
    }
}

impl<'a> Sorted<'a> {
    /// Each mutant that was tried has a verdict, or none if it was accepted.
    pub fn add(&mut self, tried: &[&'a Mutant], verdicts: Vec<Option<Verdict>>) {
        for (mutant, verdict) in tried.iter().zip(verdicts) {
            match verdict {
                Some(verdict) => drop(self.verdicts.insert(mutant.key().to_owned(), verdict)),
                None => self.accepted.push(mutant),
            }
        }
    }

    /// Makes six in ten of the repeats that are due, in the first worktree. Returns whether all were rejected again.
    pub fn repeat(
        &mut self,
        lab: &Lab,
        tried: &[&Mutant],
        run: impl Fn(&Mutant) -> Result<Run> + Sync,
    ) -> Result<bool> {
        let is_caught =
            |mutant: &&Mutant| self.verdicts.get(mutant.key()).is_some_and(|it| it.status == Status::Caught);
        let mut catches: Vec<&Mutant> = tried.iter().rev().copied().filter(is_caught).collect();
        catches.truncate(if catches.len() < MANY_CATCHES { 0 } else { repeats_due(catches.len()) * 6 / 10 });
        self.repeated = catches.len();
        Ok(!lab.each("repeating catches", 1, &catches, |_, mutant| Ok(run(mutant)?.accepted()))?.contains(&true))
    }
}
