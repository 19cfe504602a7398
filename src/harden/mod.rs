//! `harden`: from a report's survivors to a patch of tests, each proven to kill its mutant.
//!
//! `campaign` works through the survivors. For each, `brief` writes the prompt, `round` reads and
//! ranks the replies, `screen` looks at them, and `proof` runs them with the `prover`.

mod brief;
mod campaign;
mod candidate;
mod duplicates;
mod generators;
mod inline;
mod ladder;
mod naming;
mod pattern_store;
mod patterns;
mod proof;
mod prover;
mod round;
mod screen;
mod team;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};

use crate::config::{Context, Entry, Flags};
use crate::drill::{DrillId, Jobs};
use crate::host::process::Command;
use crate::host::secrets::file_names;
use crate::host::{git, scratch};
use crate::kinds::verifier;
use crate::results::hardening::{Fate, Hardening, Survivor};
use crate::results::mutant::{MutantRecord, Reach, Status};
use crate::results::{DrillResult, Report};
use crate::testing::command::TestCommand;
use crate::text::hash;
use crate::text::spelling::count;
use campaign::Campaign;
use generators::Generators;

/// How many of the mutants that the report caught must still be caught with the patch.
const RECHECKED: usize = 20;

type Reported<'a> = (&'a DrillResult, &'a MutantRecord);

/// The verifier whose mutants the report holds, as the config or the flags describe it now.
/// A report may come from anywhere, so no command is ever taken from it.
fn entry(report: &Report, context: &Context) -> Result<Entry> {
    let only = &context.flags.only;
    let mut names: Vec<&str> = report
        .canaries
        .iter()
        .map(|canary| canary.guardrail.as_str())
        .collect();
    names.retain(|name| only.is_empty() || only.iter().any(|wanted| wanted.trim() == *name));
    let name = match names[..] {
        [name] => name,
        [] => bail!(
            "the report holds no mutants{}; make it with a verifier and --json",
            if only.is_empty() { "" } else { " of that name" }
        ),
        _ => bail!(
            "the report holds the mutants of {}; choose one with --only",
            names.join(" and ")
        ),
    };
    let mut configured = context.config.iter().flat_map(|config| &config.entries);
    Ok(configured
        .find(|entry| entry.name == name && entry.kind == "verifier")
        .cloned()
        .unwrap_or_else(|| {
            let mut entry = Entry::implied("verifier");
            entry.name = name.to_owned();
            entry
        }))
}

fn mutants_with<'a>(status: Status, report: &'a Report, entry: &Entry) -> Vec<Reported<'a>> {
    let own = report
        .results
        .iter()
        .filter(|result| result.guardrail == entry.name);
    own.filter_map(|result| {
        Some((
            result,
            result
                .mutant
                .as_ref()
                .filter(|mutant| mutant.status == status)?,
        ))
    })
    .collect()
}

/// `commands` are generators that replace the configured ones.
pub fn harden(
    report: &Report,
    root: &Path,
    flags: Flags,
    commands: Vec<Command>,
    jobs: Jobs,
) -> Result<Hardening> {
    let context = Context::at(root, flags)?;
    let (checkout, entry) = (&context.checkout, entry(report, &context)?);
    let settings: verifier::Settings = entry.settings()?;
    let tests = settings.test_command(&entry, &context)?.with_context(|| {
        format!(
            "no config here has a verifier named `{}`; pass its command with --verifier-cmd",
            entry.name
        )
    })?;
    let generators = Generators::new(
        settings.harden.unwrap_or_default(),
        commands,
        &entry,
        &context,
    )?;
    ensure!(
        checkout.repo.is_some(),
        "{} is not in a git repository, and a patch needs one",
        checkout.root.display()
    );

    let (targets, excused): (Vec<_>, Vec<_>) =
        (mutants_with(Status::Survived, report, &entry).into_iter()).partition(
            |(result, mutant)| result.waiver.is_none() && mutant.reach != Some(Reach::OtherCopy),
        );
    let note = (!excused.is_empty()).then(|| {
        format!(
            "Left out: {} with a waiver, or in a file of which the tests load another copy.",
            count(excused.len(), "survivor")
        )
    });
    if targets.is_empty() {
        let scored = report
            .canaries
            .iter()
            .any(|canary| canary.guardrail == entry.name && canary.score.is_some());
        ensure!(
            scored,
            "the report has no mutation score, so it shows nothing about survivors; fix what it names first"
        );
        return Ok(Hardening {
            notes: note.into_iter().collect(),
            ..Hardening::default()
        });
    }

    scratch::sweep(checkout.top());
    let caught = mutants_with(Status::Caught, report, &entry);
    let mut hardening = take_on(&targets, caught, &tests, &generators, jobs)?;
    hardening.notes.extend(note);
    if hardening.count(Fate::Stale) > 0 {
        hardening.notes.push(
            "A stale mutant's line has changed since the report. Make a new report.".to_owned(),
        );
    }
    Ok(hardening)
}

/// Works through the survivors, and then tries the whole patch against them and some of `caught`.
fn take_on(
    targets: &[Reported],
    mut caught: Vec<Reported>,
    tests: &TestCommand,
    generators: &Generators,
    jobs: Jobs,
) -> Result<Hardening> {
    let root = tests.checkout.snapshot()?.root();
    let find =
        |result: &DrillResult| verifier::find_anywhere(&root, DrillId::parse(&result.id).mutant()?);
    let mut campaign = Campaign::open(tests, generators)?;
    let (mut survivors, mut to_recheck) = (Vec::new(), Vec::new());
    let mut withheld = BTreeSet::new();
    for (result, record) in targets {
        let mut survivor = Survivor::of(&result.id, record);
        if is_untracked_secret_file(&tests.checkout.root, &record.file)? {
            survivor.fate = Fate::NotTried;
            withheld.insert(&record.file);
        } else if let Some(mutant) = find(result) {
            campaign.take_on(&mutant, record.reach, &mut survivor)?;
            to_recheck.extend(
                matches!(survivor.fate, Fate::Killed | Fate::AlreadyCaught).then_some(mutant),
            );
        }
        jobs.announce(&format!(
            "harden {}/{}: {}",
            survivors.len() + 1,
            targets.len(),
            survivor.fate
        ));
        survivors.push(survivor);
    }
    if !to_recheck.is_empty() {
        caught.sort_by_cached_key(|(result, _)| hash::rank(0, &[&result.id]));
        to_recheck.extend(
            caught
                .iter()
                .filter_map(|(result, _)| find(result))
                .take(RECHECKED),
        );
        jobs.announce(&format!(
            "harden: trying the whole patch against {}",
            count(to_recheck.len(), "mutant")
        ));
    }
    let mut hardening = campaign.conclude(survivors, &to_recheck)?;
    for file in withheld {
        hardening.notes.push(format!(
            "{file} is an untracked file of secrets, so no generator was shown it."
        ));
    }
    Ok(hardening)
}

fn is_untracked_secret_file(root: &Path, file: &str) -> Result<bool> {
    Ok(file_names::is_secret_file(file) && git::tracked(root, &[file])?.is_empty())
}
