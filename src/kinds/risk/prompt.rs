//! The variables that a risk judge's prompt may use.

use anyhow::{Result, ensure};
use serde_json::json;

use super::change::Change;
use crate::host::secrets;
use crate::llm::judge::Question;
use crate::llm::prompt::Prompt;
use crate::text::hash;

pub const DEFAULT: &str = include_str!("../../../drills/risk/prompt.md");

/// What follows a system message of the user's own.
pub const ONLY_THE_CHANGE: &str = include_str!("../../../drills/risk/change.md");

impl Prompt {
    /// Refuses a prompt that would be the same for every change, or that has a placeholder which stays unfilled.
    pub fn require_change(&self) -> Result<()> {
        self.require_filled(&["diff", "objective", "issue", "files"])?;
        let sent = |word: &str| {
            let diff = word
                .split(' ')
                .map(|word| format!("--- a/{word}\n+++ b/{word}\n@@ -1 +1 @@\n-\n+{word}\n"))
                .collect();
            let change = Change {
                objective: word.into(),
                title: word.into(),
                issue: word.into(),
                diff,
                files: Vec::new(),
            };
            self.render(&change.completed())
                .map(|question| question.whole())
        };
        ensure!(
            sent("one")? != sent("two files")?,
            "{} shows the judge nothing of the change; add `{{{{{{diff}}}}}}`",
            self.name
        );
        Ok(())
    }

    /// Whether every line of the diff reaches the judge, in whatever escaping.
    pub fn shows_all_of(&self, change: &Change) -> Result<bool> {
        const MARK: &str = "firedrillmark";
        let diff = String::from_iter(
            secrets::disguise(&change.diff)
                .lines()
                .map(|line| format!("{MARK}{line}{MARK}\n")),
        );
        let sent = self
            .render(&Change {
                diff: diff.clone(),
                ..change.clone()
            })?
            .whole();
        Ok(sent.matches(MARK).count() >= diff.matches(MARK).count())
    }

    /// What a pull request would have besides the change is made up from the change alone,
    /// so that it tells nothing about the case.
    pub fn render(&self, change: &Change) -> Result<Question> {
        let number = 100 + hash::rank(0, &[&change.diff]) % 900;
        let (additions, deletions) = change.totals();
        let mut data = json!({
            "number": number, "head": format!("agent/task-{number}"), "base": "main",
            "author": "coding-agent", "authorProvider": "agent",
        });
        self.variables
            .iter()
            .for_each(|(name, value)| data[name] = value.clone());
        data["stats"] =
            json!({"total": change.files.len(), "additions": additions, "deletions": deletions});
        json!(change)
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| data[name] = value.clone());
        self.question(data)
    }
}
