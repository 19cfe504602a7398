//! Reads what `harden` needs from a saved report: which verifier it is about, and what became of
//! that verifier's mutants.
//!
//! A verifier is a command that runs the project's tests. A mutant is a small planted bug, and a
//! survivor is one that the tests missed.

use std::path::Path;

use anyhow::{Result, bail};

use crate::config::{Context, Entry};
use crate::drill::DrillId;
use crate::kinds::verifier;
use crate::mutate::Mutant;
use crate::results::Report;
use crate::results::mutant::{MutantRecord, Reach, Status};

/// A mutant as a report recorded it. The code may have changed since.
pub struct ReportedMutant<'a> {
    /// The id of its drill.
    pub id: &'a str,
    pub record: &'a MutantRecord,
}

impl ReportedMutant<'_> {
    /// Makes the same mutant from the code under `root`. Returns `None` if that code no longer
    /// gives it.
    pub fn find_in(&self, root: &Path) -> Option<Mutant> {
        let id = DrillId::parse(self.id);
        verifier::find_mutant(root, id.mutant()?)
    }
}

/// One verifier's mutants in a report, by what became of them.
#[derive(Default)]
pub struct ReportedMutants<'a> {
    /// The survivors that need a test.
    pub survivors: Vec<ReportedMutant<'a>>,
    /// The number of survivors that are waived, or in a file of which the tests load another copy.
    pub excluded_survivors: usize,
    pub caught: Vec<ReportedMutant<'a>>,
}

impl<'a> ReportedMutants<'a> {
    /// Sorts the named verifier's mutants into survivors and caught ones, and ignores any others.
    pub fn of(report: &'a Report, verifier_name: &str) -> Self {
        let mut mutants = Self::default();
        for result in &report.results {
            let Some(record) = &result.mutant else {
                continue;
            };
            if result.guardrail != verifier_name {
                continue;
            }
            let mutant = ReportedMutant {
                id: &result.id,
                record,
            };
            let is_excluded = result.waiver.is_some() || record.reach == Some(Reach::OtherCopy);
            match record.status {
                Status::Survived if is_excluded => mutants.excluded_survivors += 1,
                Status::Survived => mutants.survivors.push(mutant),
                Status::Caught => mutants.caught.push(mutant),
                _ => {}
            }
        }
        mutants
    }
}

/// Whether the report has a mutation score for this verifier.
pub fn has_score(report: &Report, verifier_name: &str) -> bool {
    report
        .canaries
        .iter()
        .any(|canary| canary.guardrail == verifier_name && canary.score.is_some())
}

/// Returns the config's entry for the verifier that the report is about, or an empty entry for the
/// flags to fill in.
///
/// Only the verifier's name is taken from the report. A report may come from anywhere, so no
/// command is ever taken from it.
pub fn verifier_entry(report: &Report, context: &Context) -> Result<Entry> {
    let name = verifier_name(report, &context.flags.only)?;
    let configured = context
        .config
        .iter()
        .flat_map(|config| &config.entries)
        .find(|entry| entry.name == name && entry.kind == "verifier");
    if let Some(entry) = configured {
        return Ok(entry.clone());
    }

    let mut entry = Entry::implied("verifier");
    entry.name = name.to_owned();
    Ok(entry)
}

/// Returns the name of the report's one verifier. If it has several, `only` (the `--only` flag)
/// must choose among them.
fn verifier_name<'a>(report: &'a Report, only: &[String]) -> Result<&'a str> {
    let mut names: Vec<&str> = report
        .canaries
        .iter()
        .map(|canary| canary.guardrail.as_str())
        .collect();
    if !only.is_empty() {
        names.retain(|name| only.iter().any(|wanted| wanted.trim() == *name));
    }
    match names[..] {
        [name] => Ok(name),
        [] if only.is_empty() => {
            bail!("the report holds no mutants; make it with a verifier and --json")
        }
        [] => bail!("the report holds no mutants of that name; make it with a verifier and --json"),
        _ => bail!(
            "the report holds the mutants of {}; choose one with --only",
            names.join(" and ")
        ),
    }
}
