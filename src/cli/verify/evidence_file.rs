//! Reading the file that `firedrill verify` is given, and finding the project that it is about.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::config::text::{MAX_DATA_MIB, Text};
use crate::evidence::{Claim, RECORD_FILE, record, statement};
use crate::host::checkout::Checkout;

const HOW_TO_MAKE_EVIDENCE: &str =
    "`firedrill report REPORT.json --attest FILE` makes evidence from a report";

/// Evidence that has been read: a record from `--record`, or a statement from `--attest`.
pub struct EvidenceFile {
    pub path: PathBuf,
    /// What it says was tested. A statement has one claim, and a record one for each guardrail's
    /// group of results.
    pub claims: Vec<Claim>,
    format: Format,
}

enum Format {
    /// A `loop-drill.json`, which lies in its project's folder.
    Record,
    /// An in-toto statement, which may be kept anywhere.
    Statement {
        /// The project's folder, from the top of its repository.
        project_folder: String,
    },
}

impl EvidenceFile {
    /// Reads the evidence at `path`. If that is a folder, it reads the record in it.
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() {
            path.join(RECORD_FILE)
        } else {
            path.to_owned()
        };
        let value = read_json(&path)?;

        let (format, claims) = if statement::is_statement(&value) {
            let subject = value["subject"][0]["name"].as_str().unwrap_or_default();
            let format = Format::Statement {
                project_folder: subject.to_owned(),
            };
            (format, statement::claim(&value).map(|claim| vec![claim]))
        } else {
            (Format::Record, record::claims(&value))
        };
        let claims =
            claims.with_context(|| format!("{} cannot be used as evidence", path.display()))?;
        Ok(Self {
            path,
            claims,
            format,
        })
    }

    /// Returns what messages call the file.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Opens the project that the evidence is about, or the one at `root` if the user named one.
    pub fn open_checkout(&self, root: Option<&Path>) -> Result<Checkout> {
        if let Some(root) = root {
            return Checkout::open(root);
        }
        match &self.format {
            Format::Record => Checkout::open(parent_folder(&self.path)),
            Format::Statement { project_folder } => {
                let current = Checkout::open(Path::new("."))?;
                // A statement names its project's folder, so it can be checked from any folder
                // below that one.
                let project = current.top().join(project_folder);
                if current.root.starts_with(&project) && current.root != project {
                    Checkout::open(&project)
                } else {
                    Ok(current)
                }
            }
        }
    }
}

/// Reads a JSON file. It refuses a report, which is easily mistaken for evidence.
fn read_json(path: &Path) -> Result<Value> {
    let name = path.display().to_string();
    let text = Text::read(path, &name, MAX_DATA_MIB)
        .context("there is no evidence to verify; write some with --record or --attest")?;
    // HTML and JUnit XML both start with a tag.
    ensure!(
        !text.content.starts_with('<'),
        "{name} is a rendered report, not evidence; {HOW_TO_MAKE_EVIDENCE}"
    );

    let value: Value = text.json()?;
    ensure!(
        value.get("results").is_none(),
        "{name} is a report, not evidence; {HOW_TO_MAKE_EVIDENCE}"
    );
    Ok(value)
}

/// Returns the folder that holds `file`, which is `.` for a bare file name.
fn parent_folder(file: &Path) -> &Path {
    match file.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}
