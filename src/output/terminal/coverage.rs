//! The coverage table, and what it does not show.

use comfy_table::{CellAlignment, Table, presets};
use console::Style;

use super::status;
use crate::output::Screen;
use crate::output::wording::{self, share};
use crate::results::coverage::{Coverage, DID_NOT_PASS, Status};
use crate::text::spelling::some_of;

pub fn render(rows: &[&Coverage], screen: Screen) -> String {
    let lines = table(rows);
    if lines
        .iter()
        .any(|line| screen.width.is_some_and(|width| line.len() > width))
    {
        return rows.iter().map(|row| stacked(row, screen)).collect();
    }
    let indent = " ".repeat(lines[0].find("Failure mode").unwrap_or_default() + 2);
    let mut text = screen.paint(&Style::new().dim(), &lines[0]) + "\n";
    for (row, line) in rows.iter().zip(&lines[1..]) {
        let (word, style) = status(row.status);
        text += &format!(
            "{}\n{}",
            line.replacen(word, &screen.paint(&style, word), 1),
            hazards(row, &indent, screen)
        );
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
        table.add_row([
            status(row.status).0,
            row.failure_mode.name(),
            &faults,
            &twins,
            &wording::evidence(row),
        ]);
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if [2, 3].contains(&index) {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table
        .lines()
        .map(|line| line.trim_end().to_owned())
        .collect()
}

/// A row for a screen that is too narrow for the table.
fn stacked(row: &Coverage, screen: Screen) -> String {
    let (word, style) = status(row.status);
    let [faults, twins] = [&row.sensitivity, &row.specificity].map(share);
    let evidence = row
        .evidence
        .map(|evidence| format!(", {evidence}"))
        .unwrap_or_default();
    screen.hanging("", &style, &format!("{word}: {}", row.failure_mode))
        + &screen.hanging(
            "  ",
            &Style::new(),
            &format!("faults caught {faults}, twins allowed {twins}{evidence}"),
        )
        + &hazards(row, "  ", screen)
}

fn hazards(row: &Coverage, indent: &str, screen: Screen) -> String {
    let line = screen.hanging(
        indent,
        &Style::new().dim(),
        &format!("covers {}", some_of(&row.hazards, 8)),
    );
    if row.hazards.is_empty() {
        String::new()
    } else {
        line
    }
}

/// What the table does not show: why passes fall short of proof, and what was not drilled.
pub fn limits(
    drilled: &[&Coverage],
    undrilled: &[&Coverage],
    is_brief: bool,
    screen: Screen,
) -> String {
    let mut lines: Vec<String> = Vec::new();
    let caveats = drilled
        .iter()
        .filter(|row| row.status == Status::Partial)
        .flat_map(|row| &row.caveats);
    // A drill that did not pass is among the findings.
    for caveat in caveats.filter(|caveat| !(is_brief && caveat.ends_with(DID_NOT_PASS))) {
        let line = format!("Partial at best, for {caveat}.");
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.truncate(if is_brief { 1 } else { usize::MAX });
    if !undrilled.is_empty() {
        lines.push(format!(
            "Not drilled: {}.",
            some_of(
                &Vec::from_iter(undrilled.iter().map(|row| row.failure_mode.name())),
                if is_brief { 3 } else { usize::MAX }
            )
        ));
    }
    lines
        .iter()
        .map(|line| screen.hanging("", &Style::new().dim(), line))
        .collect()
}
