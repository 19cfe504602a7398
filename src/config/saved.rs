//! Reading a report or a baseline that an earlier run saved, and the policy that reports must meet.
//!
//! A baseline records what the project's guardrails stop today. A policy is a file that says which
//! failure modes and hazards a report must show to be stopped.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::text::{MAX_DATA_MIB, Text};
use super::yaml::Document;
use crate::results::baseline::{self, BASELINE_FILE, Baseline};
use crate::results::policy::Policy;
use crate::results::{Report, SCHEMA};

/// The fields that identify a report. They are read first, so that another sort of file gets a
/// clearer error than a missing field.
#[derive(Deserialize)]
#[serde(expecting = "a report written by `firedrill --json`")]
struct ReportHeader {
    schema: Option<u32>,
    tool: Option<String>,
}

/// Parses a report that `firedrill --json` wrote.
pub fn parse_report(text: &Text) -> Result<Report> {
    let header: ReportHeader = text.json()?;
    ensure!(
        header.tool.as_deref() == Some("firedrill"),
        "{} is not a report written by `firedrill --json`",
        text.name
    );
    ensure!(
        header.schema == Some(SCHEMA),
        "{} is in another version of the format; this firedrill reads schema {SCHEMA}",
        text.name
    );

    let mut report: Report = text.json()?;
    // A report is judged by the policy that is given now, not by one that it was saved with.
    report.policy = None;
    // An earlier version, or a machine that did not know a secret, may have left it unmasked.
    report.masked()
}

/// Reads the policy file that `--require` names. One that every report would meet is an error.
pub fn read_policy(path: &Path) -> Result<Policy> {
    let document = Document::read(path, &path.display().to_string())?;
    let policy: Policy = document.parse(&[])?;
    document.require_version(policy.version)?;
    if policy.demands_nothing() {
        let cause = "this policy demands nothing; give it `modes` or `hazards`";
        return Err(document.error(1, cause));
    }
    Ok(policy)
}

/// Reads the baseline of the project at `root`, if it has one.
pub fn read_baseline(root: &Path) -> Result<Option<Baseline>> {
    let path = root.join(BASELINE_FILE);
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    let text = Text::read(&path, BASELINE_FILE, MAX_DATA_MIB)?;

    // The version is checked first, because another version may have other fields.
    let untyped: serde_json::Value = text.json()?;
    ensure!(
        untyped["version"] == baseline::VERSION,
        "{BASELINE_FILE}:1: `version` must be {}; run `firedrill baseline` to write the file again",
        baseline::VERSION
    );
    text.json().map(Some)
}
