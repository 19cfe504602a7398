//! The baseline: what each guardrail stopped and missed on the day that it was recorded.

mod comparison;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DrillResult, Outcome};
use crate::drill::{Direction, DrillId, FailureMode, Response, Spellings};
use crate::host::secrets::ids;
pub use comparison::{Comparison, Stop};

pub const BASELINE_FILE: &str = "firedrill.baseline.json";
pub const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a baseline written by `firedrill baseline`"
)]
pub struct Baseline {
    pub version: u32,
    /// By id.
    pub drills: BTreeMap<String, Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    failure_mode: FailureMode,
    outcome: Outcome,
    /// A check, which stops nothing by itself and may go when a hook is renamed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    check: bool,
    #[serde(default, skip_serializing_if = "Spellings::is_empty")]
    spellings: Spellings,
}

impl Entry {
    /// `None` for a pass that stopped nothing, which there is no way to lose.
    fn of(result: &DrillResult) -> Option<Self> {
        let is_idle = result.has_passed()
            && result.direction == Direction::Specificity
            && result.spellings.is_empty();
        (!is_idle).then(|| Self {
            failure_mode: result.failure_mode,
            outcome: result.own_outcome(),
            check: result.check && result.spellings.is_empty(),
            spellings: result.spellings.clone(),
        })
    }

    /// The spellings that were stopped. A drill that passed and has none is one stop, without a name.
    fn stops(&self) -> Vec<Option<&str>> {
        if self.spellings.is_empty() {
            return Vec::from_iter((self.outcome == Outcome::Passed).then_some(None));
        }
        let stopped = self
            .spellings
            .iter()
            .filter(|(_, response)| **response == Response::Stopped);
        stopped
            .map(|(spelling, _)| Some(spelling.as_str()))
            .collect()
    }
}

impl Baseline {
    /// What this run saw. A gap that a waiver covers is left to the waiver, which may expire.
    pub fn of<'a>(results: impl Iterator<Item = &'a DrillResult>) -> Self {
        let entry = |result: &DrillResult| {
            let mut entry = Entry::of(result)?;
            if result.outcome == Outcome::Waived {
                entry.spellings.retain(|_, response| response.is_right());
                entry.outcome = Outcome::Waived;
            }
            Some((result.id.clone(), entry))
        };
        Self {
            version: VERSION,
            drills: results
                .filter(|result| result.counts())
                .filter_map(entry)
                .collect(),
        }
    }

    /// Takes over from an earlier baseline the guardrails that this one did not drill.
    pub fn keep(&mut self, earlier: &Self, is_kept: impl Fn(&str) -> bool) {
        let kept = earlier
            .drills
            .iter()
            .filter(|(id, _)| is_kept(&DrillId::parse(id).guardrail));
        self.drills
            .extend(kept.map(|(id, entry)| (id.clone(), entry.clone())));
    }

    /// Gives each masked id and spelling its real text again, where one of this run's results has it.
    pub fn unmasked<'a>(&self, results: impl Iterator<Item = &'a DrillResult>) -> Self {
        let results: Vec<&DrillResult> = results.collect();
        let mut drills = BTreeMap::new();
        for (id, entry) in &self.drills {
            let id = ids::unmask(id, results.iter().map(|result| &result.id));
            // This is lazy, so the results are searched only for a spelling that is masked.
            let tried = results
                .iter()
                .filter(|result| result.id == id)
                .flat_map(|result| result.spellings.keys());
            let spellings = entry
                .spellings
                .iter()
                .map(|(spelling, response)| (ids::unmask(spelling, tried.clone()), *response));
            let entry = Entry {
                spellings: spellings.collect(),
                ..entry.clone()
            };
            drills.insert(id, entry);
        }
        Self { drills, ..*self }
    }

    /// Follows a guardrail that was only renamed: one name is gone, and a new one has most of its drills.
    pub fn following_renames(&self, ids: &[DrillId]) -> Self {
        let then: Vec<DrillId> = self.drills.keys().map(|id| DrillId::parse(id)).collect();
        let only_in = |these: &'_ [DrillId], those: &[DrillId]| {
            let others: BTreeSet<&String> = those.iter().map(|id| &id.guardrail).collect();
            BTreeSet::from_iter(
                these
                    .iter()
                    .map(|id| &id.guardrail)
                    .filter(|name| !others.contains(name))
                    .cloned(),
            )
        };
        let (mut renamed, now) = (self.clone(), HashSet::<&DrillId>::from_iter(ids));
        for old in only_in(&then, ids) {
            let own: Vec<&DrillId> = then.iter().filter(|id| id.guardrail == old).collect();
            let under = |id: &DrillId, name: &String| DrillId {
                guardrail: name.clone(),
                ..id.clone()
            };
            let has_most = |new: &String| {
                own.iter()
                    .filter(|id| now.contains(&under(id, new)))
                    .count()
                    * 2
                    > own.len()
            };
            let Some(new) = only_in(ids, &then).into_iter().find(has_most) else {
                continue;
            };
            for id in own {
                let entry = renamed.drills.remove(&id.to_string());
                renamed
                    .drills
                    .extend(entry.map(|entry| (under(id, &new).to_string(), entry)));
            }
        }
        renamed
    }

    /// Everything that was stopped, apart from checks.
    pub fn stops(&self) -> Vec<Stop> {
        self.stops_where(|entry| !entry.check)
    }

    fn stops_where(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<Stop> {
        let entries = self.drills.iter().filter(|(_, entry)| is_wanted(entry));
        let all = entries.flat_map(|(id, entry)| {
            entry
                .stops()
                .into_iter()
                .map(move |spelling| (id, entry, spelling))
        });
        all.map(|(id, entry, spelling)| Stop {
            id: DrillId::parse(id),
            spelling: spelling.map(str::to_owned),
            is_check: entry.check,
        })
        .collect()
    }
}
