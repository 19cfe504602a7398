//! The flags that keep evidence of a run, and writing it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::complain;
use crate::config::text::Text;
use crate::evidence::{Page, RECORD, record, statement};
use crate::host::{files, signing};
use crate::output::json;
use crate::results::Report;
use crate::run::inputs;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("evidence").multiple(true))]
pub struct Proof {
    /// Update loop-drill.json in the root
    #[arg(long, group = "evidence", help_heading = "Evidence")]
    record: bool,
    /// Write an in-toto statement about the commit and the guardrail files
    #[arg(
        long,
        value_name = "FILE",
        group = "evidence",
        help_heading = "Evidence"
    )]
    attest: Option<PathBuf>,
    /// Sign the record and the statement with this SSH key
    #[arg(
        long,
        value_name = "KEY",
        requires = "evidence",
        help_heading = "Evidence"
    )]
    sign: Option<PathBuf>,
}

impl Proof {
    pub fn check(&self, is_shard: bool, root: &Path) -> Result<()> {
        ensure!(
            !is_shard || (!self.record && self.attest.is_none()),
            "one shard is no evidence; pass --record or --attest to `firedrill report` when you merge them"
        );
        self.sign
            .iter()
            .try_for_each(|key| signing::sign(b"", key).map(drop))?;
        let record = self.record.then(|| root.join(RECORD));
        record
            .iter()
            .chain(&self.attest)
            .try_for_each(|path| files::check_writable(path))
    }

    pub fn is_wanted(&self) -> bool {
        self.record || self.attest.is_some()
    }

    /// `page` has been written.
    pub fn keep(&self, report: &Report, root: &Path, page: Option<&Path>) -> Result<()> {
        let provenance = || {
            report
                .provenance
                .as_ref()
                .context("this report does not say which files it is about; run the drills again")
        };
        if self.record {
            let path = root.join(RECORD);
            self.write(
                &path,
                &record::updated(earlier_record(&path)?.as_ref(), report, provenance()?),
            )?;
        }
        self.attest.iter().try_for_each(|path| {
            self.write(
                path,
                &statement::of(
                    report,
                    provenance()?,
                    page.and_then(|page| page_beside(page, path)),
                )?,
            )
        })
    }

    fn write(&self, path: &Path, value: &Value) -> Result<()> {
        let text = json::render(value)?;
        let signature = self
            .sign
            .as_ref()
            .map(|key| signing::sign(text.as_bytes(), key))
            .transpose()?;
        files::write(path, text.as_bytes())?;
        match signature {
            Some(signature) => files::write(&signing::signature_of(path), &signature)?,
            // The old one is of other bytes, and would make this file look altered.
            None => drop(std::fs::remove_file(signing::signature_of(path))),
        }
        complain("wrote", &path.display().to_string());
        Ok(())
    }
}

/// A page outside the statement's folder goes by its name alone, so that no path of the machine is kept.
fn page_beside(page: &Path, statement: &Path) -> Option<Page> {
    let (page, statement) = (
        page.canonicalize().ok()?,
        std::path::absolute(statement).ok()?,
    );
    let name = page
        .strip_prefix(statement.parent()?.canonicalize().ok()?)
        .unwrap_or(Path::new(page.file_name()?));
    Some(Page {
        name: name.display().to_string(),
        sha256: inputs::digest_of(&page)?,
    })
}

/// The record to update. One that cannot be read is kept aside.
fn earlier_record(path: &Path) -> Result<Option<Value>> {
    if !path.exists() {
        return Ok(None);
    }
    let read = Text::read_argument(path).and_then(|text| text.json::<Value>());
    match read.and_then(|value| record::claims(&value).map(|_| value)) {
        Ok(value) => Ok(Some(value)),
        Err(error) => {
            let aside = (1..)
                .map(|n| path.with_added_extension(format!("unreadable-{n}")))
                .find(|aside| aside.symlink_metadata().is_err())
                .unwrap_or_default();
            std::fs::rename(path, &aside)
                .with_context(|| format!("cannot move {} aside", path.display()))?;
            complain(
                "warning",
                &format!(
                    "the old record could not be read ({error:#}), and is kept as {}",
                    aside.display()
                ),
            );
            Ok(None)
        }
    }
}
