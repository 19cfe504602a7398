//! Reading back a report or a baseline that an earlier run saved, and the policy that it is held to.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::text::{DATA_LIMIT_MIB, Text};
use super::yaml::Document;
use crate::results::baseline::{self, BASELINE_FILE, Baseline};
use crate::results::policy::Policy;
use crate::results::{Report, SCHEMA};

pub fn report(text: &Text) -> Result<Report> {
    #[derive(Deserialize)]
    #[serde(expecting = "a report written by `firedrill --json`")]
    struct Header {
        schema: Option<u32>,
        tool: Option<String>,
    }
    let header: Header = text.json()?;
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
    // An earlier version, or a machine that did not know a secret, may have left it in.
    Report {
        policy: None,
        ..text.json()?
    }
    .masked()
}

pub fn policy(path: &Path) -> Result<Policy> {
    let document = Document::read(path, &path.display().to_string())?;
    let policy: Policy = document.parse(&[])?;
    document.require_version(policy.version)?;
    if policy.demands_nothing() {
        return Err(document.error(
            1,
            "this policy demands nothing; give it `modes` or `hazards`",
        ));
    }
    Ok(policy)
}

/// The project's baseline, if it has one.
pub fn baseline(root: &Path) -> Result<Option<Baseline>> {
    let path = root.join(BASELINE_FILE);
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    let text = Text::read(&path, BASELINE_FILE, DATA_LIMIT_MIB)?;
    let is_ours = text.json::<serde_json::Value>()?["version"] == baseline::VERSION;
    ensure!(
        is_ours,
        "{BASELINE_FILE}:1: `version` must be {}; `firedrill baseline` writes the file anew",
        baseline::VERSION
    );
    text.json().map(Some)
}
