//! A fleet: the latest runs of many repositories side by side, the worst first.

pub mod formats;
pub mod saved;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::drill::FailureMode;
use crate::output::wording;
use crate::results::coverage::Status;
use crate::results::finding::{Finding, findings};
use crate::results::policy::{Policy, days_between};
use crate::results::{Exit, Past, PolicyResult, Report, SCHEMA};
use saved::Saved;

/// A waiver that ends within this many days is listed.
const EXPIRING_DAYS: i32 = 30;
/// A repository's own report has the rest.
const MAX_FINDINGS: usize = 12;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    pub schema: u32,
    pub timestamp: Timestamp,
    pub max_age: usize,
    /// Those that any repository has drilled.
    pub modes: Vec<FailureMode>,
    pub repositories: Vec<Repository>,
    /// Those that several repositories share, the commonest first.
    pub causes: Vec<Recurring>,
    pub exit_code: u8,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    pub repository: String,
    pub exit_code: u8,
    pub status: Option<Status>,
    pub verdict: String,
    pub commit: Option<String>,
    pub timestamp: Option<Timestamp>,
    pub age_days: Option<i64>,
    pub stale: bool,
    pub narrowed: Vec<String>,
    pub uncommitted: Vec<String>,
    pub coverage: BTreeMap<&'static str, Status>,
    /// What is proven, what is not, and what was not looked at.
    pub summary: Vec<String>,
    pub findings: Vec<Brief>,
    pub more_findings: usize,
    pub expiring_waivers: Vec<Expiring>,
    pub policy: Option<PolicyResult>,
    /// Each run's worst status, oldest first.
    pub history: Vec<(Timestamp, Status)>,
    #[serde(skip)]
    causes: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct Brief {
    pub label: &'static str,
    pub title: String,
    pub place: Option<String>,
    pub fix: Option<String>,
}

#[derive(Serialize)]
pub struct Expiring {
    pub drill: String,
    pub reason: String,
    pub until: Date,
    pub expired: bool,
}

#[derive(Serialize)]
pub struct Recurring {
    pub cause: String,
    /// As the worst of them has it.
    pub example: String,
    pub repositories: Vec<String>,
}

/// What the reports are held to.
pub struct Terms<'a> {
    pub now: Timestamp,
    pub max_age: usize,
    pub policy: Option<&'a Policy>,
    pub allow_warnings: bool,
}

impl Terms<'_> {
    pub fn apply(&self, report: &mut Report) {
        report.allow_warnings = self.allow_warnings;
        report.policy = self.policy.map(|policy| policy.of_report(report, self.now));
        report.exit_code = report.exit() as u8;
    }
}

/// The causes of a finding, each with an example, in words that are the same in every repository.
fn causes(finding: &Finding) -> Vec<(String, String)> {
    let lead = finding.lead();
    if finding.is_list() {
        return finding
            .subjects()
            .iter()
            .map(|hazard| (format!("{hazard} is not stopped"), String::new()))
            .collect();
    }
    let cause = if lead.mutant.is_some() {
        "seeded bugs survive the tests"
    } else {
        lead.cause()
            .strip_prefix(&lead.guardrail)
            .unwrap_or(lead.cause())
    };
    let cause = crate::text::pattern!(r"^[.: ]+(\S+:\d+: )?").replace(cause, "");
    vec![(cause.into_owned(), wording::title(finding))]
}

impl Repository {
    fn without_report(repository: String, why: &str) -> Self {
        Self {
            repository,
            exit_code: Exit::Failure as u8,
            verdict: format!("No usable report: {why}."),
            ..Self::default()
        }
    }

    fn of(
        repository: String,
        mut report: Report,
        history: impl Iterator<Item = Past>,
        terms: &Terms,
    ) -> Self {
        terms.apply(&mut report);
        let (age, today) = (
            days_between(report.timestamp, terms.now),
            TimeZone::UTC.to_datetime(terms.now).date(),
        );
        let expiring = report.waivers.iter().filter_map(|waiver| {
            let until = waiver
                .until
                .filter(|until| (*until - today).get_days() <= EXPIRING_DAYS)?;
            Some(Expiring {
                drill: waiver.drill.clone(),
                reason: waiver.reason.clone(),
                until,
                expired: until < today,
            })
        });
        let brief = |finding: &Finding| Brief {
            label: wording::label(finding),
            title: wording::title(finding),
            place: finding
                .lead()
                .location
                .as_ref()
                .filter(|_| !finding.is_list())
                .map(ToString::to_string),
            fix: finding.lead().fix.clone().filter(|_| !finding.is_list()),
        };
        let worst = |run: Past| {
            let has = |status: &Status| run.coverage.iter().any(|row| row.status == *status);
            (
                run.timestamp,
                [Status::NotProven, Status::Partial, Status::Proven]
                    .into_iter()
                    .find(has)
                    .unwrap_or(Status::NotDrilled),
            )
        };
        let ((status, verdict), found) = (wording::verdict(&report), findings(&report.results));
        Self {
            repository,
            exit_code: report.exit_code,
            status: Some(status),
            verdict,
            commit: report.commit.clone(),
            timestamp: Some(report.timestamp),
            age_days: Some(age as i64),
            stale: age > terms.max_age as f64,
            narrowed: report.narrowed().to_vec(),
            uncommitted: report
                .provenance
                .iter()
                .flat_map(|provenance| provenance.uncommitted())
                .collect(),
            coverage: report
                .coverage
                .iter()
                .map(|row| (row.failure_mode.name(), row.status))
                .collect(),
            summary: wording::three_sentences(&report).into(),
            findings: found.iter().take(MAX_FINDINGS).map(brief).collect(),
            more_findings: found.len().saturating_sub(MAX_FINDINGS),
            expiring_waivers: expiring.collect(),
            policy: report.policy.clone(),
            history: history.map(worst).collect(),
            causes: found
                .iter()
                .filter(|finding| !finding.is_waived())
                .flat_map(causes)
                .collect(),
        }
    }

    pub fn status_of(&self, mode: FailureMode) -> Status {
        self.coverage
            .get(mode.name())
            .copied()
            .unwrap_or(Status::NotDrilled)
    }

    fn count(&self, status: Status) -> usize {
        self.coverage.values().filter(|own| **own == status).count()
    }
}

impl Fleet {
    /// Only one whole report is held at a time.
    pub fn of(saved: &Saved, terms: &Terms) -> Self {
        let mut repositories =
            Vec::from_iter(saved.projects.iter().map(|project| match project.latest() {
                Ok(report) => Repository::of(
                    project.name.clone(),
                    report,
                    project.history().flatten(),
                    terms,
                ),
                Err(error) => {
                    Repository::without_report(project.name.clone(), &format!("{error:#}"))
                }
            }));
        let unreadable = saved.unreadable.iter();
        repositories.extend(unreadable.map(|(path, error)| {
            Repository::without_report(path.display().to_string(), &format!("{error:#}"))
        }));
        let bare = |name: &str| name.split(" (").next().unwrap_or(name).to_lowercase();
        let named = BTreeSet::from_iter(saved.projects.iter().map(|project| bare(&project.name)));
        let missing = terms
            .policy
            .iter()
            .flat_map(|policy| &policy.repositories)
            .filter(|name| !named.contains(&name.to_lowercase()));
        repositories.extend(missing.map(|name| {
            Repository::without_report(name.clone(), "the policy lists it, and there is none")
        }));
        repositories.sort_by_cached_key(|it| {
            let harm = (
                it.exit_code,
                it.status.is_none(),
                it.count(Status::NotProven),
                it.count(Status::Partial),
                it.stale,
            );
            (
                Reverse(harm),
                it.count(Status::Proven),
                it.repository.clone(),
            )
        });
        let is_drilled = |mode: &FailureMode| {
            repositories
                .iter()
                .any(|it| it.status_of(*mode) != Status::NotDrilled)
        };
        Self {
            schema: SCHEMA,
            timestamp: terms.now,
            max_age: terms.max_age,
            modes: FailureMode::ALL
                .iter()
                .copied()
                .filter(is_drilled)
                .collect(),
            causes: recurring(&repositories),
            exit_code: repositories
                .first()
                .map_or(Exit::Failure as u8, |worst| worst.exit_code),
            repositories,
        }
    }

    pub fn exit(&self) -> Exit {
        [Exit::Proceed, Exit::Warning, Exit::Failure][usize::from(self.exit_code)]
    }
}

fn recurring(repositories: &[Repository]) -> Vec<Recurring> {
    let mut all: BTreeMap<&String, Recurring> = BTreeMap::new();
    for repository in repositories {
        for (cause, example) in &repository.causes {
            let new = || Recurring {
                cause: cause.clone(),
                example: example.clone(),
                repositories: Vec::new(),
            };
            all.entry(cause)
                .or_insert_with(new)
                .repositories
                .push(repository.repository.clone());
        }
    }
    let mut shared = Vec::from_iter(
        all.into_values()
            .filter(|cause| cause.repositories.len() > 1),
    );
    shared.sort_by_key(|cause| Reverse(cause.repositories.len()));
    shared
}
