//! Builds a fleet: the latest runs of many repositories side by side, the worst first.
//!
//! `saved` finds the reports, `repository` summarises each project's latest one, and `formats`
//! renders the result.

pub mod formats;
mod repository;
pub mod saved;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::drill::FailureMode;
use crate::results::coverage::Status;
use crate::results::policy::Policy;
use crate::results::{Exit, Report, SCHEMA};
use repository::Repository;
use saved::SavedReports;

/// The state of many repositories, as `firedrill report --fleet --json` prints it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    pub schema: u32,
    pub timestamp: Timestamp,
    /// The age in days beyond which a run is stale.
    pub max_age: usize,
    /// The failure modes that at least one repository has drilled.
    pub modes: Vec<FailureMode>,
    /// The worst first.
    pub repositories: Vec<Repository>,
    /// The causes of findings that several repositories share, the most common first.
    pub causes: Vec<RecurringCause>,
    pub exit_code: u8,
}

/// A cause of findings (groups of missed drills) in more than one repository.
#[derive(Serialize)]
pub struct RecurringCause {
    pub cause: String,
    /// The title of the finding in the first of the repositories. It may be empty.
    pub example: String,
    pub repositories: Vec<String>,
}

/// The standards by which saved reports are judged.
pub struct Terms<'a> {
    pub now: Timestamp,
    /// The age in days beyond which a run is stale.
    pub max_age: usize,
    pub policy: Option<&'a Policy>,
    pub allow_warnings: bool,
}

impl Terms<'_> {
    /// Checks a report against the policy, and works out its exit code again under these terms.
    pub fn apply(&self, report: &mut Report) {
        report.allow_warnings = self.allow_warnings;
        report.policy = self
            .policy
            .map(|policy| policy.check_report(report, self.now));
        report.exit_code = report.exit() as u8;
    }
}

impl Fleet {
    /// Summarises the saved reports. A report that is unreadable, or that the policy requires and
    /// that is missing, is listed as a failing repository.
    pub fn new(saved: &SavedReports, terms: &Terms) -> Self {
        // Each report is summarised and dropped before the next is read, to bound the memory used.
        let mut repositories: Vec<Repository> = saved
            .projects
            .iter()
            .map(|project| Repository::load(project, terms))
            .collect();
        for (path, error) in &saved.unreadable {
            repositories.push(Repository::without_report(
                path.display().to_string(),
                format!("{error:#}"),
            ));
        }
        if let Some(policy) = terms.policy {
            repositories.extend(missing_repositories(policy, saved));
        }
        repositories.sort_by_cached_key(Repository::worst_first_key);

        let mut modes = FailureMode::ALL.to_vec();
        modes.retain(|mode| {
            repositories
                .iter()
                .any(|repository| repository.status_of(*mode) != Status::NotDrilled)
        });
        Self {
            schema: SCHEMA,
            timestamp: terms.now,
            max_age: terms.max_age,
            modes,
            causes: recurring_causes(&repositories),
            exit_code: repositories
                .first()
                .map_or(Exit::Failure as u8, |worst| worst.exit_code),
            repositories,
        }
    }

    /// Returns how the command should exit: as the worst repository does, or with a failure if
    /// there is none.
    pub fn exit(&self) -> Exit {
        Exit::from_code(self.exit_code)
    }
}

/// Returns an entry for each repository that the policy lists and that has no report.
fn missing_repositories(policy: &Policy, saved: &SavedReports) -> Vec<Repository> {
    let present: BTreeSet<String> = saved
        .projects
        .iter()
        .map(|project| project.plain_name.to_lowercase())
        .collect();
    policy
        .repositories
        .iter()
        .filter(|name| !present.contains(&name.to_lowercase()))
        .map(|name| {
            Repository::without_report(
                name.clone(),
                "the policy lists it, and there is none".to_owned(),
            )
        })
        .collect()
}

/// Returns the causes that more than one of the repositories has, the most common first.
fn recurring_causes(repositories: &[Repository]) -> Vec<RecurringCause> {
    let mut by_cause: BTreeMap<&String, RecurringCause> = BTreeMap::new();
    for repository in repositories {
        for (cause, example) in &repository.causes {
            let recurring = by_cause.entry(cause).or_insert_with(|| RecurringCause {
                cause: cause.clone(),
                example: example.clone(),
                repositories: Vec::new(),
            });
            recurring.repositories.push(repository.repository.clone());
        }
    }

    let mut shared: Vec<RecurringCause> = by_cause
        .into_values()
        .filter(|cause| cause.repositories.len() > 1)
        .collect();
    shared.sort_by_key(|cause| Reverse(cause.repositories.len()));
    shared
}
