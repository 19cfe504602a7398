//! Confidence intervals for rates, and exact tests of whether two runs over the same cases differ.

use std::collections::BTreeMap;

use itertools::Itertools;
use statrs::distribution::{Beta, ContinuousCDF, StudentsT};
use statrs::function::factorial::ln_binomial;

use super::judged::Score;

/// The quantiles at the two ends of a 95% interval.
const LOWER_QUANTILE: f64 = 0.025;
const UPPER_QUANTILE: f64 = 0.975;
/// The standard normal distribution's value at [`UPPER_QUANTILE`].
const Z: f64 = 1.959_963_984_54;
/// A standard error this small is only rounding: the values are all the same.
const NEGLIGIBLE_ERROR: f64 = 1e-12;

/// The chance of each value of a random whole number, as `(value, chance)`.
type Distribution = Vec<(i64, f64)>;

/// Returns `part / total`, or `None` if the total is zero.
pub fn ratio(part: usize, total: usize) -> Option<f64> {
    if total == 0 {
        return None;
    }
    Some(part as f64 / total as f64)
}

/// Returns the mean, or `None` if there are no values.
pub fn mean(values: &[f64]) -> Option<f64> {
    if values.is_empty() {
        return None;
    }
    Some(values.iter().sum::<f64>() / values.len() as f64)
}

/// Returns the mean, and its 95% t interval if there are at least two different values.
pub fn mean_with_interval(values: &[f64]) -> (f64, Option<[f64; 2]>) {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n.max(1.0);
    let Ok(t_distribution) = StudentsT::new(0.0, 1.0, n - 1.0) else {
        return (mean, None);
    };

    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let standard_error = (squares / (n - 1.0) / n).sqrt();
    if standard_error <= NEGLIGIBLE_ERROR {
        return (mean, None);
    }
    let margin = t_distribution.inverse_cdf(UPPER_QUANTILE) * standard_error;
    (mean, Some([mean - margin, mean + margin]))
}

/// Returns the 95% Wilson interval for `hits` out of `trials`, or `None` if there are no trials.
pub fn wilson(hits: usize, trials: usize) -> Option<[f64; 2]> {
    if trials == 0 {
        return None;
    }
    let k = hits as f64;
    let n = trials as f64;
    let centre = k + Z * Z / 2.0;
    let spread = Z * (k * (n - k) / n + Z * Z / 4.0).sqrt();
    let scale = n + Z * Z;

    // The extremes are set directly, because rounding would miss 0 and 1.
    let low = if hits == 0 {
        0.0
    } else {
        (centre - spread) / scale
    };
    let high = if hits == trials {
        1.0
    } else {
        (centre + spread) / scale
    };
    Some([low, high])
}

/// Returns the exact (Clopper-Pearson) 95% interval, or `None` if there are no trials. Unlike
/// Wilson's, it holds the true rate at least 95% of the time whatever that rate is.
pub fn clopper_pearson(hits: usize, trials: usize) -> Option<[f64; 2]> {
    if trials == 0 {
        return None;
    }
    let k = hits as f64;
    let n = trials as f64;
    // With no hits or no misses, a shape parameter is zero and that end of the interval is 0 or 1.
    let low = Beta::new(k, n - k + 1.0).map_or(0.0, |beta| beta.inverse_cdf(LOWER_QUANTILE));
    let high = Beta::new(k + 1.0, n - k).map_or(1.0, |beta| beta.inverse_cdf(UPPER_QUANTILE));
    Some([low, high])
}

/// Returns the two-sided p-value of the exact sign-flip test: the chance of a total change this
/// large, if each difference were as likely to have had the other sign.
///
/// Each difference is the change in right answers of one unit, a group of related cases. With one
/// repeat, this is the exact McNemar test.
pub fn sign_flip_test(differences: &[i64]) -> f64 {
    let observed = differences.iter().sum::<i64>().abs();
    let flips = differences
        .iter()
        .filter(|difference| **difference != 0)
        .map(|difference| vec![(*difference, 0.5), (-difference, 0.5)]);
    let p: f64 = distribution_of_sum(flips)
        .iter()
        .filter(|(total, _)| total.abs() >= observed)
        .map(|(_, chance)| chance)
        .sum();
    p.min(1.0)
}

/// Returns the one-sided p-value of an exact permutation test: the chance that the second run gets
/// this few right, if each case's answers had been dealt to the two runs at random.
///
/// Each case gives the scores of the first run and the second. The test asks only whether the
/// judge got worse on these cases, not whether it is worse in general.
pub fn permutation_test(cases: &[[Score; 2]]) -> f64 {
    let observed: usize = cases.iter().map(|[_, second]| second.right).sum();
    let deals = cases
        .iter()
        .map(|[first, second]| random_deal(*first, *second));
    let p: f64 = distribution_of_sum(deals)
        .range(..=observed as i64)
        .map(|(_, chance)| chance)
        .sum();
    p.min(1.0)
}

/// Returns how many right answers the second run would get if the answers of both runs were pooled
/// and dealt out again. This is the hypergeometric distribution.
fn random_deal(first: Score, second: Score) -> Distribution {
    let right = (first.right + second.right) as u64;
    let pool = (first.answered + second.answered) as u64;
    let dealt = second.answered as u64;

    let mut distribution = Distribution::new();
    for k in 0..=dealt {
        let ln_ways = ln_binomial(right, k) + ln_binomial(pool - right, dealt - k);
        distribution.push((k as i64, (ln_ways - ln_binomial(pool, dealt)).exp()));
    }
    distribution
}

/// Returns the chance of each total of several independent random numbers.
fn distribution_of_sum(terms: impl Iterator<Item = Distribution>) -> BTreeMap<i64, f64> {
    let mut totals = BTreeMap::from([(0, 1.0)]);
    for term in terms {
        let mut next = BTreeMap::new();
        for (total, total_chance) in totals {
            for (value, chance) in &term {
                *next.entry(total + value).or_insert(0.0) += total_chance * chance;
            }
        }
        totals = next;
    }
    totals
}

/// Adjusts p-values by Holm's method for making several tests at once, keeping their order.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let smallest_first = p_values
        .iter()
        .enumerate()
        .sorted_by(|(_, a), (_, b)| a.total_cmp(b));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut highest = 0.0_f64;
    for (rank, (index, p)) in smallest_first.enumerate() {
        highest = highest.max(p * (p_values.len() - rank) as f64);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value};

    use super::*;

    /// Returns one list of the reference values in `tests/vectors/statistics.json`.
    fn vectors(key: &str) -> Vec<Value> {
        let text = std::fs::read("tests/vectors/statistics.json").unwrap();
        let all: Value = serde_json::from_slice(&text).unwrap();
        from_value(all[key].clone()).unwrap()
    }

    fn number(value: &Value) -> usize {
        value.as_u64().unwrap() as usize
    }

    /// `expected` is a list of numbers, a single number, or null for none.
    #[track_caller]
    fn assert_close(actual: &[f64], expected: &Value) {
        let expected: Vec<f64> = match expected {
            Value::Array(_) => from_value(expected.clone()).unwrap(),
            single => single.as_f64().into_iter().collect(),
        };
        assert_eq!(actual.len(), expected.len(), "{actual:?} {expected:?}");
        for (a, b) in actual.iter().zip(&expected) {
            assert!((a - b).abs() < 1e-9, "{actual:?} {expected:?}");
        }
    }

    #[test]
    fn wilson_matches_the_reference_values() {
        for vector in vectors("intervals") {
            if vector["confidence"] == 0.95 {
                let interval = wilson(number(&vector["successes"]), number(&vector["trials"]));
                assert_close(&interval.unwrap(), &vector["wilson"]);
            }
        }
    }

    #[test]
    fn the_sign_flip_test_with_one_repeat_is_mcnemars() {
        for vector in vectors("mcnemar_exact") {
            let mut differences = vec![-1; number(&vector["only_a_right"])];
            differences.extend(vec![1; number(&vector["only_b_right"])]);
            assert_close(&[sign_flip_test(&differences)], &vector["p_two_sided"]);
        }
    }

    #[test]
    fn paired_runs_with_repeats_match_the_reference_values() {
        for vector in vectors("paired_with_repeats") {
            let old: Vec<i64> = from_value(vector["a_right"].clone()).unwrap();
            let new: Vec<i64> = from_value(vector["b_right"].clone()).unwrap();
            let unit_size = if vector["group"].is_null() { 1 } else { 2 };
            let cases: Vec<i64> = old.iter().zip(new).map(|(old, new)| new - old).collect();
            let units: Vec<i64> = cases
                .chunks(unit_size)
                .map(|unit| unit.iter().sum())
                .collect();
            assert_close(&[sign_flip_test(&units)], &vector["sign_flip_p_two_sided"]);

            let answers = (unit_size * number(&vector["repeats"])) as f64;
            let shares: Vec<f64> = units.iter().map(|unit| *unit as f64 / answers).collect();
            let (mean, interval) = mean_with_interval(&shares);
            assert_close(&[mean], &vector["mean_difference"]);
            assert_close(
                interval.as_ref().map_or(&[], |ends| ends),
                &vector["t_interval_95"],
            );
        }
    }

    #[test]
    fn holm_matches_the_reference_values() {
        for vector in vectors("holm") {
            let p_values: Vec<f64> = from_value(vector["p"].clone()).unwrap();
            assert_close(&holm(&p_values), &vector["adjusted"]);
        }
    }

    #[test]
    fn one_deal_in_twenty_gives_a_run_all_three_wrong_answers() {
        let flipped = [3, 0].map(|right| Score { right, answered: 3 });
        let steady = [3, 3].map(|right| Score { right, answered: 3 });
        assert_close(&[permutation_test(&[flipped, steady])], &0.05.into());
        assert_close(&[permutation_test(&[flipped; 2])], &0.0025.into());
        assert_close(&[permutation_test(&[steady])], &1.0.into());
    }

    fn rounded_wilson(hits: usize, trials: usize) -> Option<[f64; 2]> {
        wilson(hits, trials).map(|ends| ends.map(|end| (end * 1e4).round() / 1e4))
    }

    #[test]
    fn wilson_matches_published_values() {
        assert_eq!(rounded_wilson(10, 10), Some([0.7225, 1.0]));
        assert_eq!(rounded_wilson(0, 3), Some([0.0, 0.5615]));
        assert_eq!(rounded_wilson(81, 263), Some([0.2553, 0.3662]));
        assert_eq!(rounded_wilson(0, 0), None);
    }
}
