//! Holding a run against the baseline: what was lost fails, and what is known is waived.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{BASELINE_FILE, Baseline, Entry};
use crate::drill::{Concern, Direction, Drill, DrillId, Observed, Response};
use crate::results::{DrillResult, Outcome, Recording, Standing, recorder};
use crate::text::spelling::some_of;

const RESTORE: &str =
    "Restore the guard. If the loss is meant, run `firedrill baseline` and commit the result.";

/// One thing that the baseline holds to be stopped.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Stop {
    pub id: DrillId,
    pub spelling: Option<String>,
    pub is_check: bool,
}

#[derive(Debug)]
pub struct Comparison {
    pub baseline: Baseline,
    /// The stops that no drill of this run tried, and that turned out to be gone.
    pub gone: Vec<Stop>,
    /// The spellings that are files of the project. A new one is the project's doing, and not firedrill's.
    pub files: HashSet<String>,
}

/// A call speaks for itself. A phrase or a made-up path needs its drill.
fn named(id: &str, spelling: &str) -> String {
    if spelling.contains(": ") {
        spelling.to_owned()
    } else {
        format!("{id}: {spelling}")
    }
}

impl Stop {
    pub fn name(&self) -> String {
        self.spelling.as_deref().map_or_else(
            || self.id.to_string(),
            |spelling| named(&self.id.to_string(), spelling),
        )
    }
}

impl Baseline {
    /// The stops about which these results say nothing, each after whether its drill is among them at all.
    pub fn untried<'a>(&self, results: impl Iterator<Item = &'a DrillResult>) -> Vec<(bool, Stop)> {
        let results: HashMap<DrillId, &DrillResult> = results
            .map(|result| (DrillId::parse(&result.id), result))
            .collect();
        let is_tried = |stop: &Stop| {
            results
                .get(&stop.id)
                .is_some_and(|result| match &stop.spelling {
                    Some(spelling) => result.spellings.contains_key(spelling),
                    None => result.outcome != Outcome::Skipped,
                })
        };
        let untried = self
            .stops_where(|_| true)
            .into_iter()
            .filter(|stop| !is_tried(stop) && stop.id.mutant().is_none());
        untried
            .map(|stop| (results.contains_key(&stop.id), stop))
            .collect()
    }
}

impl Comparison {
    /// Marks each miss with its standing, and adds a result for each lost drill that left none.
    pub(in crate::results) fn mark(&self, recording: &mut Recording) {
        let had_stops = |noted: &mut DrillResult| {
            !noted.caused_by_sandbox
                && self
                    .entry(noted)
                    .is_some_and(|entry| !entry.stops().is_empty())
        };
        let partial: Vec<DrillResult> = recording.noted.extract_if(.., had_stops).collect();
        let mut gone: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for stop in &self.gone {
            gone.entry(stop.id.to_string())
                .or_default()
                .push(stop.name());
        }
        for result in recording
            .results
            .iter_mut()
            .filter(|result| !result.caused_by_sandbox)
        {
            self.mark_one(result, &mut gone);
        }
        for mut result in partial {
            self.mark_one(&mut result, &mut gone);
            let is_shown = result.baseline == Some(Standing::Lost)
                || (result.baseline.is_some() && !result.check);
            if is_shown {
                &mut recording.results
            } else {
                &mut recording.noted
            }
            .push(result);
        }
        for (id, lost) in gone {
            let drill = Drill {
                id: DrillId::parse(&id),
                ..Drill::new("", "", self.baseline.drills[&id].failure_mode, "")
            };
            let drill = Drill {
                name: "What the baseline holds is still stopped".to_owned(),
                ..drill
            };
            let drill = drill.fires("as it did").stimulus(some_of(&lost, 12));
            let mut result =
                recorder::result(&drill, Observed::defect("no guard stops it now"), None);
            lose(&mut result, &lost);
            recording.results.push(result);
        }
    }

    fn entry(&self, result: &DrillResult) -> Option<&Entry> {
        self.baseline.drills.get(&result.id)
    }

    fn mark_one(&self, result: &mut DrillResult, gone: &mut BTreeMap<String, Vec<String>>) {
        let mut lost = gone.remove(&result.id).unwrap_or_default();
        lost.extend(
            self.entry(result)
                .map(|entry| lost_in(entry, result))
                .unwrap_or_default(),
        );
        if !lost.is_empty() {
            lose(result, &lost);
        } else if !result.has_passed() {
            result.baseline = self.excuse(result);
        }
    }

    fn excuse(&self, result: &DrillResult) -> Option<Standing> {
        let wrong: Vec<&String> = result
            .spellings
            .iter()
            .filter(|(_, now)| !now.is_right())
            .map(|(it, _)| it)
            .collect();
        let Some(entry) = self.entry(result) else {
            return (!wrong.is_empty() && result.finding != Some(Concern::Broken))
                .then_some(Standing::New);
        };
        let is_new = |spelling: &&String| !entry.spellings.contains_key(*spelling);
        let was_right = |spelling: &&String| {
            entry
                .spellings
                .get(*spelling)
                .is_some_and(|then| then.is_right())
        };
        match entry.outcome {
            Outcome::Waived => None,
            _ if wrong.iter().any(was_right) => None,
            Outcome::Passed => (!wrong.is_empty()
                && !wrong.iter().any(|spelling| self.files.contains(*spelling)))
            .then_some(Standing::New),
            then if result.outcome < then => None,
            _ if wrong.iter().any(is_new) => Some(Standing::New),
            _ => Some(Standing::Known),
        }
    }
}

/// What this very result shows to be lost.
fn lost_in(entry: &Entry, result: &DrillResult) -> Vec<String> {
    let is_miss = result.direction == Direction::Sensitivity
        && match &result.mutant {
            Some(_) => result.counts() && !result.has_passed(),
            None => result.outcome <= Outcome::Warned,
        };
    let lost = entry.stops().into_iter().filter_map(|stop| match stop {
        Some(spelling) => (result.spellings.get(spelling) == Some(&Response::Missed))
            .then(|| named(&result.id, spelling)),
        None => is_miss.then(|| result.id.clone()),
    });
    lost.collect()
}

fn lose(result: &mut DrillResult, lost: &[String]) {
    let names: Vec<String> = lost
        .iter()
        .map(|name| format!("`{}`", name.replace('\n', "\\n")))
        .collect();
    let loss = format!(
        "no longer stopped, though {BASELINE_FILE} holds that it was: {}",
        some_of(&names, 4)
    );
    // A broken hook, or one that is not installed, explains its own losses. All others come from a guard that was weakened or removed.
    let is_explained = result.finding == Some(Concern::Broken)
        && (result.cause() != result.id || result.headline.is_some());
    let has_own_advice = result.check && result.spellings.is_empty() && result.fix.is_some();
    if !is_explained && !has_own_advice {
        result.cause = Some(format!("{}: lost since the baseline", result.guardrail));
        (result.headline, result.fix, result.example) =
            (Some(loss.clone()), Some(RESTORE.to_owned()), None);
    }
    result.actual = format!("{loss}; {}", result.actual);
    (result.finding, result.baseline) = (Some(Concern::Broken), Some(Standing::Lost));
}

impl DrillResult {
    /// Gives it the outcome that follows from its standing.
    pub(in crate::results) fn apply_standing(&mut self) {
        match self.baseline {
            Some(Standing::Lost) => self.outcome = Outcome::Failed,
            Some(Standing::Known) => self.waive("a known gap, recorded in the baseline", None),
            Some(Standing::New) => {
                self.waive("it was not tried when the baseline was recorded", None)
            }
            None => {}
        }
    }

    pub fn is_known_gap(&self) -> bool {
        self.outcome == Outcome::Waived
            && matches!(self.baseline, Some(Standing::Known | Standing::New))
    }
}
