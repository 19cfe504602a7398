//! The JSON report: writing it, and reading a saved one back.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::config::text::Text;
use crate::drill::{Report, SCHEMA};

pub fn render(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

pub fn read(text: &Text) -> Result<Report> {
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
