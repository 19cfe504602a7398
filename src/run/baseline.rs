//! Prepares the comparison of a run with the baseline.
//!
//! The run's results cover most of what the baseline records as stopped. The rest had no drill this
//! time, as when the rule that gave rise to it was deleted. This module asks the guardrails about
//! those.
//!
//! The baseline is the saved record of what the guardrails stopped. A *stop* is one entry of it,
//! and is *untried* if this run did not try it. A *hazard* is a named danger, such as a force push.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Selection, narrowing};
use crate::drill::DrillId;
use crate::drill::spelling::Spelling;
use crate::results::Recorder;
use crate::results::baseline::{Baseline, Comparison, Stop, UntriedStop};

impl Selection {
    /// Lines up the baseline with the recorded results, and finds the stops that are gone.
    pub(super) fn compare_with_baseline(
        &self,
        baseline: &Baseline,
        recorder: &Recorder,
    ) -> Result<Comparison> {
        let mut baseline = baseline.unmasked(recorder.results_and_unclaimed_misses());
        // A guardrail that `--only` left out would look as if it had been renamed.
        if self.left_out.is_empty() {
            let ids: Vec<DrillId> = recorder
                .results_and_unclaimed_misses()
                .map(|result| DrillId::parse(&result.id))
                .collect();
            baseline.follow_renames(&ids);
        }

        let files = self.context.checkout.files()?;
        let mut untried_by_guardrail: BTreeMap<String, Vec<UntriedStop>> = BTreeMap::new();
        for untried in baseline.untried_stops(recorder.results_and_unclaimed_misses()) {
            let guardrail = &untried.stop.id.guardrail;
            // What a flag or the sandbox kept from being drilled is not known to be lost.
            if !self.is_fully_drilled(guardrail)
                || recorder.has_sandbox_problem(guardrail)
                || is_about_deleted_file(&untried.stop, files, recorder)
            {
                continue;
            }
            untried_by_guardrail
                .entry(guardrail.clone())
                .or_default()
                .push(untried);
        }

        let mut gone = Vec::new();
        for (guardrail, untried) in untried_by_guardrail {
            gone.extend(self.find_gone_stops(&guardrail, untried)?);
        }

        let project_files = recorder
            .results_and_unclaimed_misses()
            .flat_map(|result| result.spellings.keys())
            .filter(|spelling| files.binary_search(spelling).is_ok())
            .cloned()
            .collect();
        Ok(Comparison {
            baseline,
            gone,
            project_files,
        })
    }

    /// Asks the guardrail called `name` about its untried stops, and returns those that it no
    /// longer makes. If the guardrail itself is gone, so are all of them.
    fn find_gone_stops(&self, name: &str, untried: Vec<UntriedStop>) -> Result<Vec<Stop>> {
        let Some(guardrail) = self.guardrail(name) else {
            return Ok(untried.into_iter().map(|untried| untried.stop).collect());
        };
        let stops: Vec<&Stop> = untried.iter().map(|untried| &untried.stop).collect();
        let answers = guardrail.still_stops(&stops)?;

        let mut gone = Vec::new();
        for (UntriedStop { stop, has_result }, answer) in untried.into_iter().zip(answers) {
            // If the guardrail cannot tell, a drill that has a result speaks for itself, and a check
            // may come and go. Any other drill would vanish without a word, so it counts as lost.
            let is_still_made = answer.unwrap_or(has_result || stop.is_check);
            if !is_still_made {
                gone.push(stop);
            }
        }
        Ok(gone)
    }

    /// Whether no flag kept any drill of the guardrail called `name` out of the run. This is also
    /// true of a guardrail that no longer exists, unless `--only` would have left it out.
    pub fn is_fully_drilled(&self, name: &str) -> bool {
        let flags = &self.context.flags;
        match self.guardrails.iter().find(|(entry, _)| entry.name == name) {
            Some((entry, _)) => {
                narrowing::flags_narrowing(entry, flags).is_empty()
                    && flags.shard.is_none_or(|shard| shard.count == 1)
            }
            None => {
                flags.only.is_empty()
                    || flags
                        .only
                        .iter()
                        .any(|asked| asked.eq_ignore_ascii_case(name))
            }
        }
    }
}

/// Whether a stop is a hazard's call on a file that the project no longer has, while the hazard's
/// drill still passes. `files` is sorted.
///
/// A hazard's paths are drawn from the project's files. So once a file is deleted, the drill's
/// result on the remaining files is what counts.
fn is_about_deleted_file(stop: &Stop, files: &[String], recorder: &Recorder) -> bool {
    let Some(Spelling::FileCall { path }) = stop.spelling.as_deref().map(Spelling::parse) else {
        return false;
    };
    // The drill of an agent other than the default one has a prefix, as in `codex-hazard`.
    let is_hazard = stop.id.drill.ends_with("hazard");
    if !is_hazard
        || files
            .binary_search_by(|file| file.as_str().cmp(path))
            .is_ok()
    {
        return false;
    }
    let id = stop.id.to_string();
    recorder
        .results_and_unclaimed_misses()
        .any(|result| result.has_passed() && result.id == id)
}
