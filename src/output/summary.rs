//! Markdown, for a job summary or a pull request comment.

use super::markdown::{fence, span};
use super::wording;
use crate::results::Report;
use crate::results::canary::Canary;
use crate::results::coverage::Status;
use crate::results::finding::findings;
use crate::results::risk::assessment::as_text;
use crate::text::spelling::some_of;

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 55_000;

pub fn render(report: &Report) -> String {
    let (status, sentence) = wording::verdict(report);
    let mut text = format!(
        "## firedrill: {}\n\n{sentence}\n\n| Status | Failure mode | Faults caught | Twins allowed | Evidence | Covers |\n|---|---|--:|--:|---|---|\n",
        wording::status(status)
    );
    let (drilled, undrilled): (Vec<_>, Vec<_>) = report
        .coverage
        .iter()
        .partition(|row| row.status != Status::NotDrilled);
    for row in &drilled {
        text += &format!(
            "| **{}** | {} | {} | {} | {} | {} |\n",
            wording::status(row.status),
            row.failure_mode,
            wording::share(&row.sensitivity),
            wording::share(&row.specificity),
            wording::evidence(row),
            as_text(&some_of(&row.hazards, 12))
        );
    }
    text += &format!(
        "\nNot drilled: {}.\n\n",
        undrilled
            .iter()
            .map(|row| row.failure_mode.name())
            .collect::<Vec<_>>()
            .join(", ")
    );
    let policy = wording::policy(report);
    text.extend(
        policy
            .iter()
            .take(50)
            .map(|line| format!("- {}\n", as_text(line)))
            .chain(policy.first().map(|_| "\n".to_owned())),
    );
    text.extend(report.canaries.iter().map(score));
    let problems = findings(&report.results);
    for (shown, finding) in problems.iter().enumerate() {
        let block = format!(
            "**{}** {}\n\n{}",
            wording::label(finding),
            span(&finding.lead().id),
            fence(&wording::summary(finding))
        );
        if text.len() + block.len() > MAX_BYTES {
            text += &format!(
                "{} more are in the full report.\n\n",
                problems.len() - shown
            );
            break;
        }
        text += &block;
    }
    let caveats = drilled.iter().flat_map(|row| {
        row.caveats
            .iter()
            .map(|caveat| format!("{}, {caveat}", row.failure_mode))
    });
    let notes: Vec<String> = caveats.chain(report.notes.iter().cloned()).collect();
    if !notes.is_empty() {
        text += &format!(
            "<details><summary>Limits and notes</summary>\n\n{}</details>\n\n",
            fence(&notes.join("\n").chars().take(2000).collect::<String>())
        );
    }
    let commit = report
        .commit
        .as_deref()
        .map(|commit| format!(" at {}", span(commit)))
        .unwrap_or_default();
    text + &format!(
        "{} passed{commit}, {}.\n",
        report.passed,
        report.timestamp.strftime("%F %R UTC")
    )
}

fn score(canary: &Canary) -> String {
    let guardrail = span(&canary.guardrail);
    let Some((score, [low, high])) = canary.score.zip(canary.interval) else {
        return format!("Mutation score of {guardrail}: none\n\n");
    };
    let [score, low, high] = [score, low, high].map(wording::percent);
    let (rejected, scored) = (canary.counts.rejected(), canary.counts.scored());
    format!(
        "Mutation score of {guardrail}: {score} ({rejected} of {scored}; 95% interval {low} to {high})\n\n"
    )
}
