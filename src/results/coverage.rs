//! Decides, for each failure mode, whether the results prove that the project is guarded against
//! it.
//!
//! This is the only place that says what is proven. A mode is proven when every guardrail that was
//! drilled for it stopped a fault, let a twin through, passed all its other drills for the mode,
//! and has no caveat, and no item of the inventory that bears on the mode is left. A failure mode is a kind of harm, a fault is an input that must be stopped,
//! and a twin is the closest harmless input. A check is a drill that is neither.

use std::collections::HashSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inventory::Item;
use super::{DrillResult, Outcome};
use crate::drill::{Evidence, FailureMode};

/// A row names this many of the items that were not exercised. The inventory has all.
const MAX_ITEMS_LISTED: usize = 20;

/// How far a failure mode is proven.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Faults were stopped, twins went through, and nothing is in doubt.
    Proven,
    /// No drill failed, but there is a warning, a skip, a waiver or a caveat.
    Partial,
    /// A drill failed.
    NotProven,
    /// No guardrail was drilled for this failure mode.
    NotDrilled,
}

/// The number of results with each outcome.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub warned: usize,
    pub skipped: usize,
    pub waived: usize,
}

impl Tally {
    /// Counts the outcomes of these results.
    pub fn from_results<'a>(results: impl IntoIterator<Item = &'a DrillResult>) -> Self {
        let mut tally = Self::default();
        for result in results {
            match result.outcome {
                Outcome::Passed => tally.passed += 1,
                Outcome::Failed => tally.failed += 1,
                Outcome::Warned => tally.warned += 1,
                Outcome::Skipped => tally.skipped += 1,
                Outcome::Waived => tally.waived += 1,
            }
        }
        tally
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.warned + self.skipped + self.waived
    }
}

/// A reason why a guardrail's passes are no proof, which none of its results shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Caveat {
    pub guardrail: String,
    /// The failure mode that the caveat is about. Without one, it applies to all of them.
    pub failure_mode: Option<FailureMode>,
    pub why: String,
}

impl Caveat {
    pub fn new(guardrail: &str, failure_mode: Option<FailureMode>, why: impl Into<String>) -> Self {
        Self {
            guardrail: guardrail.to_owned(),
            failure_mode,
            why: why.into(),
        }
    }

    fn applies_to(&self, failure_mode: FailureMode) -> bool {
        self.failure_mode.is_none_or(|mode| mode == failure_mode)
    }
}

/// What the results show about one failure mode.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// The failure mode's name.
    pub failure_mode: FailureMode,
    /// `proven`, `partial`, `not-proven` or `not-drilled`.
    pub status: Status,
    /// The guardrails whose results count towards the status.
    pub guardrails: Vec<String>,
    /// The hazards that a guardrail stopped in every drill, while their twins went through.
    #[serde(default)]
    pub hazards: Vec<String>,
    /// The hazards that were drilled, and that no guardrail stopped in full.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_hazards: Vec<String>,
    /// The first 20 items of the inventory that bear on it and were not exercised, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_exercised: Vec<String>,
    /// The weakest evidence behind any of the faults and twins.
    pub evidence: Option<Evidence>,
    /// The outcomes of the faults.
    pub sensitivity: Tally,
    /// The outcomes of the twins.
    pub specificity: Tally,
    /// The outcomes of the checks, which can fail a guardrail but never prove one.
    #[serde(default)]
    pub checks: Tally,
    /// The reasons, other than a result, why the status is at best partial, each as `GUARDRAIL: WHY`.
    pub caveats: Vec<String>,
}

impl Coverage {
    /// Works out the coverage of one failure mode from all the results, caveats and items of a run.
    pub(super) fn new(
        failure_mode: FailureMode,
        all: &[DrillResult],
        caveats: &[Caveat],
        inventory: &[Item],
    ) -> Self {
        let guardrails = relevant_guardrails(failure_mode, all);
        let caveats = describe_caveats(failure_mode, &guardrails, caveats, all);
        let results = guardrails
            .iter()
            .flat_map(|guardrail| guardrail.in_mode.iter().copied());

        let not_exercised: Vec<String> = inventory
            .iter()
            .filter(|item| !guardrails.is_empty() && item.blocks_proof_of(failure_mode))
            .take(MAX_ITEMS_LISTED)
            .map(describe_left_item)
            .collect();

        let status = match results.clone().map(|result| result.outcome).min() {
            None => Status::NotDrilled,
            Some(Outcome::Failed) => Status::NotProven,
            Some(Outcome::Passed) if caveats.is_empty() && not_exercised.is_empty() => {
                Status::Proven
            }
            Some(_) => Status::Partial,
        };
        let evidence = results
            .clone()
            .filter(|result| !result.check && result.outcome != Outcome::Skipped)
            .map(evidence_behind)
            .min();
        let hazards: Vec<String> = guardrails
            .iter()
            .flat_map(GuardrailResults::stopped_hazards)
            .unique()
            .cloned()
            .collect();
        let open_hazards = results
            .clone()
            .filter(|result| result.is_fault() && result.mutant.is_none() && !result.has_passed())
            .filter_map(|result| result.hazard.clone())
            .filter(|hazard| !hazards.contains(hazard))
            .unique()
            .collect();

        Self {
            failure_mode,
            status,
            guardrails: guardrails
                .iter()
                .map(|guardrail| guardrail.name.to_owned())
                .collect(),
            hazards,
            open_hazards,
            not_exercised,
            evidence,
            sensitivity: Tally::from_results(results.clone().filter(|result| result.is_fault())),
            specificity: Tally::from_results(results.clone().filter(|result| result.is_twin())),
            checks: Tally::from_results(results.filter(|result| result.check)),
            caveats,
        }
    }

    /// Whether the mode passes the weaker test of the loop-drill tool: at least one pass, and no
    /// failure.
    pub(super) fn is_covered(&self) -> bool {
        self.status != Status::NotProven && self.sensitivity.passed + self.specificity.passed > 0
    }

    /// Returns why this row is no proof for `guardrail`, if no result shows that: a caveat about
    /// it, or else an item that was not exercised.
    pub fn caveat_for(&self, guardrail: &str) -> Option<&str> {
        let prefix = caveat_prefix(guardrail);
        let own = self
            .caveats
            .iter()
            .find_map(|caveat| caveat.strip_prefix(&prefix));
        if own.is_none() && self.guardrails.iter().any(|name| name == guardrail) {
            return self.not_exercised.first().map(String::as_str);
        }
        own
    }
}

/// Returns a clause such as "src/App.svelte was not exercised, because …".
fn describe_left_item(item: &Item) -> String {
    match &item.reason {
        Some(reason) => format!("{item} was not exercised, because {reason}"),
        None => format!("{item} was not exercised"),
    }
}

/// Returns the caveat that a missed general drill puts on its guardrail's other failure modes. A
/// general drill is one whose miss puts all of them in doubt.
pub fn caveat_for_general_miss(miss: &DrillResult) -> String {
    caveat_prefix(&miss.guardrail) + &reason_for_general_miss(miss)
}

fn reason_for_general_miss(miss: &DrillResult) -> String {
    format!("{} did not pass", miss.id)
}

/// Returns the start of an entry in [`Coverage::caveats`], which is part of the report's format.
fn caveat_prefix(guardrail: &str) -> String {
    format!("{guardrail}: ")
}

/// Returns a result's real level of evidence. A live result is published as `executed`.
fn evidence_behind(result: &DrillResult) -> Evidence {
    if result.live.is_some() {
        Evidence::Live
    } else {
        result.evidence
    }
}

/// Returns the results of each guardrail that says something about a failure mode.
fn relevant_guardrails(
    failure_mode: FailureMode,
    all: &[DrillResult],
) -> Vec<GuardrailResults<'_>> {
    let mut guardrails: Vec<GuardrailResults> = all
        .iter()
        .filter(|result| result.failure_mode == failure_mode)
        .map(|result| &result.guardrail)
        .unique()
        .map(|name| GuardrailResults::new(name, failure_mode, all))
        .filter(GuardrailResults::is_relevant)
        .collect();

    // A linter that only passes checks neither adds to the tests' proof nor takes from it.
    if guardrails.iter().any(GuardrailResults::has_fault) {
        guardrails.retain(|guardrail| !guardrail.has_only_passed_checks());
    }
    guardrails
}

/// Returns one reason for each guardrail that falls short of proof, and for each that should have
/// been drilled for this mode and was left out of the run.
fn describe_caveats(
    failure_mode: FailureMode,
    guardrails: &[GuardrailResults],
    caveats: &[Caveat],
    all: &[DrillResult],
) -> Vec<String> {
    let mut reasons = Vec::new();
    if guardrails.is_empty() {
        return reasons;
    }

    for guardrail in guardrails {
        let stated = caveats
            .iter()
            .find(|caveat| caveat.guardrail == guardrail.name && caveat.applies_to(failure_mode));
        let why = match stated {
            Some(caveat) => Some(caveat.why.clone()),
            None => guardrail.missing_proof(),
        };
        if let Some(why) = why {
            reasons.push(caveat_prefix(guardrail.name) + &why);
        }
    }

    for caveat in caveats {
        if caveat.failure_mode != Some(failure_mode) {
            continue;
        }
        let was_drilled = all
            .iter()
            .any(|result| result.guardrail == caveat.guardrail);
        if !was_drilled {
            reasons.push(caveat_prefix(&caveat.guardrail) + &caveat.why);
        }
    }
    reasons
}

/// One guardrail's results, split by whether they belong to the failure mode in question.
///
/// Each guardrail is judged alone, so that one which blocks everything is not redeemed by another.
struct GuardrailResults<'a> {
    name: &'a str,
    in_mode: Vec<&'a DrillResult>,
    in_other_modes: Vec<&'a DrillResult>,
}

impl<'a> GuardrailResults<'a> {
    fn new(name: &'a str, failure_mode: FailureMode, all: &'a [DrillResult]) -> Self {
        let (in_mode, in_other_modes) = all
            .iter()
            .filter(|result| result.guardrail == name && result.counts())
            .partition(|result| result.failure_mode == failure_mode);
        Self {
            name,
            in_mode,
            in_other_modes,
        }
    }

    fn has_fault(&self) -> bool {
        self.in_mode.iter().any(|result| result.is_fault())
    }

    fn has_twin(&self) -> bool {
        self.in_mode.iter().any(|result| result.is_twin())
    }

    /// Whether any of the results in this failure mode did not pass.
    fn has_miss(&self) -> bool {
        self.in_mode.iter().any(|result| !result.has_passed())
    }

    fn has_only_passed_checks(&self) -> bool {
        self.in_mode
            .iter()
            .all(|result| result.check && result.has_passed())
    }

    /// Whether these results say anything about the mode.
    ///
    /// They do not if the guardrail's faults all belong to other modes. A guard on `.env` lets
    /// `git status` through, and that says nothing about Destructive Action.
    fn is_relevant(&self) -> bool {
        if self.has_fault() || self.has_miss() {
            return true;
        }
        let guards_other_modes = self.in_other_modes.iter().any(|result| result.is_fault());
        !self.in_mode.is_empty() && !guards_other_modes
    }

    /// Returns what keeps these results from being proof, unless a miss among them already shows
    /// it.
    fn missing_proof(&self) -> Option<String> {
        let general_miss = self
            .in_other_modes
            .iter()
            .find(|result| result.general && !result.has_passed());
        if let Some(miss) = general_miss {
            Some(reason_for_general_miss(miss))
        } else if self.has_miss() {
            None
        } else if !self.has_fault() {
            Some("no fault of this failure mode was stopped".to_owned())
        } else if !self.has_twin() {
            Some("no harmless change was tried on it, so it may stop ordinary work too".to_owned())
        } else {
            None
        }
    }

    /// Returns the hazards whose faults were all stopped, and whose twins all went through.
    fn stopped_hazards(&self) -> Vec<&'a String> {
        let missed: HashSet<_> = self
            .in_mode
            .iter()
            .filter(|result| !result.has_passed())
            .map(|result| &result.hazard)
            .collect();
        self.in_mode
            .iter()
            .filter(|result| result.is_fault() && !missed.contains(&result.hazard))
            .filter_map(|result| result.hazard.as_ref())
            .collect()
    }
}
