//! `--fix`: a patch of the repairs that were seen, on a copy, to fix their finding and break nothing.

mod copy;
mod edits;
mod judgement;

use std::collections::HashSet;

use anyhow::Result;

use crate::config::Context;
use crate::drill::Jobs;
use crate::drill::repair::{Change, Repair};
use crate::results::finding::findings;
use crate::results::{DrillResult, Report};
use copy::Copy;

/// A repair with more edits than this is not pared down, because each edit costs a run.
const MAX_PARED: usize = 8;

#[derive(Default)]
pub struct Fixes {
    pub patch: Vec<u8>,
    /// The findings that it fixes.
    pub fixed: Vec<String>,
    /// Each finding whose repairs stayed out, and why.
    pub refused: Vec<(String, String)>,
}

/// A waiver says that someone has decided to leave it. The baseline says only that it is known.
fn is_wanted(result: &DrillResult) -> bool {
    !result.repairs.is_empty() && (result.waiver.is_none() || result.is_known_gap())
}

pub fn fix(context: &Context, report: &Report, jobs: Jobs) -> Result<Fixes> {
    let wanted = report.results.iter().filter(|result| is_wanted(result));
    let mut guardrails: Vec<&str> = wanted
        .clone()
        .map(|result| result.guardrail.as_str())
        .collect();
    guardrails.dedup();
    let mut fixes = Fixes::default();
    if guardrails.is_empty() {
        return Ok(fixes);
    }
    let edited = wanted
        .flat_map(|result| result.repairs.iter().flatten())
        .map(|edit| edit.file.clone());
    let copy = Copy::new(context, edited)?;
    jobs.in_turn("fixes", &guardrails, |guardrail| {
        Fixer {
            copy: &copy,
            guardrail,
        }
        .fix_all(&mut fixes)
    })?;
    Ok(Fixes {
        patch: copy.patch()?.text.into_bytes(),
        ..fixes
    })
}

struct Fixer<'a> {
    copy: &'a Copy<'a>,
    guardrail: &'a str,
}

impl Fixer<'_> {
    /// The worst first. A repair may bring further findings to light, and these get their turn.
    fn fix_all(&self, fixes: &mut Fixes) -> Result<()> {
        let (mut report, mut tried) = (self.copy.drill(self.guardrail)?, HashSet::new());
        loop {
            let mut results = findings(&report.results)
                .into_iter()
                .flat_map(|finding| finding.results);
            let Some(next) =
                results.find(|result| is_wanted(result) && !tried.contains(result.cause()))
            else {
                return Ok(());
            };
            let (cause, headline) = (next.cause().to_owned(), next.headline().to_owned());
            match self.fix(&report, &cause)? {
                Ok(after) => {
                    report = after;
                    fixes.fixed.push(headline);
                }
                Err(why) => fixes.refused.push((headline, why)),
            }
            tried.insert(cause);
        }
    }

    /// Leaves the first repair that holds in the copy, and returns the report with it.
    fn fix(&self, before: &Report, cause: &str) -> Result<Result<Report, String>> {
        let mut objections = Vec::new();
        for repair in judgement::candidates(before, cause) {
            match self.trial(before, cause, &repair)? {
                Ok(after) => {
                    self.copy
                        .apply(&self.pared(before, &after, cause, repair)?)?;
                    return Ok(Ok(after));
                }
                Err(why) => objections.push(why),
            }
        }
        Ok(Err(objections.remove(0)))
    }

    /// Drills the copy with the repair, and takes that out again.
    fn trial(
        &self,
        before: &Report,
        cause: &str,
        repair: &Repair,
    ) -> Result<Result<Report, String>> {
        let Some(undo) = self.copy.apply(repair)? else {
            return Ok(Err("the file is not written as the fix expects".to_owned()));
        };
        if let Some(file) = self.copy.patch()?.left_out.first() {
            undo.put_back()?;
            return Ok(Err(format!("the patch would show a secret in {file}")));
        }
        let after = self.copy.drill(self.guardrail);
        undo.put_back()?;
        let after = after?;
        Ok(judgement::objection(before, &after, cause, repair).map_or(Ok(after), Err))
    }

    /// Without the line edits that no drill needs, such as one to an `exit 1` that reports an error.
    fn pared(
        &self,
        before: &Report,
        after: &Report,
        cause: &str,
        mut repair: Repair,
    ) -> Result<Repair> {
        let outcomes = |report: &Report| {
            Vec::from_iter(
                report
                    .results
                    .iter()
                    .map(|result| (result.id.clone(), result.outcome, result.spellings.clone())),
            )
        };
        let of_lines = repair
            .iter()
            .filter(|edit| matches!(edit.change, Change::Replace { line: Some(_), .. }))
            .cloned();
        for edit in Vec::from_iter(of_lines.filter(|_| (2..=MAX_PARED).contains(&repair.len()))) {
            let fewer: Repair = repair
                .iter()
                .filter(|other| **other != edit)
                .cloned()
                .collect();
            if self
                .trial(before, cause, &fewer)?
                .is_ok_and(|without| outcomes(&without) == outcomes(after))
            {
                repair = fewer;
            }
        }
        Ok(repair)
    }
}
