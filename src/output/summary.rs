//! The report as Markdown, short enough for a CI job summary or a pull request comment.

use super::markdown::{code_block, code_span};
use super::{glossary, wording};
use crate::results::Report;
use crate::results::canary::MutationRun;
use crate::results::coverage::{Coverage, Status};
use crate::results::finding::{Finding, findings};
use crate::results::risk::assessment::escape_markdown;
use crate::text::spelling::{count, some_of};

/// No finding is added past this size. GitHub refuses a comment of more than 65,536 characters, and
/// the notes follow.
const MAX_BYTES: usize = 55_000;
const MAX_HAZARDS_PER_ROW: usize = 12;
const MAX_POLICY_LINES: usize = 50;
/// The most characters of all limits and notes together.
const MAX_NOTES_LENGTH: usize = 2000;

/// Renders the verdict, the coverage table, the scores and the findings.
pub fn render(report: &Report) -> String {
    let (status, verdict) = wording::verdict(report);
    let (drilled, undrilled): (Vec<&Coverage>, Vec<&Coverage>) = report
        .coverage
        .iter()
        .partition(|row| row.status != Status::NotDrilled);

    let mut text = format!(
        "## firedrill: {}\n\n{verdict}\n\n",
        wording::status_word(status)
    );
    if let Some(summary) = wording::inventory_summary(report) {
        text += &format!("{}\n\n", escape_markdown(&summary));
    }
    text += &coverage_table(&drilled);
    text += &undrilled_modes(&undrilled);
    text += &policy_list(report);
    for canary in &report.canaries {
        text += &mutation_score(canary);
    }
    append_findings(&mut text, &findings(&report.results));
    text += &limits_and_notes(report, &drilled);
    text += &footer(report);
    text
}

/// Renders a row for each failure mode, with how many faults (inputs that must be stopped) were
/// caught and how many of their harmless twins were allowed.
fn coverage_table(rows: &[&Coverage]) -> String {
    let mut text = String::from(
        "| Status | Failure mode | Faults caught | Twins allowed | Evidence | Covers |\n\
         |---|---|--:|--:|---|---|\n",
    );
    for row in rows {
        let hazards: Vec<String> = row
            .hazards
            .iter()
            .map(|hazard| glossary::hazard_with_meaning(row.failure_mode, hazard))
            .collect();
        text += &format!(
            "| **{}** | {}: {} | {} | {} | {} | {} |\n",
            wording::status_word(row.status),
            row.failure_mode,
            glossary::failure_mode_meaning(row.failure_mode),
            wording::passed_of_total(&row.sensitivity),
            wording::passed_of_total(&row.specificity),
            wording::evidence(row),
            escape_markdown(&some_of(&hazards, MAX_HAZARDS_PER_ROW))
        );
    }
    text + "\n"
}

/// Counts the failure modes that were not drilled in one line, which unfolds into a list of them.
fn undrilled_modes(rows: &[&Coverage]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut list = String::new();
    for row in rows {
        let meaning = glossary::failure_mode_meaning(row.failure_mode);
        list += &format!("- {}: {meaning}\n", row.failure_mode);
    }
    let title = format!("Not drilled: {}", count(rows.len(), "failure mode"));
    folded(&title, &format!("{list}\n"))
}

/// Renders how the run stands against the required policy as a list, or nothing if it has no
/// policy.
fn policy_list(report: &Report) -> String {
    let mut text = String::new();
    for line in wording::policy_lines(report).iter().take(MAX_POLICY_LINES) {
        text += &format!("- {}\n", escape_markdown(line));
    }
    if !text.is_empty() {
        text.push('\n');
    }
    text
}

/// Renders a paragraph with one verifier's mutation score: the share of planted bugs that it
/// caught.
fn mutation_score(canary: &MutationRun) -> String {
    let score = wording::mutation_score(canary);
    format!(
        "Mutation score of {}: {}\n\n",
        code_span(&canary.guardrail),
        score.as_deref().unwrap_or("none")
    )
}

/// Appends as many findings as fit in [`MAX_BYTES`], and counts the rest.
fn append_findings(text: &mut String, findings: &[Finding]) {
    for (shown, finding) in findings.iter().enumerate() {
        let block = finding_block(finding);
        if text.len() + block.len() > MAX_BYTES {
            let left_out = findings.len() - shown;
            *text += &format!("{left_out} more are in the full report.\n\n");
            return;
        }
        *text += &block;
    }
}

/// Renders one finding: its label and its first drill's id, then its title and details as a code
/// block.
fn finding_block(finding: &Finding) -> String {
    let body = format!(
        "{}\n{}",
        wording::explained_title(finding),
        wording::finding_details(finding)
    );
    format!(
        "**{}** {}\n\n{}",
        wording::label(finding),
        code_span(&finding.lead().id),
        code_block(&body)
    )
}

/// Returns a folded section with each drilled row's caveats and the report's notes, or nothing if
/// there are none.
fn limits_and_notes(report: &Report, drilled: &[&Coverage]) -> String {
    let mut lines = Vec::new();
    for row in drilled {
        for caveat in row.caveats.iter().chain(&row.not_exercised) {
            lines.push(format!("{}, {caveat}", row.failure_mode));
        }
    }
    lines.extend(report.notes.iter().cloned());
    if lines.is_empty() {
        return String::new();
    }
    let text: String = lines.join("\n").chars().take(MAX_NOTES_LENGTH).collect();
    folded("Limits and notes", &code_block(&text))
}

/// Returns a section that shows only its title until it is clicked.
fn folded(title: &str, body: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{body}</details>\n\n")
}

/// Renders the last line: how many drills passed, at which commit, and when.
fn footer(report: &Report) -> String {
    let time = report.timestamp.strftime("%F %R UTC");
    match &report.commit {
        Some(commit) => format!(
            "{} passed at {}, {time}.\n",
            report.passed,
            code_span(commit)
        ),
        None => format!("{} passed, {time}.\n", report.passed),
    }
}
