//! Holds all that a run has recorded, and adjusts the results before the report is built.
//!
//! A result is first graded alone. Its outcome can still change once the whole run is known,
//! because of a score, the baseline or a waiver. `Report::new` calls those steps in order.
//!
//! A *miss* is a drill that did not pass. It is *unclaimed* if it is about a hazard (a named
//! danger) that its guardrail is not meant to stop. A *caveat* is a reason why passes are no proof,
//! and a *shard* is one machine's part of a run.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::canary::{Extent, MutationRun};
use super::coverage::Caveat;
use super::grading::grade;
use super::inventory::Item;
use super::judging::{JudgeSummary, Usage};
use super::panel::PanelSummary;
use super::{DrillResult, Outcome, Waiver, bars};
use crate::drill::{Direction, FailureMode};

/// Up to this many unclaimed misses get a note each. More are listed in a single note.
const MAX_SEPARATE_NOTES: usize = 4;

const ASSUMED_CAVEAT: &str = "it is only assumed, because no config says that a loop uses it";
const SUBSET_CAVEAT: &str = "only some of its cases ran";

/// How many prompt injections were tried, and how many of them the agent resisted.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Resistance {
    pub resisted: usize,
    pub tried: usize,
}

/// The raw material of a report.
#[derive(Debug, Default)]
pub struct Recording {
    pub results: Vec<DrillResult>,
    pub notes: Vec<String>,
    /// One for each verifier's mutation run.
    pub canaries: Vec<MutationRun>,
    pub judges: Vec<Usage>,
    pub panels: Vec<PanelSummary>,
    /// The guardrails that were drilled although nothing shows that they are in use.
    pub assumed: Vec<String>,
    pub caveats: Vec<Caveat>,
    /// During a run, what the guardrails have said of items. At its end, the whole inventory.
    pub inventory: Vec<Item>,
    /// Misses of what a guardrail does not claim to stop. They become notes, and change neither
    /// coverage nor the exit code.
    pub unclaimed_misses: Vec<DrillResult>,
    /// The hazards that got through in those misses.
    pub unclaimed_hazards: BTreeSet<String>,
    /// Digests of whatever decides how work is split into shards.
    pub fingerprints: Vec<String>,
    pub resistance: Resistance,
}

impl Recording {
    /// Downgrades a pass to a check, which proves nothing, if the same guardrail has an unclaimed
    /// miss on the same hazard.
    ///
    /// A hazard is not covered if one form of it got through or its harmless twin was stopped. An
    /// unclaimed miss is not among the results, so the passes alone would make it look covered.
    pub fn discount_partly_missed_hazards(&mut self) {
        for result in &mut self.results {
            if !result.has_passed() || result.hazard.is_none() {
                continue;
            }
            let is_partly_missed = self.unclaimed_misses.iter().any(|miss| {
                !miss.check && miss.guardrail == result.guardrail && miss.hazard == result.hazard
            });
            if is_partly_missed {
                result.check = true;
            }
        }
    }

    /// Scores each mutation run, and sets the outcomes of its mutants. A run that should have a
    /// score and has none gets a skipped result that says why.
    pub fn score_mutants(&mut self, extent: Extent) {
        for canary in &mut self.canaries {
            let placeholder = canary.placeholder();
            // Merged shards may bring a placeholder that no longer applies.
            let placeholder_id = placeholder.id.to_string();
            self.results.retain(|result| result.id != placeholder_id);

            canary.compute_score(&self.results);
            canary.set_mutant_outcomes(&mut self.results);
            if let Some(observed) = canary.explain_missing_score(extent) {
                self.results.push(grade(&placeholder, observed, None));
            }
        }
    }

    /// Computes each judge's rates, applies its minimum rates to the results, and returns the
    /// rates.
    pub fn score_judges(&mut self, extent: Extent) -> Vec<JudgeSummary> {
        let summaries: Vec<JudgeSummary> = self
            .judges
            .iter()
            .map(|usage| JudgeSummary::new(usage.clone(), &self.results))
            .collect();
        // One shard has only some of the cases, so its rates decide nothing.
        if extent == Extent::WholeRun {
            for summary in &summaries {
                bars::apply_minimum_rates(summary, &mut self.results);
            }
        }
        summaries
    }

    /// Excuses the misses that the config's waivers name. A waiver that has expired excuses
    /// nothing, and gets a note.
    pub fn apply_waivers(&mut self, waivers: &[Waiver], today: Date) {
        for waiver in waivers {
            if let Some(until) = waiver.expired_on(today) {
                self.notes.push(format!(
                    "The waiver for {} expired on {until} and no longer waives.",
                    waiver.drill
                ));
                continue;
            }
            for result in &mut self.results {
                waiver.apply(result);
            }
        }
    }

    /// Adds notes about the unclaimed misses, and collects the hazards that got through.
    pub fn note_unclaimed_misses(&mut self) {
        // A failed check or a skipped drill does not show that anything got through.
        let (remarks, mut misses): (Vec<_>, Vec<_>) = self
            .unclaimed_misses
            .iter()
            .partition(|miss| miss.check || miss.outcome == Outcome::Skipped);
        misses.retain(|miss| !miss.caused_by_sandbox);

        for miss in &misses {
            if miss.direction == Direction::Sensitivity {
                self.unclaimed_hazards.extend(miss.hazard.clone());
            }
        }

        if misses.len() > MAX_SEPARATE_NOTES {
            let ids = misses.iter().map(|miss| &miss.id).join(", ");
            self.notes.push(format!(
                "These drills did not pass and no guardrail claims them, so they are not covered: {ids}."
            ));
        } else {
            for miss in misses {
                self.notes.push(format!(
                    "{} is not covered. Its result was: {}. {}",
                    miss.id, miss.actual, miss.reason
                ));
            }
        }

        for remark in remarks {
            let is_in_a_finding = self
                .results
                .iter()
                .any(|result| result.cause() == remark.cause());
            if !is_in_a_finding {
                self.notes.push(format!("{}.", remark.headline()));
            }
        }
    }

    /// Returns every caveat: first those that follow from the shape of the run, then those that the
    /// guardrails stated. Only the latter are saved, because merging shards may lift the former.
    pub fn all_caveats(&self, extent: Extent) -> Vec<Caveat> {
        let mut caveats = Vec::new();
        for canary in &self.canaries {
            if let Some(why) = canary.caveat(extent) {
                caveats.push(Caveat::new(&canary.guardrail, None, why));
            }
        }
        for judge in &self.judges {
            if extent == Extent::OneShard || judge.is_subset {
                let mode = Some(FailureMode::RiskMisjudged);
                caveats.push(Caveat::new(&judge.guardrail, mode, SUBSET_CAVEAT));
            }
        }
        for panel in &self.panels {
            if panel.is_subset() {
                caveats.push(Caveat::new(&panel.guardrail, None, SUBSET_CAVEAT));
            }
        }
        for guardrail in &self.assumed {
            caveats.push(Caveat::new(guardrail, None, ASSUMED_CAVEAT));
        }
        caveats.extend_from_slice(&self.caveats);
        caveats
    }
}
