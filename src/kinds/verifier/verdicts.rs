//! One verdict per mutant: from the cache, or from running the verifier on it.

use std::collections::HashSet;

use anyhow::Result;
use rustix::process::Signal;

use super::cache::VerdictCache;
use super::controls::{self, ControlRun};
use super::drills::Control;
use super::rejection_check::RejectionCheck;
use super::sample::Sampled;
use super::shortcuts::Shortcuts;
use super::tested_mutant::TestedMutant;
use crate::drill::Observed;
use crate::host::ending::Crash;
use crate::mutate::{Mutant, probes};
use crate::results::mutant::Status;
use crate::testing::command::Run;
use crate::testing::rejection::{Rejection, speaks_of_a_kill};
use crate::testing::verdict::{Doubt, Verdict};
use crate::testing::workers::{Edit, Workers};

pub struct Verdicts {
    pub memory: VerdictCache,
    pub rejection_check: RejectionCheck,
    /// The files that have had their placebo.
    commented: HashSet<String>,
    /// Whether a warm runner has stood in for a placebo.
    has_rewritten: bool,
}

impl Verdicts {
    pub fn new(memory: VerdictCache) -> Self {
        Self {
            memory,
            rejection_check: RejectionCheck::default(),
            commented: HashSet::new(),
            has_rewritten: false,
        }
    }

    /// The placebo's run, if it failed. A replacement may come from a file that has not had one yet.
    fn placebo(&mut self, workers: &mut Workers, batch: &[Sampled]) -> Result<Option<ControlRun>> {
        workers.asks_pytest |= self.commented.is_empty() && !self.has_rewritten;
        let new_files = batch
            .iter()
            .map(|it| &it.mutant)
            .filter(|mutant| self.commented.insert(mutant.source.path.clone()));
        let edits: Vec<Edit> = new_files
            .map(|mutant| (mutant.source.path.clone(), probes::placebo(mutant)))
            .collect();
        if edits.is_empty() {
            Ok(None)
        } else {
            controls::placebo(workers, &edits)
        }
    }

    pub fn passed_placebo(&self) -> ControlRun {
        let actual = if self.has_rewritten {
            "the tests passed with the sampled files rewritten"
        } else {
            "accepted"
        };
        Control::Placebo.saw(Observed::quiet(actual))
    }

    /// The trials, or the placebo that failed.
    pub fn try_all(
        &mut self,
        workers: &mut Workers,
        shortcuts: &mut Shortcuts,
        batch: Vec<Sampled>,
    ) -> Result<Result<Vec<TestedMutant>, ControlRun>> {
        let mut fresh: Vec<&Mutant> = batch.iter().map(|sampled| &sampled.mutant).collect();
        let can_wait = shortcuts.is_warm_for(fresh.len()) && !self.memory.has_any(&fresh);
        if !can_wait && let Some(failed) = self.placebo(workers, &batch)? {
            return Ok(Err(failed));
        }
        let mut cached = self.memory.recall(workers, &fresh)?;
        fresh.retain(|mutant| !cached.contains_key(mutant.key()));
        let (mut quick, is_whole) =
            shortcuts.take_warm(workers, &fresh, &|workers, mutant, run| {
                self.read(workers, mutant, run, false)
            })?;
        self.has_rewritten |= is_whole && can_wait;
        if !is_whole && let Some(failed) = self.placebo(workers, &batch)? {
            return Ok(Err(failed));
        }
        // A switch keeps the original text beside the edit, so a test that looks for that text has passed so far.
        let rest: Vec<_> = fresh
            .iter()
            .copied()
            .filter(|mutant| !quick.contains_key(mutant.key()))
            .collect();
        self.rejection_check.probe(workers, &rest)?;
        // A run that stops at a test of the text has not asked the tests of behaviour.
        workers
            .stopping
            .take_if(|_| workers.calibration.minds_text());
        if !is_whole {
            quick.extend(shortcuts.take(workers, &rest, &|workers, mutant, run| {
                self.read(workers, mutant, run, false)
            })?);
        }
        let is_final = |verdict: &&Verdict| verdict.doubt.is_none() && !is_retried(verdict);
        let settled = fresh
            .iter()
            .filter_map(|mutant| Some((mutant, quick.get(mutant.key()).filter(is_final)?)));
        settled.for_each(|(mutant, verdict)| self.memory.keep(mutant, verdict));
        let mut verdicts = quick.clone();
        let rest: Vec<_> = fresh
            .iter()
            .copied()
            .filter(|mutant| !quick.contains_key(mutant.key()))
            .collect();
        verdicts.extend(self.try_each(workers, &rest, false)?);
        // Load can make any run slow, and can get one killed, so these count only when they repeat with nothing else running.
        let stopped: Vec<_> = fresh
            .iter()
            .copied()
            .filter(|mutant| is_retried(&verdicts[mutant.key()]))
            .collect();
        verdicts.extend(self.try_each(workers, &stopped, true)?);
        fresh.retain(|mutant| verdicts[mutant.key()].doubt.is_some());
        let settle = |job, mutant: &&Mutant| {
            Ok((
                mutant.key().to_owned(),
                self.settle(workers, job, mutant, verdicts[mutant.key()].clone())?,
            ))
        };
        let settled = workers.each("equivalent edits", workers.jobs(), &fresh, settle)?;
        verdicts.extend(settled);
        let trial = |sampled: Sampled| {
            let key = sampled.mutant.key();
            let (cached, verdict) = cached.remove(key).map_or_else(
                || (None, verdicts[key].clone()),
                |(place, verdict)| (Some(place), verdict),
            );
            let reach = shortcuts
                .reach(&sampled.mutant)
                .filter(|_| verdict.status == Status::Survived);
            TestedMutant {
                by_shortcut: quick.contains_key(key),
                sampled,
                verdict,
                cached,
                reach,
                is_inherited: false,
            }
        };
        Ok(Ok(batch.into_iter().map(trial).collect()))
    }

    /// The verdicts by key. A retry runs alone, and is given more time.
    fn try_each(
        &self,
        workers: &Workers,
        mutants: &[&Mutant],
        is_retry: bool,
    ) -> Result<Vec<(String, Verdict)>> {
        let (what, jobs, limits) = match is_retry {
            true => ("retrying alone", 1, workers.patient_limits()),
            false => ("mutants", workers.jobs(), workers.mutant_limits()),
        };
        workers.each(what, jobs, mutants, |job, mutant| {
            let verdict = self.read(
                workers,
                mutant,
                &workers.attempt_mutant(job, mutant, limits)?,
                is_retry,
            )?;
            let verdict = if is_retried(&verdict) {
                verdict
            } else {
                self.settle(workers, job, mutant, verdict)?
            };
            Ok((mutant.key().to_owned(), verdict))
        })
    }

    fn settle(
        &self,
        workers: &Workers,
        job: usize,
        mutant: &Mutant,
        verdict: Verdict,
    ) -> Result<Verdict> {
        if verdict.doubt.is_none() {
            return Ok(verdict);
        }
        let verdict = self.rejection_check.settle(workers, job, mutant, verdict)?;
        self.memory.keep(mutant, &verdict);
        Ok(verdict)
    }

    /// What one run shows about a mutant. The verdict is cached too, if that is the last word.
    fn read(
        &self,
        workers: &Workers,
        mutant: &Mutant,
        run: &Run,
        is_retry: bool,
    ) -> Result<Verdict> {
        workers.tests.require_started(run)?;
        let blocked = workers.calibration.newly_blocked(run);
        let verdict = match &run.finished.ending {
            _ if run.accepted() => Verdict::new(Status::Survived, Verdict::ACCEPTED),
            // Outside the sandbox the mutant would have got through to this, and the tests might have passed.
            _ if !blocked.is_empty() => Verdict::new(
                Status::Unviable,
                format!("rejected after the sandbox kept it from {blocked}"),
            ),
            ending if ending.is_limit() && !(run.in_build && is_retry) => {
                Verdict::new(Status::Timeout, format!("{ending}, also when run alone"))
            }
            _ if speaks_of_a_kill(run) && !is_retry => {
                Verdict::new(Status::Crashed, "something was killed")
            }
            _ => of_rejection(workers, mutant, run),
        };
        if verdict.doubt.is_none() && (is_retry || !is_retried(&verdict)) {
            self.memory.keep(mutant, &verdict);
        }
        Ok(verdict)
    }
}

fn of_rejection(workers: &Workers, mutant: &Mutant, run: &Run) -> Verdict {
    let caught = Verdict::new(Status::Caught, format!("rejected: {}", run.ending()));
    let has_passed_every_test = workers.calibration.has_passed_every_test(run);
    match workers.calibration.read(run, &mutant.source.path) {
        Rejection::Form(why) => Verdict::new(Status::Unviable, why),
        Rejection::Types(why) => Verdict {
            is_by_types: true,
            why: format!("the tests no longer build: {why}"),
            ..caught
        },
        _ if has_crashed(run, mutant) => Verdict::new(
            Status::Crashed,
            format!("the verifier crashed: {}", run.ending()),
        ),
        Rejection::Killed(test) => Verdict {
            killing_test: Some(test),
            ..caught
        },
        Rejection::Text(test) => super::rejection_check::no_catch(
            has_passed_every_test,
            format!(
                "rejected by {}, which also fails on a change of layout",
                test.name
            ),
        ),
        Rejection::Unexplained { suspect } => Verdict {
            killing_test: suspect,
            doubt: Some(Doubt {
                has_passed_every_test,
            }),
            ..caught
        },
    }
}

fn is_retried(verdict: &Verdict) -> bool {
    matches!(verdict.status, Status::Timeout | Status::Crashed) && !verdict.is_seen_twice
}

/// A failed assertion in compiled code raises one of three signals, so there these are an answer.
fn has_crashed(run: &Run, mutant: &Mutant) -> bool {
    let assertions = [Signal::ABORT, Signal::ILL, Signal::TRAP].map(Signal::as_raw);
    match run.finished.ending.exit_code() {
        Err(Crash::Killed(signal)) => {
            !(mutant.source.language.is_compiled && assertions.contains(&signal))
        }
        ending => ending.is_err(),
    }
}
