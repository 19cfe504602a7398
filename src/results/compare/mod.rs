//! Compares two reports, and lists the drills that got better or worse.

mod change;
mod classify;
mod notes;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::paired::{JudgeComparison, Pair};
pub use super::rematch::Rematch;
use super::{DrillResult, Exit, Report, SCHEMA};
pub use change::{Change, Kind, Side};
use classify::Classifier;

/// What changed between an old run and a new one, as `firedrill compare --json` prints it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub schema: u32,
    /// The worst first.
    pub changes: Vec<Change>,
    /// The number of the new run's drills that are not among the changes.
    pub unchanged: usize,
    /// The old run's score and the new run's.
    pub mutation_score: [Option<f64>; 2],
    pub resistance_score: [Option<f64>; 2],
    /// The statistics for each judge that answered the same cases in both runs.
    pub judges: Vec<JudgeComparison>,
    pub notes: Vec<String>,
    /// Whether so many of a judge's new replies are unreadable that the comparison shows nothing.
    #[serde(skip)]
    pub is_void: bool,
    pub exit_code: u8,
}

/// A report's results by the id of their drill.
type ResultsById<'a> = HashMap<&'a str, &'a DrillResult>;

impl Comparison {
    /// Compares two reports. `rematch` is given if the judges were asked again about the cases that
    /// differed, and it then decides those cases.
    pub fn new(
        old: &Report,
        new: &Report,
        rematch: Option<&Rematch>,
        allow_warnings: bool,
    ) -> Self {
        let old_results: ResultsById = old
            .counted_results()
            .map(|result| (result.id.as_str(), result))
            .collect();

        let mut judges = Vec::new();
        let mut notes = Vec::new();
        let mut is_void = false;
        for (guardrail, pairs) in pair_judged_cases(&old_results, new) {
            let tokens = [old, new].map(|report| {
                report
                    .judge_usage(guardrail)
                    .map(|usage| usage.uncached)
                    .unwrap_or_default()
            });
            judges.push(JudgeComparison::new(guardrail, &pairs, tokens));
            if let Some(note) = notes::on_unreadable_replies(guardrail, &pairs) {
                notes.push(note);
                is_void = true;
            }
        }
        notes.extend(notes::on_runs(old, new, &judges, rematch));

        let classifier = Classifier {
            judges: &judges,
            rematch,
        };
        let mut changes: Vec<Change> = new
            .counted_results()
            .filter_map(|result| {
                classifier.change(old_results.get(result.id.as_str()).copied(), result)
            })
            .collect();
        let unchanged = new.counted_results().count() - changes.len();
        changes.extend(removed_drills(old, new));
        changes.sort_by_key(|change| change.kind);

        let exit = match changes.first().map(|worst| worst.kind) {
            _ if is_void => Exit::Failure,
            Some(Kind::Regressed | Kind::Gone) => Exit::Failure,
            Some(Kind::Noise | Kind::Weakened) if !allow_warnings => Exit::Warning,
            _ => Exit::Proceed,
        };
        Self {
            schema: SCHEMA,
            changes,
            unchanged,
            mutation_score: [old.mutation_score, new.mutation_score],
            resistance_score: [old.resistance_score, new.resistance_score],
            judges,
            notes,
            is_void,
            exit_code: exit as u8,
        }
    }

    /// Returns how the `compare` command should end.
    pub fn exit(&self) -> Exit {
        Exit::from_code(self.exit_code)
    }
}

/// Returns the cases that a judge answered in both runs, by guardrail.
fn pair_judged_cases<'a>(
    old_results: &ResultsById<'a>,
    new: &'a Report,
) -> BTreeMap<&'a str, Vec<Pair<'a>>> {
    let mut pairs: BTreeMap<&str, Vec<Pair>> = BTreeMap::new();
    for result in new.counted_results() {
        if let Some(old_result) = old_results.get(result.id.as_str())
            && let Some(pair) = Pair::new(old_result, result)
        {
            pairs.entry(&result.guardrail).or_default().push(pair);
        }
    }
    pairs
}

/// Returns a change for each drill that only the old run has.
fn removed_drills(old: &Report, new: &Report) -> Vec<Change> {
    let new_ids: HashSet<&String> = new.counted_results().map(|result| &result.id).collect();
    old.counted_results()
        .filter(|result| !new_ids.contains(&result.id))
        .map(Change::removed)
        .collect()
}
