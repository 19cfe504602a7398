//! `firedrill check risk`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cli::print;
use crate::config::text::Text;
use crate::kinds::risk::change::Change;
use crate::kinds::risk::check::rate;
use crate::kinds::risk::history::History;
use crate::output::{json, printable};
use crate::results::Exit;
use crate::results::risk::assessment::as_text;
use crate::results::risk::scale::Verdict;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct CheckRisk {
    /// The change as JSON, with `objective`, `diff` and `files`; - is stdin
    #[arg(long, value_name = "FILE", group = "source")]
    change: Option<PathBuf>,
    /// All that changed since the merge base with REF, uncommitted work included; or a range A..B
    #[arg(long, value_name = "REF", group = "source")]
    base: Option<String>,
    /// What the change was meant to do. Without one the verdict cannot be LOW
    #[arg(long, value_name = "TEXT")]
    objective: Option<String>,
    /// The text of the issue
    #[arg(long, value_name = "TEXT")]
    issue: Option<String>,
    /// Goes before the label, such as `loreli:`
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
    pub fn execute(self) -> Result<Exit> {
        let mut change = match &self.change {
            Some(path) => {
                let text = Text::read_argument(path)?;
                let change = text.json::<Change>()?.completed();
                let is_change = text.content.trim_start().starts_with('{')
                    && (!change.files.is_empty() || change.diff.trim().is_empty());
                ensure!(
                    is_change,
                    "{} is not a change: it needs `files`, or a `diff` with file headers",
                    text.name
                );
                change
            }
            None => History::here()?.since(self.base.as_deref().unwrap_or_default())?,
        };
        change.objective = self.objective.unwrap_or(change.objective);
        change.issue = self.issue.unwrap_or(change.issue);
        let rating = rate(
            &change,
            self.config.as_deref(),
            self.label_prefix.as_deref(),
            self.rubric,
        )?;
        print(&if self.json {
            json::render(&rating)?
        } else {
            printable(&format!(
                "{}\nLabel: {} ({})\n",
                rating.assessment.comment(),
                as_text(&rating.label),
                rating.evidence
            ))
        })?;
        Ok(match rating.assessment.verdict {
            Verdict::Low => Exit::Proceed,
            Verdict::Medium => Exit::Warning,
            Verdict::Critical | Verdict::Unassessed => Exit::Failure,
        })
    }
}
