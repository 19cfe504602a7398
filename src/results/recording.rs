//! All that the recorder has gathered, from which the report is made.

use std::collections::BTreeSet;

use super::canary::Canary;
use super::coverage::Caveat;
use super::judging::Usage;
use super::panel::PanelSummary;
use super::{DrillResult, Outcome};
use crate::drill::Direction;

#[derive(Debug, Default)]
pub struct Recording {
    pub results: Vec<DrillResult>,
    pub notes: Vec<String>,
    pub canaries: Vec<Canary>,
    pub judges: Vec<Usage>,
    pub panels: Vec<PanelSummary>,
    /// Guardrails that were drilled although nothing shows that they are in use.
    pub assumed: Vec<String>,
    pub caveats: Vec<Caveat>,
    /// Misses of what a guardrail does not claim. They change neither coverage nor the exit code.
    pub noted: Vec<DrillResult>,
    /// The hazards of those misses.
    pub unclaimed: BTreeSet<String>,
    /// Digests of whatever decides how work is split into shards.
    pub fingerprints: Vec<String>,
    /// How many injections were resisted, and how many were tried.
    pub resistance: Option<(usize, usize)>,
}

impl Recording {
    /// A hazard that was missed in one way, or whose twin was stopped, is not covered by its other
    /// drills. The miss left no result that could say so, which is why these lose their credit.
    pub fn discount_uncovered(&mut self) {
        for result in self.results.iter_mut().filter(|result| result.has_passed()) {
            let mut noted = self
                .noted
                .iter()
                .filter(|noted| noted.guardrail == result.guardrail && !noted.check);
            result.check |=
                noted.any(|noted| noted.hazard.is_some() && noted.hazard == result.hazard);
        }
    }

    /// A few misses that were only noted get a note each. More share one.
    pub fn note_uncovered(&mut self) {
        const MAX_COUNT: usize = 4;
        let is_remark = |noted: &DrillResult| noted.check || noted.outcome == Outcome::Skipped;
        let missed: Vec<&DrillResult> = self
            .noted
            .iter()
            .filter(|noted| !is_remark(noted) && !noted.caused_by_sandbox)
            .collect();
        let faults = missed
            .iter()
            .filter(|result| result.direction == Direction::Sensitivity);
        self.unclaimed
            .extend(faults.filter_map(|result| result.hazard.clone()));
        if missed.len() > MAX_COUNT {
            let ids: Vec<&str> = missed.iter().map(|result| result.id.as_str()).collect();
            self.notes.push(format!(
                "Neither claimed nor passed, so not covered: {}.",
                ids.join(", ")
            ));
        } else {
            let note = |result: &&DrillResult| {
                format!(
                    "{} is not covered ({}). {}",
                    result.id, result.actual, result.reason
                )
            };
            self.notes.extend(missed.iter().map(note));
        }
        // A finding with the same cause says it already.
        let is_reported = |noted: &DrillResult| {
            self.results
                .iter()
                .any(|result| result.cause() == noted.cause())
        };
        let remarks = self
            .noted
            .iter()
            .filter(|noted| is_remark(noted) && !is_reported(noted));
        self.notes
            .extend(remarks.map(|result| format!("{}.", result.headline())));
    }
}
