//! `firedrill check risk`: rates one change as LOW, MEDIUM or CRITICAL, with the configured model
//! or the built-in rubric.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::cli::printing::{print, print_json};
use crate::config::text::Text;
use crate::kinds::risk::change::Change;
use crate::kinds::risk::check::rate;
use crate::kinds::risk::history::History;
use crate::output::printable;
use crate::results::Exit;
use crate::results::risk::assessment::escape_markdown;
use crate::results::risk::scale::Verdict;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct CheckRisk {
    /// The change as JSON, with `objective`, `diff` and `files`; - is stdin
    #[arg(long, value_name = "FILE", group = "source")]
    change: Option<PathBuf>,
    /// Rate all that changed since the merge base with REF, uncommitted work included; or a range A..B
    #[arg(long, value_name = "REF", group = "source")]
    base: Option<String>,
    /// What the change was meant to do. Without an objective the verdict cannot be LOW
    #[arg(long, value_name = "TEXT")]
    objective: Option<String>,
    /// The text of the issue that the change addresses
    #[arg(long, value_name = "TEXT")]
    issue: Option<String>,
    /// Put this before the label that is printed, such as `loreli:`
    #[arg(long, value_name = "TEXT")]
    label_prefix: Option<String>,
    /// Use the built-in rubric even if a model is configured
    #[arg(long)]
    rubric: bool,
    /// Read this file instead of ./firedrill.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the assessment as JSON
    #[arg(long)]
    json: bool,
}

impl CheckRisk {
    /// Rates the change and prints the assessment. Returns a warning for MEDIUM, and a failure for
    /// CRITICAL or UNASSESSED.
    pub fn execute(self) -> Result<Exit> {
        let mut change = match &self.change {
            Some(path) => read_change(path)?,
            // clap requires `--base` when there is no `--change`.
            None => {
                History::open_current()?.change_since(self.base.as_deref().unwrap_or_default())?
            }
        };
        if let Some(objective) = self.objective {
            change.objective = objective;
        }
        if let Some(issue) = self.issue {
            change.issue = issue;
        }

        let rating = rate(
            &change,
            self.config.as_deref(),
            self.label_prefix.as_deref(),
            self.rubric,
        )?;
        if self.json {
            print_json(&rating)?;
        } else {
            print(&printable(&format!(
                "{}\nLabel: {} ({})\n",
                rating.assessment.comment(),
                escape_markdown(&rating.label),
                rating.evidence
            )))?;
        }
        Ok(match rating.assessment.verdict {
            Verdict::Low => Exit::Proceed,
            Verdict::Medium => Exit::Warning,
            Verdict::Critical | Verdict::Unassessed => Exit::Failure,
        })
    }
}

/// Reads a change from a JSON file. It refuses a diff whose files are unknown.
fn read_change(path: &Path) -> Result<Change> {
    let text = Text::read_argument(path)?;
    let change = text.json::<Change>()?.with_files_from_diff();

    // serde would also read a JSON list into the struct, field by field.
    let is_object = text.content.trim_start().starts_with('{');
    let has_diff_without_files = change.files.is_empty() && !change.diff.trim().is_empty();
    ensure!(
        is_object && !has_diff_without_files,
        "{} is not a change: it needs `files`, or a `diff` with file headers",
        text.name
    );
    Ok(change)
}
