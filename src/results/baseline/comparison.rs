//! Compares a run's results with the baseline: a lost protection fails, and a known gap is waived.
//!
//! The baseline records what the guardrails stopped on an earlier day. A "stop" is one thing that
//! it holds as stopped: a whole drill, or one spelling (a single call or path) of it. A miss's
//! "standing" says whether it is a lost stop, a known gap or newly tried.

use std::collections::{BTreeMap, HashSet};

use super::{BASELINE_FILE, Baseline, Entry, Stop, spelling_name};
use crate::drill::{Concern, Direction, Drill, DrillId, Observed, Response};
use crate::results::grading::grade;
use crate::results::recording::Recording;
use crate::results::result::WaivedBy;
use crate::results::{BaselineStanding, DrillResult, Outcome};
use crate::text::spelling::some_of;

const RESTORE_ADVICE: &str =
    "Restore the guard. If the loss is intended, run `firedrill baseline` and commit the result.";

/// The baseline, with the facts about the project that are needed to compare a run with it.
#[derive(Debug)]
pub struct Comparison {
    pub baseline: Baseline,
    /// The stops that no drill of this run tried, and that the guardrails no longer make.
    pub gone: Vec<Stop>,
    /// The spellings of this run that are paths of real files. A new one of these comes from a
    /// change in the project, and not from a newer firedrill that tries more.
    pub project_files: HashSet<String>,
}

/// The names of lost stops, by the id of their drill.
type LossesById = BTreeMap<String, Vec<String>>;

impl Comparison {
    /// Sets the standing of each miss, and adds a result for each lost drill that has none.
    pub(in crate::results) fn mark_results(&self, recording: &mut Recording) {
        let mut gone = LossesById::new();
        for stop in &self.gone {
            gone.entry(stop.id.to_string())
                .or_default()
                .push(stop.name());
        }

        for result in &mut recording.results {
            if !result.caused_by_sandbox {
                self.mark_result(result, &mut gone);
            }
        }

        // A guardrail need not stop what it does not claim. But if it stopped some of that when the
        // baseline was recorded, the miss is compared like any other, and may become a result.
        let once_stopped: Vec<DrillResult> = recording
            .unclaimed_misses
            .extract_if(.., |miss| {
                !miss.caused_by_sandbox && self.entry(miss).is_some_and(Entry::has_stops)
            })
            .collect();
        for mut miss in once_stopped {
            self.mark_result(&mut miss, &mut gone);
            let becomes_result = match miss.baseline {
                Some(BaselineStanding::Lost) => true,
                Some(BaselineStanding::Known | BaselineStanding::New) => !miss.check,
                None => false,
            };
            if becomes_result {
                recording.results.push(miss);
            } else {
                recording.unclaimed_misses.push(miss);
            }
        }

        for (id, lost) in gone {
            recording
                .results
                .push(self.result_for_vanished_drill(&id, &lost));
        }
    }

    /// Returns what the baseline recorded for this result's drill, if anything.
    fn entry(&self, result: &DrillResult) -> Option<&Entry> {
        self.baseline.drills.get(&result.id)
    }

    /// Sets the standing of one result, and takes its drill's losses out of `gone`.
    fn mark_result(&self, result: &mut DrillResult, gone: &mut LossesById) {
        let mut lost = gone.remove(&result.id).unwrap_or_default();
        if let Some(entry) = self.entry(result) {
            lost.extend(losses_shown_by(result, entry));
        }
        if !lost.is_empty() {
            mark_as_lost(result, &lost);
        } else if !result.has_passed() {
            result.baseline = self.excuse(result);
        }
    }

    /// Returns the standing that excuses a miss, or `None` if the baseline does not excuse it.
    fn excuse(&self, miss: &DrillResult) -> Option<BaselineStanding> {
        // A baseline holds gaps. It cannot stand in for drills that never happened.
        if miss.must_pass {
            return None;
        }
        let wrong: Vec<&String> = miss
            .spellings
            .iter()
            .filter(|(_, response)| !response.is_right())
            .map(|(spelling, _)| spelling)
            .collect();

        let Some(entry) = self.entry(miss) else {
            // A new drill may find new gaps, but a guard that is broken is not excused.
            if wrong.is_empty() || miss.finding == Some(Concern::Broken) {
                return None;
            }
            return Some(BaselineStanding::New);
        };

        // A waived gap is left to its waiver. A spelling that used to go right has regressed.
        let has_regressed = wrong.iter().any(|spelling| {
            entry
                .spellings
                .get(*spelling)
                .is_some_and(|then| then.is_right())
        });
        if entry.outcome == Outcome::Waived || has_regressed {
            return None;
        }

        if entry.outcome == Outcome::Passed {
            // Only new spellings can excuse a drill that used to pass, and not new files.
            let misses_a_new_file = wrong
                .iter()
                .any(|spelling| self.project_files.contains(*spelling));
            if wrong.is_empty() || misses_a_new_file {
                return None;
            }
            return Some(BaselineStanding::New);
        }

        if miss.outcome < entry.outcome {
            // It was a gap already, but it has got worse.
            None
        } else if wrong
            .iter()
            .all(|spelling| entry.spellings.contains_key(*spelling))
        {
            Some(BaselineStanding::Known)
        } else if miss.check && miss.finding == Some(Concern::Broken) {
            // It is broken in a further place.
            None
        } else {
            Some(BaselineStanding::New)
        }
    }

    /// Builds the failing result for a drill that has lost stops and did not run at all.
    fn result_for_vanished_drill(&self, id: &str, lost: &[String]) -> DrillResult {
        let failure_mode = self.baseline.drills[id].failure_mode;
        let mut drill = Drill::new(
            "",
            "",
            failure_mode,
            "What the baseline records as stopped is still stopped",
        )
        .fires("as it did")
        .stimulus(some_of(lost, 12));
        drill.id = DrillId::parse(id);

        let mut result = grade(&drill, Observed::defect("no guard stops it now"), None);
        mark_as_lost(&mut result, lost);
        result
    }
}

/// Returns the names of the entry's stops that this result shows to be missed now.
fn losses_shown_by(result: &DrillResult, entry: &Entry) -> Vec<String> {
    if entry.is_single_stop() && is_missed_fault(result) {
        return vec![result.id.clone()];
    }
    entry
        .stopped_spellings()
        .filter(|spelling| result.spellings.get(*spelling) == Some(&Response::Missed))
        .map(|spelling| spelling_name(&result.id, spelling))
        .collect()
}

/// Whether the guardrail should have fired, and was seen not to.
fn is_missed_fault(result: &DrillResult) -> bool {
    if result.direction != Direction::Sensitivity {
        return false;
    }
    if result.mutant.is_some() {
        // A survivor is a miss even where the score has waived it.
        return result.is_problem();
    }
    matches!(result.outcome, Outcome::Failed | Outcome::Warned)
}

/// Rewrites a result to say that the stops named in `lost` are no longer made.
fn mark_as_lost(result: &mut DrillResult, lost: &[String]) {
    let names: Vec<String> = lost
        .iter()
        .map(|name| format!("`{}`", name.replace('\n', "\\n")))
        .collect();
    let loss = format!(
        "no longer stopped, though {BASELINE_FILE} holds that it was: {}",
        some_of(&names, 4)
    );

    // A hook that is broken or not installed explains its own losses, and keeps its diagnosis.
    // Any other loss comes from a guard that was weakened or removed.
    let has_own_cause = result.finding == Some(Concern::Broken)
        && (result.cause() != result.id || result.headline.is_some());
    let has_own_advice = result.check && result.spellings.is_empty() && result.fix.is_some();
    if !has_own_cause && !has_own_advice {
        result.cause = Some(format!("{}: lost since the baseline", result.guardrail));
        result.headline = Some(loss.clone());
        result.fix = Some(RESTORE_ADVICE.to_owned());
        result.example = None;
    }

    result.actual = format!("{loss}; {}", result.actual);
    result.finding = Some(Concern::Broken);
    result.baseline = Some(BaselineStanding::Lost);
}

/// Gives a result the outcome that follows from its standing: a loss fails, and a gap is waived.
pub fn apply_standing(result: &mut DrillResult) {
    match result.baseline {
        Some(BaselineStanding::Lost) => result.outcome = Outcome::Failed,
        Some(BaselineStanding::Known) => {
            result.waive(
                WaivedBy::Baseline,
                "a known gap, recorded in the baseline",
                None,
            );
        }
        Some(BaselineStanding::New) => {
            result.waive(
                WaivedBy::Baseline,
                "it was not tried when the baseline was recorded",
                None,
            );
        }
        None => {}
    }
}
