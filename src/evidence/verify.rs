//! Whether recorded evidence is intact, and still about today's files.

use jiff::Timestamp;

use super::Claim;
use crate::results::Exit;
use crate::results::provenance::BUILT_IN;
use crate::text::spelling::{count, some_of};

const DAY: i64 = 24 * 3600;

/// The project as it is now.
pub struct Today<'a> {
    pub now: Timestamp,
    pub commit: Option<&'a str>,
    /// The guardrail files that can be recognised without running anything.
    pub settings: &'a [String],
    pub digest_of: &'a dyn Fn(&str) -> Option<String>,
    pub max_age_days: usize,
}

/// Each remark, with the exit code that it calls for.
pub fn check(claim: &Claim, today: &Today) -> Vec<(Exit, String)> {
    let name = &claim.name;
    let mut remarks = Vec::new();
    if claim.is_intact == Some(false) {
        remarks.push((Exit::Failure, format!("{name} was altered after it was written")));
    }
    if !claim.failed.is_empty() {
        remarks.push((Exit::Failure, format!("{name} records a failure: {}", some_of(&claim.failed, 5))));
    }
    for (path, digest) in claim.files.iter().filter(|(path, _)| !path.starts_with(BUILT_IN)) {
        match (today.digest_of)(path) {
            Some(now) if now == *digest => {}
            Some(_) => remarks.push((Exit::Failure, format!("{path} has changed since it was drilled"))),
            None => remarks.push((Exit::Failure, format!("{path} was drilled and is now gone"))),
        }
    }
    let added = today
        .settings
        .iter()
        .filter(|path| claim.lists_all_files && !claim.files.contains_key(*path) && (today.digest_of)(path).is_some());
    remarks.extend(added.map(|path| (Exit::Failure, format!("{path} is new since the drill"))));
    let age = today.now.as_second() - claim.at.as_second();
    if age > DAY.saturating_mul(i64::try_from(today.max_age_days).unwrap_or(i64::MAX)) {
        remarks.push((Exit::Warning, format!("{name} is {} old", count((age / DAY) as usize, "day"))));
    } else if age < -60 {
        remarks.push((Exit::Warning, format!("{name} is dated in the future")));
    }
    remarks.extend(claim.partial.as_ref().map(|why| (Exit::Warning, format!("{name} is partial: {why}"))));
    remarks.extend(claim.note.clone().map(|note| (Exit::Proceed, note)));
    if let Some(commit) = claim.commit.as_deref().filter(|commit| Some(*commit) != today.commit) {
        remarks.push((Exit::Proceed, format!("it was made at commit {commit}, and HEAD is elsewhere")));
    }
    remarks
}
