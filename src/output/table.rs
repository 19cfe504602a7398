//! Lays out a table for the terminal, with a fallback for narrow screens.

use comfy_table::{Table, presets};
use console::Style;
use itertools::Itertools;

use super::{Screen, printable};

/// Lays the rows out in columns under a dim header. If those do not fit the screen, each row
/// becomes a paragraph.
pub fn render(header: &[&str], rows: &[Vec<String>], screen: Screen) -> String {
    let lines = in_columns(header, rows);
    if !screen.fits(&lines) {
        return in_paragraphs(header, rows, screen);
    }

    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        if index == 0 {
            text += &screen.paint(&Style::new().dim(), line);
        } else {
            text += line;
        }
        text.push('\n');
    }
    text
}

/// Returns the header's line and then the rows' lines, aligned in columns.
fn in_columns(header: &[&str], rows: &[Vec<String>]) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(cell)));
    }
    for column in table.column_iter_mut() {
        column.set_padding((2, 0));
    }
    table
        .lines()
        .map(|line| line.trim_end().to_owned())
        .collect()
}

/// Writes each row as "first cell: column value, column value", under the first column's name.
fn in_paragraphs(header: &[&str], rows: &[Vec<String>], screen: Screen) -> String {
    let mut text = screen.hanging("  ", &Style::new().dim(), header[0]);
    for row in rows {
        let values = header
            .iter()
            .zip(row)
            .skip(1)
            .map(|(column, cell)| format!("{column} {cell}"))
            .join(", ");
        text += &screen.hanging("  ", &Style::new(), &format!("{}: {values}", row[0]));
    }
    text
}
