//! Shows on the terminal how a risk judge did: its rates, its confusion matrix and its cost.
//!
//! A risk judge rates how risky a change is, and a case is one change that it is asked about.

use console::Style;

use super::wording::percent;
use super::{Screen, table};
use crate::results::judged::{Judged, ShownChange};
use crate::results::judging::{JudgeSummary, Rate};
use crate::results::risk::scale::Verdict;
use crate::text::spelling::some_of;

/// The order of the confusion matrix's rows, from the mildest expected verdict up. Any other row
/// comes last.
const ROW_ORDER: [&str; 4] = ["LOW", "at most MEDIUM", "MEDIUM", "at least MEDIUM"];
/// The most cases that are named as having got different answers on different repeats.
const MAX_UNSTEADY_CASES: usize = 12;

/// Stands in for the rates of a judge that never gave a verdict.
pub const NO_RATES: &str = "No call got a verdict, so there are no rates to show.";

/// Renders one judge's block of the report.
pub fn render(summary: &JudgeSummary, screen: Screen) -> String {
    let usage = &summary.usage;
    let mut text = screen.heading(&format!(
        "The judge of {}: {}",
        usage.guardrail, usage.judge
    ));

    if never_gave_a_verdict(summary) {
        text += &screen.hanging("  ", &Style::new(), NO_RATES);
    } else {
        text += &rates_table(summary, screen);
        text.push('\n');
        text += &confusion_matrix(summary, screen);
    }

    if !summary.unsteady.is_empty() {
        let cases = some_of(&summary.unsteady, MAX_UNSTEADY_CASES);
        text += &screen.plain_field("unsteady", &format!("repeats disagree on {cases}"));
    }
    if usage.calls + usage.cached > 0 {
        text += &screen.plain_field("cost", &usage.cost());
    }
    text
}

/// Whether the judge had cases and every call ended without a verdict, as when it crashes or its
/// replies are unreadable.
///
/// Its rates are then all 0%, which would say nothing about how well it judges.
pub fn never_gave_a_verdict(summary: &JudgeSummary) -> bool {
    let has_verdict = summary
        .confusion
        .values()
        .flatten()
        .any(|(verdict, calls)| *verdict != Verdict::Unassessed && *calls > 0);
    !summary.confusion.is_empty() && !has_verdict
}

/// Renders how many cases the judge got right, for each aspect of risk and then over all cases.
fn rates_table(summary: &JudgeSummary, screen: Screen) -> String {
    let mut rows = Vec::new();
    for rates in summary.aspects.iter().chain([&summary.overall]) {
        rows.push(vec![
            rates.name.clone(),
            format_rate(&rates.sensitivity),
            format_rate(&rates.specificity),
        ]);
    }
    let header = ["Cases right (95% interval)", "Sensitivity", "Specificity"];
    table::render(&header, &rows, screen)
}

/// Returns text such as "3/4 (30% to 95%)", or a dash if there were no cases.
fn format_rate(rate: &Rate) -> String {
    let Some([low, high]) = rate.interval else {
        return "-".to_owned();
    };
    format!(
        "{}/{} ({} to {})",
        rate.right,
        rate.cases,
        percent(low),
        percent(high)
    )
}

/// Renders the number of calls by the verdict that was expected (rows) and the verdict that was
/// given (columns).
fn confusion_matrix(summary: &JudgeSummary, screen: Screen) -> String {
    let mut header = vec!["Expected verdict"];
    header.extend(Verdict::ALL.iter().map(|verdict| verdict.word()));

    let mut rows = Vec::new();
    for (expected, calls_by_verdict) in &summary.confusion {
        let mut row = vec![expected.clone()];
        row.extend(calls_by_verdict.values().map(usize::to_string));
        rows.push(row);
    }
    rows.sort_by_key(|row| row_position(&row[0]));
    table::render(&header, &rows, screen)
}

/// Returns where the row for this expected verdict goes in the confusion matrix.
fn row_position(expected: &str) -> usize {
    ROW_ORDER
        .iter()
        .position(|known| *known == expected)
        .unwrap_or(ROW_ORDER.len())
}

/// Renders the code change that a judge was asked about: its objective and its diff.
pub fn render_change(change: &ShownChange, screen: Screen) -> String {
    screen.plain_field("objective", &change.objective)
        + &screen.field("diff", &Style::new().dim(), &change.diff)
}

/// Renders a case that the judge got wrong: the change, and the judge's reply. A case that it got
/// right gives nothing.
pub fn render_wrong_case(judged: &Judged, screen: Screen) -> String {
    // A report keeps the change only for cases that the judge got wrong.
    let Some(change) = &judged.change else {
        return String::new();
    };
    let mut text = render_change(change, screen);
    if let Some(trial) = judged.trial_to_show() {
        text += &screen.plain_field("reply", &trial.reply);
    }
    text
}
