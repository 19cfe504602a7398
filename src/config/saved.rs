//! Reading back a report or a baseline that an earlier run saved.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::text::{DATA_LIMIT_MIB, Text};
use crate::results::baseline::{self, BASELINE_FILE, Baseline};
use crate::results::{Report, SCHEMA};

pub fn report(text: &Text) -> Result<Report> {
    #[derive(Deserialize)]
    #[serde(expecting = "a report written by `firedrill --json`")]
    struct Header {
        schema: Option<u32>,
        tool: Option<String>,
    }
    let header: Header = text.json()?;
    ensure!(header.tool.as_deref() == Some("firedrill"), "{} is not a report written by `firedrill --json`", text.name);
    ensure!(
        header.schema == Some(SCHEMA),
        "{} is in another version of the format; this firedrill reads schema {SCHEMA}",
        text.name
    );
    text.json()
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
