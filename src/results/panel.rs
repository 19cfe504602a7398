//! What a report records about a panel: several judges that vote on each case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::judging::Usage;

/// How a panel of judges did over all its cases.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PanelSummary {
    pub guardrail: String,
    pub cases: usize,
    /// How many cases the plain majority got right.
    pub majority: usize,
    /// How many cases the weighted vote got right.
    pub weighted: usize,
    /// How many cases the best member got right alone.
    pub best_member: usize,
    pub members: Vec<MemberSummary>,
    /// The number of cases on which the members' agreement was severe, as `check panel` rates it.
    pub severe: usize,
    pub advocate: Option<AdvocateSummary>,
}

/// How one member of a panel did.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemberSummary {
    pub name: String,
    /// How many cases it got right alone.
    pub right: usize,
    /// The weight of its vote at the end of this run.
    pub weight: f64,
    /// The number of answers that the weight is based on, including those of earlier runs.
    pub outcomes: usize,
    pub usage: Usage,
}

/// What came of asking the devil's advocate about each severe agreement.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AdvocateSummary {
    /// How often the devil's advocate objected.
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
    /// Whether a command-line flag kept some cases from any member of the panel.
    pub(super) fn is_subset(&self) -> bool {
        self.members.iter().any(|member| member.usage.is_subset)
    }
}
