//! Prepares the Markdown tables in the reply of a judge (a model or a command that rates a change)
//! to be read line by line.
//!
//! A row reads as `first cell: second cell`. The heading row `| Verdict | Why |` would then state
//! the verdict "Why", so headings need care.

use super::decoration::{is_table_row, table_cells, undecorated};
use crate::text::pattern;

/// Returns the lines with the heading row of each table resolved.
///
/// - A heading row that states a verdict, such as `| Verdict | LOW |`, is kept.
/// - Above a single row, it is replaced by `heading: cell` for each column that states a verdict.
/// - Any other is dropped.
///
/// `states_verdict` decides that for a line without its decoration.
pub fn resolve_table_headings(
    lines: &[&str],
    states_verdict: impl Fn(&str) -> bool,
) -> Vec<String> {
    let mut resolved = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let below = &lines[index + 1..];
        let is_heading_row =
            is_table_row(line) && below.first().is_some_and(|next| is_divider(next));
        if !is_heading_row || states_verdict(&undecorated(line)) {
            resolved.push((*line).to_owned());
            continue;
        }

        let Some(row) = only_row(&below[1..]) else {
            continue;
        };
        for (heading, cell) in table_cells(line).into_iter().zip(table_cells(row)) {
            let column = format!("{heading}: {cell}");
            if states_verdict(&undecorated(&column)) {
                resolved.push(column);
            }
        }
    }
    resolved
}

/// Whether the line is like `|---|:--|`, which stands under a table's headings.
fn is_divider(line: &str) -> bool {
    pattern!(r"^\s*\|[\s:|-]+$").is_match(line)
}

/// Returns the row that `lines` start with, if they start with exactly one.
fn only_row<'a>(lines: &[&'a str]) -> Option<&'a str> {
    match lines {
        [_, second, ..] if is_table_row(second) => None,
        [first, ..] if is_table_row(first) => Some(first),
        _ => None,
    }
}
