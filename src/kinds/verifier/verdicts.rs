//! Gets a verdict for each mutant of a batch: from the cache, by a shortcut, or by running the
//! verifier on it.
//!
//! A mutant is a small planted bug, and the verifier is the test command that must reject it. A
//! shortcut is a faster way to run the tests, such as a *warm runner*, which tests many mutants in
//! one start or build. A rejection is *in doubt* if something other than a test of behaviour may
//! have made it.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use rustix::process::Signal;

use super::cache::VerdictCache;
use super::controls::{self, ControlRun};
use super::drills::Control;
use super::rejection_check::{self, RejectionCheck};
use super::sample::Sampled;
use super::shortcuts::Shortcuts;
use super::tested_mutant::TestedMutant;
use crate::drill::Observed;
use crate::host::ending::Crash;
use crate::mutate::{Mutant, probes};
use crate::results::mutant::Status;
use crate::testing::command::Run;
use crate::testing::rejection::{Rejection, mentions_a_kill};
use crate::testing::verdict::{Doubt, Verdict};
use crate::testing::workers::{Edit, Workers};

/// Tests batches of mutants, and keeps what one batch can pass on to the next.
pub struct Verdicts {
    pub cache: VerdictCache,
    pub rejection_check: RejectionCheck,
    /// The files that have had their placebo: an edit that only adds a comment, which the verifier
    /// must accept.
    files_with_placebo: HashSet<String>,
    /// Whether a warm runner, which rewrites the sampled files, has stood in for a placebo.
    has_replaced_placebo: bool,
}

/// How the testing of one batch ended.
pub enum BatchOutcome {
    Tested(Vec<TestedMutant>),
    /// The verifier rejected an edit that only adds a comment, so no mutant could be scored.
    PlaceboFailed(Box<ControlRun>),
}

/// Which run of a mutant this is.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    First,
    /// After a timeout or a crash, with nothing else running and with more time.
    Retry,
}

impl Verdicts {
    pub fn new(cache: VerdictCache) -> Self {
        Self {
            cache,
            rejection_check: RejectionCheck::default(),
            files_with_placebo: HashSet::new(),
            has_replaced_placebo: false,
        }
    }

    /// Runs the placebo on the batch's files that have not had one, and returns it if it failed.
    /// Any batch may need this, because a replacement can come from a new file.
    fn run_placebo(
        &mut self,
        workers: &mut Workers,
        batch: &[Sampled],
    ) -> Result<Option<ControlRun>> {
        // The first placebo also shows whether it is safe to ask pytest for a JUnit file.
        if self.files_with_placebo.is_empty() && !self.has_replaced_placebo {
            workers.asks_pytest = true;
        }
        let mut edits: Vec<Edit> = Vec::new();
        for Sampled { mutant, .. } in batch {
            let path = &mutant.source.path;
            let is_new = self.files_with_placebo.insert(path.clone());
            if is_new {
                edits.push((path.clone(), probes::placebo(mutant)));
            }
        }
        if edits.is_empty() {
            return Ok(None);
        }
        controls::placebo(workers, &edits)
    }

    /// Returns the result to report for the placebo, once every batch has passed it.
    pub fn passed_placebo(&self) -> ControlRun {
        let actual = if self.has_replaced_placebo {
            "the tests passed with the sampled files rewritten"
        } else {
            "accepted"
        };
        Control::Placebo.saw(Observed::quiet(actual))
    }

    /// Gets each mutant's verdict in the cheapest way that works: the cache, a warm runner, other
    /// shortcuts, a plain run.
    pub fn test_batch(
        &mut self,
        workers: &mut Workers,
        shortcuts: &mut Shortcuts,
        batch: Vec<Sampled>,
    ) -> Result<BatchOutcome> {
        let mut uncached: Vec<&Mutant> = batch.iter().map(|sampled| &sampled.mutant).collect();
        // A warm runner may make the placebo needless. But no cached verdict is used before the
        // placebo has passed.
        let placebo_can_wait =
            shortcuts.is_warm_for(uncached.len()) && !self.cache.has_any(&uncached);
        if !placebo_can_wait && let Some(failed) = self.run_placebo(workers, &batch)? {
            return Ok(BatchOutcome::PlaceboFailed(Box::new(failed)));
        }
        let cached = self.cache.valid_verdicts(workers, &uncached)?;
        uncached.retain(|mutant| !cached.contains_key(mutant.key()));

        let warm = shortcuts.try_warm_runner(workers, &uncached, &|workers, mutant, run| {
            self.classify(workers, mutant, run, Attempt::First)
        })?;
        self.has_replaced_placebo |= warm.passed_whole_suite && placebo_can_wait;
        if !warm.passed_whole_suite
            && let Some(failed) = self.run_placebo(workers, &batch)?
        {
            return Ok(BatchOutcome::PlaceboFailed(Box::new(failed)));
        }
        let mut by_shortcut = warm.verdicts;

        // A warm runner keeps the original text beside the edit, so a test that looks for that text
        // has passed so far.
        let remaining = without_verdict(&uncached, &by_shortcut);
        self.rejection_check.probe(workers, &remaining)?;
        // A test that inspects source text may fail first and would hide the real tests, so run
        // them all.
        if workers.calibration.has_source_text_tests() {
            workers.fail_fast_command = None;
        }
        if !warm.passed_whole_suite {
            by_shortcut.extend(shortcuts.try_real_edits(
                workers,
                &remaining,
                &|workers, mutant, run| self.classify(workers, mutant, run, Attempt::First),
            )?);
        }

        let verdicts = self.complete_verdicts(workers, &uncached, &by_shortcut)?;
        let mut tested = Vec::new();
        for sampled in batch {
            let key = sampled.mutant.key();
            let (cache_position, verdict) = match cached.get(key) {
                Some((position, verdict)) => (Some(*position), verdict.clone()),
                None => (None, verdicts[key].clone()),
            };
            let reach = match verdict.status {
                Status::Survived => shortcuts.reach(&sampled.mutant),
                _ => None,
            };
            tested.push(TestedMutant {
                by_shortcut: by_shortcut.contains_key(key),
                sampled,
                verdict,
                cache_position,
                reach,
                is_inherited: false,
            });
        }
        Ok(BatchOutcome::Tested(tested))
    }

    /// Returns every mutant's final verdict, by key. It runs those that no shortcut settled,
    /// retries timeouts and crashes, and looks into the rejections that are in doubt.
    fn complete_verdicts(
        &self,
        workers: &Workers,
        mutants: &[&Mutant],
        by_shortcut: &HashMap<String, Verdict>,
    ) -> Result<HashMap<String, Verdict>> {
        for mutant in mutants {
            if let Some(verdict) = by_shortcut.get(mutant.key())
                && verdict.doubt.is_none()
                && !needs_retry(verdict)
            {
                self.cache.store(mutant, verdict);
            }
        }
        let mut verdicts = by_shortcut.clone();
        let remaining = without_verdict(mutants, by_shortcut);
        verdicts.extend(self.run_each(workers, &remaining, Attempt::First)?);

        // Load can make any run slow, and can get one killed, so these count only when they repeat
        // with nothing else running.
        let mut to_retry = mutants.to_vec();
        to_retry.retain(|mutant| needs_retry(&verdicts[mutant.key()]));
        verdicts.extend(self.run_each(workers, &to_retry, Attempt::Retry)?);

        let mut in_doubt = mutants.to_vec();
        in_doubt.retain(|mutant| verdicts[mutant.key()].doubt.is_some());
        let settled = workers.each(
            "equivalent edits",
            workers.jobs(),
            &in_doubt,
            |job, mutant| {
                let verdict = self.settle(workers, job, mutant, verdicts[mutant.key()].clone())?;
                Ok((mutant.key().to_owned(), verdict))
            },
        )?;
        verdicts.extend(settled);
        Ok(verdicts)
    }

    /// Runs the verifier on each mutant, and returns the verdicts with the mutants' keys.
    fn run_each(
        &self,
        workers: &Workers,
        mutants: &[&Mutant],
        attempt: Attempt,
    ) -> Result<Vec<(String, Verdict)>> {
        let (label, jobs, limits) = match attempt {
            Attempt::First => ("mutants", workers.jobs(), workers.mutant_limits()),
            Attempt::Retry => ("retrying alone", 1, workers.patient_limits()),
        };
        workers.each(label, jobs, mutants, |job, mutant| {
            let run = workers.attempt_mutant(job, mutant, limits)?;
            let mut verdict = self.classify(workers, mutant, &run, attempt)?;
            if !needs_retry(&verdict) {
                verdict = self.settle(workers, job, mutant, verdict)?;
            }
            Ok((mutant.key().to_owned(), verdict))
        })
    }

    /// If the verdict is in doubt, runs the experiments that decide it, and caches the answer.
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
        self.cache.store(mutant, &verdict);
        Ok(verdict)
    }

    /// Returns what one run shows about a mutant, and caches the verdict if it is final.
    fn classify(
        &self,
        workers: &Workers,
        mutant: &Mutant,
        run: &Run,
        attempt: Attempt,
    ) -> Result<Verdict> {
        workers.tests.require_started(run)?;
        let is_retry = attempt == Attempt::Retry;
        let blocked = workers.calibration.newly_blocked(run);
        let ending = &run.finished.ending;

        let verdict = if run.accepted() {
            Verdict::accepted()
        } else if !blocked.is_empty() {
            // Outside the sandbox the mutant would have got through to this, and the tests might
            // have passed.
            Verdict::new(
                Status::Unviable,
                format!("rejected after the sandbox kept it from {blocked}"),
            )
        } else if ending.is_limit() && !(run.build_failed && is_retry) {
            // A build that hits a limit twice is a failed build, because no test has run.
            Verdict::new(Status::Timeout, format!("{ending}, also when run alone"))
        } else if mentions_a_kill(run) && !is_retry {
            Verdict::new(Status::Crashed, "something was killed")
        } else {
            classify_rejection(workers, mutant, run)
        };

        if verdict.doubt.is_none() && (is_retry || !needs_retry(&verdict)) {
            self.cache.store(mutant, &verdict);
        }
        Ok(verdict)
    }
}

/// Returns the mutants that have no entry in `verdicts`.
fn without_verdict<'m>(
    mutants: &[&'m Mutant],
    verdicts: &HashMap<String, Verdict>,
) -> Vec<&'m Mutant> {
    let mut remaining = mutants.to_vec();
    remaining.retain(|mutant| !verdicts.contains_key(mutant.key()));
    remaining
}

/// Returns the verdict for a run that rejected a mutant, which depends on what did the rejecting.
fn classify_rejection(workers: &Workers, mutant: &Mutant, run: &Run) -> Verdict {
    let caught = Verdict::new(
        Status::Caught,
        format!("rejected: {}", run.describe_ending()),
    );
    let has_passed_every_test = workers.calibration.has_passed_every_test(run);
    let doubt = Doubt {
        has_passed_every_test,
    };
    match workers.calibration.read(run, &mutant.source.path) {
        Rejection::Form(why) => Verdict::new(Status::Unviable, why),
        Rejection::Types(why) => Verdict {
            is_by_types: true,
            why: format!("the tests no longer build: {why}"),
            ..caught
        },
        _ if has_crashed(run, mutant) => Verdict::new(
            Status::Crashed,
            format!("the verifier crashed: {}", run.describe_ending()),
        ),
        Rejection::Killed(test) => Verdict {
            killing_test: Some(test),
            ..caught
        },
        Rejection::Text(test) => {
            let why = format!(
                "rejected by {}, which also fails on a change of layout",
                test.name
            );
            rejection_check::no_catch(doubt, &why)
        }
        Rejection::Unexplained { suspect } => Verdict {
            killing_test: suspect,
            doubt: Some(doubt),
            ..caught
        },
    }
}

/// Whether the verdict is a timeout or a crash that load on the machine could still explain.
fn needs_retry(verdict: &Verdict) -> bool {
    matches!(verdict.status, Status::Timeout | Status::Crashed) && !verdict.is_seen_twice
}

/// Whether the verifier died without giving an answer.
fn has_crashed(run: &Run, mutant: &Mutant) -> bool {
    // A failed assertion in compiled code raises one of these signals, so there they are an answer.
    let assertion_signals = [Signal::ABORT, Signal::ILL, Signal::TRAP].map(Signal::as_raw);
    match run.finished.ending.exit_code() {
        Err(Crash::Killed(signal)) => {
            !(mutant.source.language.is_compiled && assertion_signals.contains(&signal))
        }
        ending => ending.is_err(),
    }
}
