//! Reading back a report that an earlier run saved.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::text::Text;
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
