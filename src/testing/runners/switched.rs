//! For cargo: one build that holds every mutant, and a run of the tests with each switched on.

use std::collections::HashSet;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::recognise::Recognised;
use crate::host::process::Limits;
use crate::kinds::verifier::shortcuts::{Judge, Shortcuts, Sorted};
use crate::mutate::switches::{Switch, with_switches};
use crate::mutate::{Mutant, combine};
use crate::results::canary::{Reach, Shortcut};
use crate::testing::build_failure::rustc_errors;
use crate::testing::workers::{Lab, Run};
use crate::text::hash;

/// The compiler stops at the first stage that fails, so finding every misfit can take a few builds.
const MOST_BUILDS: usize = 6;

/// The switches in the worktrees of a lab.
struct Board<'a> {
    lab: &'a Lab<'a>,
    recognised: &'a Recognised,
    /// Holds each job's switch files.
    folders: Vec<PathBuf>,
}

impl Shortcuts {
    pub fn switched<'m>(
        &mut self,
        lab: &Lab,
        recognised: &Recognised,
        mutants: &[&'m Mutant],
        judge: Judge,
    ) -> Result<Sorted<'m>> {
        let mutants: Vec<&Mutant> = mutants.iter().copied().filter(|mutant| mutant.can_be_switched()).collect();
        if mutants.is_empty() {
            return Ok(Sorted::default());
        }
        let sorted = Board::new(lab, recognised)?.run(&mutants, judge)?;
        (0..lab.jobs()).try_for_each(|job| lab.worktree(job).reset())?;
        let sorted = sorted.inspect(|_| self.used.extend([Shortcut::SwitchedMutants]));
        let sorted = sorted.inspect_err(|why| self.dropped(Shortcut::SwitchedMutants, why)).unwrap_or_default();
        let run = sorted.accepted.iter().filter(|mutant| mutant.runs_whenever_its_switch_does());
        self.reaches.extend(run.map(|mutant| (mutant.key().to_owned(), Reach::RunButNotChecked)));
        self.reaches.extend(sorted.unreached.iter().map(|mutant| (mutant.key().to_owned(), Reach::NeverReached)));
        Ok(sorted)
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
    let calls: Vec<&Mutant> = places.iter().map(|place| place.0).filter(|mutant| mutant.removes_a_call()).collect();
    near.retain(|(distance, _)| Some(*distance) == least);
    // An error on another line is mostly about what a removed call leaves unused.
    let is_elsewhere = least != Some(0) && !calls.is_empty();
    (!build.accepted()).then(|| if is_elsewhere { calls } else { near.into_iter().map(|near| near.1).collect() })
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

impl<'a> Board<'a> {
    fn new(lab: &'a Lab<'a>, recognised: &'a Recognised) -> Result<Self> {
        let folder = |job| Ok(tempfile::tempdir_in(&lab.worktree(job).private)?.keep());
        Ok(Self { lab, recognised, folders: (0..lab.jobs()).map(folder).collect::<Result<_>>()? })
    }

    /// What the switches showed, or the control that failed.
    fn run<'m>(&self, mutants: &[&'m Mutant], judge: Judge) -> Result<Result<Sorted<'m>, &'static str>> {
        let lab = self.lab;
        let fit = self.fit(mutants)?;
        if fit.is_empty()
            || lab.everywhere("building the switches", |job| self.build(job, &fit))?.iter().any(Option::is_some)
        {
            return Ok(Err("the mutants did not build together"));
        }
        // A macro or a build script has run these, and a later build could bake their effect in.
        let was_seen = |mutant: &&Mutant| Path::new(&self.switch(0, mutant).seen).exists();
        let at_run_time: Vec<&Mutant> = fit.iter().copied().filter(|mutant| !was_seen(mutant)).collect();
        let Some(usual) = self.time_with_all_off()? else { return Ok(Err("the tests failed with every switch off")) };
        let (reached, unreached): (Vec<&Mutant>, _) = at_run_time.into_iter().partition(was_seen);
        let switched_on = |job, mutant: &Mutant| {
            let file = self.switch(job, mutant).file;
            fs::write(&file, "")?;
            let run = self.test(job, lab.limits_for(usual));
            fs::remove_file(&file)?;
            run
        };
        let verdicts = lab.each("mutants", lab.jobs(), &reached, |job, mutant| {
            let run = switched_on(job, mutant)?;
            (!run.accepted()).then(|| judge(lab, job, mutant, &run)).transpose()
        })?;
        let mut sorted = Sorted { unreached, ..Sorted::default() };
        sorted.add(&reached, verdicts);
        if !sorted.repeat(lab, &reached, |mutant| switched_on(0, mutant))? {
            return Ok(Err("a catch did not repeat"));
        } else if self.time_with_all_off()?.is_none() {
            return Ok(Err("the tests failed with every switch off again"));
        }
        Ok(Ok(sorted))
    }

    /// The mutants that build both behind a switch and as real edits, which a lint may still reject.
    fn fit<'m>(&self, mutants: &[&'m Mutant]) -> Result<Vec<&'m Mutant>> {
        let lab = self.lab;
        let tasks: Vec<Option<Vec<&Mutant>>> =
            [None].into_iter().chain(combine::rounds(mutants).into_iter().map(Some)).collect();
        let mut built = lab.each("building mutants together", lab.jobs(), &tasks, |job, task| match task {
            None => sift(mutants.to_vec(), |mutants| self.build(job, mutants)),
            Some(round) => sift(round.clone(), |round| self.build_real(job, round)),
        })?;
        let mut fit = built.remove(0);
        let viable: HashSet<&str> = built.iter().flatten().map(|mutant| mutant.key()).collect();
        fit.retain(|mutant| viable.contains(mutant.key()));
        Ok(fit)
    }

    fn switch<'m>(&self, job: usize, mutant: &'m Mutant) -> Switch<'m> {
        let path = |what| format!("{}/{what}-{}", self.folders[job].display(), &hash::hex(&[mutant.key()])[..16]);
        Switch { mutant, file: path("on"), seen: path("seen") }
    }

    /// Leaves the switches in the worktree. Gives the blamed if they do not build.
    fn build<'m>(&self, job: usize, mutants: &[&'m Mutant]) -> Result<Option<Vec<&'m Mutant>>> {
        let mut worktree = self.lab.worktree(job);
        worktree.reset()?;
        let mut places = Vec::new();
        for (path, mutants) in combine::by_file(mutants) {
            let switches: Vec<Switch> = mutants.iter().map(|mutant| self.switch(job, mutant)).collect();
            let switched = with_switches(&mutants[0].source.bytes, &switches);
            worktree.write(path, &switched.bytes)?;
            places.extend(mutants.into_iter().zip(switched.lines));
        }
        worktree.settle()?;
        let run = self.recognised.building_only(&worktree).run(&worktree, self.lab.control_limits())?;
        Ok(blamed(&run, &places))
    }

    fn build_real<'m>(&self, job: usize, round: &[&'m Mutant]) -> Result<Option<Vec<&'m Mutant>>> {
        self.lab.worktree(job).reset()?;
        let building = self.recognised.building_only(&self.lab.worktree(job));
        let edits = combine::applied_together(round);
        let run = self.lab.attempt_with(Some(&building), job, &edits, self.lab.control_limits())?;
        Ok(blamed(&run, &Vec::from_iter(round.iter().map(|mutant| (*mutant, mutant.line()..=mutant.line())))))
    }

    fn test(&self, job: usize, limits: Limits) -> Result<Run> {
        let mut worktree = self.lab.worktree(job);
        let mut tests = self.recognised.whole(&worktree);
        // Printing a backtrace can take longer than the tests.
        tests.call.variables.push(("RUST_BACKTRACE".to_owned(), "0".into()));
        let run = tests.run(&worktree, limits)?;
        worktree.tidy()?;
        Ok(run)
    }

    /// The slowest run's time, if every worktree accepts.
    fn time_with_all_off(&self) -> Result<Option<Duration>> {
        let runs = self.lab.everywhere("control of the switches", |job| self.test(job, self.lab.mutant_limits()))?;
        Ok(runs.iter().map(|run| run.finished.elapsed).max().filter(|_| runs.iter().all(Run::accepted)))
    }
}
