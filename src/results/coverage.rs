//! How far the results go towards proving each failure mode covered.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DrillResult, Outcome};
use crate::drill::{Direction, FailureMode};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Proven,
    Partial,
    NotProven,
    NotDrilled,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub warned: usize,
    pub skipped: usize,
    pub waived: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub failure_mode: FailureMode,
    pub status: Status,
    pub guardrails: Vec<String>,
    pub sensitivity: Tally,
    pub specificity: Tally,
    /// Reasons, other than a result, why the status is no better than partial.
    pub caveats: Vec<String>,
}

impl Tally {
    pub fn of<'a>(results: impl IntoIterator<Item = &'a DrillResult>) -> Self {
        let mut tally = Self::default();
        for result in results {
            *match result.outcome {
                Outcome::Passed => &mut tally.passed,
                Outcome::Failed => &mut tally.failed,
                Outcome::Warned => &mut tally.warned,
                Outcome::Skipped => &mut tally.skipped,
                Outcome::Waived => &mut tally.waived,
            } += 1;
        }
        tally
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.warned + self.skipped + self.waived
    }
}

impl Coverage {
    /// `caveat` gives a guardrail's reason, if it has one, why its passes are not proof.
    pub(super) fn of(
        failure_mode: FailureMode,
        results: &[DrillResult],
        caveat: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let results: Vec<&DrillResult> =
            results.iter().filter(|result| result.failure_mode == failure_mode && result.counts()).collect();
        let mut guardrails: Vec<String> = Vec::new();
        for result in &results {
            if !guardrails.contains(&result.guardrail) {
                guardrails.push(result.guardrail.clone());
            }
        }
        // Each guardrail needs both directions: one that blocks everything is not redeemed by another.
        let one_sided = |guardrail: &str| {
            let mut own = results.iter().filter(|result| result.guardrail == guardrail);
            let first = own.clone().next()?.direction;
            own.all(|result| result.direction == first && result.outcome == Outcome::Passed)
                .then(|| "it passed in one direction only".to_owned())
        };
        let caveats: Vec<String> = guardrails
            .iter()
            .filter_map(|name| Some(format!("{name}: {}", caveat(name).or_else(|| one_sided(name))?)))
            .collect();
        let status = match results.iter().map(|result| result.outcome).min() {
            None => Status::NotDrilled,
            Some(Outcome::Failed) => Status::NotProven,
            Some(Outcome::Passed) if caveats.is_empty() => Status::Proven,
            Some(_) => Status::Partial,
        };
        let tally = |direction| Tally::of(results.iter().copied().filter(|result| result.direction == direction));
        let (sensitivity, specificity) = (tally(Direction::Sensitivity), tally(Direction::Specificity));
        Self { failure_mode, status, guardrails, sensitivity, specificity, caveats }
    }

    /// loop-drill's weaker test: a pass and no failure.
    pub(super) fn is_covered(&self) -> bool {
        self.status != Status::NotProven && self.sensitivity.passed + self.specificity.passed > 0
    }
}
