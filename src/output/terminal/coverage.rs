//! The coverage table on the terminal: a row for each failure mode that was drilled, and then the
//! limits of the proof.
//!
//! A failure mode is a kind of harm, and a hazard is one named danger under it. A fault is an input
//! that must be stopped, and its twin is a harmless one that must go through.

use comfy_table::{CellAlignment, Table, presets};
use console::Style;
use itertools::Itertools;

use super::{Length, status_style};
use crate::drill::FailureMode;
use crate::output::wording::{self, passed_of_total};
use crate::output::{Screen, glossary};
use crate::results::coverage::{Coverage, Status, caveat_for_general_miss};
use crate::results::{DrillResult, Report};
use crate::text::spelling::{count, some_of};

const FAILURE_MODE_HEADING: &str = "Failure mode";
const COLUMNS: [(&str, CellAlignment); 5] = [
    ("Status", CellAlignment::Left),
    (FAILURE_MODE_HEADING, CellAlignment::Left),
    ("Faults caught", CellAlignment::Right),
    ("Twins allowed", CellAlignment::Right),
    ("Evidence", CellAlignment::Left),
];

/// The most hazards that a row names when the report must fit one screen.
const MAX_HAZARDS_ON_ONE_SCREEN: usize = 4;
/// The most hazards that a row names otherwise.
const MAX_HAZARDS: usize = 12;

/// Renders the table, why any row is only partial, and how many failure modes were not drilled.
pub fn render(report: &Report, length: Length, screen: Screen) -> String {
    let (drilled, undrilled): (Vec<&Coverage>, Vec<&Coverage>) = report
        .coverage
        .iter()
        .partition(|row| row.status != Status::NotDrilled);

    let mut text = String::new();
    if !drilled.is_empty() {
        text += &render_table(&drilled, length, screen);
    }
    for caveat in caveats_to_show(&drilled, &report.results, length) {
        text += &screen.dim_line(&format!("The proof is partial for {caveat}."));
    }
    // The longer forms list every item further down, so one is enough for all of them.
    let mut partial = drilled.iter().filter(|row| row.status == Status::Partial);
    if let Some(item) = partial.find_map(|row| row.not_exercised.first()) {
        text += &screen.dim_line(&format!("In the way of a proof: {item}."));
    }
    if !undrilled.is_empty() {
        text += &render_undrilled(&undrilled, length, screen);
    }
    text
}

/// Renders each row in columns, with its explanation below it.
fn render_table(rows: &[&Coverage], length: Length, screen: Screen) -> String {
    let lines = table_lines(rows);
    if !screen.fits(&lines) {
        return rows
            .iter()
            .map(|row| render_narrow_row(row, length, screen))
            .collect();
    }

    let dim = Style::new().dim();
    let header = &lines[0];
    let name_column = header.find(FAILURE_MODE_HEADING).unwrap_or_default();
    let indent = " ".repeat(name_column + 2);

    let mut text = screen.paint(&dim, header) + "\n";
    for (row, line) in rows.iter().zip(&lines[1..]) {
        // Colour is added after the layout, because its escape codes would count towards a column's width.
        let status = wording::status_word(row.status);
        text += &line.replacen(status, &screen.paint(&status_style(row.status), status), 1);
        text.push('\n');
        text += &screen.hanging(&indent, &dim, &explanation(row, length));
    }
    text
}

/// Returns the header's line and then one line for each row, aligned in columns.
fn table_lines(rows: &[&Coverage]) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(COLUMNS.map(|(heading, _)| heading));
    for row in rows {
        table.add_row([
            wording::status_word(row.status),
            row.failure_mode.name(),
            &passed_of_total(&row.sensitivity),
            &passed_of_total(&row.specificity),
            &wording::evidence(row),
        ]);
    }
    for (column, (_, alignment)) in table.column_iter_mut().zip(COLUMNS) {
        column.set_padding((0, 2));
        column.set_cell_alignment(alignment);
    }
    table
        .lines()
        .map(|line| line.trim_end().to_owned())
        .collect()
}

/// Renders a row as a few lines of text, for a screen that is too narrow for the columns.
fn render_narrow_row(row: &Coverage, length: Length, screen: Screen) -> String {
    let title = format!("{}: {}", wording::status_word(row.status), row.failure_mode);
    let mut counts = format!(
        "faults caught {}, twins allowed {}",
        passed_of_total(&row.sensitivity),
        passed_of_total(&row.specificity)
    );
    if let Some(evidence) = row.evidence {
        counts += &format!(", {evidence}");
    }
    screen.hanging("", &status_style(row.status), &title)
        + &screen.hanging("  ", &Style::new(), &counts)
        + &screen.hanging("  ", &Style::new().dim(), &explanation(row, length))
}

/// Says in plain words what a row's failure mode means, which hazards were stopped, and which are left.
///
/// For example: "Risk: checks that pass broken code. Covers off-by-one bugs."
fn explanation(row: &Coverage, length: Length) -> String {
    let mode = row.failure_mode;
    let max_hazards = match length {
        Length::OneScreen => MAX_HAZARDS_ON_ONE_SCREEN,
        Length::AllFindings | Length::AllDrills => MAX_HAZARDS,
    };
    let mut text = format!("Risk: {}.", glossary::failure_mode_meaning(mode));
    if row.hazards.is_empty() {
        return text;
    }

    text += &format!(
        " Covers {}.",
        some_of(&meanings(mode, &row.hazards), max_hazards)
    );
    if !row.open_hazards.is_empty() {
        let open = meanings(mode, &row.open_hazards);
        text += &format!(" Still open: {}.", some_of(&open, max_hazards));
    }
    text
}

fn meanings(mode: FailureMode, hazards: &[String]) -> Vec<&str> {
    hazards
        .iter()
        .map(|hazard| glossary::hazard_meaning(mode, hazard))
        .collect()
}

/// Returns the distinct reasons why rows are only partial. One screen has room for one of them.
fn caveats_to_show<'a>(
    rows: &[&'a Coverage],
    results: &[DrillResult],
    length: Length,
) -> Vec<&'a String> {
    let caveats = rows
        .iter()
        .filter(|row| row.status == Status::Partial)
        .flat_map(|row| &row.caveats)
        .unique();
    if length != Length::OneScreen {
        return caveats.collect();
    }
    // A drill that did not pass is among the findings already.
    let shown_as_findings: Vec<String> = results
        .iter()
        .filter(|result| result.general && !result.has_passed())
        .map(caveat_for_general_miss)
        .collect();
    caveats
        .filter(|caveat| !shown_as_findings.contains(caveat))
        .take(1)
        .collect()
}

/// Counts the failure modes that were not drilled. Only `--verbose` lists them, because most do not
/// apply to a project.
fn render_undrilled(rows: &[&Coverage], length: Length, screen: Screen) -> String {
    if length != Length::AllDrills {
        let modes = count(rows.len(), "failure mode");
        return screen.dim_line(&format!("Not drilled: {modes} (--verbose lists them)."));
    }

    let mut text = screen.dim_line("Not drilled:");
    for row in rows {
        let meaning = glossary::failure_mode_meaning(row.failure_mode);
        let line = format!("{}: {meaning}", row.failure_mode);
        text += &screen.hanging("  ", &Style::new().dim(), &line);
    }
    text
}
