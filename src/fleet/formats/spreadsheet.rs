//! Renders a fleet, the latest runs of many repositories, as CSV, for a spreadsheet.

use anyhow::Result;
use csv::{QuoteStyle, WriterBuilder};
use itertools::Itertools;

use super::status_label;
use crate::fleet::Fleet;
use crate::fleet::repository::Repository;
use crate::output::{printable, wording};

/// The headings of the columns that come before the failure modes.
const HEADINGS: [&str; 10] = [
    "repository",
    "status",
    "exit code",
    "commit",
    "date",
    "stale",
    "narrowed by",
    "policy not met",
    "expiring waivers",
    "first finding",
];

/// The characters with which a formula can start, and their full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Renders one row for each repository, with a column for each failure mode at the end.
pub fn csv(fleet: &Fleet) -> Result<String> {
    let mut writer = WriterBuilder::new()
        .quote_style(QuoteStyle::NonNumeric)
        .from_writer(Vec::new());
    let mode_names = fleet.modes.iter().map(|mode| mode.name());
    writer.write_record(HEADINGS.into_iter().chain(mode_names))?;

    for row in &fleet.repositories {
        let mut cells = Vec::from(leading_cells(row));
        for mode in &fleet.modes {
            cells.push(wording::status_word(row.status_of(*mode)).to_owned());
        }
        writer.write_record(cells.iter().map(|cell| escape_formula(cell)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Returns a repository's cells under [`HEADINGS`].
fn leading_cells(row: &Repository) -> [String; HEADINGS.len()] {
    let date = row.timestamp.map(|time| time.strftime("%F").to_string());
    let unmet = row.policy.as_ref().map(|policy| policy.unmet.join("; "));
    let waivers = row
        .expiring_waivers
        .iter()
        .map(|waiver| format!("{} until {}", waiver.drill, waiver.until))
        .join("; ");
    let first_finding = row.findings.first().map(|finding| finding.title.clone());
    [
        row.repository.clone(),
        status_label(row).to_owned(),
        row.exit_code.to_string(),
        row.commit.clone().unwrap_or_default(),
        date.unwrap_or_default(),
        row.stale.to_string(),
        row.narrowed.join("; "),
        unmet.unwrap_or_default(),
        waivers,
        first_finding.unwrap_or_default(),
    ]
}

/// Makes text safe for a cell. A spreadsheet runs a cell that starts like a formula, unless an
/// apostrophe comes first.
fn escape_formula(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(FORMULA_STARTS) {
        format!("'{text}")
    } else {
        text
    }
}
