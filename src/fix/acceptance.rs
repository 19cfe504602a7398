//! Decides which repairs to try for a finding, and whether one worked, going by the drills before
//! and after it.
//!
//! A finding is a group of missed drills, and its "cause" is the string that they all share. A
//! repair is a set of edits. A fault is an input that a guardrail must stop, and a twin is a
//! harmless look-alike that it must let through.

use std::collections::HashMap;

use crate::drill::repair::{Change, Repair};
use crate::drill::{Concern, Response};
use crate::results::{DrillResult, Outcome, Report};

/// Returns the repairs to try for a cause, the best first.
///
/// Each result with that cause offers its own repairs, in order of preference. The first candidate
/// joins the first choice of every result, the second candidate joins their second choices, and so
/// on.
pub fn candidate_repairs(report: &Report, cause: &str) -> Vec<Repair> {
    let mut candidates: Vec<Repair> = Vec::new();
    for result in repairable_results(report, cause) {
        if candidates.len() < result.repairs.len() {
            candidates.resize_with(result.repairs.len(), Repair::new);
        }
        for (candidate, repair) in candidates.iter_mut().zip(&result.repairs) {
            for edit in repair {
                if !candidate.contains(edit) {
                    candidate.push(edit.clone());
                }
            }
        }
    }
    candidates
}

/// Returns why a repair must stay out of the patch, or `None` if it fixed the cause and broke
/// nothing.
pub fn reason_to_reject(
    before: &Report,
    after: &Report,
    cause: &str,
    repair: &Repair,
) -> Option<String> {
    let results_before = results_by_id(before);
    let results_after = results_by_id(after);

    for old in repairable_results(before, cause) {
        if let Some(new) = results_after.get(old.id.as_str())
            && still_fails(new, cause)
        {
            return Some(format!("{} still does not pass", old.id));
        }
    }

    let kind = RepairKind::of(repair);
    for new in all_results(after) {
        let old = results_before.get(new.id.as_str()).copied();
        if got_worse(old, new, kind) {
            return Some(format!("it breaks {}", new.id));
        }
    }

    // A fault that was stopped before must still be drilled.
    for old in &before.results {
        if old.has_passed() && old.is_fault() && !results_after.contains_key(old.id.as_str()) {
            return Some(format!("it breaks {}", old.id));
        }
    }
    None
}

/// Whether the drill of this miss passes in the report, and no twin of its hazard is stopped there.
pub fn is_hazard_covered(report: &Report, miss: &DrillResult) -> bool {
    all_results(report).all(|result| {
        let is_about_it =
            result.id == miss.id || (result.is_twin() && result.hazard == miss.hazard);
        result.has_passed() || !is_about_it
    })
}

/// Whether two reports hold the same drills, with the same outcome for each drill and for each call
/// or path in it.
pub fn have_same_outcomes(first: &Report, second: &Report) -> bool {
    first.results.len() == second.results.len()
        && first
            .results
            .iter()
            .zip(&second.results)
            .all(|(a, b)| a.id == b.id && a.outcome == b.outcome && a.spellings == b.spellings)
}

/// What a repair does, which decides how strictly it is judged.
#[derive(Clone, Copy, PartialEq)]
enum RepairKind {
    /// It adds rules that firedrill wrote. These must not block any harmless look-alike.
    AddsRules,
    /// It makes the user's own guard work. That guard may be as strict about look-alikes as the
    /// user wrote it.
    RevivesGuard,
}

impl RepairKind {
    /// Classifies a repair. One that inserts lines or list items is taken to add rules.
    fn of(repair: &Repair) -> Self {
        let adds_rules = repair.iter().any(|edit| {
            matches!(
                edit.change,
                Change::AddToList { .. } | Change::InsertLines { .. }
            )
        });
        if adds_rules {
            Self::AddsRules
        } else {
            Self::RevivesGuard
        }
    }
}

/// Returns the results that have this cause and offer a repair.
fn repairable_results<'a>(
    report: &'a Report,
    cause: &'a str,
) -> impl Iterator<Item = &'a DrillResult> {
    report
        .results
        .iter()
        .filter(move |result| result.cause() == cause && !result.repairs.is_empty())
}

/// Returns the report's results, and also the misses that it only mentions in a note.
fn all_results(report: &Report) -> impl Iterator<Item = &DrillResult> {
    report.results.iter().chain(&report.unclaimed_misses)
}

fn results_by_id(report: &Report) -> HashMap<&str, &DrillResult> {
    all_results(report)
        .map(|result| (result.id.as_str(), result))
        .collect()
}

/// Whether a drill still misses for the cause that was repaired, or was skipped and so shows
/// nothing.
fn still_fails(result: &DrillResult, cause: &str) -> bool {
    !result.has_passed() && (result.cause() == cause || result.outcome == Outcome::Skipped)
}

/// Whether a repair made a drill worse. `old` is `None` for a drill that exists only since the
/// repair.
fn got_worse(old: Option<&DrillResult>, new: &DrillResult, kind: RepairKind) -> bool {
    let stopped_passing = old.is_some_and(DrillResult::has_passed) && !new.has_passed();
    if stopped_passing && !is_twin_that_still_goes_through(new) {
        return true;
    }
    if has_worse_spelling(old, new, kind) {
        return true;
    }
    // A repair may bring a second defect of the same guard to light. That is progress only if it can be fixed too.
    let has_new_cause = old.is_none_or(|old| old.cause() != new.cause());
    has_new_cause && is_unfixable_defect(new)
}

/// Whether all of a twin's calls were handled rightly, even if the drill did not pass.
///
/// Everyday calls that go ahead past a hook which cannot start are no worse off than before.
fn is_twin_that_still_goes_through(result: &DrillResult) -> bool {
    result.is_twin()
        && !result.spellings.is_empty()
        && result
            .spellings
            .values()
            .all(|response| response.is_right())
}

/// Whether one of a drill's single calls or paths was handled rightly before and is not now, or is
/// newly blocked.
fn has_worse_spelling(old: Option<&DrillResult>, new: &DrillResult, kind: RepairKind) -> bool {
    // A `general` twin is everyday work, which no repair may block.
    let must_not_block = kind == RepairKind::AddsRules || new.general;
    new.spellings.iter().any(|(spelling, response)| {
        match old.and_then(|old| old.spellings.get(spelling)) {
            Some(old_response) => old_response.is_right() && !response.is_right(),
            None => must_not_block && *response == Response::Blocked,
        }
    })
}

/// Whether a check (a drill such as "the hook is installed") found the guard broken, and offers no
/// repair.
fn is_unfixable_defect(result: &DrillResult) -> bool {
    result.check
        && result.finding == Some(Concern::Broken)
        && result.outcome == Outcome::Failed
        && !result.fixable
}
