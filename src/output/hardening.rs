//! What `harden` killed, by whom and at what cost, for the terminal.

use console::Style;

use super::Screen;
use super::judges::table;
use crate::results::hardening::{Contribution, Fate, Hardening, Outcome, Survivor};
use crate::text::spelling::count;

pub fn render(hardening: &Hardening, screen: Screen) -> String {
    let total = hardening.survivors.len();
    if total == 0 {
        return screen.line("The report has no survivor to kill.") + &notes(hardening, screen);
    }
    let headline = format!(
        "Killed {} of {}, in {} of the verifier.",
        hardening.count(Fate::Killed),
        count(total, "survivor"),
        count(hardening.verifier_runs, "run")
    );
    let generator = |it: &Contribution| {
        let tier = it.tier.map_or("any".to_owned(), |tier| tier.to_string());
        vec![it.name.clone(), tier, it.kept.to_string(), it.usage.cost()]
    };
    let mut blocks = vec![
        screen.hanging("", &Style::new().bold(), &headline),
        table(
            &["Mutant", "Fate", "By", "Test", "Calls", "Tokens"],
            hardening.survivors.iter().map(row).collect(),
            screen,
        ),
        table(
            &["Generator", "Tier", "Tests kept", "Cost"],
            hardening.generators.iter().map(generator).collect(),
            screen,
        ),
    ];
    blocks.extend(
        hardening
            .survivors
            .iter()
            .map(|survivor| turned_down(survivor, screen)),
    );
    blocks.push(notes(hardening, screen));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn name(survivor: &Survivor) -> String {
    format!("{}:{} {}", survivor.file, survivor.line, survivor.operator)
}

fn row(survivor: &Survivor) -> Vec<String> {
    let (by, test) = match survivor.kept() {
        Some(attempt) => (attempt.generator.clone(), attempt.files.join(", ")),
        None if survivor.fate == Fate::Killed => ("-".to_owned(), "another's".to_owned()),
        None => ("-".to_owned(), "-".to_owned()),
    };
    let tokens = if survivor.tokens == 0 {
        "-".to_owned()
    } else {
        survivor.tokens.to_string()
    };
    vec![
        name(survivor),
        survivor.fate.to_string(),
        by,
        test,
        survivor.calls.to_string(),
        tokens,
    ]
}

/// For a mutant that is left, why each candidate failed.
fn turned_down(survivor: &Survivor, screen: Screen) -> String {
    if survivor.fate == Fate::Killed || survivor.candidates.is_empty() {
        return String::new();
    }
    let failed = survivor
        .candidates
        .iter()
        .filter(|attempt| attempt.ruling.outcome != Outcome::NotNeeded);
    let mut lines: Vec<String> = Vec::new();
    for attempt in failed {
        let why = attempt.ruling.why.lines().next().unwrap_or_default();
        let line = screen.hanging(
            "  ",
            &Style::new(),
            &format!("{}: {}: {why}", attempt.generator, attempt.ruling.outcome),
        );
        lines.extend((!lines.contains(&line)).then_some(line));
    }
    screen.line(&format!("Turned down for {}", name(survivor))) + &lines.concat()
}

fn notes(hardening: &Hardening, screen: Screen) -> String {
    let lead = screen.paint(&Style::new().dim(), "note: ");
    hardening
        .notes
        .iter()
        .map(|note| screen.hanging(&lead, &Style::new(), note))
        .collect()
}
