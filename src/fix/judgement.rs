//! Whether a repair has fixed its finding and broken nothing, going by the drills before and after.

use std::collections::HashMap;

use crate::drill::repair::{Change, Repair};
use crate::drill::{Concern, Response};
use crate::results::{DrillResult, Outcome, Report};

/// The repairs of all results that have one cause, joined: the first of each, then the second of each.
pub fn candidates(report: &Report, cause: &str) -> Vec<Repair> {
    let offers = offering(report, cause).map(|result| &result.repairs);
    let join = |turn: usize| {
        let mut repair = Repair::new();
        for edit in offers
            .clone()
            .filter_map(|repairs| repairs.get(turn))
            .flatten()
        {
            repair.extend((!repair.contains(edit)).then(|| edit.clone()));
        }
        repair
    };
    (0..offers.clone().map(Vec::len).max().unwrap_or_default())
        .map(join)
        .collect()
}

fn offering<'a>(
    report: &'a Report,
    cause: &'a str,
) -> impl Iterator<Item = &'a DrillResult> + Clone {
    report
        .results
        .iter()
        .filter(move |result| result.cause() == cause && !result.repairs.is_empty())
}

fn by_id(report: &Report) -> HashMap<&str, &DrillResult> {
    report
        .results
        .iter()
        .chain(&report.noted)
        .map(|result| (result.id.as_str(), result))
        .collect()
}

/// Why the repair must stay out, if it must.
pub fn objection(before: &Report, after: &Report, cause: &str, repair: &Repair) -> Option<String> {
    let (then, now) = (by_id(before), by_id(after));
    let is_left = |result: &&DrillResult| {
        now.get(&*result.id).is_some_and(|now| {
            !now.has_passed() && (now.cause() == cause || now.outcome == Outcome::Skipped)
        })
    };
    if let Some(left) = offering(before, cause).find(is_left) {
        return Some(format!("{} still does not pass", left.id));
    }
    // A guard that is brought back to life may be strict about look-alikes. A rule of our own may not.
    let is_ours = repair.iter().any(|edit| {
        matches!(
            edit.change,
            Change::AddToList { .. } | Change::InsertLines { .. }
        )
    });
    let worse = after
        .results
        .iter()
        .chain(&after.noted)
        .find(|now| is_worse(then.get(&*now.id).copied(), now, is_ours));
    let lost = before
        .results
        .iter()
        .find(|then| then.has_passed() && then.is_fault() && !now.contains_key(&*then.id));
    worse
        .or(lost)
        .map(|broken| format!("it breaks {}", broken.id))
}

fn is_worse(then: Option<&DrillResult>, now: &DrillResult, minds_look_alikes: bool) -> bool {
    let has_turned = |(spelling, response): (&String, &Response)| match then
        .and_then(|then| then.spellings.get(spelling))
    {
        Some(then) => then.is_right() && !response.is_right(),
        None => *response == Response::Blocked && (minds_look_alikes || now.general),
    };
    // A second fault of the same guard may come to light. That is progress only if it can be fixed too.
    let is_dead_end = now.check
        && now.finding == Some(Concern::Broken)
        && now.outcome == Outcome::Failed
        && !now.fixable;
    // Everyday calls that go ahead past a hook which cannot start are no worse off than before.
    let is_unharmed = now.is_twin()
        && !now.spellings.is_empty()
        && now.spellings.values().all(|it| it.is_right());
    (then.is_some_and(DrillResult::has_passed) && !now.has_passed() && !is_unharmed)
        || now.spellings.iter().any(has_turned)
        || (is_dead_end && then.is_none_or(|then| then.cause() != now.cause()))
}
