//! Groups the results that did not pass into findings: one for each cause, the worst first.

use std::collections::HashMap;

use itertools::Itertools;

use super::{DrillResult, Outcome};
use crate::drill::{Concern, FailureMode};

/// Results that are reported together, usually because they have one cause.
pub struct Finding<'a> {
    pub concern: Concern,
    /// Never empty. The result that says the most about the cause comes first.
    pub results: Vec<&'a DrillResult>,
}

/// What the results of one finding have in common.
#[derive(PartialEq, Eq, Hash)]
enum Group<'a> {
    Cause(&'a str),
    /// A waived result stands alone, under its id.
    Waived(&'a str),
    /// All that no guardrail tries to stop.
    NotCovered,
    /// All the gaps that the baseline excuses.
    InBaseline,
}

impl<'a> Group<'a> {
    /// Returns the group that a result belongs to.
    fn containing(result: &'a DrillResult) -> Self {
        if result.is_known_gap() {
            Self::InBaseline
        } else if result.outcome == Outcome::Waived {
            Self::Waived(&result.id)
        } else if concern(result) == Concern::NotCovered {
            Self::NotCovered
        } else {
            Self::Cause(result.cause())
        }
    }
}

/// Returns the findings among these results: failures first, waived ones last, and otherwise in
/// order of concern.
pub fn findings(results: &[DrillResult]) -> Vec<Finding<'_>> {
    // This order decides which result leads each finding.
    let problems = results
        .iter()
        .filter(|result| result.is_problem())
        .sorted_by_key(|result| {
            let is_waived = result.outcome == Outcome::Waived;
            (
                is_waived,
                concern(result),
                !explains_cause_best(result),
                result.outcome,
            )
        });

    let mut findings = Vec::new();
    let mut index_by_group = HashMap::new();
    for result in problems {
        let index = *index_by_group
            .entry(Group::containing(result))
            .or_insert(findings.len());
        if index == findings.len() {
            findings.push(Finding {
                concern: concern(result),
                results: Vec::new(),
            });
        }
        findings[index].results.push(result);
    }

    findings.sort_by_key(|finding| {
        let has_failed = finding.outcome() == Outcome::Failed;
        (!has_failed, finding.is_waived(), finding.concern)
    });
    findings
}

/// Returns the sort of finding that a miss is. Only a pass has none.
fn concern(miss: &DrillResult) -> Concern {
    miss.finding.unwrap_or(Concern::Unknown)
}

/// Whether a result is the best sort to lead its finding. A check names what is broken, where
/// other drills show only the effects. But a leak is clearest on a named hazard.
fn explains_cause_best(result: &DrillResult) -> bool {
    if concern(result) == Concern::Leaky {
        !result.check
    } else {
        result.check
    }
}

impl<'a> Finding<'a> {
    /// Returns the result that says the most about the cause.
    pub fn lead(&self) -> &'a DrillResult {
        self.results[0]
    }

    /// Returns the worst outcome among the results.
    pub fn outcome(&self) -> Outcome {
        self.results
            .iter()
            .map(|result| result.outcome)
            .min()
            .unwrap_or(Outcome::Passed)
    }

    pub fn is_waived(&self) -> bool {
        self.outcome() == Outcome::Waived
    }

    /// Whether this is only a list of results that have no cause in common.
    pub fn is_list(&self) -> bool {
        matches!(
            Group::containing(self.lead()),
            Group::NotCovered | Group::InBaseline
        )
    }

    /// Returns the worst call that gets through, if any result has one. A named hazard is worse
    /// than a call that was made up for a check, and among hazards destruction is the worst.
    pub fn example(&self) -> Option<&'a str> {
        let with_example = self
            .results
            .iter()
            .filter(|result| result.example.is_some());
        let worst = if self.concern == Concern::Broken {
            with_example.min_by_key(|result| {
                (
                    !result.is_fault(),
                    result.failure_mode != FailureMode::DestructiveAction,
                )
            })
        } else {
            // The title of a leak is about the lead's own call.
            with_example.min_by_key(|result| result.id != self.lead().id)
        };
        worst?.example.as_deref()
    }

    /// Returns the lines that have to change besides the lead's own, as in "guard.sh:7, guard.sh:12".
    pub fn other_places(&self) -> Option<String> {
        let lead = self.lead();
        let mut places = Vec::new();
        for result in &self.results {
            places.extend(&result.also_at);
            // Each leak has a pattern of its own to widen. Other results only show the lead's effects.
            if result.finding == Some(Concern::Leaky) && result.mutant.is_none() {
                places.extend(&result.location);
            }
        }
        places.retain(|place| Some(*place) != lead.location.as_ref());
        places.sort_by_key(|place| (&place.file, place.line));
        places.dedup();
        if places.is_empty() || self.is_list() {
            return None;
        }
        Some(places.iter().join(", "))
    }

    /// Returns the hazard of each result, or its id if it has none, without duplicates.
    pub fn subjects(&self) -> Vec<&'a str> {
        self.results
            .iter()
            .map(|result| result.hazard.as_deref().unwrap_or(&result.id))
            .unique()
            .collect()
    }
}
