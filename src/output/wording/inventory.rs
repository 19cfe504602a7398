//! The sentences that say how much of the inventory a run exercised.

use crate::results::Report;
use crate::results::inventory::{Item, ItemStatus};
use crate::text::spelling::{count, some_of};

/// How many of the guards that were not tried the summary names.
const MAX_NAMED: usize = 3;

/// Returns a line such as "Exercised 14 of 17 guards; not tried: …", or `None` if no guard was found.
pub fn inventory_summary(report: &Report) -> Option<String> {
    let guards: Vec<&Item> = report
        .inventory
        .iter()
        .filter(|item| item.is_guard())
        .collect();
    if guards.is_empty() {
        return None;
    }
    let exercised = guards
        .iter()
        .filter(|item| item.status == ItemStatus::Exercised);
    let mut line = format!(
        "Exercised {} of {}",
        exercised.count(),
        count(guards.len(), "guard")
    );

    let excluded = report
        .inventory
        .iter()
        .filter(|item| item.status == ItemStatus::Excluded)
        .count();
    if excluded > 0 {
        line += &format!("; the config excludes {}", count(excluded, "item"));
    }

    let mut left: Vec<&&Item> = guards.iter().filter(|item| item.is_left()).collect();
    // Those that stand in the way of a proof come first.
    left.sort_by_key(|item| item.bears_on.is_empty());
    if !left.is_empty() {
        let names: Vec<&String> = left.iter().map(|item| &item.what).collect();
        line += &format!("; not tried: {}", some_of(&names, MAX_NAMED));
    }
    Some(line + ".")
}

/// Returns a sentence for each item that was not exercised or is excluded, with the reason.
pub fn untried_items(report: &Report) -> Vec<String> {
    let mut sentences = Vec::new();
    for item in &report.inventory {
        let label = match item.status {
            ItemStatus::Exercised => continue,
            ItemStatus::NotExercised => "Not tried",
            ItemStatus::Excluded => "Excluded",
        };
        let reason = item
            .reason
            .as_deref()
            .unwrap_or_default()
            .trim_end_matches('.');
        sentences.push(format!("{label}: {item}: {reason}."));
    }
    sentences
}
