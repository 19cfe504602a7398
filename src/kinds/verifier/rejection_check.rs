//! Experiments that tell a verifier which judges behaviour from one which judges text, whatever tools it hides.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::tested_mutant::TestedMutant;
use crate::mutate::equivalent_edits::{self, Change};
use crate::mutate::{Mutant, combine, layout, probes};
use crate::results::mutant::Status;
use crate::testing::command::Run;
use crate::testing::verdict::Verdict;
use crate::testing::workers::{Edit, Workers, edit};

const EQUIVALENT_EDIT_REJECTED: &str = "an equivalent edit of the same line was rejected too";

#[derive(Default)]
pub struct RejectionCheck {
    /// The keys of the mutants whose equivalent edits were accepted.
    cleared: HashSet<String>,
    /// For each compiled language, whether this verifier's build failures look like failing tests.
    builds_silently: HashMap<&'static str, bool>,
    /// By the file's path.
    thresholds: Mutex<HashMap<String, Threshold>>,
}

/// Whether the verifier rejects code in a file for never being run.
#[derive(Clone)]
enum Threshold {
    Absent,
    /// With the lines, without their numbers, that it prints only then.
    Present(HashSet<String>),
    Unknown,
}

fn wording(run: &Run) -> HashSet<String> {
    run.finished
        .output()
        .lines()
        .map(|line| line.replace(|c: char| !c.is_alphabetic(), ""))
        .collect()
}

/// The tests missed a mutant that they all passed, whatever rejected it afterwards.
pub fn no_catch(has_passed_every_test: bool, why: impl AsRef<str>) -> Verdict {
    match has_passed_every_test {
        true => Verdict::new(
            Status::Survived,
            format!("every test of behaviour passed; {}", why.as_ref()),
        ),
        false => Verdict::new(Status::Unviable, why.as_ref()),
    }
}

/// `edits` with the layout spoilt on the mutants' lines and on the lines that are new.
fn respaced(mutants: &[&Mutant], edits: &[Edit]) -> Vec<Edit> {
    let spoil = |(path, mutants): (&str, Vec<&Mutant>)| {
        let source = &mutants[0].source;
        let mut untouched: HashSet<&[u8]> = source
            .bytes
            .split(|byte| *byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .collect();
        for mutant in &mutants {
            untouched.remove(mutant.lines()[0].trim().as_bytes());
        }
        let bytes = edits
            .iter()
            .find(|edit| edit.0 == path)
            .map_or(&source.bytes, |edit| &edit.1);
        (
            path.to_owned(),
            layout::respaced(source.language, bytes, |line| {
                !untouched.contains(line.trim_ascii())
            }),
        )
    };
    combine::by_file(mutants).into_iter().map(spoil).collect()
}

/// A run that was stopped shows nothing.
fn is_refusal(run: &Run) -> bool {
    run.finished.ending.exit_code().is_ok_and(|code| code != 0)
}

impl RejectionCheck {
    /// Finds the tests that judge text, and tries equivalent edits together. Where a runner names its tests, one run does both.
    pub fn probe(&mut self, workers: &mut Workers, mutants: &[&Mutant]) -> Result<()> {
        mutants
            .iter()
            .try_for_each(|mutant| self.calibrate(workers, mutant))?;
        let is_silent = workers.calibration.tests == 0;
        // An equivalent edit that did not compile would only cost builds.
        let with_equivalent_edit: Vec<&Mutant> = mutants
            .iter()
            .copied()
            .filter(|mutant| is_silent || mutant.source.language.runs_top_level)
            .collect();
        let mut rounds = equivalent_edits::rounds(&with_equivalent_edit);
        rounds.truncate(if is_silent { rounds.len() } else { 1 });
        let paths: Vec<&str> = combine::by_file(mutants).into_keys().collect();
        let run = |workers: &Workers, edits: &[Edit]| {
            workers.once("equivalent edits", || {
                workers.attempt(0, edits, workers.patient_limits())
            })
        };
        let first = rounds
            .first()
            .map(|round| combine::changed_together(round))
            .unwrap_or_default();
        let Some(both) = (!mutants.is_empty())
            .then(|| run(workers, &respaced(mutants, &first)))
            .transpose()?
        else {
            return Ok(());
        };
        let is_clean = both.accepted();
        if !is_clean {
            let spoilt = if first.is_empty() {
                both
            } else {
                run(workers, &respaced(mutants, &[]))?
            };
            if is_refusal(&spoilt) {
                workers.calibration.learn_layout(&spoilt, &paths);
            }
        }
        for (at, round) in rounds.iter().enumerate() {
            match (at > 0 || !is_clean)
                .then(|| run(workers, &combine::changed_together(round)))
                .transpose()?
            {
                Some(run) if !run.accepted() => {
                    workers.calibration.learn_equivalent_edits(&run, &paths)
                }
                _ => self
                    .cleared
                    .extend(round.iter().map(|(mutant, _)| mutant.key().to_owned())),
            }
        }
        Ok(())
    }

    /// Breaks the build on purpose, once per language, to see whether we would notice.
    fn calibrate(&mut self, workers: &Workers, mutant: &Mutant) -> Result<()> {
        let source = &mutant.source;
        let is_due = source.language.is_compiled
            && workers.tests.build.is_none()
            && !mutant.is_conditional();
        if is_due && !self.builds_silently.contains_key(source.language.name) {
            let run = workers.attempt(
                0,
                &[(source.path.clone(), probes::unbuildable(source))],
                workers.patient_limits(),
            )?;
            // An acceptance shows only that this one file is not built.
            if !run.accepted() {
                self.builds_silently.insert(
                    source.language.name,
                    workers.calibration.build_failure(&run).is_none(),
                );
            }
        }
        Ok(())
    }

    /// The last word on a rejection that no test of behaviour is known to have made.
    pub fn settle(
        &self,
        workers: &Workers,
        job: usize,
        mutant: &Mutant,
        caught: Verdict,
    ) -> Result<Verdict> {
        let has_passed = caught
            .doubt
            .is_some_and(|doubt| doubt.has_passed_every_test);
        let attempt = |change: Change| {
            workers.attempt(
                job,
                &combine::changed_together(&[(mutant, change)]),
                workers.patient_limits(),
            )
        };
        let equivalent_edit = (!self.cleared.contains(mutant.key()))
            .then(|| attempt(mutant.equivalent_edit()))
            .transpose()?;
        if let Some(run) = equivalent_edit.filter(|run| !run.accepted()) {
            let failed = workers.calibration.failures(&run, &[&mutant.source.path]);
            if caught.killing_test.as_ref().is_none_or(|killing_test| {
                failed.iter().any(|test| test.key() == killing_test.key())
            }) {
                return Ok(no_catch(has_passed, EQUIVALENT_EDIT_REJECTED));
            }
        }
        if caught.killing_test.is_some() {
            return Ok(Verdict {
                doubt: None,
                ..caught
            });
        }
        let unclear = |why| Verdict {
            may_hide_a_gap: true,
            ..Verdict::new(Status::Unviable, why)
        };
        let is_silent = self.builds_silently.get(mutant.source.language.name) == Some(&true);
        let threshold = match self.threshold(workers, job, mutant)? {
            // Some later check may have rejected it, in other words.
            Threshold::Present(words)
                if !words.is_empty()
                    && words.is_disjoint(&wording(&workers.attempt(
                        job,
                        &[edit(mutant)],
                        workers.patient_limits(),
                    )?)) =>
            {
                Threshold::Absent
            }
            threshold => threshold,
        };
        Ok(match threshold {
            Threshold::Present(_) if has_passed => {
                no_catch(true, "a threshold on coverage rejected it")
            }
            Threshold::Present(_) if workers.calibration.tests == 0 => {
                unclear("no test was named, and a threshold on coverage may have rejected it")
            }
            Threshold::Unknown if has_passed => {
                unclear("every test that was reported passed, and something else rejected it")
            }
            _ if is_silent && !workers.runs_when_mutated(job, mutant)? => {
                Verdict::new(Status::Unviable, "rejected before its line was run")
            }
            _ => match mutant.restated().map(attempt).transpose()? {
                Some(run) if run.accepted() => no_catch(
                    has_passed,
                    "the same bug was accepted when it left no code unused",
                ),
                _ => Verdict {
                    doubt: None,
                    ..caught
                },
            },
        })
    }

    fn threshold(&self, workers: &Workers, job: usize, mutant: &Mutant) -> Result<Threshold> {
        let (source, known) = (&mutant.source, || {
            self.thresholds
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        });
        if let Some(answer) = known().get(&source.path) {
            return Ok(answer.clone());
        }
        let attempt = |is_run| {
            let edit =
                probes::with_filler(source, is_run).map(|bytes| (source.path.clone(), bytes));
            edit.map(|edit| workers.attempt(job, &[edit], workers.patient_limits()))
                .transpose()
        };
        let answer = match attempt(false)? {
            Some(unrun) if unrun.accepted() => Threshold::Absent,
            Some(unrun) => attempt(true)?
                .filter(Run::accepted)
                .map_or(Threshold::Unknown, |run| {
                    Threshold::Present(&wording(&unrun) - &wording(&run))
                }),
            None => Threshold::Unknown,
        };
        known().insert(source.path.clone(), answer.clone());
        Ok(answer)
    }

    pub fn notes(&self) -> Option<String> {
        self.builds_silently.values().any(|silent| *silent).then(|| {
            "This verifier's build failures cannot be told from failing tests, so a catch counted only if a second run reached the mutated line. \
             Name the build step with --build to save those runs, or pass --build true if the verifier judges code without running it."
                .to_owned()
        })
    }
}

fn is_bare_catch(verdict: &Verdict) -> bool {
    verdict.status == Status::Caught && verdict.killing_test.is_none() && !verdict.is_by_types
}

/// Why the catches are no proof, if none has a killing test and none of their lines is seen to run.
/// A type checker, or a comparison of two builds, accepts equivalent edits as tests do.
pub fn unrun(workers: &Workers, trials: &[TestedMutant]) -> Result<Option<String>> {
    let bare: Vec<&Mutant> = trials
        .iter()
        .filter(|it| is_bare_catch(&it.verdict))
        .map(|it| &it.sampled.mutant)
        .collect();
    if bare.is_empty()
        || workers.tests.build.is_some()
        || trials.iter().any(|it| it.verdict.killing_test.is_some())
    {
        return Ok(None);
    }
    let marked = workers.mark(&bare, |edits| {
        workers.attempt(0, edits, workers.patient_limits())
    })?;
    Ok(marked.filter(|(_, markers)| markers.iter().all(Option::is_none)).map(|_| {
        "it rejected mutants, but was not seen to run their lines; if it judges code by reading it, pass `--build true`".to_owned()
    }))
}

/// Where the verifier rejected half of an operator's equivalent edits, its other rejections without a killing test count for nothing either.
/// Returns those operators.
pub fn void_operators(trials: &mut [TestedMutant]) -> Vec<&'static str> {
    let mut balances: std::collections::BTreeMap<&str, (usize, usize)> = Default::default();
    for TestedMutant {
        sampled, verdict, ..
    } in trials.iter()
    {
        let (rejected, accepted) = balances
            .entry(sampled.mutant.operator().name())
            .or_default();
        *rejected += usize::from(verdict.why.ends_with(EQUIVALENT_EDIT_REJECTED));
        *accepted += usize::from(is_bare_catch(verdict));
    }
    balances.retain(|_, (rejected, accepted)| *rejected > 0 && rejected >= accepted);
    for trial in trials.iter_mut().filter(|trial| {
        is_bare_catch(&trial.verdict)
            && balances.contains_key(trial.sampled.mutant.operator().name())
    }) {
        trial.verdict = Verdict::new(
            Status::Unviable,
            "most equivalent edits of this operator were rejected too",
        );
    }
    balances.into_keys().collect()
}
