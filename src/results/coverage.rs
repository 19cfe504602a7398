//! How far the results go towards proving each failure mode covered.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DrillResult, Outcome};
use crate::drill::{Evidence, FailureMode};

pub const DID_NOT_PASS: &str = "did not pass";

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
    /// The hazards that a guardrail stopped in every drill, while their twins went through.
    #[serde(default)]
    pub hazards: Vec<String>,
    /// The weakest under any of its faults and twins.
    pub evidence: Option<Evidence>,
    /// The faults.
    pub sensitivity: Tally,
    /// The twins.
    pub specificity: Tally,
    /// The checks, which can fail a guardrail but never prove one.
    #[serde(default)]
    pub checks: Tally,
    /// Reasons, other than a result, why the status is no better than partial.
    pub caveats: Vec<String>,
}

/// Why a guardrail's passes are no proof, where no result shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Caveat {
    pub guardrail: String,
    /// Without one, it holds for every failure mode.
    pub failure_mode: Option<FailureMode>,
    pub why: String,
}

impl Caveat {
    fn applies_to(&self, failure_mode: FailureMode) -> bool {
        self.failure_mode.is_none_or(|own| own == failure_mode)
    }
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
    /// The one place that says what is proven.
    pub(super) fn of(failure_mode: FailureMode, all: &[DrillResult], caveats: &[Caveat]) -> Self {
        let caveats: Vec<&Caveat> = caveats
            .iter()
            .filter(|caveat| caveat.applies_to(failure_mode))
            .collect();
        let names = distinct(
            all.iter()
                .filter(|result| result.failure_mode == failure_mode)
                .map(|result| &result.guardrail),
        );
        let mut parts: Vec<Part> = names
            .iter()
            .map(|name| Part::of(name, failure_mode, all))
            .collect();
        parts.retain(Part::speaks_for_the_mode);
        // A linter that passes its checks adds nothing to the tests' proof, and takes nothing from it.
        if parts
            .iter()
            .any(|part| part.results.iter().any(|result| result.is_fault()))
        {
            parts.retain(|part| {
                !part
                    .results
                    .iter()
                    .all(|result| result.check && result.has_passed())
            });
        }
        let caveats = if parts.is_empty() {
            Vec::new()
        } else {
            shortfalls(&parts, &caveats, all)
        };
        let results: Vec<&DrillResult> = parts
            .iter()
            .flat_map(|part| part.results.iter().copied())
            .collect();
        let status = match results.iter().map(|result| result.outcome).min() {
            None => Status::NotDrilled,
            Some(Outcome::Failed) => Status::NotProven,
            Some(Outcome::Passed) if caveats.is_empty() => Status::Proven,
            Some(_) => Status::Partial,
        };
        let tally = |is_counted: fn(&DrillResult) -> bool| {
            Tally::of(results.iter().copied().filter(|result| is_counted(result)))
        };
        let fed = results
            .iter()
            .filter(|result| !result.check && result.outcome != Outcome::Skipped);
        Self {
            failure_mode,
            status,
            guardrails: parts.iter().map(|part| part.guardrail.to_owned()).collect(),
            hazards: distinct(parts.iter().flat_map(Part::hazards)),
            evidence: fed
                .map(|result| {
                    if result.live.is_some() {
                        Evidence::Live
                    } else {
                        result.evidence
                    }
                })
                .min(),
            sensitivity: tally(DrillResult::is_fault),
            specificity: tally(DrillResult::is_twin),
            checks: tally(|result| result.check),
            caveats,
        }
    }

    /// loop-drill's weaker test: a pass and no failure.
    pub(super) fn is_covered(&self) -> bool {
        self.status != Status::NotProven && self.sensitivity.passed + self.specificity.passed > 0
    }
}

/// One guardrail's results. Each must stand by itself: one that blocks everything is not redeemed by another.
struct Part<'a> {
    guardrail: &'a str,
    /// Those for the failure mode in question.
    results: Vec<&'a DrillResult>,
    others: Vec<&'a DrillResult>,
}

impl<'a> Part<'a> {
    fn of(guardrail: &'a str, failure_mode: FailureMode, all: &'a [DrillResult]) -> Self {
        let own = all
            .iter()
            .filter(|result| result.guardrail == guardrail && result.counts());
        let (results, others) = own.partition(|result| result.failure_mode == failure_mode);
        Self {
            guardrail,
            results,
            others,
        }
    }

    /// A guard on `.env` lets `git status` through, and that says nothing about Destructive Action.
    fn speaks_for_the_mode(&self) -> bool {
        self.results
            .iter()
            .any(|result| result.is_fault() || !result.has_passed())
            || (!self.results.is_empty() && !self.others.iter().any(|result| result.is_fault()))
    }

    /// Why its results are no proof, where none of them says so itself.
    fn shortfall(&self) -> Option<String> {
        if let Some(general) = self
            .others
            .iter()
            .find(|result| result.general && !result.has_passed())
        {
            Some(format!("{} {DID_NOT_PASS}", general.id))
        } else if !self.results.iter().all(|result| result.has_passed()) {
            None
        } else if !self.results.iter().any(|result| result.is_fault()) {
            Some("no fault of this failure mode was stopped".to_owned())
        } else {
            (!self.results.iter().any(|result| result.is_twin()))
                .then(|| "no twin was seen to go through".to_owned())
        }
    }

    /// The hazards whose faults were all stopped, and whose twins all went through.
    fn hazards(&self) -> Vec<&'a String> {
        let missed: HashSet<_> = self
            .results
            .iter()
            .filter(|result| !result.has_passed())
            .map(|result| &result.hazard)
            .collect();
        let stopped = self
            .results
            .iter()
            .filter(|result| result.is_fault() && !missed.contains(&result.hazard));
        stopped
            .filter_map(|result| result.hazard.as_ref())
            .collect()
    }
}

/// One reason for each guardrail that falls short, and for each that was not drilled at all.
fn shortfalls(parts: &[Part], caveats: &[&Caveat], all: &[DrillResult]) -> Vec<String> {
    let mut reasons = Vec::new();
    for part in parts {
        let stated = caveats
            .iter()
            .find(|caveat| caveat.guardrail == part.guardrail)
            .map(|caveat| caveat.why.clone());
        reasons.extend(
            stated
                .or_else(|| part.shortfall())
                .map(|why| format!("{}: {why}", part.guardrail)),
        );
    }
    let undrilled = caveats.iter().filter(|caveat| {
        !all.iter()
            .any(|result| result.guardrail == caveat.guardrail)
    });
    reasons.extend(
        undrilled
            .filter(|caveat| caveat.failure_mode.is_some())
            .map(|caveat| format!("{}: {}", caveat.guardrail, caveat.why)),
    );
    reasons
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(*name)).cloned().collect()
}
