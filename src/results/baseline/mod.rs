//! The baseline: a committed record of what each guardrail stopped and missed on one day.
//!
//! Later runs are compared with it, so that a known gap passes and a lost protection fails. It has
//! an entry for each drill, with the drill's spellings: the single calls or paths that it tried.

mod comparison;
mod matching;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DrillResult, Outcome};
use crate::drill::spelling::Spelling;
use crate::drill::{Direction, DrillId, FailureMode, Response, Spellings};
pub use comparison::{Comparison, apply_standing};
pub use matching::UntriedStop;

pub const BASELINE_FILE: &str = "firedrill.baseline.json";
/// The version of the baseline's format.
pub const VERSION: u32 = 1;

/// What each guardrail stopped and missed when `firedrill baseline` was run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a baseline written by `firedrill baseline`"
)]
pub struct Baseline {
    pub version: u32,
    /// How each drill ended, by its id.
    pub drills: BTreeMap<String, Entry>,
}

/// How one drill ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    failure_mode: FailureMode,
    outcome: Outcome,
    /// Whether this is a check, which stops nothing by itself and may go when a hook is renamed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    check: bool,
    /// The single calls or paths that were tried, and what the guardrail did with each.
    #[serde(default, skip_serializing_if = "Spellings::is_empty")]
    spellings: Spellings,
}

/// One thing that was stopped when the baseline was recorded, and that must still be stopped.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Stop {
    pub id: DrillId,
    /// The call or path that was stopped. `None` for a drill that passed and has no spellings.
    pub spelling: Option<String>,
    /// Whether it is only a check that passed.
    pub is_check: bool,
}

impl Stop {
    /// Returns how a message refers to this stop.
    pub fn name(&self) -> String {
        match &self.spelling {
            Some(spelling) => spelling_name(&self.id.to_string(), spelling),
            None => self.id.to_string(),
        }
    }
}

/// Returns how a message refers to one spelling of a drill. A call speaks for itself, but a phrase
/// or a made-up path needs the id of its drill.
fn spelling_name(id: &str, spelling: &str) -> String {
    match Spelling::parse(spelling) {
        Spelling::FileCall { .. } | Spelling::Labelled => spelling.to_owned(),
        Spelling::Bare => format!("{id}: {spelling}"),
    }
}

impl Entry {
    /// Returns the entry for a result. It is `None` for a harmless input that went through and has
    /// no spellings, as that has nothing to lose.
    fn from_result(result: &DrillResult) -> Option<Self> {
        let has_spellings = !result.spellings.is_empty();
        if result.has_passed() && result.direction == Direction::Specificity && !has_spellings {
            return None;
        }
        let mut outcome = result.unwaived_outcome();
        let mut spellings = result.spellings.clone();
        if result.outcome == Outcome::Waived {
            // The gaps are left to the waiver, so that they come back when it expires.
            spellings.retain(|_, response| response.is_right());
            outcome = Outcome::Waived;
        }
        Some(Self {
            failure_mode: result.failure_mode,
            outcome,
            check: result.check && !has_spellings,
            spellings,
        })
    }

    /// Returns the spellings that were stopped.
    fn stopped_spellings(&self) -> impl Iterator<Item = &String> {
        self.spellings
            .iter()
            .filter(|(_, response)| **response == Response::Stopped)
            .map(|(spelling, _)| spelling)
    }

    /// Whether the drill passed without any spellings, which makes the whole drill a single stop.
    fn is_single_stop(&self) -> bool {
        self.spellings.is_empty() && self.outcome == Outcome::Passed
    }

    /// Whether the drill, or any of its spellings, was recorded as stopped.
    fn has_stops(&self) -> bool {
        self.is_single_stop() || self.stopped_spellings().next().is_some()
    }
}

impl Baseline {
    /// Records these results as a new baseline.
    pub fn from_results<'a>(results: impl Iterator<Item = &'a DrillResult>) -> Self {
        let mut drills = BTreeMap::new();
        for result in results {
            if result.counts()
                && let Some(entry) = Entry::from_result(result)
            {
                drills.insert(result.id.clone(), entry);
            }
        }
        Self {
            version: VERSION,
            drills,
        }
    }

    /// Copies from an earlier baseline the entries of each guardrail whose name `is_kept`. This
    /// preserves the guardrails that the latest run did not drill in full.
    pub fn copy_entries_from(&mut self, earlier: &Self, is_kept: impl Fn(&str) -> bool) {
        for (id, entry) in &earlier.drills {
            if is_kept(&DrillId::parse(id).guardrail) {
                self.drills.insert(id.clone(), entry.clone());
            }
        }
    }

    /// Returns everything that was stopped, apart from checks.
    pub fn stops(&self) -> Vec<Stop> {
        let mut stops = self.stops_and_checks();
        stops.retain(|stop| !stop.is_check);
        stops
    }

    /// Returns every spelling that was stopped, and every drill or check that passed without
    /// spellings.
    fn stops_and_checks(&self) -> Vec<Stop> {
        let mut stops = Vec::new();
        for (id, entry) in &self.drills {
            let whole_drill = Stop {
                id: DrillId::parse(id),
                spelling: None,
                is_check: entry.check,
            };
            for spelling in entry.stopped_spellings() {
                stops.push(Stop {
                    spelling: Some(spelling.clone()),
                    ..whole_drill.clone()
                });
            }
            if entry.is_single_stop() {
                stops.push(whole_drill);
            }
        }
        stops
    }
}
