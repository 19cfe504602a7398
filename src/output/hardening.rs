//! Shows on the terminal what `firedrill harden` achieved: which survivors were killed, by whom and
//! at what cost.
//!
//! A survivor is a planted bug, or mutant, that the tests missed. A generator writes candidate
//! tests, and a test kills the survivor by failing on it.

use console::Style;
use itertools::Itertools;

use super::screen::join_blocks;
use super::{Screen, table};
use crate::results::hardening::{Attempt, Contribution, Fate, Hardening, Outcome, Survivor};
use crate::text::spelling::count;

/// Renders a headline, a table of the survivors, a table of the generators, and why tests were
/// turned down.
pub fn render(hardening: &Hardening, screen: Screen) -> String {
    let notes = hardening
        .notes
        .iter()
        .map(|note| screen.note(note))
        .join("");
    if hardening.survivors.is_empty() {
        return screen.line("The report has no survivor to kill.") + &notes;
    }

    let headline = format!(
        "Killed {} of {}, in {} of the verifier.",
        hardening.count(Fate::Killed),
        count(hardening.survivors.len(), "survivor"),
        count(hardening.verifier_runs, "run")
    );
    let mut blocks = vec![
        screen.heading(&headline),
        survivors_table(&hardening.survivors, screen),
        generators_table(&hardening.generators, screen),
    ];
    for survivor in &hardening.survivors {
        if survivor.fate != Fate::Killed && !survivor.candidates.is_empty() {
            blocks.push(rejected_candidates(survivor, screen));
        }
    }
    blocks.push(notes);
    join_blocks(&blocks)
}

fn survivors_table(survivors: &[Survivor], screen: Screen) -> String {
    let header = ["Mutant", "Fate", "By", "Test", "Calls", "Tokens"];
    let rows: Vec<Vec<String>> = survivors.iter().map(survivor_row).collect();
    table::render(&header, &rows, screen)
}

/// Returns a survivor's cells: its name, its fate, who wrote which test for it, and the cost.
fn survivor_row(survivor: &Survivor) -> Vec<String> {
    let (generator, test) = match survivor.kept() {
        Some(attempt) => (attempt.generator.as_str(), attempt.files.join(", ")),
        None if survivor.fate == Fate::Killed => ("-", "another mutant's".to_owned()),
        None => ("-", "-".to_owned()),
    };
    let tokens = match survivor.tokens {
        0 => "-".to_owned(),
        tokens => tokens.to_string(),
    };
    vec![
        mutant_name(survivor),
        survivor.fate.to_string(),
        generator.to_owned(),
        test,
        survivor.calls.to_string(),
        tokens,
    ]
}

/// Returns text such as "shop.py:5 boundary-shift".
fn mutant_name(survivor: &Survivor) -> String {
    format!("{}:{} {}", survivor.file, survivor.line, survivor.operator)
}

/// Renders a table with each generator's tier, how many of its tests were kept, and its cost.
fn generators_table(generators: &[Contribution], screen: Screen) -> String {
    let mut rows = Vec::new();
    for generator in generators {
        let tier = match generator.tier {
            Some(tier) => tier.to_string(),
            None => "any".to_owned(),
        };
        rows.push(vec![
            generator.name.clone(),
            tier,
            generator.kept.to_string(),
            generator.usage.cost(),
        ]);
    }
    table::render(&["Generator", "Tier", "Tests kept", "Cost"], &rows, screen)
}

/// Lists why each test that was proposed for a mutant was turned down. A reason that repeats is
/// shown once.
fn rejected_candidates(survivor: &Survivor, screen: Screen) -> String {
    let reasons = survivor
        .candidates
        .iter()
        .filter(|attempt| attempt.result.outcome != Outcome::NotNeeded)
        .map(|attempt| screen.hanging("  ", &Style::new(), &rejection_reason(attempt)))
        .unique()
        .join("");
    screen.line(&format!("Tests turned down for {}", mutant_name(survivor))) + &reasons
}

/// Returns the generator, the outcome and the first line of the reason. Further lines hold the
/// verifier's output.
fn rejection_reason(attempt: &Attempt) -> String {
    let why = attempt.result.why.lines().next().unwrap_or_default();
    format!("{}: {}: {why}", attempt.generator, attempt.result.outcome)
}
