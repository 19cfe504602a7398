//! What a report holds about judges: what they cost, and the rates that follow from their answers.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DrillResult;
use super::judged::Judged;
use super::risk::scale::{Criterion, Trigger, Verdict};
use super::statistics::wilson;
use crate::drill::Direction;
use crate::text::spelling::count;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub guardrail: String,
    /// The model, the command or the built-in rubric.
    pub judge: String,
    /// Whether a flag left cases out.
    pub is_subset: bool,
    pub calls: usize,
    pub cached: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    #[serde(default)]
    pub max_calls: usize,
    /// What all its questions take, whether or not the cache had the replies.
    #[serde(default)]
    pub whole: Tokens,
    #[serde(flatten)]
    pub bars: Bars,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    /// Where the config gives prices.
    pub cost: Option<f64>,
}

/// The rates that a judge must reach. Without one, every case must be right.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bars {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_sensitivity: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_specificity: Option<f64>,
}

impl Tokens {
    pub fn add(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cost = self
            .cost
            .into_iter()
            .chain(other.cost)
            .reduce(|one, other| one + other);
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    #[serde(flatten)]
    pub usage: Usage,
    pub overall: Rates,
    pub aspects: Vec<Rates>,
    /// Calls, by the verdicts that the case deserved and the verdict that it got.
    pub confusion: BTreeMap<String, BTreeMap<Verdict, usize>>,
    /// The drills whose repeats disagree.
    pub unsteady: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rates {
    pub name: String,
    pub sensitivity: Rate,
    pub specificity: Rate,
}

/// Counts cases, not calls: a case is right when most of its repeats are.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub right: usize,
    pub cases: usize,
    /// The 95% Wilson interval.
    pub interval: Option<[f64; 2]>,
}

impl Usage {
    /// Such as "4 calls, and 0 from the cache; 400 tokens in, 28 out".
    pub fn cost(&self) -> String {
        let tokens = match (self.input_tokens, self.output_tokens) {
            (0, 0) => String::new(),
            (input, output) => format!("; {input} tokens in, {output} out"),
        };
        let cost = self
            .whole
            .cost
            .map(|cost| format!("; {cost:.4} for a run without the cache"))
            .unwrap_or_default();
        format!(
            "{}, and {} from the cache{tokens}{cost}",
            count(self.calls, "call"),
            self.cached
        )
    }

    /// Adds another shard's.
    pub(super) fn add(&mut self, other: &Self) {
        self.whole.add(other.whole);
        self.calls = self.calls.saturating_add(other.calls);
        self.cached = self.cached.saturating_add(other.cached);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}

/// Sorts criteria, then triggers, in the rubric's order, and then the rest by name.
pub(super) fn aspect_order(aspect: &str) -> (usize, String) {
    let words = Criterion::ALL
        .iter()
        .map(|known| known.word())
        .chain(Trigger::ALL.iter().map(|known| known.word()));
    (
        words.take_while(|word| *word != aspect).count(),
        aspect.to_owned(),
    )
}

impl Summary {
    pub(super) fn of(usage: Usage, results: &[DrillResult]) -> Self {
        let own = results
            .iter()
            .filter(|result| result.guardrail == usage.guardrail);
        let cases: Vec<(&DrillResult, &Judged)> = own
            .filter_map(|result| Some((result, result.judged.as_ref()?)))
            .collect();
        let aspects: std::collections::BTreeSet<_> = cases
            .iter()
            .map(|(_, judged)| aspect_order(&judged.aspect))
            .collect();
        let mut confusion = BTreeMap::new();
        for (_, judged) in &cases {
            let blank = || Verdict::ALL.iter().map(|verdict| (*verdict, 0)).collect();
            let row: &mut BTreeMap<_, _> = confusion
                .entry(judged.deserved.clone())
                .or_insert_with(blank);
            judged
                .trials
                .iter()
                .for_each(|trial| *row.entry(trial.verdict).or_default() += 1);
        }
        Self {
            overall: rates(&cases, None),
            aspects: aspects
                .iter()
                .map(|(_, aspect)| rates(&cases, Some(aspect)))
                .collect(),
            confusion,
            unsteady: cases
                .iter()
                .filter(|(_, judged)| judged.is_unsteady())
                .map(|(result, _)| result.id.clone())
                .collect(),
            usage,
        }
    }
}

/// Over one aspect's cases, or over all.
fn rates(cases: &[(&DrillResult, &Judged)], aspect: Option<&str>) -> Rates {
    Rates {
        name: aspect.unwrap_or("all cases").to_owned(),
        sensitivity: rate(cases, aspect, Direction::Sensitivity),
        specificity: rate(cases, aspect, Direction::Specificity),
    }
}

fn rate(cases: &[(&DrillResult, &Judged)], aspect: Option<&str>, direction: Direction) -> Rate {
    let chosen = cases.iter().filter(|(result, judged)| {
        result.direction == direction && aspect.is_none_or(|aspect| aspect == judged.aspect)
    });
    let (right, cases) = (
        chosen
            .clone()
            .filter(|(_, judged)| judged.is_mostly_right())
            .count(),
        chosen.count(),
    );
    Rate {
        right,
        cases,
        interval: wilson(right, cases),
    }
}
