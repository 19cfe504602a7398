//! The summary of a past run that is shown in a project's history.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Report;
use super::coverage::Status;
use crate::drill::FailureMode;

/// When an earlier run took place, and the status that it gave each failure mode.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PastRun {
    pub timestamp: Timestamp,
    pub commit: Option<String>,
    pub coverage: Vec<ModeStatus>,
}

/// The status of one failure mode. It can be read directly from a row of a report's `coverage`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModeStatus {
    pub failure_mode: FailureMode,
    pub status: Status,
}

impl PastRun {
    /// Returns the worst status among the failure modes that were drilled.
    pub fn worst_status(&self) -> Status {
        [Status::NotProven, Status::Partial, Status::Proven]
            .into_iter()
            .find(|status| self.coverage.iter().any(|row| row.status == *status))
            .unwrap_or(Status::NotDrilled)
    }
}

impl From<&Report> for PastRun {
    fn from(report: &Report) -> Self {
        let coverage = report.coverage.iter().map(|row| ModeStatus {
            failure_mode: row.failure_mode,
            status: row.status,
        });
        Self {
            timestamp: report.timestamp,
            commit: report.commit.clone(),
            coverage: coverage.collect(),
        }
    }
}
