//! Builds the lists that follow a fleet's matrix, such as stale evidence and expiring waivers.
//!
//! A fleet is the latest runs of many repositories, and its matrix is the table of their statuses.
//! A waiver is an entry in a config that accepts one missed drill.

use serde::Serialize;

use crate::fleet::repository::Repository;
use crate::fleet::{Fleet, RecurringCause};
use crate::text::spelling::{count, some_of};

/// How many items one line names before it says how many more there are.
const MAX_ITEMS_PER_LINE: usize = 4;

/// A titled list of plain-text lines.
#[derive(Serialize)]
pub struct Section {
    pub title: String,
    pub lines: Vec<String>,
}

/// Returns the sections that have at least one line, in the order in which they are shown.
pub fn sections(fleet: &Fleet) -> Vec<Section> {
    let recurring = Section {
        title: "Causes that recur".to_owned(),
        lines: fleet.causes.iter().map(describe_cause).collect(),
    };
    let stale_title = format!("Stale evidence, over {} old", count(fleet.max_age, "day"));
    let mut sections = vec![
        per_repository(fleet, "No usable report", why_no_report),
        per_repository(fleet, "Policy not met", |row| {
            on_one_line(&row.policy.as_ref()?.unmet)
        }),
        recurring,
        per_repository(fleet, &stale_title, age_if_stale),
        per_repository(fleet, "Narrowed runs", |row| on_one_line(&row.narrowed)),
        per_repository(fleet, "Runs on uncommitted files", |row| {
            on_one_line(&row.uncommitted)
        }),
        per_repository(fleet, "Expiring waivers", expiring_waivers),
        per_repository(fleet, "Waivers and baseline gaps", |row| {
            on_one_line(&row.policy.as_ref()?.excused)
        }),
    ];
    sections.retain(|section| !section.lines.is_empty());
    sections
}

/// Builds a section from what `describe` says about each repository, under that repository's name.
fn per_repository<Lines: IntoIterator<Item = String>>(
    fleet: &Fleet,
    title: &str,
    describe: impl Fn(&Repository) -> Lines,
) -> Section {
    let mut lines = Vec::new();
    for row in &fleet.repositories {
        for line in describe(row) {
            lines.push(format!("{}: {line}", row.repository));
        }
    }
    Section {
        title: title.to_owned(),
        lines,
    }
}

/// Lists the first few items on one line, or returns `None` if there are none.
fn on_one_line(items: &[String]) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    Some(some_of(items, MAX_ITEMS_PER_LINE))
}

fn why_no_report(row: &Repository) -> Option<String> {
    row.why_no_report.as_ref().map(|why| format!("{why}."))
}

fn age_if_stale(row: &Repository) -> Option<String> {
    if !row.stale {
        return None;
    }
    Some(format!("{} old", count(row.age_days? as usize, "day")))
}

/// Returns a line for each of the repository's waivers that has ended or soon will.
fn expiring_waivers(row: &Repository) -> Vec<String> {
    let mut lines = Vec::new();
    for waiver in &row.expiring_waivers {
        let verb = if waiver.expired { "ended" } else { "ends" };
        lines.push(format!("{} {verb} on {}", waiver.drill, waiver.until));
    }
    lines
}

/// Returns the line for a problem that several repositories share: which they are, and an example.
fn describe_cause(recurring: &RecurringCause) -> String {
    let example = if recurring.example.is_empty() {
        &recurring.cause
    } else {
        &recurring.example
    };
    format!(
        "{} repositories ({}), for example in the first: {example}",
        recurring.repositories.len(),
        some_of(&recurring.repositories, 3)
    )
}
