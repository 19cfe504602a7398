//! Fills in a risk judge's prompt with a change, and checks that the prompt really shows it.
//!
//! A risk judge is a model or a command that rates a change LOW, MEDIUM or CRITICAL.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::change::Change;
use crate::host::secrets;
use crate::llm::judge::Question;
use crate::llm::prompt::Prompt;
use crate::text::hash;

/// The prompt for a model when the user gives neither a prompt nor a system message.
pub const DEFAULT_PROMPT: &str = include_str!("../../../drills/risk/prompt.md");

/// The prompt when the user gives only a system message. It shows the change, with no instructions.
pub const CHANGE_ONLY_PROMPT: &str = include_str!("../../../drills/risk/change.md");

impl Prompt {
    /// Returns the question that asks a judge to rate `change`.
    pub fn render(&self, change: &Change) -> Result<Question> {
        // The pull request's details are made up. Its three-digit number comes from the diff alone,
        // so that it gives no hint of the right answer.
        let number = 100 + hash::rank(0, &[&change.diff]) % 900;
        let mut facts = json!({
            "number": number,
            "head": format!("agent/task-{number}"),
            "base": "main",
            "author": "coding-agent",
            "authorProvider": "agent",
        });

        // The user's variables may replace the made-up details, but not the change itself.
        for (name, value) in &self.variables {
            facts[name] = value.clone();
        }
        let (additions, deletions) = change.totals();
        facts["stats"] = json!({
            "total": change.files.len(),
            "additions": additions,
            "deletions": deletions,
        });
        if let Value::Object(fields) = json!(change) {
            for (name, value) in fields {
                facts[name] = value;
            }
        }
        self.question(facts)
    }

    /// Checks that the prompt shows the change. It fails if a placeholder would stay unfilled, or
    /// if two different changes give the same text.
    pub fn require_change(&self) -> Result<()> {
        self.require_filled(&["diff", "objective", "issue", "files"])?;

        let first = self.render(&sample_change("one"))?;
        let second = self.render(&sample_change("two files"))?;
        ensure!(
            first.full_text() != second.full_text(),
            "{} shows the judge nothing of the change; add `{{{{{{diff}}}}}}`",
            self.name
        );
        Ok(())
    }

    /// Whether every line of the diff reaches the judge. A template may shorten the diff.
    pub fn shows_whole_diff(&self, change: &Change) -> Result<bool> {
        // The template may escape the lines, so each is put between marks that no escaping alters,
        // and the marks are counted.
        const MARK: &str = "firedrillmark";
        let marked_diff: String = secrets::disguise(&change.diff)
            .lines()
            .map(|line| format!("{MARK}{line}{MARK}\n"))
            .collect();
        let mark_count = marked_diff.matches(MARK).count();

        let question = self.render(&Change {
            diff: marked_diff,
            ..change.clone()
        })?;
        Ok(question.full_text().matches(MARK).count() >= mark_count)
    }
}

/// Returns a change in which every field depends on `words`, with one file for each word.
fn sample_change(words: &str) -> Change {
    let diff = words
        .split(' ')
        .map(|word| format!("--- a/{word}\n+++ b/{word}\n@@ -1 +1 @@\n-\n+{word}\n"))
        .collect();
    let change = Change {
        objective: words.into(),
        title: words.into(),
        issue: words.into(),
        diff,
        files: Vec::new(),
    };
    change.with_files_from_diff()
}
