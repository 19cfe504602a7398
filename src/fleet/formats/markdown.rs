//! Renders a fleet, the latest runs of many repositories, as Markdown.

use super::sections::sections;
use super::{LEGEND, headline, status_label, symbol};
use crate::fleet::Fleet;
use crate::output::printable;
use crate::results::risk::assessment::escape_markdown;

/// Renders the matrix as a table, followed by each section as a list.
pub fn markdown(fleet: &Fleet) -> String {
    let mut text = format!(
        "## firedrill fleet\n\n**{}**\n\n{}\n{LEGEND}.\n",
        headline(fleet),
        table(fleet)
    );
    for section in sections(fleet) {
        text += &format!("\n### {} ({})\n\n", section.title, section.lines.len());
        for line in &section.lines {
            text += &list_item(line);
        }
    }
    printable(&text)
}

/// Renders the matrix: a row for each repository, and a column for each failure mode.
fn table(fleet: &Fleet) -> String {
    let mut text = "| Repository | Status |".to_owned();
    for mode in &fleet.modes {
        text += &format!(" {} |", mode.short_name());
    }
    text += &format!("\n|---|---|{}\n", ":-:|".repeat(fleet.modes.len()));

    for row in &fleet.repositories {
        text += &format!(
            "| {} | {} |",
            escape_markdown(&row.repository),
            status_label(row)
        );
        for mode in &fleet.modes {
            text += &format!(" {} |", symbol(row.status_of(*mode)));
        }
        text.push('\n');
    }
    text
}

/// Returns a line of plain text as an item of a Markdown list, escaped.
fn list_item(line: &str) -> String {
    let mut escaped = escape_markdown(line);
    // A line that starts like `1. a` would become a nested, numbered list.
    if line.starts_with(char::is_numeric) {
        escaped = escaped.replacen('.', "\\.", 1);
    }
    format!("- {escaped}\n")
}
