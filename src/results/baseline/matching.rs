//! Lines up the entries of a baseline with the drills of the current run.
//!
//! An id in the baseline may differ from today's because a secret in it was masked, or because its
//! guardrail has been renamed. Some entries have no counterpart in the run at all. A "stop" is one
//! thing that the baseline holds as stopped: a whole drill, or one spelling (a single call or path)
//! of it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Baseline, Entry, Stop};
use crate::drill::DrillId;
use crate::host::secrets::ids;
use crate::results::{DrillResult, Outcome};

/// A stop in the baseline about which no result of the current run says anything.
pub struct UntriedStop {
    pub stop: Stop,
    /// Whether its drill has a result, although it was skipped or did not try this spelling.
    pub has_result: bool,
}

impl Baseline {
    /// Returns a copy in which masked ids and spellings have their real text again, wherever one of
    /// these results has that text.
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
                .map(|(spelling, response)| (ids::unmask(spelling, tried.clone()), *response))
                .collect();
            drills.insert(
                id,
                Entry {
                    spellings,
                    ..*entry
                },
            );
        }
        Self {
            version: self.version,
            drills,
        }
    }

    /// Moves the entries of each renamed guardrail to its new name.
    ///
    /// A guardrail counts as renamed if it is not among `current_ids`, and a guardrail that the
    /// baseline does not know has more than half of its drills.
    pub fn follow_renames(&mut self, current_ids: &[DrillId]) {
        let recorded_ids: Vec<DrillId> = self.drills.keys().map(|id| DrillId::parse(id)).collect();
        let recorded_names = guardrail_names(&recorded_ids);
        let current_names = guardrail_names(current_ids);
        let current_ids: HashSet<&DrillId> = current_ids.iter().collect();

        for old_name in recorded_names.difference(&current_names) {
            let old_ids: Vec<&DrillId> = recorded_ids
                .iter()
                .filter(|id| id.guardrail == *old_name)
                .collect();
            let new_name = current_names.difference(&recorded_names).find(|name| {
                let shared = old_ids
                    .iter()
                    .filter(|id| current_ids.contains(&with_guardrail(id, name)));
                shared.count() * 2 > old_ids.len()
            });
            let Some(new_name) = new_name else {
                continue;
            };
            for id in old_ids {
                if let Some(entry) = self.drills.remove(&id.to_string()) {
                    self.drills
                        .insert(with_guardrail(id, new_name).to_string(), entry);
                }
            }
        }
    }

    /// Returns the stops that none of these results tried. Mutants are left out, because each run
    /// draws its own sample of them.
    pub fn untried_stops<'a>(
        &self,
        results: impl Iterator<Item = &'a DrillResult>,
    ) -> Vec<UntriedStop> {
        let results: HashMap<DrillId, &DrillResult> = results
            .map(|result| (DrillId::parse(&result.id), result))
            .collect();

        let mut untried = Vec::new();
        for stop in self.stops_and_checks() {
            let result = results.get(&stop.id);
            let was_tried = result.is_some_and(|result| match &stop.spelling {
                Some(spelling) => result.spellings.contains_key(spelling),
                None => result.outcome != Outcome::Skipped,
            });
            if !was_tried && stop.id.mutant().is_none() {
                untried.push(UntriedStop {
                    has_result: result.is_some(),
                    stop,
                });
            }
        }
        untried
    }
}

fn guardrail_names(ids: &[DrillId]) -> BTreeSet<&str> {
    ids.iter().map(|id| id.guardrail.as_str()).collect()
}

/// Returns the id of the same drill under another guardrail.
fn with_guardrail(id: &DrillId, guardrail: &str) -> DrillId {
    let mut id = id.clone();
    id.guardrail = guardrail.to_owned();
    id
}
