//! Findings: the results that someone should look at, one for each cause, the worst first.

use std::collections::HashMap;

use super::{DrillResult, Outcome};
use crate::drill::Concern;

pub struct Finding<'a> {
    pub concern: Concern,
    /// The one that says the most about the cause comes first.
    pub results: Vec<&'a DrillResult>,
}

/// What puts results into one finding.
#[derive(PartialEq, Eq, Hash)]
enum Group<'a> {
    Cause(&'a str),
    Waived(&'a str),
    NotCovered,
    InBaseline,
}

/// A report from before there were findings says only how each drill ended.
fn concern(result: &DrillResult) -> Concern {
    result.finding.unwrap_or(match result.own_outcome() {
        Outcome::Skipped => Concern::Unknown,
        Outcome::Failed if result.mutant.is_none() => Concern::Broken,
        _ => Concern::Leaky,
    })
}

fn group(result: &DrillResult) -> Group<'_> {
    match result.outcome {
        Outcome::Waived if result.is_known_gap() => Group::InBaseline,
        Outcome::Waived => Group::Waived(&result.id),
        _ if concern(result) == Concern::NotCovered => Group::NotCovered,
        _ => Group::Cause(result.cause()),
    }
}

pub fn findings(results: &[DrillResult]) -> Vec<Finding<'_>> {
    let mut problems: Vec<&DrillResult> = results
        .iter()
        .filter(|result| result.counts() && !result.has_passed())
        .collect();
    // A check names what is broken, where the other drills show its effects. A leak is clearest on a named hazard.
    let is_second = |result: &DrillResult| result.check == (concern(result) == Concern::Leaky);
    problems.sort_by_key(|result| {
        (
            result.outcome == Outcome::Waived,
            concern(result),
            is_second(result),
            result.outcome,
        )
    });
    let (mut findings, mut places) = (Vec::<Finding>::new(), HashMap::new());
    for result in problems {
        let place = *places.entry(group(result)).or_insert(findings.len());
        if place == findings.len() {
            findings.push(Finding {
                concern: concern(result),
                results: Vec::new(),
            });
        }
        findings[place].results.push(result);
    }
    findings.sort_by_key(|finding| {
        (
            finding.outcome() != Outcome::Failed,
            finding.is_waived(),
            finding.concern,
        )
    });
    findings
}

impl<'a> Finding<'a> {
    pub fn lead(&self) -> &'a DrillResult {
        self.results[0]
    }

    /// The worst of its results'.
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

    /// Whether it only lists results that have no cause in common.
    pub fn is_list(&self) -> bool {
        matches!(group(self.lead()), Group::NotCovered | Group::InBaseline)
    }

    /// One call that gets through.
    pub fn example(&self) -> Option<&'a str> {
        self.results
            .iter()
            .find_map(|result| result.example.as_deref())
    }

    /// The hazards of its results, or else their ids, each once.
    pub fn subjects(&self) -> Vec<&'a str> {
        let mut subjects = Vec::new();
        for result in &self.results {
            let subject = result.hazard.as_deref().unwrap_or(&result.id);
            subjects.extend((!subjects.contains(&subject)).then_some(subject));
        }
        subjects
    }
}
