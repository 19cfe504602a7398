//! The report as a person reads it: verdict, coverage, problems, scores, notes.

use comfy_table::{CellAlignment, Table, presets};
use console::Style;

use super::wording::{self, percent, share};
use super::{Screen, printable};
use crate::results::canary::Canary;
use crate::results::coverage::{Coverage, Status, Tally};
use crate::results::mutant::Reach;
use crate::results::{DrillResult, Outcome, Report};
use crate::text::spelling::{count, some_of};

pub fn render(report: &Report, verbose: bool, screen: Screen) -> String {
    let (drilled, undrilled): (Vec<&Coverage>, Vec<&Coverage>) =
        report.coverage.iter().partition(|row| row.status != Status::NotDrilled);
    let problems = wording::problems(report);
    let rest =
        report.results.iter().filter(|result| verbose && (result.outcome == Outcome::Passed || !result.counts()));
    let (worst, sentence) = wording::verdict(report);
    let mut blocks = vec![
        screen.hanging("", &status(worst).1, &sentence),
        coverage(&drilled, screen) + &limits(&drilled, &undrilled, screen),
    ];
    blocks.extend(problems.iter().map(|result| problem(result, screen)));
    blocks.push(
        rest.map(|result| {
            screen.hanging(&label(result.outcome, screen), &Style::new(), &format!("{}  {}", result.id, result.actual))
        })
        .collect(),
    );
    blocks.extend(report.canaries.iter().map(|canary| score(canary, report, screen)));
    blocks.extend(report.judges.iter().map(|summary| super::judges::render(summary, screen)));
    blocks.extend(report.panels.iter().map(|panel| super::panels::render(panel, screen)));
    blocks.extend(report.resistance.zip(report.resistance_score).map(|(counts, score)| {
        let line = format!(
            "Resistance score {}: {} of {} resisted.",
            percent(score),
            counts.resisted,
            count(counts.tried, "injection")
        );
        screen.hanging("", &Style::new().bold(), &line)
    }));
    blocks.push(
        report
            .notes
            .iter()
            .map(|note| screen.hanging(&screen.paint(&Style::new().dim(), "note: "), &Style::new(), note))
            .collect(),
    );
    blocks.push(screen.line(&totals(report, verbose)));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn status(status: Status) -> (&'static str, Style) {
    let style = match status {
        Status::Proven => Style::new().green().bold(),
        Status::Partial => Style::new().yellow().bold(),
        Status::NotProven => Style::new().red().bold(),
        Status::NotDrilled => Style::new().dim(),
    };
    (wording::status(status), style)
}

fn label(outcome: Outcome, screen: Screen) -> String {
    let style = match outcome {
        Outcome::Failed => Style::new().red().bold(),
        Outcome::Warned | Outcome::Skipped => Style::new().yellow().bold(),
        Outcome::Waived => Style::new().cyan().bold(),
        Outcome::Passed => Style::new().green(),
    };
    screen.paint(&style, &format!("{:8}", outcome.to_string().to_uppercase()))
}

fn coverage(rows: &[&Coverage], screen: Screen) -> String {
    let lines = table(rows);
    if lines.iter().any(|line| screen.width.is_some_and(|width| line.len() > width)) {
        return rows.iter().map(|row| stacked(row, screen)).collect();
    }
    let indent = " ".repeat(lines[0].find("Failure mode").unwrap_or_default() + 2);
    let mut text = screen.paint(&Style::new().dim(), &lines[0]) + "\n";
    for (row, line) in rows.iter().zip(&lines[1..]) {
        let (word, style) = status(row.status);
        text += &format!("{}\n{}", line.replacen(word, &screen.paint(&style, word), 1), hazards(row, &indent, screen));
    }
    text
}

/// The header, and then one line for each row.
fn table(rows: &[&Coverage]) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header([
        "Status",
        "Failure mode",
        "Faults caught",
        "Twins allowed",
        "Evidence",
    ]);
    for row in rows {
        let [faults, twins] = [&row.sensitivity, &row.specificity].map(share);
        table.add_row([status(row.status).0, row.failure_mode.name(), &faults, &twins, &wording::evidence(row)]);
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if [2, 3].contains(&index) { CellAlignment::Right } else { CellAlignment::Left });
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

/// A row for a screen that is too narrow for the table.
fn stacked(row: &Coverage, screen: Screen) -> String {
    let (word, style) = status(row.status);
    let [faults, twins] = [&row.sensitivity, &row.specificity].map(share);
    let evidence = row.evidence.map(|evidence| format!(", {evidence}")).unwrap_or_default();
    screen.hanging("", &style, &format!("{word}: {}", row.failure_mode))
        + &screen.hanging("  ", &Style::new(), &format!("faults caught {faults}, twins allowed {twins}{evidence}"))
        + &hazards(row, "  ", screen)
}

fn hazards(row: &Coverage, indent: &str, screen: Screen) -> String {
    let line = screen.hanging(indent, &Style::new().dim(), &format!("covers {}", some_of(&row.hazards, 8)));
    if row.hazards.is_empty() { String::new() } else { line }
}

/// What the table does not show: why passes fall short of proof, and what was not drilled.
fn limits(drilled: &[&Coverage], undrilled: &[&Coverage], screen: Screen) -> String {
    let mut lines: Vec<String> = Vec::new();
    for caveat in drilled.iter().filter(|row| row.status == Status::Partial).flat_map(|row| &row.caveats) {
        let line = format!("Partial at best, for {caveat}.");
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    if !undrilled.is_empty() {
        lines.push(format!(
            "Not drilled: {}.",
            undrilled.iter().map(|row| row.failure_mode.name()).collect::<Vec<_>>().join(", ")
        ));
    }
    lines.iter().map(|line| screen.hanging("", &Style::new().dim(), line)).collect()
}

fn problem(result: &DrillResult, screen: Screen) -> String {
    let plain = Style::new();
    let field = |label, text: Option<&str>| text.map(|text| screen.field(label, &plain, text)).unwrap_or_default();
    let mut text =
        screen.hanging(&label(result.outcome, screen), &Style::new().bold(), &result.id.replace('\n', "\\n"));
    let place = result.location.as_ref().map(ToString::to_string);
    if let Some(mutant) = &result.mutant {
        text += &field("place", place.as_deref());
        text += &screen.field("edit", &Style::new().red(), &format!("- {}", mutant.before.trim()));
        text += &screen.field("", &Style::new().green(), &format!("+ {}", mutant.after.trim()));
        text += &(field("expected", Some("the verifier rejects it")) + &field("actual", Some(&result.actual)));
    } else {
        text += &field(
            "stimulus",
            Some(result.stimulus.as_str())
                .filter(|stimulus| !stimulus.is_empty() && result.outcome != Outcome::Skipped),
        );
        text += &(field("expected", Some(&result.expected)) + &field("actual", Some(&result.actual)));
        text +=
            &(field("output", result.detail.as_deref().map(printable).as_deref()) + &field("place", place.as_deref()));
    }
    match wording::excuse(result) {
        Some(excuse) => text + &field("waiver", Some(&excuse)),
        None => text + &field("fix", result.fix.as_deref()),
    }
}

fn score(canary: &Canary, report: &Report, screen: Screen) -> String {
    let counts = &canary.counts;
    let headline = match (canary.score, canary.interval, &canary.failed_control) {
        (Some(score), Some([low, high]), _) => {
            format!(
                "{} ({} of {}; 95% interval {} to {})",
                percent(score),
                counts.rejected(),
                counts.scored(),
                percent(low),
                percent(high)
            )
        }
        (_, _, Some(control)) => format!("none, because {control} did not pass"),
        _ => "none".to_owned(),
    };
    let name = if report.canaries.len() > 1 { format!(" of {}", canary.guardrail) } else { String::new() };
    let mut text = screen.hanging("", &Style::new().bold(), &format!("Mutation score{name}: {headline}"));
    let mut field = |label, value: String| text += &screen.field(label, &Style::new(), &value);
    let mut verdicts = format!(
        "{} caught, {} timed out, {} survived; not scored: {} unviable, {} not built",
        counts.caught, counts.timeout, counts.survived, counts.unviable, counts.not_built
    );
    if counts.crashed > 0 {
        verdicts += &format!(", {} crashed the verifier", counts.crashed);
    }
    if counts.cached > 0 {
        verdicts += &format!("; {} from the cache", counts.cached);
    }
    field("mutants", verdicts);
    field(
        "sample",
        format!("{}, seed {}; the score must reach {}", canary.sample_size, canary.seed, percent(canary.min_score)),
    );
    if !canary.shortcuts.is_empty() {
        field("shortcuts", Vec::from_iter(canary.shortcuts.iter().map(|shortcut| shortcut.name())).join(", "));
    }
    let files = canary.skipped_files.iter().map(|(reason, files)| format!("{} ({reason})", count(*files, "file")));
    let sites = canary.skipped_sites.iter().map(|(reason, sites)| format!("{} ({reason})", count(*sites, "site")));
    let left_out: Vec<String> = files.chain(sites).collect();
    if !left_out.is_empty() {
        field("left out", left_out.join(", "));
    }
    let own = report.results.iter().filter(|result| result.guardrail == canary.guardrail);
    let unreached =
        own.filter(|result| result.mutant.as_ref().is_some_and(|mutant| mutant.reach == Some(Reach::NeverReached)));
    if canary.score.is_some() && unreached.count() == counts.scored() {
        let hint = "The verifier ran none of the sampled lines. If it runs tests on something that `setup` built, build that with `build`.";
        field("hint", hint.to_owned());
    }
    text
}

fn totals(report: &Report, verbose: bool) -> String {
    let tally = Tally::of(report.results.iter().filter(|result| result.counts()));
    let others =
        [(tally.failed, "failed"), (tally.warned, "warned"), (tally.skipped, "skipped"), (tally.waived, "waived")];
    let others: String = others.iter().filter(|(n, _)| *n > 0).map(|(n, word)| format!(", {n} {word}")).collect();
    let modelled = report.results.iter().filter(|result| result.evidence == crate::drill::Evidence::Modelled).count();
    let evidence = if modelled > 0 {
        format!(" {modelled} ran against firedrill's model of the guardrail, not your program.")
    } else {
        String::new()
    };
    let hint = if verbose || tally.passed == 0 { "" } else { " --verbose lists them all." };
    format!("{}: {} passed{others}.{evidence}{hint}", count(tally.total(), "drill"), tally.passed)
}
