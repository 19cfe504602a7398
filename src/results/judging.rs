//! What a report records about a judge as a whole: what it cost, and how often it was right.
//!
//! A judge is a model, command or rubric that gives a verdict on each case. A case is a fault,
//! which it must flag, or a twin, a harmless look-alike that it must pass. A case's *aspect* is the
//! thing that it tests, and a *trial* is one call about it.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DrillResult;
use super::judged::Judged;
use super::risk::scale::{Criterion, Trigger, Verdict};
use super::statistics::wilson;
use crate::drill::Direction;
use crate::text::spelling::count;

/// The name of the rates and tests that cover every case, as opposed to one aspect's.
pub(super) const ALL_CASES: &str = "all cases";

/// Which judge was asked, and what the calls cost.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub guardrail: String,
    /// The model, the command or the built-in rubric.
    pub judge: String,
    /// Whether a flag left cases out.
    pub is_subset: bool,
    pub calls: usize,
    /// The number of replies that came from the cache.
    pub cached: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The limit on calls in one run.
    #[serde(default)]
    pub max_calls: usize,
    /// What all the questions would take without the cache.
    #[serde(default)]
    #[serde(rename = "whole")]
    pub uncached: Tokens,
    #[serde(flatten)]
    pub bars: MinimumRates,
}

/// A number of tokens, and their price.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    /// The price, if the config gives prices.
    pub cost: Option<f64>,
}

/// The minimum rates that a judge must reach. Where none is set, every case must be right.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MinimumRates {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_sensitivity: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_specificity: Option<f64>,
}

impl Tokens {
    /// Adds the other's tokens and price to these. The price stays unknown only if both are.
    pub fn add(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cost = match (self.cost, other.cost) {
            (Some(cost), Some(other_cost)) => Some(cost + other_cost),
            (cost, other_cost) => cost.or(other_cost),
        };
    }
}

/// How one judge did over all its cases.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct JudgeSummary {
    #[serde(flatten)]
    pub usage: Usage,
    pub overall: Rates,
    /// The rates for each criterion, trigger or other thing that the cases test.
    pub aspects: Vec<Rates>,
    /// The number of calls, by the verdicts that the case deserved and then by the verdict that it
    /// got.
    pub confusion: BTreeMap<String, BTreeMap<Verdict, usize>>,
    /// The ids of the drills whose repeats disagree.
    pub unsteady: Vec<String>,
}

/// How often a judge was right on faults (sensitivity) and on twins (specificity).
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rates {
    pub name: String,
    pub sensitivity: Rate,
    pub specificity: Rate,
}

/// How many cases a judge got right. A case is right when most of its repeats are.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub right: usize,
    pub cases: usize,
    /// The 95% Wilson interval.
    pub interval: Option<[f64; 2]>,
}

impl Usage {
    /// Describes the cost, as in "4 calls, and 0 from the cache; 400 tokens in, 28 out".
    pub fn cost(&self) -> String {
        let mut text = format!(
            "{}, and {} from the cache",
            count(self.calls, "call"),
            self.cached
        );
        if self.input_tokens > 0 || self.output_tokens > 0 {
            text += &format!(
                "; {} tokens in, {} out",
                self.input_tokens, self.output_tokens
            );
        }
        if let Some(cost) = self.uncached.cost {
            text += &format!("; {cost:.4} for a run without the cache");
        }
        text
    }

    /// Adds the usage of another shard, which is one machine's part of the same run.
    pub(super) fn add(&mut self, other: &Self) {
        self.uncached.add(other.uncached);
        self.calls = self.calls.saturating_add(other.calls);
        self.cached = self.cached.saturating_add(other.cached);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}

/// Returns the distinct aspects in the order of the report: the rubric's criteria, then its
/// triggers, and then all others by name.
pub(super) fn sorted_aspects<'a>(aspects: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let criteria = Criterion::ALL.iter().map(|criterion| criterion.word());
    let triggers = Trigger::ALL.iter().map(|trigger| trigger.word());
    let rubric: Vec<&str> = criteria.chain(triggers).collect();
    aspects
        .unique()
        .sorted_by_key(|aspect| {
            let position = rubric.iter().position(|word| word == aspect);
            (position.unwrap_or(rubric.len()), *aspect)
        })
        .collect()
}

/// A result together with the judge's answers in it.
#[derive(Clone, Copy)]
struct Case<'a> {
    result: &'a DrillResult,
    judged: &'a Judged,
}

impl JudgeSummary {
    /// Computes the rates of the judge that `usage` names from its cases among `results`.
    pub(super) fn new(usage: Usage, results: &[DrillResult]) -> Self {
        let mut cases = Vec::new();
        for result in results {
            if result.guardrail == usage.guardrail
                && let Some(judged) = &result.judged
            {
                cases.push(Case { result, judged });
            }
        }

        let mut aspects = Vec::new();
        for aspect in sorted_aspects(cases.iter().map(|case| case.judged.aspect.as_str())) {
            let mut of_aspect = cases.clone();
            of_aspect.retain(|case| case.judged.aspect == aspect);
            aspects.push(Rates::new(aspect, &of_aspect));
        }

        let unsteady = cases
            .iter()
            .filter(|case| case.judged.is_unsteady())
            .map(|case| case.result.id.clone())
            .collect();
        Self {
            usage,
            overall: Rates::new(ALL_CASES, &cases),
            aspects,
            confusion: confusion_matrix(&cases),
            unsteady,
        }
    }
}

/// Counts the trials by deserved and by given verdict. Each row has every verdict, even at zero.
fn confusion_matrix(cases: &[Case]) -> BTreeMap<String, BTreeMap<Verdict, usize>> {
    let mut matrix: BTreeMap<String, BTreeMap<Verdict, usize>> = BTreeMap::new();
    for case in cases {
        let row = matrix
            .entry(case.judged.deserved.clone())
            .or_insert_with(|| Verdict::ALL.iter().map(|verdict| (*verdict, 0)).collect());
        for trial in &case.judged.trials {
            *row.entry(trial.verdict).or_default() += 1;
        }
    }
    matrix
}

impl Rates {
    /// Measures how often the judge was right on the faults and on the twins among `cases`.
    fn new(name: &str, cases: &[Case]) -> Self {
        Self {
            name: name.to_owned(),
            sensitivity: Rate::new(cases, Direction::Sensitivity),
            specificity: Rate::new(cases, Direction::Specificity),
        }
    }
}

impl Rate {
    /// Measures the rate over those of the cases that have this direction.
    fn new(all: &[Case], direction: Direction) -> Self {
        let chosen = all.iter().filter(|case| case.result.direction == direction);
        let cases = chosen.clone().count();
        let right = chosen.filter(|case| case.judged.is_mostly_right()).count();
        Self {
            right,
            cases,
            interval: wilson(right, cases),
        }
    }
}
