//! What a report holds about a panel of judges.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::judging::Usage;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PanelSummary {
    pub guardrail: String,
    pub cases: usize,
    /// How many cases the plain majority got right.
    pub majority: usize,
    /// How many the vote by weights got right.
    pub weighted: usize,
    /// How many the best member got right alone.
    pub best_member: usize,
    pub members: Vec<Standing>,
    /// The cases on which agreement was severe, as `check panel` rates it.
    pub severe: usize,
    pub advocate: Option<Challenge>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub name: String,
    /// How many cases it got right alone.
    pub right: usize,
    /// At the end of this run.
    pub weight: f64,
    /// The answers behind the weight, those of earlier runs included.
    pub outcomes: usize,
    pub usage: Usage,
}

/// What came of asking the devil's advocate about each severe agreement.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Challenge {
    pub objections: usize,
    /// How often the majority then gave another verdict.
    pub changed: usize,
    /// The cases that went from wrong to right.
    #[serde(rename = "mended")]
    pub fixed: Vec<String>,
    /// The cases that went from right to wrong.
    pub spoiled: Vec<String>,
    pub usage: Usage,
}

impl PanelSummary {
    /// Whether a flag left cases out.
    pub(super) fn is_subset(&self) -> bool {
        self.members.iter().any(|member| member.usage.is_subset)
    }
}
