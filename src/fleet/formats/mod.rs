//! Renders a fleet, the latest runs of many repositories, for the terminal, as Markdown, as CSV and
//! as an HTML page.
//!
//! Each format shows a matrix of repositories and failure modes. All but CSV follow it with the
//! lists of `sections`. This file holds the page, and the wording that the formats share.

mod markdown;
mod sections;
mod spreadsheet;
mod terminal;

use anyhow::Result;
use serde_json::json;

use super::Fleet;
use super::repository::Repository;
use crate::output::{html, wording};
use crate::results::Exit;
use crate::results::coverage::Status;
pub use markdown::markdown;
pub use spreadsheet::csv;
pub use terminal::terminal;

const LEGEND: &str = "✓ proven, ! partial, ✗ not proven, · not drilled";

/// Renders the fleet as one self-contained HTML page.
pub fn page(fleet: &Fleet) -> Result<String> {
    let modes: Vec<_> = fleet
        .modes
        .iter()
        .map(|mode| json!({ "name": mode.name(), "shortName": mode.short_name() }))
        .collect();
    let context = json!({
        "fleet": fleet,
        "headline": headline(fleet),
        "modes": modes,
        "sections": sections::sections(fleet),
        "legend": LEGEND,
    });
    html::render_template(include_str!("fleet.html"), context)
}

/// Returns the symbol for a cell of the matrix, as [`LEGEND`] explains it.
fn symbol(status: Status) -> &'static str {
    match status {
        Status::Proven => "✓",
        Status::Partial => "!",
        Status::NotProven => "✗",
        Status::NotDrilled => "·",
    }
}

/// Returns a repository's overall status, such as "NOT PROVEN".
fn status_label(repository: &Repository) -> &'static str {
    repository.status.map_or("NO REPORT", wording::status_word)
}

/// Returns a sentence such as "4 repositories: 2 failing, 0 with warnings, 2 passing."
fn headline(fleet: &Fleet) -> String {
    let total = fleet.repositories.len();
    let noun = if total == 1 {
        "repository"
    } else {
        "repositories"
    };
    format!(
        "{total} {noun}: {} failing, {} with warnings, {} passing.",
        count_with_exit(fleet, Exit::Failure),
        count_with_exit(fleet, Exit::Warning),
        count_with_exit(fleet, Exit::Proceed)
    )
}

/// Counts the repositories whose report calls for this exit code.
fn count_with_exit(fleet: &Fleet, exit: Exit) -> usize {
    fleet
        .repositories
        .iter()
        .filter(|repository| repository.exit_code == exit as u8)
        .count()
}
