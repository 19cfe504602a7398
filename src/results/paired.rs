//! Compares two runs of one judge over the same cases, and tests whether the judge changed by more
//! than its own noise.
//!
//! A case is a fault, which the judge must flag, or a twin, a harmless look-alike that it must
//! pass. A case's *aspect* is the thing that it tests, and a *trial* is one call about it.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::DrillResult;
use super::judged::{Judged, Score};
use super::judging::{ALL_CASES, Tokens, sorted_aspects};
use super::risk::Grade;
use super::statistics::{holm, mean_with_interval, permutation_test, sign_flip_test};
use crate::drill::Direction;

/// A p-value below this is significant.
const SIGNIFICANCE_LEVEL: f64 = 0.05;

/// A case that both runs put to the judge.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    /// The new run's result.
    pub result: &'a DrillResult,
    pub old: &'a Judged,
    pub new: &'a Judged,
}

impl<'a> Pair<'a> {
    /// Pairs two results of one drill, if both are a judge's answers to the very same case.
    pub fn new(old_result: &'a DrillResult, result: &'a DrillResult) -> Option<Self> {
        let old = old_result.judged.as_ref()?;
        let new = result.judged.as_ref()?;
        if old.digest != new.digest {
            return None;
        }
        Some(Self { result, old, new })
    }

    /// Returns the old run's score on this case and the new run's.
    pub fn scores(&self) -> [Score; 2] {
        [self.old, self.new].map(|judged| Score::from_trials(&judged.trials))
    }

    fn is_fault(&self) -> bool {
        self.result.direction == Direction::Sensitivity
    }

    /// Returns the group that this case is in: the faults of its aspect, or the twins.
    fn group(&self) -> Group {
        Group {
            aspect: self.new.aspect.clone(),
            is_fault: self.is_fault(),
        }
    }
}

/// The faults of one aspect, or its twins.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Group {
    aspect: String,
    is_fault: bool,
}

/// The comparison of two runs of one judge. Each array has the old run's value, then the new run's.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JudgeComparison {
    pub guardrail: String,
    /// How often each case was asked.
    pub repeats: [usize; 2],
    pub misses: [usize; 2],
    pub false_alarms: [usize; 2],
    pub wrong_reasons: [usize; 2],
    pub unreadable: [usize; 2],
    /// The calls that got no reply.
    pub missing: [usize; 2],
    /// The cases whose repeats disagree.
    pub unsteady_cases: [usize; 2],
    pub tokens: [Tokens; 2],
    /// One test over all cases, one over the faults, one over the twins, and one for each aspect.
    pub tests: Vec<Test>,
    /// The groups that got worse by more than noise explains.
    #[serde(skip)]
    worse_groups: HashSet<Group>,
}

impl JudgeComparison {
    /// Compares the two runs on the cases that they share.
    pub fn new(guardrail: &str, pairs: &[Pair], tokens: [Tokens; 2]) -> Self {
        let repeats = match pairs.first() {
            Some(pair) => [pair.old.trials.len(), pair.new.trials.len()],
            None => [0, 0],
        };
        let unsteady_cases = [
            pairs.iter().filter(|pair| pair.old.is_unsteady()).count(),
            pairs.iter().filter(|pair| pair.new.is_unsteady()).count(),
        ];
        Self {
            guardrail: guardrail.to_owned(),
            repeats,
            misses: count_grade(pairs, Grade::Miss),
            false_alarms: count_grade(pairs, Grade::FalseAlarm),
            wrong_reasons: count_grade(pairs, Grade::WrongReason),
            unreadable: count_grade(pairs, Grade::Unreadable),
            missing: count_grade(pairs, Grade::Missing),
            unsteady_cases,
            tokens,
            tests: sign_flip_tests(pairs),
            worse_groups: find_worse_groups(pairs),
        }
    }

    /// Whether the judge gave different answers to the same case within either run.
    pub fn is_noisy(&self) -> bool {
        self.unsteady_cases != [0, 0]
    }

    /// Whether the judge's own noise could explain why this case got worse.
    pub fn could_be_noise(&self, pair: &Pair) -> bool {
        let is_shown_worse = self.tests.iter().any(|test| {
            let includes_case = test.name == ALL_CASES || test.name == pair.new.aspect;
            includes_case && test.is_significant() && test.effect < 0.0
        });
        self.is_noisy() && !is_shown_worse && !self.worse_groups.contains(&pair.group())
    }
}

/// Counts the trials with this grade in the old run and in the new one.
fn count_grade(pairs: &[Pair], grade: Grade) -> [usize; 2] {
    [
        pairs.iter().map(|pair| pair.old.count(grade)).sum(),
        pairs.iter().map(|pair| pair.new.count(grade)).sum(),
    ]
}

/// Runs the tests of [`JudgeComparison::tests`], leaving out any that has no case.
fn sign_flip_tests(all: &[Pair]) -> Vec<Test> {
    // A call that got no reply is missing data, and the test needs as many answers on each side.
    let pairs = all.iter().filter(|pair| {
        let [old, new] = pair.scores();
        old.answered == new.answered && new.answered > 0
    });

    let mut tests = vec![
        Test::new(ALL_CASES, pairs.clone()),
        Test::new("faults", pairs.clone().filter(|pair| pair.is_fault())),
        Test::new("twins", pairs.clone().filter(|pair| !pair.is_fault())),
    ];
    for aspect in sorted_aspects(pairs.clone().map(|pair| pair.new.aspect.as_str())) {
        tests.push(Test::new(
            aspect,
            pairs.clone().filter(|pair| pair.new.aspect == aspect),
        ));
    }
    tests.retain(|test| test.units > 0);

    let p_values: Vec<f64> = tests.iter().map(|test| test.p).collect();
    for (test, adjusted) in tests.iter_mut().zip(holm(&p_values)) {
        test.holm_p = adjusted;
    }
    tests
}

/// Returns the groups in which the new run is significantly worse, going by single answers.
///
/// An aspect usually has too few cases for the sign-flip test ever to be significant. This test
/// draws on the repeats of each case instead.
fn find_worse_groups(pairs: &[Pair]) -> HashSet<Group> {
    let mut scores_by_group: BTreeMap<Group, Vec<[Score; 2]>> = BTreeMap::new();
    for pair in pairs {
        // A case that was always right or always wrong cannot show a difference.
        let [old, new] = pair.scores();
        let right = old.right + new.right;
        if right > 0 && right < old.answered + new.answered {
            scores_by_group
                .entry(pair.group())
                .or_default()
                .push([old, new]);
        }
    }

    let p_values: Vec<f64> = scores_by_group
        .values()
        .map(|scores| permutation_test(scores))
        .collect();
    // The test is one-sided, so it gets half of the level.
    scores_by_group
        .into_keys()
        .zip(holm(&p_values))
        .filter(|(_, p)| *p < SIGNIFICANCE_LEVEL / 2.0)
        .map(|(group, _)| group)
        .collect()
}

/// An exact sign-flip test over some of the cases. A fault and its twins count as one unit.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    /// Which cases were tested.
    pub name: String,
    pub units: usize,
    /// The number of units with fewer right answers in the new run.
    pub worse: usize,
    /// The number of units with more right answers in the new run.
    pub better: usize,
    /// The mean change in a unit's share of right answers.
    pub effect: f64,
    /// The 95% interval of the effect.
    pub interval: Option<[f64; 2]>,
    pub p: f64,
    /// The p-value after Holm's correction for all the tests of this judge.
    pub holm_p: f64,
}

/// How one unit changed between the runs.
#[derive(Default)]
struct UnitChange {
    /// The new run's right answers minus the old run's.
    difference: i64,
    /// The number of answers in each run.
    answered: usize,
}

impl Test {
    /// Runs the test. The caller corrects `holm_p` once all tests are known.
    fn new<'a>(name: &str, pairs: impl Iterator<Item = &'a Pair<'a>>) -> Self {
        let mut units: BTreeMap<&str, UnitChange> = BTreeMap::new();
        for pair in pairs {
            let [old, new] = pair.scores();
            let unit = units.entry(&pair.new.unit).or_default();
            unit.difference += new.right as i64 - old.right as i64;
            unit.answered += new.answered;
        }

        let differences: Vec<i64> = units.values().map(|unit| unit.difference).collect();
        let shares: Vec<f64> = units
            .values()
            .map(|unit| unit.difference as f64 / unit.answered as f64)
            .collect();
        let (effect, interval) = mean_with_interval(&shares);
        let p = sign_flip_test(&differences);
        Self {
            name: name.to_owned(),
            units: units.len(),
            worse: units.values().filter(|unit| unit.difference < 0).count(),
            better: units.values().filter(|unit| unit.difference > 0).count(),
            effect,
            interval,
            p,
            holm_p: p,
        }
    }

    /// Whether the p-value, after Holm's correction, is below [`SIGNIFICANCE_LEVEL`].
    pub fn is_significant(&self) -> bool {
        self.holm_p < SIGNIFICANCE_LEVEL
    }
}
