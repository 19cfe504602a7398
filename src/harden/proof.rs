//! The runs that a test must pass to be kept, alone and then with all the others.

use anyhow::Result;

use super::candidate::Addition;
use super::prover::{Checked, Prover, bug};
use crate::mutate::{Mutant, probes};
use crate::results::hardening::{CandidateResult, Outcome};
use crate::text::spelling::some_of;

/// A candidate that is in the patch.
pub struct Kept {
    /// The id of the mutant that it was written for.
    pub survivor: String,
    pub additions: Vec<Addition>,
}

/// What the last look at the whole patch found.
#[derive(Default)]
pub struct Review {
    /// Tests that were taken out again, by the ids of their mutants.
    pub withdrawn: Vec<(String, CandidateResult)>,
    /// The keys of the mutants that the patch does not catch.
    pub uncaught: Vec<String>,
}

pub fn tests_of(kept: &[Kept]) -> Vec<Addition> {
    kept.iter()
        .flat_map(|kept| kept.additions.iter().cloned())
        .collect()
}

fn failure(Checked { run, unbuilt, .. }: &Checked) -> String {
    let ending = unbuilt.clone().unwrap_or(run.finished.ending.to_string());
    format!(
        "the verifier fails with it on the code as it is ({ending})\n{}",
        run.finished.output_tail()
    )
}

impl Prover<'_> {
    /// Clean and mutated runs alternate, so that state left by one cannot pass for a kill.
    pub fn prove(&mut self, tests: &[Addition], mutant: &Mutant) -> Result<CandidateResult> {
        let clean = self.run(tests, None)?;
        if !clean.changed.is_empty() {
            return Ok(Outcome::NotOnlyTests
                .because(format!("running it changes {}", some_of(&clean.changed, 3))));
        } else if !clean.accepted() {
            return Ok(Outcome::FailsOnCleanCode.because(failure(&clean)));
        }
        let mutated = self.run(tests, bug(mutant))?;
        let placebo = Some((mutant.source.path.clone(), probes::placebo(mutant)));
        Ok(if let Some(why) = &mutated.unbuilt {
            Outcome::MissesTheMutant.because(format!(
                "with the bug {why}, and only a failing test is a kill"
            ))
        } else if mutated.accepted() {
            Outcome::MissesTheMutant.because("the verifier passes with it although the bug is in")
        } else if !self.run(tests, None)?.accepted() {
            Outcome::Flaky.because("it passed on the code as it is, and then failed on it")
        } else if !self.run(tests, placebo)?.accepted() {
            Outcome::ChecksTheText
                .because("it also fails when only a comment is added to the source")
        } else if !self.run(tests, bug(mutant))?.caught() {
            Outcome::Flaky.because("it caught the bug once, and then missed it")
        } else {
            Outcome::Kept.because(
                "it passed twice on clean code and with a placebo, and failed twice on the mutant",
            )
        })
    }

    /// Added lines can silence others, as an early `exit 0` does. So each of `mutants` is tried
    /// against the whole patch, and a test that lets one through is taken out.
    pub fn review(&mut self, kept: &mut Vec<Kept>, mutants: &[Mutant]) -> Result<Review> {
        let mut review = Review::default();
        while let Some((culprit, ruling)) =
            self.first_harmful(kept, mutants, &mut review.uncaught)?
        {
            review
                .withdrawn
                .push((kept.remove(culprit).survivor, ruling));
        }
        Ok(review)
    }

    fn first_harmful(
        &mut self,
        kept: &[Kept],
        mutants: &[Mutant],
        uncaught: &mut Vec<String>,
    ) -> Result<Option<(usize, CandidateResult)>> {
        uncaught.clear();
        let tests = tests_of(kept);
        if let Some(last) = kept.len().checked_sub(1) {
            let clean = self.run(&tests, None)?;
            if !clean.accepted() {
                return Ok(Some((
                    last,
                    Outcome::FailsOnCleanCode.because(failure(&clean)),
                )));
            }
        }
        for mutant in mutants {
            if self.run(&tests, bug(mutant))?.caught() {
                continue;
            }
            for suspect in (0..kept.len()).rev() {
                if self.run(&tests_of(&kept[..suspect]), bug(mutant))?.caught() {
                    let why = format!(
                        "with it, the bug at {}:{} is no longer caught",
                        mutant.source.path,
                        mutant.line()
                    );
                    return Ok(Some((suspect, Outcome::WeakensTheSuite.because(why))));
                }
            }
            uncaught.push(mutant.key().to_owned());
        }
        Ok(None)
    }
}
