//! Renders a fleet, the latest runs of many repositories, for the terminal. By default it is cut
//! down to about one screen.

use console::{Alignment, Style, measure_text_width, pad_str};
use itertools::Itertools;

use super::sections::sections;
use super::{LEGEND, headline, status_label, symbol};
use crate::fleet::Fleet;
use crate::fleet::repository::Repository;
use crate::output::{Screen, printable};
use crate::results::coverage::Status;
use crate::text::spelling::count;

/// The width of the first column, which fits "NOT PROVEN".
const STATUS_WIDTH: usize = 10;

/// How much of a fleet is shown.
struct Limits {
    rows: usize,
    lines_per_section: usize,
    name_width: usize,
}

impl Limits {
    const ONE_SCREEN: Self = Self {
        rows: 20,
        lines_per_section: 5,
        name_width: 36,
    };
    const NONE: Self = Self {
        rows: usize::MAX,
        lines_per_section: usize::MAX,
        name_width: usize::MAX,
    };
}

/// Renders the fleet. Unless `show_all` is set, long lists are cut short and a last line says so.
pub fn terminal(fleet: &Fleet, show_all: bool, screen: Screen) -> String {
    let limits = if show_all {
        Limits::NONE
    } else {
        Limits::ONE_SCREEN
    };
    let bold = Style::new().bold();

    let mut text = screen.hanging("", &bold, &headline(fleet)) + "\n";
    text += &matrix(fleet, &limits, screen);
    text += &screen.hanging("", &Style::new().dim(), &legend(fleet));
    let mut hidden_lines = fleet.repositories.len().saturating_sub(limits.rows);

    for section in sections(fleet) {
        text.push('\n');
        text += &screen.hanging(
            "",
            &bold,
            &format!("{} ({})", section.title, section.lines.len()),
        );
        for line in section.lines.iter().take(limits.lines_per_section) {
            text += &screen.hanging("  ", &Style::new(), line);
        }
        hidden_lines += section.lines.len().saturating_sub(limits.lines_per_section);
    }

    if hidden_lines > 0 {
        text.push('\n');
        text += &screen.line(&format!(
            "--all-findings adds {}.",
            count(hidden_lines, "more line")
        ));
    }
    text
}

/// Renders one row for each repository. Each failure mode is a column that is headed by a letter.
fn matrix(fleet: &Fleet, limits: &Limits, screen: Screen) -> String {
    let rows = fleet.repositories.iter().take(limits.rows);
    let longest_name = rows
        .clone()
        .map(|row| measure_text_width(&display_name(row)))
        .max()
        .unwrap_or(0);
    let width = longest_name.min(limits.name_width);
    let ellipsis = if longest_name > width {
        Some("…")
    } else {
        None
    };

    let letters = ('A'..).take(fleet.modes.len()).join(" ");
    let header = format!("{:STATUS_WIDTH$}  {:width$}  {letters}", "", "");
    let mut text = screen.paint(&Style::new().dim(), &header) + "\n";

    for row in rows {
        let label = format!("{:STATUS_WIDTH$}", status_label(row));
        let label = screen.paint(&style(row.status.unwrap_or(Status::NotProven)), &label);
        let name = display_name(row);
        let name = pad_str(&name, width, Alignment::Left, ellipsis);
        let cells = fleet
            .modes
            .iter()
            .map(|mode| row.status_of(*mode))
            .map(|status| screen.paint(&style(status), symbol(status)))
            .join(" ");
        text += &format!("{label}  {name}  {cells}\n");
    }
    text
}

/// Explains the letters above the matrix, and the symbols in it.
fn legend(fleet: &Fleet) -> String {
    if fleet.modes.is_empty() {
        return format!("{LEGEND}.");
    }
    let columns = ('A'..)
        .zip(&fleet.modes)
        .map(|(letter, mode)| format!("{letter} {}", mode.short_name()))
        .join(", ");
    format!("{columns}.\n{LEGEND}.")
}

/// Returns the repository's name on one line. It comes from a file, so it may hold any character.
fn display_name(row: &Repository) -> String {
    printable(&row.repository).replace('\n', " ")
}

fn style(status: Status) -> Style {
    match status {
        Status::Proven => Style::new().green(),
        Status::Partial => Style::new().yellow(),
        Status::NotProven => Style::new().red(),
        Status::NotDrilled => Style::new().dim(),
    }
}
