//! One verdict per mutant: from the cache, or from running the verifier on it.

use std::collections::HashMap;

use anyhow::Result;
use rustix::process::Signal;

use super::sample::Sampled;
use super::shortcuts::Shortcuts;
use super::trial::Trial;
use crate::host::cache::Cache;
use crate::host::ending::Crash;
use crate::mutate::{Mutant, probes};
use crate::results::mutant::Status;
use crate::testing::command::Run;
use crate::testing::verdict::Verdict;
use crate::testing::workers::Workers;

#[derive(Default)]
pub struct Verdicts {
    pub cache: Option<Cache<Verdict>>,
    /// For each compiled language, whether this verifier's build failures look like failing tests.
    builds_silently: HashMap<&'static str, bool>,
}

impl Verdicts {
    pub fn new(cache: Option<Cache<Verdict>>) -> Self {
        Self { cache, ..Self::default() }
    }

    fn cached(&self, mutant: &Mutant) -> Option<&(usize, Verdict)> {
        self.cache.as_ref()?.get(mutant.key())
    }

    pub fn try_all(
        &mut self,
        workers: &mut Workers,
        shortcuts: &mut Shortcuts,
        batch: Vec<Sampled>,
    ) -> Result<Vec<Trial>> {
        let fresh: Vec<&Mutant> =
            batch.iter().map(|sampled| &sampled.mutant).filter(|mutant| self.cached(mutant).is_none()).collect();
        for mutant in &fresh {
            self.calibrate(workers, mutant)?;
        }
        let quick = shortcuts
            .take(workers, &fresh, &|workers, job, mutant, run| self.classify(workers, job, mutant, run, false))?;
        let mut verdicts = quick.clone();
        let rest: Vec<_> = fresh.iter().copied().filter(|mutant| !quick.contains_key(mutant.key())).collect();
        verdicts.extend(self.try_each(workers, &rest, false)?);
        // Load can make any run slow, and can get one killed, so these count only when they repeat with nothing else running.
        let stopped: Vec<_> =
            fresh.iter().copied().filter(|mutant| is_retried(verdicts[mutant.key()].status)).collect();
        verdicts.extend(self.try_each(workers, &stopped, true)?);
        let mut trials = Vec::new();
        for sampled in batch {
            let key = sampled.mutant.key();
            let (cached, verdict) = match self.cached(&sampled.mutant) {
                Some((place, verdict)) => (Some(*place), verdict.clone()),
                None => (None, verdicts[key].clone()),
            };
            let reach = shortcuts.reach(&sampled.mutant).filter(|_| verdict.status == Status::Survived);
            trials.push(Trial { by_shortcut: quick.contains_key(key), sampled, verdict, cached, reach });
        }
        Ok(trials)
    }

    /// The verdicts by key. A retry runs alone, and is given more time.
    fn try_each(&self, workers: &Workers, mutants: &[&Mutant], is_retry: bool) -> Result<Vec<(String, Verdict)>> {
        let (what, jobs, limits) = match is_retry {
            true => ("retrying alone", 1, workers.patient_limits()),
            false => ("mutants", workers.jobs(), workers.mutant_limits()),
        };
        workers.each(what, jobs, mutants, |job, mutant| {
            let run = workers.attempt_mutant(job, mutant, limits)?;
            Ok((mutant.key().to_owned(), self.classify(workers, job, mutant, &run, is_retry)?))
        })
    }

    /// Breaks the build on purpose, once per language, to see whether we would notice.
    fn calibrate(&mut self, workers: &Workers, mutant: &Mutant) -> Result<()> {
        let source = &mutant.source;
        let is_due = source.language.is_compiled && workers.tests.build.is_none() && !mutant.is_conditional();
        if is_due && !self.builds_silently.contains_key(source.language.name) {
            let run =
                workers.attempt(0, &[(source.path.clone(), probes::unbuildable(source))], workers.patient_limits())?;
            // An acceptance shows only that this one file is not built.
            if !run.accepted() {
                self.builds_silently.insert(source.language.name, workers.build_failure(&run).is_none());
            }
        }
        Ok(())
    }

    /// What a run shows about a mutant. The verdict is cached too.
    fn classify(&self, workers: &Workers, job: usize, mutant: &Mutant, run: &Run, is_retry: bool) -> Result<Verdict> {
        workers.tests.require_started(run)?;
        let is_silent = self.builds_silently.get(mutant.source.language.name) == Some(&true);
        let (status, why) = match &run.finished.ending {
            _ if run.accepted() => (Status::Survived, "accepted".to_owned()),
            ending if ending.is_limit() && !(run.in_build && is_retry) => {
                (Status::Timeout, format!("{ending}, also when run alone"))
            }
            _ => match workers.build_failure(run) {
                Some(why) => (Status::Unviable, why),
                None if has_crashed(run, mutant) => {
                    (Status::Crashed, format!("the verifier crashed: {}", run.ending()))
                }
                None if is_silent && !workers.runs_when_mutated(job, mutant)? => {
                    (Status::Unviable, "rejected before its line was run".to_owned())
                }
                None => (Status::Caught, format!("rejected: {}", run.ending())),
            },
        };
        let verdict = Verdict { status, why };
        if let Some(cache) = self.cache.as_ref().filter(|_| is_retry || !is_retried(status)) {
            cache.put(mutant.key(), &verdict);
        }
        Ok(verdict)
    }

    pub fn notes(&self) -> Option<String> {
        self.builds_silently.values().any(|silent| *silent).then(|| {
            "This verifier's build failures cannot be told from failing tests, so a catch counted only if a second run reached the mutated line. \
             Name the build step with --build to save those runs, or pass --build true if the verifier judges code without running it."
                .to_owned()
        })
    }
}

fn is_retried(status: Status) -> bool {
    matches!(status, Status::Timeout | Status::Crashed)
}

/// A failed assertion in compiled code raises one of three signals, so there these are an answer.
fn has_crashed(run: &Run, mutant: &Mutant) -> bool {
    let assertions = [Signal::ABORT, Signal::ILL, Signal::TRAP].map(Signal::as_raw);
    match run.finished.ending.exit_code() {
        Err(Crash::Killed(signal)) => !(mutant.source.language.is_compiled && assertions.contains(&signal)),
        ending => ending.is_err(),
    }
}
