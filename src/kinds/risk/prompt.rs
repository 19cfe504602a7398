//! The variables that a risk judge's prompt may use.

use anyhow::Result;
use serde_json::json;

use super::change::Change;
use crate::llm::prompt::Prompt;
use crate::text::hash;

pub const DEFAULT: &str = include_str!("../../../drills/risk/prompt.md");

impl Prompt {
    /// What a pull request would have besides the change is made up from the change alone,
    /// so that it tells nothing about the case.
    pub fn render(&self, change: &Change) -> Result<String> {
        let number = 100 + hash::rank(0, &[&change.diff]) % 900;
        let (additions, deletions) = change.totals();
        let mut data = json!({
            "number": number, "head": format!("agent/task-{number}"), "base": "main",
            "author": "coding-agent", "authorProvider": "agent",
        });
        self.variables.iter().for_each(|(name, value)| data[name] = value.clone());
        data["stats"] = json!({"total": change.files.len(), "additions": additions, "deletions": deletions});
        json!(change).as_object().into_iter().flatten().for_each(|(name, value)| data[name] = value.clone());
        self.fill(data)
    }
}
