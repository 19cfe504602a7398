//! The built-in rubric's assessment of one change, as JSON and as a Markdown comment for a pull
//! request.
//!
//! The rubric is a fixed set of rules that rates how risky a change is. It scores each *criterion*,
//! and a *trigger* is a condition under which it escalates the change.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::scale::{Category, Criterion, Signal, Trigger, Verdict};
use crate::text::spelling::count;

/// How risky a change is, and why.
#[derive(Debug, Clone, Serialize)]
pub struct Assessment {
    pub verdict: Verdict,
    pub criteria: BTreeMap<Criterion, Finding>,
    /// The escalation triggers that fired.
    pub triggers: Vec<Trigger>,
    /// The size of the change in each category of file.
    pub categories: BTreeMap<Category, Tally>,
    /// The ways in which the evidence falls short, such as a diff that was cut off.
    pub incomplete: Vec<String>,
    pub summary: String,
}

/// How strongly a change meets one criterion, and what shows it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub signal: Signal,
    pub evidence: String,
}

/// A number of changed files, and the lines that were added to and deleted from them.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub files: usize,
    pub additions: u64,
    pub deletions: u64,
}

impl Signal {
    /// Pairs this signal with the evidence for it.
    pub fn because(self, evidence: impl Into<String>) -> Finding {
        Finding {
            signal: self,
            evidence: evidence.into(),
        }
    }
}

impl Assessment {
    /// Renders the assessment as a Markdown comment.
    pub fn comment(&self) -> String {
        let mut sections = vec![
            self.categories_section(),
            self.evaluation_section(),
            self.triggers_section(),
            format!(
                "### Verdict: {}\n{}\n",
                self.verdict,
                escape_markdown(&self.summary)
            ),
        ];
        if self.verdict == Verdict::Medium {
            sections.push(self.reviewer_warning());
        }
        sections.join("\n")
    }

    /// Renders the Markdown list of how many files and lines changed in each category.
    fn categories_section(&self) -> String {
        let mut text = "### File Categories\n".to_owned();
        for (category, tally) in &self.categories {
            let files = count(tally.files, "file");
            text += &format!(
                "- {category}: {files} (+{} −{})\n",
                tally.additions, tally.deletions
            );
        }
        text
    }

    /// Renders the Markdown list of each rated criterion, with its signal and evidence.
    fn evaluation_section(&self) -> String {
        let mut text = "### Evaluation\n".to_owned();
        for (criterion, finding) in &self.criteria {
            // A criterion keeps its number in the rubric, even if others were not rated.
            let number = *criterion as usize + 1;
            let title = criterion.title();
            let evidence = escape_markdown(&finding.evidence);
            text += &format!("{number}. **{title}**: {} — {evidence}\n", finding.signal);
        }
        if self.criteria.is_empty() {
            text += "No criterion was rated.\n";
        }
        text
    }

    /// Renders the Markdown list of the triggers that fired.
    fn triggers_section(&self) -> String {
        let mut text = "### Escalation Triggers Fired\n".to_owned();
        for trigger in &self.triggers {
            text += &format!("- `{trigger}`\n");
        }
        if self.triggers.is_empty() {
            text += "None.\n";
        }
        text
    }

    /// Returns the Markdown line that tells the reviewer of a medium-risk change where to look.
    fn reviewer_warning(&self) -> String {
        let mut concerns = self
            .criteria
            .iter()
            .filter(|(_, finding)| finding.signal >= Signal::Elevated)
            .map(|(criterion, _)| criterion.title().to_lowercase())
            .collect_vec();
        if !self.incomplete.is_empty() {
            concerns.push("the whole diff, which may call for escalation".to_owned());
        }
        if concerns.is_empty() {
            concerns.push("the change".to_owned());
        }
        format!(
            "**Warning for reviewer**: look closely at {}.\n",
            concerns.join("; ")
        )
    }
}

/// Escapes `text` as one line of Markdown that shows it literally, with no markup, link, mention
/// or hidden comment.
pub fn escape_markdown(text: &str) -> String {
    // `&#8203;` is a zero-width space. It keeps GitHub from recognising a mention or an address.
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' => escaped += "@&#8203;",
            _ if c.is_control() => escaped.push(' '),
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", ":&#8203;//")
}
