//! The words for a finding: its label, its title, its details, and what to do about it.
//!
//! A finding is a group of results with one cause. Its "lead" is the result that says the most
//! about that cause. A "list" is a finding whose results share no cause, such as all the hazards
//! (named dangers) that nothing covers.

use itertools::Itertools;

use super::{LabelledLines, waiver_reason};
use crate::drill::Concern;
use crate::output::glossary;
use crate::results::finding::Finding;
use crate::results::{BaselineStanding, DrillResult, Report};
use crate::text::spelling::some_of;

/// The most hazards that a title names.
const MAX_HAZARDS_IN_TITLE: usize = 12;
/// The most drills that a finding's details name.
const MAX_DRILLS_IN_DETAILS: usize = 8;

/// Returns the word in capitals that goes before a finding, such as "BROKEN".
pub fn label(finding: &Finding) -> &'static str {
    let lead = finding.lead();
    if lead.is_known_gap() {
        return "KNOWN";
    }
    if finding.is_waived() {
        return "WAIVED";
    }
    if lead.baseline == Some(BaselineStanding::Lost) {
        return "LOST";
    }
    if lead.caused_by_sandbox {
        return "SANDBOX";
    }
    match finding.concern {
        Concern::Broken => "BROKEN",
        Concern::Leaky => "LEAKY",
        Concern::Unknown => "SKIPPED",
        Concern::Minor => "MINOR",
        Concern::NotCovered => "OPEN",
    }
}

/// Returns a finding in one sentence.
pub fn title(finding: &Finding) -> String {
    let lead = finding.lead();
    if lead.is_known_gap() {
        let gaps = some_of(&finding.subjects(), MAX_HAZARDS_IN_TITLE);
        return format!("Gaps that the baseline accepts: {gaps}.");
    }
    if finding.is_list() {
        return not_covered_title(&finding.subjects());
    }
    if let Some(headline) = &lead.headline {
        return headline.clone();
    }
    if lead.mutant.is_some() {
        return format!("{}: a seeded bug {}", lead.guardrail, lead.actual);
    }
    // A cause that several drills can share is not named after any one of them.
    if lead.cause() != lead.id {
        return lead.actual.clone();
    }
    format!("{}: {}", lead.id, lead.actual)
}

/// Returns the same as [`title`], except that a list of uncovered hazards also says what each one
/// means.
pub fn explained_title(finding: &Finding) -> String {
    if !finding.is_list() || finding.lead().is_known_gap() {
        return title(finding);
    }
    let hazards: Vec<String> = finding
        .results
        .iter()
        .unique_by(|result| result.hazard.as_ref().unwrap_or(&result.id))
        .map(|result| explained_hazard(result))
        .collect();
    not_covered_title(&hazards)
}

/// Returns a result's hazard with its meaning, or the result's id if it has no hazard.
fn explained_hazard(result: &DrillResult) -> String {
    match &result.hazard {
        Some(hazard) => glossary::hazard_with_meaning(result.failure_mode, hazard),
        None => result.id.clone(),
    }
}

fn not_covered_title(hazards: &[impl AsRef<str>]) -> String {
    format!("Not covered: {}.", some_of(hazards, MAX_HAZARDS_IN_TITLE))
}

/// Describes a finding in plain text: its title, and then its details.
pub fn finding_text(finding: &Finding) -> String {
    format!("{}\n{}", title(finding), finding_details(finding))
}

/// Returns a finding's place, fix and drills as labelled lines of plain text.
pub fn finding_details(finding: &Finding) -> String {
    let mut lines = LabelledLines::default();

    // The results in a list have no cause in common, so the lead's details would not speak for the rest.
    if !finding.is_list() {
        let lead = finding.lead();
        lines.add_if_present("Place", lead.location.as_ref());
        lines.add_if_present("Line", lead.excerpt.as_ref());
        lines.add_if_present("Also", finding.other_places());
        if let Some(mutant) = &lead.mutant {
            let diff = format!("- {}\n+ {}", mutant.before.trim(), mutant.after.trim());
            lines.add("Edit", &diff);
        }
        lines.add_if_present("Misses", finding.example());
        lines.add_if_present("Waiver", waiver_reason(lead));
        lines.add_if_present("Fix", lead.fix.as_ref());
    }

    let ids: Vec<&String> = finding.results.iter().map(|result| &result.id).collect();
    lines.add("Drills", &some_of(&ids, MAX_DRILLS_IN_DETAILS));
    lines.finish()
}

/// Returns the one thing that the user should do next, going by the worst finding. `None` if
/// nothing is left to do.
pub fn next_step(report: &Report, findings: &[Finding]) -> Option<&'static str> {
    let worst = findings.first()?;
    if worst.is_waived() {
        return None;
    }
    let step = if worst.lead().baseline == Some(BaselineStanding::Lost) {
        "restore what was lost, or accept the loss with `firedrill baseline`."
    } else if worst.results.iter().any(|result| result.fixable) {
        "`firedrill --fix fix.patch` tries fixes on a copy, and saves those that work."
    } else if matches!(worst.concern, Concern::Broken | Concern::Unknown) {
        "fix the first finding, and run again."
    } else if worst.lead().mutant.is_some() {
        "add a test that fails on the first bug; `firedrill replay ID` tries it again."
    } else if has_config_file(report) {
        "`firedrill baseline` accepts today's gaps, so that only lost protection fails a run."
    } else {
        "`firedrill init` records what is stopped today, so that only lost protection fails a run."
    };
    Some(step)
}

/// Whether the run read a `firedrill.yaml` at the project's root.
fn has_config_file(report: &Report) -> bool {
    let Some(provenance) = &report.provenance else {
        return false;
    };
    provenance.files.contains_key("firedrill.yaml")
        || provenance.files.contains_key("firedrill.yml")
}
