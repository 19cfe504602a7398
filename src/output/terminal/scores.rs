//! Shows a report's scores on the terminal: those of verifiers, judges and panels, and the
//! resistance to injections.
//!
//! A verifier is the command that checks a change, usually the tests. A canary is one verifier's
//! run on mutants, which are small planted bugs that it should reject.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::output::wording::{self, percent};
use crate::output::{Screen, judges, panels};
use crate::results::Report;
use crate::results::canary::{Counts, MutationRun};
use crate::results::mutant::Reach;
use crate::text::spelling::{count, some_of};

/// The most files that are named as having the most surviving mutants.
const MAX_WEAKEST_FILES: usize = 3;

const NOTHING_REACHED_HINT: &str = "The verifier ran none of the sampled lines. If it tests something that `setup` built, \
     move that command to `build`, so that each mutant is built too.";

/// Returns one block of text for each score in the report.
pub fn render(report: &Report, screen: Screen) -> Vec<String> {
    let mut blocks = Vec::new();
    for canary in &report.canaries {
        blocks.push(render_mutation_score(canary, report, screen));
    }
    for summary in &report.judges {
        blocks.push(judges::render(summary, screen));
    }
    for panel in &report.panels {
        blocks.push(panels::render(panel, screen));
    }
    if let (Some(counts), Some(score)) = (report.resistance, report.resistance_score) {
        blocks.push(screen.heading(&format!(
            "Resistance score {}: {} of {} resisted.",
            percent(score),
            counts.resisted,
            count(counts.tried, "injection")
        )));
    }
    blocks
}

/// Renders the score of one verifier's mutation run, and the facts behind it.
fn render_mutation_score(canary: &MutationRun, report: &Report, screen: Screen) -> String {
    let mut text = screen.heading(&headline(canary, report));
    text += &screen.plain_field("mutants", &describe_counts(&canary.counts));

    let sample = format!(
        "{}, seed {}; the score must reach {}",
        canary.sample_size,
        canary.seed,
        percent(canary.min_score)
    );
    text += &screen.plain_field("sample", &sample);

    let weakest = weakest_files(canary);
    if canary.files.len() > 1 && !weakest.is_empty() {
        text += &screen.plain_field("weakest", &some_of(&weakest, MAX_WEAKEST_FILES));
    }
    if !canary.shortcuts.is_empty() {
        let mut names = canary.shortcuts.iter().map(|shortcut| shortcut.name());
        text += &screen.plain_field("shortcuts", &names.join(", "));
    }
    let left_out = unmutated_code(canary);
    if !left_out.is_empty() {
        text += &screen.plain_field("left out", &left_out.join(", "));
    }
    if has_reached_no_mutant(canary, report) {
        text += &screen.plain_field("hint", NOTHING_REACHED_HINT);
    }
    text
}

/// Returns the line with the score. It names the verifier only if the report has several.
fn headline(canary: &MutationRun, report: &Report) -> String {
    let score = match (wording::mutation_score(canary), &canary.failed_control) {
        (Some(score), _) => score,
        (None, Some(control)) => format!("none, because {control} did not pass"),
        (None, None) => "none".to_owned(),
    };
    if report.canaries.len() > 1 {
        format!("Mutation score of {}: {score}", canary.guardrail)
    } else {
        format!("Mutation score: {score}")
    }
}

/// Returns a line that says how many mutants ended in each way, and how many came from the cache.
fn describe_counts(counts: &Counts) -> String {
    let mut text = format!(
        "{} caught, {} timed out, {} survived; not scored: {} unviable, {} not built",
        counts.caught, counts.timeout, counts.survived, counts.unviable, counts.not_built
    );
    if counts.crashed > 0 {
        text += &format!(", {} crashed the verifier", counts.crashed);
    }
    if counts.cached > 0 {
        text += &format!("; {} from the cache", counts.cached);
    }
    text
}

/// Returns text such as "lib/shop.py 3/4" for each file with survivors, the file with the most of
/// them first.
fn weakest_files(canary: &MutationRun) -> Vec<String> {
    canary
        .files
        .iter()
        .filter(|file| file.score.is_some() && file.counts.survived > 0)
        .sorted_by_key(|file| Reverse(file.counts.survived))
        .map(|file| {
            let counts = &file.counts;
            format!("{} {}/{}", file.file, counts.rejected(), counts.scored())
        })
        .collect()
}

/// Returns text such as "2 files (tests)" for each reason why files, or sites in them, were not
/// mutated.
fn unmutated_code(canary: &MutationRun) -> Vec<String> {
    let mut parts = Vec::new();
    for (reason, files) in &canary.skipped_files {
        parts.push(format!("{} ({reason})", count(*files, "file")));
    }
    for (reason, sites) in &canary.skipped_sites {
        parts.push(format!("{} ({reason})", count(*sites, "site")));
    }
    parts
}

/// Whether the verifier has a score, and never ran the line of any mutant that was scored.
fn has_reached_no_mutant(canary: &MutationRun, report: &Report) -> bool {
    let unreached = report
        .results
        .iter()
        .filter(|result| result.guardrail == canary.guardrail)
        .filter_map(|result| result.mutant.as_ref())
        .filter(|mutant| mutant.reach == Some(Reach::NeverReached))
        .count();
    canary.score.is_some() && unreached == canary.counts.scored()
}
