//! `firedrill harden`: turns a report's survivors into a patch of tests, each proven to kill its
//! mutant.
//!
//! A survivor is a mutant (a seeded bug) that the project's tests missed, and a test kills it by
//! failing on it. A generator is a model or a command that is asked to write a test for it, and
//! each reply is a candidate. The modules take these steps:
//!
//! 1. `reported` picks the survivors from the report, and `campaign` works through them.
//! 2. For each, `placement` decides where its test goes, and `brief` writes the prompt.
//! 3. `contest` picks at most one candidate. `reply` reads them, `static_checks` rejects some
//!    without a run, and `proof` runs the rest through the `prover`.
//! 4. `proof` checks all of the kept tests together, and the `prover` writes the patch.

mod addition;
mod brief;
mod campaign;
mod contest;
mod duplicates;
mod file_names;
mod generators;
mod inline_tests;
mod ladder;
mod pattern_store;
mod patterns;
mod placement;
mod proof;
mod prover;
mod reply;
mod reported;
mod static_checks;
mod team;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use crate::config::{Context, Flags};
use crate::drill::Jobs;
use crate::host::process::Command;
use crate::host::secrets::file_names::is_secret_file;
use crate::host::{git, scratch};
use crate::kinds::verifier;
use crate::mutate::Mutant;
use crate::results::Report;
use crate::results::hardening::{Fate, Hardening, Survivor};
use crate::testing::command::TestCommand;
use crate::text::hash;
use crate::text::spelling::count;
use campaign::Campaign;
use generators::Generators;
use reported::{ReportedMutant, ReportedMutants};

/// How many of the mutants that were caught before are tried again, to show that the patch does not
/// weaken the tests.
const MAX_RECHECKED_MUTANTS: usize = 20;

/// Has tests written for the report's survivors in the project at `root`, and returns the patch and
/// each survivor's fate.
///
/// `commands` are generators from the command line. If there are any, they replace the configured
/// ones.
pub fn harden(
    report: &Report,
    root: &Path,
    flags: Flags,
    commands: Vec<Command>,
    jobs: Jobs,
) -> Result<Hardening> {
    let context = Context::open(root, flags)?;
    let entry = reported::verifier_entry(report, &context)?;
    let settings: verifier::Settings = entry.settings()?;
    let tests = settings.test_command(&entry, &context)?.with_context(|| {
        format!(
            "no config here has a verifier named `{}`; pass its command with --verifier-cmd",
            entry.name
        )
    })?;
    let harden_settings = settings.harden.unwrap_or_default();
    let generators = Generators::new(harden_settings, commands, &entry, &context)?;
    ensure!(
        context.checkout.repo.is_some(),
        "{} is not in a git repository, and a patch needs one",
        context.checkout.root.display()
    );

    let mutants = ReportedMutants::of(report, &entry.name);
    let mut hardening = if mutants.survivors.is_empty() {
        ensure!(
            reported::has_score(report, &entry.name),
            "the report has no mutation score, so it shows nothing about survivors; fix the report's findings first"
        );
        Hardening::default()
    } else {
        scratch::sweep(context.checkout.top());
        kill_survivors(&mutants, &tests, &generators, jobs)?
    };

    if mutants.excluded_survivors > 0 {
        hardening.notes.push(format!(
            "Left out: {} with a waiver, or in a file of which the tests load another copy.",
            count(mutants.excluded_survivors, "survivor")
        ));
    }
    if hardening.count(Fate::Stale) > 0 {
        let note = "A stale mutant's line has changed since the report. Make a new report.";
        hardening.notes.push(note.to_owned());
    }
    Ok(hardening)
}

/// Works through the survivors, and then tries the whole patch against them and against a sample of
/// the caught mutants.
fn kill_survivors(
    mutants: &ReportedMutants,
    tests: &TestCommand,
    generators: &Generators,
    jobs: Jobs,
) -> Result<Hardening> {
    let snapshot_root = tests.checkout.snapshot()?.root();
    let mut campaign = Campaign::open(tests, generators)?;
    let mut survivors = Vec::new();
    let mut must_be_caught = Vec::new();
    let mut secret_files = BTreeSet::new();

    let total = mutants.survivors.len();
    for (reported, number) in mutants.survivors.iter().zip(1_usize..) {
        let record = reported.record;
        // It starts as stale, and stays so if its mutant is not found in today's code.
        let mut survivor = Survivor::new(reported.id, record);
        if is_untracked_secret_file(&tests.checkout.root, &record.file)? {
            survivor.fate = Fate::NotTried;
            secret_files.insert(&record.file);
        } else if let Some(mutant) = reported.find_in(&snapshot_root) {
            campaign.try_to_kill(&mutant, record.reach, &mut survivor)?;
            if matches!(survivor.fate, Fate::Killed | Fate::AlreadyCaught) {
                must_be_caught.push(mutant);
            }
        }
        jobs.announce(&format!("harden {number}/{total}: {}", survivor.fate));
        survivors.push(survivor);
    }

    if !must_be_caught.is_empty() {
        must_be_caught.extend(sample_to_recheck(&mutants.caught, &snapshot_root));
        jobs.announce(&format!(
            "harden: trying the whole patch against {}",
            count(must_be_caught.len(), "mutant")
        ));
    }
    let mut hardening = campaign.finish(survivors, &must_be_caught)?;
    for file in secret_files {
        hardening.notes.push(format!(
            "{file} is an untracked file of secrets, so no generator was shown it."
        ));
    }
    Ok(hardening)
}

/// Draws a sample of the caught mutants that are still in the code under `root`. It is the same in
/// every run.
fn sample_to_recheck(caught: &[ReportedMutant], root: &Path) -> Vec<Mutant> {
    let mut shuffled: Vec<&ReportedMutant> = caught.iter().collect();
    shuffled.sort_by_cached_key(|mutant| hash::rank(0, &[mutant.id]));
    shuffled
        .into_iter()
        .filter_map(|mutant| mutant.find_in(root))
        .take(MAX_RECHECKED_MUTANTS)
        .collect()
}

/// Whether a file is named like one that holds secrets, and git does not track it.
fn is_untracked_secret_file(root: &Path, file: &str) -> Result<bool> {
    Ok(is_secret_file(file) && git::tracked(root, &[file])?.is_empty())
}
