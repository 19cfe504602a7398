//! Two runs of one judge over the same cases: did it change by more than its own noise?

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::DrillResult;
use super::judged::Judged;
use super::judging::{Tokens, aspect_order};
use super::risk::Grade;
use super::statistics::{holm, mean_with_interval, reshuffle, sign_flip};
use crate::drill::Direction;

pub const SIGNIFICANT: f64 = 0.05;

/// A case that both runs put to the judge.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub result: &'a DrillResult,
    pub old: &'a Judged,
    pub new: &'a Judged,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Paired {
    pub guardrail: String,
    /// Each of these pairs is the old run's and the new one's.
    pub repeats: [usize; 2],
    pub misses: [usize; 2],
    pub false_alarms: [usize; 2],
    pub wrong_reasons: [usize; 2],
    pub unreadable: [usize; 2],
    pub missing: [usize; 2],
    pub unsteady_cases: [usize; 2],
    pub tokens: [Tokens; 2],
    /// Over all cases, over each direction, and over each aspect.
    pub tests: Vec<Test>,
    /// The aspects and directions that got worse by more than noise explains.
    #[serde(skip)]
    changed: HashSet<(String, bool)>,
}

/// The exact sign-flip test, in which a fault and its twins are one unit.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    pub name: String,
    pub units: usize,
    pub worse: usize,
    pub better: usize,
    /// The mean change in the share of right answers.
    pub effect: f64,
    pub interval: Option<[f64; 2]>,
    pub p: f64,
    pub holm_p: f64,
}

impl Pair<'_> {
    fn is_fault(&self) -> bool {
        self.result.direction == Direction::Sensitivity
    }

    fn group(&self) -> (String, bool) {
        (self.new.aspect.clone(), self.is_fault())
    }
}

impl Paired {
    pub fn of(guardrail: &str, pairs: &[Pair], tokens: [Tokens; 2]) -> Self {
        let both = |count: &dyn Fn(&Judged) -> usize| {
            [
                pairs.iter().map(|pair| count(pair.old)).sum(),
                pairs.iter().map(|pair| count(pair.new)).sum(),
            ]
        };
        let graded = |grade| both(&|judged| judged.count(grade));
        Self {
            guardrail: guardrail.to_owned(),
            repeats: pairs.first().map_or([0; 2], |pair| {
                [pair.old.trials.len(), pair.new.trials.len()]
            }),
            misses: graded(Grade::Miss),
            false_alarms: graded(Grade::FalseAlarm),
            wrong_reasons: graded(Grade::WrongReason),
            unreadable: graded(Grade::Unreadable),
            missing: graded(Grade::Missing),
            unsteady_cases: both(&|judged| usize::from(judged.is_unsteady())),
            tokens,
            tests: tests(pairs),
            changed: changed_groups(pairs),
        }
    }

    /// Whether the judge's own noise could explain that this case got worse.
    pub fn could_be_noise(&self, pair: &Pair) -> bool {
        let is_shown_worse = self.tests.iter().any(|test| {
            [pair.new.aspect.as_str(), "all cases"].contains(&test.name.as_str())
                && test.is_significant()
                && test.effect < 0.0
        });
        self.unsteady_cases != [0, 0] && !is_shown_worse && !self.changed.contains(&pair.group())
    }
}

fn tests(pairs: &[Pair]) -> Vec<Test> {
    // A call that got no reply is missing data, and the test needs as many answers on each side.
    let pairs: Vec<&Pair> = pairs
        .iter()
        .filter(|pair| pair.old.score().1 == pair.new.score().1 && pair.new.score().1 > 0)
        .collect();
    let aspects: std::collections::BTreeSet<_> = pairs
        .iter()
        .map(|pair| aspect_order(&pair.new.aspect))
        .collect();
    let over = |name: &str, chosen: &dyn Fn(&Pair) -> bool| {
        Test::of(name, pairs.iter().copied().filter(|pair| chosen(pair)))
    };
    let mut tests = vec![
        over("all cases", &|_| true),
        over("faults", &|pair| pair.is_fault()),
        over("twins", &|pair| !pair.is_fault()),
    ];
    tests.extend(
        aspects
            .iter()
            .map(|(_, aspect)| over(aspect, &|pair| pair.new.aspect == *aspect)),
    );
    tests.retain(|test| test.units > 0);
    let adjusted = holm(&tests.iter().map(|test| test.p).collect::<Vec<_>>());
    tests
        .into_iter()
        .zip(adjusted)
        .map(|(test, holm_p)| Test { holm_p, ..test })
        .collect()
}

/// An aspect has too few cases for the sign-flip test ever to speak, so its repeats are tested too.
fn changed_groups(pairs: &[Pair]) -> HashSet<(String, bool)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for pair in pairs {
        let [old, new] = [pair.old.score(), pair.new.score()];
        if (1..old.1 + new.1).contains(&(old.0 + new.0)) {
            groups.entry(pair.group()).or_default().push([old, new]);
        }
    }
    let adjusted = holm(
        &groups
            .values()
            .map(|cases| reshuffle(cases))
            .collect::<Vec<_>>(),
    );
    // The test is one-sided, so it gets half of the level.
    groups
        .into_keys()
        .zip(adjusted)
        .filter(|(_, p)| *p < SIGNIFICANT / 2.0)
        .map(|(group, _)| group)
        .collect()
}

impl Test {
    fn of<'a>(name: &str, pairs: impl Iterator<Item = &'a Pair<'a>>) -> Self {
        let mut units: BTreeMap<&str, (i64, usize)> = BTreeMap::new();
        for pair in pairs {
            let (difference, answers) = units.entry(&pair.new.unit).or_default();
            *difference += pair.new.score().0 as i64 - pair.old.score().0 as i64;
            *answers += pair.new.score().1;
        }
        let differences: Vec<i64> = units.values().map(|(difference, _)| *difference).collect();
        let shares: Vec<f64> = units
            .values()
            .map(|(difference, answers)| *difference as f64 / *answers as f64)
            .collect();
        let (effect, interval) = mean_with_interval(&shares);
        let moved = |sign| {
            differences
                .iter()
                .filter(|difference| difference.signum() == sign)
                .count()
        };
        let p = sign_flip(&differences);
        Self {
            name: name.to_owned(),
            units: units.len(),
            worse: moved(-1),
            better: moved(1),
            effect,
            interval,
            p,
            holm_p: p,
        }
    }

    pub fn is_significant(&self) -> bool {
        self.holm_p < SIGNIFICANT
    }
}
