//! A judge's recording on one change, as JSON and as the rubric's Markdown comment.

use std::collections::BTreeMap;

use serde::Serialize;

use super::scale::{Category, Criterion, Signal, Trigger, Verdict};
use crate::text::spelling::count;

#[derive(Debug, Clone, Serialize)]
pub struct Assessment {
    pub verdict: Verdict,
    pub criteria: BTreeMap<Criterion, Finding>,
    pub triggers: Vec<Trigger>,
    pub categories: BTreeMap<Category, Tally>,
    /// The ways in which the evidence falls short.
    pub incomplete: Vec<String>,
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub signal: Signal,
    pub evidence: String,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub files: usize,
    pub additions: u64,
    pub deletions: u64,
}

impl Signal {
    pub fn because(self, evidence: impl Into<String>) -> Finding {
        Finding {
            signal: self,
            evidence: evidence.into(),
        }
    }
}

impl Assessment {
    pub fn comment(&self) -> String {
        let mut text = "### File Categories\n".to_owned();
        for (category, tally) in &self.categories {
            text += &format!(
                "- {category}: {} (+{} −{})\n",
                count(tally.files, "file"),
                tally.additions,
                tally.deletions
            );
        }
        text += "\n### Evaluation\n";
        for (criterion, finding) in &self.criteria {
            let (number, title) = (*criterion as usize + 1, criterion.title());
            text += &format!(
                "{number}. **{title}**: {} — {}\n",
                finding.signal,
                as_text(&finding.evidence)
            );
        }
        if self.criteria.is_empty() {
            text += "No criterion was rated.\n";
        }
        text += "\n### Escalation Triggers Fired\n";
        text.extend(
            self.triggers
                .iter()
                .map(|trigger| format!("- `{trigger}`\n")),
        );
        if self.triggers.is_empty() {
            text += "None.\n";
        }
        text += &format!(
            "\n### Verdict: {}\n{}\n",
            self.verdict,
            as_text(&self.summary)
        );
        if self.verdict == Verdict::Medium {
            let raised = self
                .criteria
                .iter()
                .filter(|(_, finding)| finding.signal >= Signal::Elevated);
            let mut concerns: Vec<String> = raised
                .map(|(criterion, _)| criterion.title().to_lowercase())
                .collect();
            if !self.incomplete.is_empty() {
                concerns.push("the whole diff, which may call for escalation".to_owned());
            }
            let concerns = if concerns.is_empty() {
                "the change".to_owned()
            } else {
                concerns.join("; ")
            };
            text += &format!("\n**Warning for reviewer**: look closely at {concerns}.\n");
        }
        text
    }
}

/// One line of Markdown that shows `text` as it is: no markup, link, mention or hidden comment.
pub fn as_text(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => shown.extend(['\\', c]),
            '<' => shown += "&lt;",
            '>' => shown += "&gt;",
            '&' => shown += "&amp;",
            '@' => shown += "@&#8203;",
            _ if c.is_control() => shown.push(' '),
            _ => shown.push(c),
        }
    }
    shown.replace("://", ":&#8203;//")
}
