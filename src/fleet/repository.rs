//! Summarises one project's latest report as a row of the fleet, the table of many repositories.
//!
//! A finding is a group of missed drills with one cause. A waiver is an entry in the config that
//! accepts one missed drill.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::Terms;
use super::saved::Project;
use crate::drill::FailureMode;
use crate::output::wording;
use crate::results::coverage::Status;
use crate::results::finding::{Finding, findings};
use crate::results::policy::days_between;
use crate::results::{DrillResult, Exit, PolicyResult, Report};
use crate::text::pattern;

/// A waiver is listed if it has ended, or ends within this many days.
const EXPIRY_WARNING_DAYS: i32 = 30;
/// How many findings are shown for one repository. Its own report has the rest.
const MAX_FINDINGS: usize = 12;

/// One repository's row. Most fields are empty if it has no usable report.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    /// The name to show.
    pub repository: String,
    pub exit_code: u8,
    /// `None` if there is no usable report.
    pub status: Option<Status>,
    /// The overall result in one sentence.
    pub verdict: String,
    pub commit: Option<String>,
    pub timestamp: Option<Timestamp>,
    pub age_days: Option<i64>,
    /// Whether the run is older than the fleet allows.
    pub stale: bool,
    /// The flags that made it less than a whole run.
    pub narrowed: Vec<String>,
    /// The files that the run used and that were not committed.
    pub uncommitted: Vec<String>,
    /// The status of each failure mode, by its name.
    pub coverage: BTreeMap<&'static str, Status>,
    /// Sentences on what is proven, what is not, and what was not looked at.
    pub summary: Vec<String>,
    pub findings: Vec<FindingSummary>,
    /// The number of findings that were left out.
    pub more_findings: usize,
    pub expiring_waivers: Vec<ExpiringWaiver>,
    pub policy: Option<PolicyResult>,
    /// The time and the worst status of each run, oldest first.
    pub history: Vec<(Timestamp, Status)>,
    /// Why there is no usable report, if there is none.
    #[serde(skip)]
    pub why_no_report: Option<String>,
    /// The causes of its findings, each with an example. See [`shared_causes`].
    #[serde(skip)]
    pub causes: BTreeMap<String, String>,
}

/// As much of a finding as the fleet shows.
#[derive(Serialize)]
pub struct FindingSummary {
    pub label: &'static str,
    pub title: String,
    /// `FILE:LINE`.
    pub place: Option<String>,
    pub fix: Option<String>,
}

/// A waiver that has ended, or soon will.
#[derive(Serialize)]
pub struct ExpiringWaiver {
    pub drill: String,
    pub reason: String,
    pub until: Date,
    pub expired: bool,
}

impl Repository {
    /// Reads a project's latest report, and summarises it.
    pub(super) fn load(project: &Project, terms: &Terms) -> Self {
        match project.latest() {
            Ok(mut report) => {
                terms.apply(&mut report);
                Self::from_report(project, &report, terms)
            }
            Err(error) => Self::without_report(project.name.clone(), format!("{error:#}")),
        }
    }

    /// Returns the failing row of a repository that has no usable report.
    pub(super) fn without_report(name: String, why: String) -> Self {
        Self {
            repository: name,
            exit_code: Exit::Failure as u8,
            verdict: format!("No usable report: {why}."),
            why_no_report: Some(why),
            ..Self::default()
        }
    }

    /// Builds the row for a report to which `terms` have been applied. The history comes from the
    /// project's saved runs.
    fn from_report(project: &Project, report: &Report, terms: &Terms) -> Self {
        let age_days = days_between(report.timestamp, terms.now);
        let (status, verdict) = wording::verdict(report);
        let findings = findings(&report.results);
        // An earlier run whose shards are not all there is left out of the history.
        let history = project
            .history()
            .flatten()
            .map(|run| (run.timestamp, run.worst_status()));
        Self {
            repository: project.name.clone(),
            exit_code: report.exit_code,
            status: Some(status),
            verdict,
            commit: report.commit.clone(),
            timestamp: Some(report.timestamp),
            age_days: Some(age_days as i64),
            stale: age_days > terms.max_age as f64,
            narrowed: report.narrowed().to_vec(),
            uncommitted: report.uncommitted(),
            coverage: report
                .coverage
                .iter()
                .map(|row| (row.failure_mode.name(), row.status))
                .collect(),
            summary: wording::overview_sentences(report).into(),
            findings: findings
                .iter()
                .take(MAX_FINDINGS)
                .map(FindingSummary::new)
                .collect(),
            more_findings: findings.len().saturating_sub(MAX_FINDINGS),
            expiring_waivers: expiring_waivers(report, terms.now),
            policy: report.policy.clone(),
            history: history.collect(),
            why_no_report: None,
            causes: shared_causes(&findings),
        }
    }

    /// Returns the repository's status for a failure mode, which is "not drilled" if it has none.
    pub fn status_of(&self, mode: FailureMode) -> Status {
        self.coverage
            .get(mode.name())
            .copied()
            .unwrap_or(Status::NotDrilled)
    }

    /// Returns a sort key that puts the repositories which most need attention first.
    pub(super) fn worst_first_key(&self) -> impl Ord + use<> {
        let problems = (
            self.exit_code,
            self.status.is_none(),
            self.count_modes(Status::NotProven),
            self.count_modes(Status::Partial),
            self.stale,
        );
        (
            Reverse(problems),
            self.count_modes(Status::Proven),
            self.repository.clone(),
        )
    }

    fn count_modes(&self, wanted: Status) -> usize {
        self.coverage
            .values()
            .filter(|status| **status == wanted)
            .count()
    }
}

impl FindingSummary {
    fn new(finding: &Finding) -> Self {
        let mut summary = Self {
            label: wording::label(finding),
            title: wording::title(finding),
            place: None,
            fix: None,
        };
        // A list of unrelated results has no single place or fix.
        if !finding.is_list() {
            let lead = finding.lead();
            summary.place = lead.location.as_ref().map(ToString::to_string);
            summary.fix.clone_from(&lead.fix);
        }
        summary
    }
}

/// Returns the report's waivers that have ended, or end within [`EXPIRY_WARNING_DAYS`].
fn expiring_waivers(report: &Report, now: Timestamp) -> Vec<ExpiringWaiver> {
    let today = TimeZone::UTC.to_datetime(now).date();
    let mut expiring = Vec::new();
    for waiver in &report.waivers {
        if let Some(until) = waiver.until
            && (until - today).get_days() <= EXPIRY_WARNING_DAYS
        {
            expiring.push(ExpiringWaiver {
                drill: waiver.drill.clone(),
                reason: waiver.reason.clone(),
                until,
                expired: until < today,
            });
        }
    }
    expiring
}

/// Returns the causes of the findings that are not waived, in a form that is the same in every
/// repository with that problem. Each maps to its finding's title, or to an empty string if the
/// finding is only a list of unrelated results.
fn shared_causes(findings: &[Finding]) -> BTreeMap<String, String> {
    let mut causes = BTreeMap::new();
    for finding in findings {
        if finding.is_waived() {
            continue;
        }
        if finding.is_list() {
            for hazard in finding.subjects() {
                causes.insert(format!("{hazard} is not stopped"), String::new());
            }
        } else {
            causes.insert(portable_cause(finding.lead()), wording::title(finding));
        }
    }
    causes
}

/// Returns a result's cause without what is particular to one repository: the guardrail's name,
/// the file and line, or the mutant.
fn portable_cause(result: &DrillResult) -> String {
    if result.mutant.is_some() {
        return "seeded bugs survive the tests".to_owned();
    }
    // A cause is the drill's id, `GUARDRAIL.DRILL`, or has the form `GUARDRAIL: [FILE:LINE: ]KEY`.
    let cause = result.cause();
    let cause = cause.strip_prefix(&result.guardrail).unwrap_or(cause);
    // Matches the `.` of an id, or a start such as `: guard.sh:12: `.
    pattern!(r"^[.: ]+(\S+:\d+: )?")
        .replace(cause, "")
        .into_owned()
}
