//! The runs of the verifier that a new test must pass to be kept: first by itself, and then with
//! the whole patch.
//!
//! The verifier is the command that runs the project's tests. A mutant is a small planted bug, and
//! a test kills it by failing on it.

use std::collections::HashMap;

use anyhow::Result;

use super::addition::Addition;
use super::prover::{Prover, TestRun};
use crate::mutate::Mutant;
use crate::results::hardening::{CandidateResult, Outcome};
use crate::text::spelling::some_of;

/// The most files that are named when a test changes files by running.
const MAX_CHANGED_FILES_NAMED: usize = 3;

/// A test that is in the patch.
pub struct KeptTest {
    /// The drill id of the mutant that it was written for.
    pub survivor_id: String,
    pub additions: Vec<Addition>,
}

/// Returns the additions of all of these tests, in order.
pub fn additions_of(kept: &[KeptTest]) -> Vec<Addition> {
    kept.iter()
        .flat_map(|test| test.additions.iter().cloned())
        .collect()
}

/// Decides whether `tests` kill the mutant: they must pass on the unchanged code and fail on the
/// mutant, twice each. They must also pass when only a comment is added to the source, and change
/// no tracked file by running.
///
/// Clean and mutated runs alternate, so that state left by one run cannot pass for a kill.
pub fn prove_kill(
    prover: &mut Prover,
    tests: &[Addition],
    mutant: &Mutant,
) -> Result<CandidateResult> {
    let clean = prover.run_clean(tests)?;
    if !clean.changed_files.is_empty() {
        let files = some_of(&clean.changed_files, MAX_CHANGED_FILES_NAMED);
        return Ok(Outcome::NotOnlyTests.because(format!("running it changes {files}")));
    }
    if !clean.accepted() {
        return Ok(fails_on_clean_code(&clean));
    }

    let mutated = prover.run_mutant(tests, mutant)?;
    if let Some(rejection) = &mutated.non_test_rejection {
        let why = format!("with the bug in, {rejection}; only a failing test counts as a kill");
        return Ok(Outcome::MissesTheMutant.because(why));
    }
    if mutated.accepted() {
        let why = "the verifier passes with it although the bug is in";
        return Ok(Outcome::MissesTheMutant.because(why));
    }

    let clean_again = prover.run_clean(tests)?;
    if !clean_again.accepted() {
        let why = "it passed on the code as it is, and then failed on it";
        return Ok(Outcome::Flaky.because(why));
    }

    let placebo = prover.run_placebo(tests, mutant)?;
    if !placebo.accepted() {
        let why = "it also fails when only a comment is added to the source";
        return Ok(Outcome::ChecksTheText.because(why));
    }

    let mutated_again = prover.run_mutant(tests, mutant)?;
    if !mutated_again.failed_a_test() {
        return Ok(Outcome::Flaky.because("it caught the bug once, and then missed it"));
    }

    Ok(Outcome::Kept.because(
        "it passed twice on clean code and once with a comment added, and failed twice on the mutant",
    ))
}

/// Returns the result for a test with which the verifier rejected the unchanged code.
fn fails_on_clean_code(clean: &TestRun) -> CandidateResult {
    let finished = &clean.run.finished;
    let ending = match &clean.non_test_rejection {
        Some(rejection) => rejection.clone(),
        None => finished.ending.to_string(),
    };
    Outcome::FailsOnCleanCode.because(format!(
        "the verifier fails with it on the code as it is ({ending})\n{}",
        finished.output_tail()
    ))
}

/// What the check of the whole patch found.
pub struct PatchReview {
    /// Why each test that was taken out again had to go, by its [`KeptTest::survivor_id`].
    pub withdrawn: HashMap<String, CandidateResult>,
    /// The keys of the mutants that the final patch does not catch.
    pub uncaught_keys: Vec<String>,
}

/// Tries each of `mutants` against the whole patch, and removes from `kept` each test that lets one
/// through.
///
/// A test that is sound by itself can still silence others, as an early `exit 0` in a script does.
pub fn review_patch(
    prover: &mut Prover,
    kept: &mut Vec<KeptTest>,
    mutants: &[Mutant],
) -> Result<PatchReview> {
    let mut withdrawn = HashMap::new();
    loop {
        match check_patch(prover, kept, mutants)? {
            PatchCheck::Harmful { index, reason } => {
                let test = kept.remove(index);
                withdrawn.insert(test.survivor_id, reason);
            }
            PatchCheck::Harmless { uncaught_keys } => {
                return Ok(PatchReview {
                    withdrawn,
                    uncaught_keys,
                });
            }
        }
    }
}

/// The result of one pass over the patch.
enum PatchCheck {
    /// The kept test at `index` must be taken out.
    Harmful {
        index: usize,
        reason: CandidateResult,
    },
    /// No test does harm. The mutants with these keys are not caught, but no test is to blame for
    /// that.
    Harmless { uncaught_keys: Vec<String> },
}

/// Runs the patch on the unchanged code and on each mutant, and stops at the first test that does
/// harm.
fn check_patch(prover: &mut Prover, kept: &[KeptTest], mutants: &[Mutant]) -> Result<PatchCheck> {
    let tests = additions_of(kept);
    if !kept.is_empty() {
        let clean = prover.run_clean(&tests)?;
        if !clean.accepted() {
            // It is not known which test is to blame, so they are taken out from the newest until the rest pass.
            return Ok(PatchCheck::Harmful {
                index: kept.len() - 1,
                reason: fails_on_clean_code(&clean),
            });
        }
    }

    let mut uncaught_keys = Vec::new();
    for mutant in mutants {
        if prover.run_mutant(&tests, mutant)?.failed_a_test() {
            continue;
        }
        if let Some(index) = find_test_that_hides(prover, kept, mutant)? {
            let reason = Outcome::WeakensTheSuite.because(format!(
                "with it, the bug at {}:{} is no longer caught",
                mutant.source.path,
                mutant.line()
            ));
            return Ok(PatchCheck::Harmful { index, reason });
        }
        uncaught_keys.push(mutant.key().to_owned());
    }
    Ok(PatchCheck::Harmless { uncaught_keys })
}

/// Takes tests away, the newest first, until the mutant is caught. Returns the index of the last
/// one that had to go.
fn find_test_that_hides(
    prover: &mut Prover,
    kept: &[KeptTest],
    mutant: &Mutant,
) -> Result<Option<usize>> {
    for index in (0..kept.len()).rev() {
        let older_tests = additions_of(&kept[..index]);
        if prover.run_mutant(&older_tests, mutant)?.failed_a_test() {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
