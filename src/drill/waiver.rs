//! Waivers: known problems that someone has accepted, with a reason and an end.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DrillResult, Location, Outcome};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a waiver with `drill`, `reason` and `until`")]
pub struct Waiver {
    pub drill: String,
    pub reason: String,
    /// The last day (UTC) on which it holds.
    pub until: Option<Date>,
    #[serde(skip)]
    pub location: Option<Location>,
}

/// What a waiver did to a result.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Waived {
    pub reason: String,
    pub until: Option<Date>,
    /// The outcome without the waiver.
    pub outcome: Outcome,
}

impl Waiver {
    pub fn has_expired(&self, today: Date) -> bool {
        self.until.is_some_and(|until| until < today)
    }

    /// Waives `result` if it is the problem that this waiver names.
    pub(super) fn apply(&self, result: &mut DrillResult) {
        if result.id == self.drill && result.outcome < Outcome::Waived && result.counts() {
            result.waiver = Some(Waived { reason: self.reason.clone(), until: self.until, outcome: result.outcome });
            result.outcome = Outcome::Waived;
        }
    }
}
