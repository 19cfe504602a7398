//! The flags that keep evidence of a run, and writing and signing that evidence.
//!
//! There are two sorts: the *record*, `loop-drill.json` in the project, which each run updates,
//! and an in-toto *statement* about one run. `firedrill verify` checks either later.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::printing::{print_labelled, print_warning};
use crate::config::text::Text;
use crate::evidence::{Page, RECORD_FILE, record, statement};
use crate::host::{files, signing};
use crate::output::json;
use crate::results::Report;
use crate::results::provenance::Provenance;
use crate::run::inputs;

/// The heading of these flags in `--help`.
const HEADING: &str = "Evidence (which `firedrill verify` checks later)";

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("evidence").multiple(true))]
pub struct EvidenceFlags {
    /// Record the results in loop-drill.json, in the project's folder
    #[arg(long, group = "evidence", help_heading = HEADING)]
    record: bool,
    /// Write an in-toto statement that ties the results to the commit and the guardrail files
    #[arg(long, value_name = "FILE", group = "evidence", help_heading = HEADING)]
    attest: Option<PathBuf>,
    /// Sign the record and the statement with this SSH key
    #[arg(long, value_name = "KEY", requires = "evidence", help_heading = HEADING)]
    sign: Option<PathBuf>,
}

impl EvidenceFlags {
    /// Whether a flag asks for a record or a statement.
    pub fn is_wanted(&self) -> bool {
        self.record || self.attest.is_some()
    }

    /// Fails now, and not after a long run, if the key cannot sign or a file cannot be written.
    pub fn check_can_write(&self, root: &Path) -> Result<()> {
        if let Some(key) = &self.sign {
            signing::sign(b"", key)?;
        }
        if self.record {
            files::check_writable(&root.join(RECORD_FILE))?;
        }
        if let Some(path) = &self.attest {
            files::check_writable(path)?;
        }
        Ok(())
    }

    /// Writes the record and the statement, if the flags ask for them.
    ///
    /// `html_file` is the report's page. It must exist already, because the statement holds its
    /// hash.
    pub fn write(&self, report: &Report, root: &Path, html_file: Option<&Path>) -> Result<()> {
        if self.record {
            let path = root.join(RECORD_FILE);
            let earlier = read_record_or_move_aside(&path)?;
            let updated = record::updated(earlier.as_ref(), report, require_provenance(report)?);
            self.write_and_sign(&path, &updated)?;
        }
        if let Some(path) = &self.attest {
            let provenance = require_provenance(report)?;
            let page = html_file.and_then(|html_file| describe_page(html_file, path));
            self.write_and_sign(path, &statement::build(report, provenance, page)?)?;
        }
        Ok(())
    }

    /// Writes `evidence` to `path` as JSON. With `--sign`, a signature file goes beside it.
    /// Without, any earlier signature file is removed.
    fn write_and_sign(&self, path: &Path, evidence: &Value) -> Result<()> {
        let text = json::render(evidence)?;
        // Signing comes first, so that both files stay as they were if it fails.
        let signature = match &self.sign {
            Some(key) => Some(signing::sign(text.as_bytes(), key)?),
            None => None,
        };

        files::write(path, text.as_bytes())?;
        let signature_file = signing::signature_of(path);
        if let Some(signature) = signature {
            files::write(&signature_file, &signature)?;
        } else {
            // An earlier signature would not match the new content, which would then look altered.
            let _ = std::fs::remove_file(signature_file);
        }
        print_labelled("wrote", &path.display().to_string());
        Ok(())
    }
}

/// Returns what the report says about the files that were drilled. An old saved report may lack it.
fn require_provenance(report: &Report) -> Result<&Provenance> {
    report
        .provenance
        .as_ref()
        .context("this report does not say which files it is about; run the drills again")
}

/// Returns the name and hash by which a statement refers to the HTML page, if that can be read.
///
/// The name is the path from the statement's folder. A page outside that folder gets only its file
/// name, so that no path of this machine is recorded.
fn describe_page(html_file: &Path, statement_file: &Path) -> Option<Page> {
    let html_file = html_file.canonicalize().ok()?;
    let statement_file = std::path::absolute(statement_file).ok()?;
    let statement_folder = statement_file.parent()?.canonicalize().ok()?;

    let file_name = Path::new(html_file.file_name()?);
    let name = html_file
        .strip_prefix(statement_folder)
        .unwrap_or(file_name);
    Some(Page {
        name: name.display().to_string(),
        sha256: inputs::digest_of(&html_file)?,
    })
}

/// Returns the record that an earlier run left at `path`, if there is one.
///
/// A record that cannot be read is renamed, with a warning, so that the new one does not destroy
/// it.
fn read_record_or_move_aside(path: &Path) -> Result<Option<Value>> {
    if !path.exists() {
        return Ok(None);
    }
    let error = match read_record(path) {
        Ok(record) => return Ok(Some(record)),
        Err(error) => error,
    };

    let backup = unused_backup_name(path);
    std::fs::rename(path, &backup)
        .with_context(|| format!("cannot move {} aside", path.display()))?;
    print_warning(&format!(
        "the old record could not be read ({error:#}), and is kept as {}",
        backup.display()
    ));
    Ok(None)
}

/// Reads a record, and fails if it is not JSON or does not have a record's shape.
fn read_record(path: &Path) -> Result<Value> {
    let value = Text::read_argument(path)?.json()?;
    record::claims(&value)?;
    Ok(value)
}

/// Returns the first of `PATH.unreadable-1`, `PATH.unreadable-2` and so on that does not exist.
fn unused_backup_name(path: &Path) -> PathBuf {
    let mut number = 1;
    loop {
        let backup = path.with_added_extension(format!("unreadable-{number}"));
        if backup.symlink_metadata().is_err() {
            return backup;
        }
        number += 1;
    }
}
