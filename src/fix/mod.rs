//! `--fix`: makes a patch of the repairs that fix their finding and break nothing else.
//!
//! A drill (one test of a guardrail) that fails may offer repairs, which are sets of edits. The
//! failed drills that share a cause are one finding. Each is applied to a copy of the project, and
//! the copy is drilled again.

mod acceptance;
mod edits;
mod project_copy;

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use crate::config::Context;
use crate::drill::repair::{Change, Edit, Repair};
use crate::drill::{Concern, Jobs};
use crate::output::wording;
use crate::results::finding::findings;
use crate::results::{DrillResult, Report};
use project_copy::ProjectCopy;

/// A repair with more edits than this is not minimised, because each edit costs a run of the
/// drills.
const MAX_EDITS_TO_MINIMISE: usize = 8;

/// What `--fix` achieved.
#[derive(Default)]
pub struct Fixes {
    /// For `git apply`. It is empty if nothing was fixed.
    pub patch: Vec<u8>,
    /// The headline of each finding that the patch fixes.
    pub fixed: Vec<String>,
    /// The headline of each finding whose repairs were all rejected, and why the first was.
    pub rejected: Vec<(String, String)>,
    /// The headline of each finding that only a person can fix.
    pub without_repair: Vec<String>,
}

/// Tries the repairs that the report's findings offer, and returns a patch of those that work.
pub fn fix(context: &Context, report: &Report, jobs: Jobs) -> Result<Fixes> {
    let mut fixes = Fixes::default();
    let to_fix: Vec<&DrillResult> = report
        .results
        .iter()
        .filter(|result| should_fix(result))
        .collect();
    let others = report.results.iter().filter(|result| {
        !to_fix
            .iter()
            .any(|other| other.guardrail == result.guardrail)
    });
    fixes.without_repair = headlines_without_repair(&others.cloned().collect::<Vec<_>>());
    if to_fix.is_empty() {
        return Ok(fixes);
    }

    let edited_files = to_fix
        .iter()
        .flat_map(|result| result.repairs.iter().flatten())
        .map(|edit| edit.file.clone());
    let copy = ProjectCopy::new(context, edited_files)?;

    let guardrails: Vec<&str> = to_fix
        .iter()
        .map(|result| result.guardrail.as_str())
        .dedup()
        .collect();
    jobs.run_in_order("fixes", &guardrails, |guardrail| {
        let fixer = Fixer {
            copy: &copy,
            guardrail,
        };
        fixer.fix_all(&mut fixes)
    })?;

    fixes.patch = copy.patch()?.text.into_bytes();
    Ok(fixes)
}

/// Returns the headline of each open finding of which no result offers a repair.
fn headlines_without_repair(results: &[DrillResult]) -> Vec<String> {
    let mut headlines = Vec::new();
    for finding in findings(results) {
        let has_repair = finding.results.iter().any(|result| should_fix(result));
        if !finding.is_waived() && !has_repair {
            headlines.push(wording::title(&finding));
        }
    }
    headlines
}

/// Whether a result offers a repair that the user would want.
///
/// A waiver in the config says that someone has decided to leave a gap open. The baseline, which
/// records today's results, says only that the gap is known.
fn should_fix(result: &DrillResult) -> bool {
    let is_left_on_purpose = result.waiver.is_some() && !result.is_known_gap();
    !result.repairs.is_empty() && !is_left_on_purpose
}

/// Whether the result is about a hazard that no guard tries to stop.
fn is_uncovered_hazard(result: &DrillResult) -> bool {
    result.finding == Some(Concern::NotCovered) && result.is_fault()
}

/// Returns a result of the worst finding that should be fixed and whose cause has not been tried.
fn next_to_fix<'a>(report: &'a Report, tried_causes: &HashSet<String>) -> Option<&'a DrillResult> {
    findings(&report.results)
        .into_iter()
        .flat_map(|finding| finding.results)
        .find(|result| should_fix(result) && !tried_causes.contains(result.cause()))
}

/// How an attempt at a repair ended.
enum RepairOutcome {
    /// It fixes the finding and breaks nothing. This is the report with the repair in place.
    Works(Box<Report>),
    /// It must stay out of the patch, for this reason.
    Rejected(String),
}

/// Fixes the findings of one guardrail in the project's copy.
struct Fixer<'a> {
    copy: &'a ProjectCopy<'a>,
    guardrail: &'a str,
}

impl Fixer<'_> {
    /// Tries each finding once, the worst first. A repair may bring further findings to light, and
    /// these are tried too.
    fn fix_all(&self, fixes: &mut Fixes) -> Result<()> {
        let mut report = self.copy.drill(self.guardrail)?;
        let mut tried_causes = HashSet::new();
        let mut has_tried_together = false;
        while let Some(result) = next_to_fix(&report, &tried_causes) {
            if !has_tried_together && is_uncovered_hazard(result) {
                has_tried_together = true;
                if let Some(after) = self.cover_hazards_together(&report, fixes)? {
                    report = after;
                }
                continue;
            }
            let cause = result.cause().to_owned();
            let headline = result.headline().to_owned();
            match self.fix_cause(&report, &cause)? {
                RepairOutcome::Works(after) => {
                    report = *after;
                    fixes.fixed.push(headline);
                }
                RepairOutcome::Rejected(reason) => fixes.rejected.push((headline, reason)),
            }
            tried_causes.insert(cause);
        }
        fixes
            .without_repair
            .extend(headlines_without_repair(&report.results));
        Ok(())
    }

    /// Tries the rules for all uncovered hazards at once, which saves a run of the drills for each.
    /// Those that do not work are left out, for a later try of their own. If the rest work, it
    /// leaves them in the copy and returns the report with them.
    fn cover_hazards_together(&self, before: &Report, fixes: &mut Fixes) -> Result<Option<Report>> {
        let mut misses: Vec<&DrillResult> = before
            .results
            .iter()
            .filter(|result| should_fix(result) && is_uncovered_hazard(result))
            .collect();
        while misses.len() > 1 {
            let repair: Repair = misses
                .iter()
                .flat_map(|miss| miss.repairs[0].clone())
                .collect();
            let after = match self.drill_with(&repair)? {
                RepairOutcome::Works(after) => *after,
                RepairOutcome::Rejected(_) => break,
            };
            let works = misses.iter().all(|miss| {
                acceptance::reason_to_reject(before, &after, miss.cause(), &repair).is_none()
            });
            if works {
                self.copy.apply(&repair)?;
                fixes
                    .fixed
                    .extend(misses.iter().map(|miss| miss.headline().to_owned()));
                return Ok(Some(after));
            }

            let count_before = misses.len();
            misses.retain(|miss| acceptance::is_hazard_covered(&after, miss));
            if misses.len() == count_before {
                break;
            }
        }
        Ok(None)
    }

    /// Tries the repairs for one cause in turn, and leaves the first that works in the copy.
    fn fix_cause(&self, before: &Report, cause: &str) -> Result<RepairOutcome> {
        let mut first_reason = None;
        for repair in acceptance::candidate_repairs(before, cause) {
            match self.try_repair(before, cause, &repair)? {
                RepairOutcome::Works(after) => {
                    let repair = self.minimise(before, &after, cause, repair)?;
                    self.copy.apply(&repair)?;
                    return Ok(RepairOutcome::Works(after));
                }
                RepairOutcome::Rejected(reason) => {
                    first_reason.get_or_insert(reason);
                }
            }
        }
        Ok(RepairOutcome::Rejected(first_reason.unwrap_or_default()))
    }

    /// Tries a repair on the copy, and judges whether it fixes the cause and breaks nothing.
    fn try_repair(&self, before: &Report, cause: &str, repair: &Repair) -> Result<RepairOutcome> {
        let outcome = self.drill_with(repair)?;
        if let RepairOutcome::Works(after) = &outcome
            && let Some(reason) = acceptance::reason_to_reject(before, after, cause, repair)
        {
            return Ok(RepairOutcome::Rejected(reason));
        }
        Ok(outcome)
    }

    /// Applies a repair to the copy, drills it, and takes the repair out again. It is rejected only
    /// if it cannot be put into a patch.
    fn drill_with(&self, repair: &Repair) -> Result<RepairOutcome> {
        let Some(undo) = self.copy.apply(repair)? else {
            let reason = "the file is not written as the fix expects";
            return Ok(RepairOutcome::Rejected(reason.to_owned()));
        };
        if let Some(file) = self.copy.patch()?.left_out.first() {
            undo.restore()?;
            let reason = format!("the patch would show a secret in {file}");
            return Ok(RepairOutcome::Rejected(reason));
        }

        // The files are restored even if the drills end in an error.
        let after = self.copy.drill(self.guardrail);
        undo.restore()?;
        Ok(RepairOutcome::Works(Box::new(after?)))
    }

    /// Returns the repair without the single-line edits that no drill needs. `after` is the report
    /// with all of them.
    ///
    /// For example, a repair may turn every `exit 1` of a hook into `exit 2`, though one of them
    /// only reports an error.
    fn minimise(
        &self,
        before: &Report,
        after: &Report,
        cause: &str,
        mut repair: Repair,
    ) -> Result<Repair> {
        if !(2..=MAX_EDITS_TO_MINIMISE).contains(&repair.len()) {
            return Ok(repair);
        }
        let line_edits: Vec<Edit> = repair
            .iter()
            .filter(|edit| matches!(edit.change, Change::Replace { line: Some(_), .. }))
            .cloned()
            .collect();
        for edit in line_edits {
            let mut smaller = repair.clone();
            smaller.retain(|other| *other != edit);
            if let RepairOutcome::Works(report) = self.try_repair(before, cause, &smaller)?
                && acceptance::have_same_outcomes(&report, after)
            {
                repair = smaller;
            }
        }
        Ok(repair)
    }
}
