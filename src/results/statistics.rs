//! Intervals for rates, and exact tests for two runs over the same cases.

use std::collections::BTreeMap;

use statrs::distribution::{Beta, ContinuousCDF, StudentsT};
use statrs::function::factorial::ln_binomial;

/// The normal quantile for 95% confidence.
const Z: f64 = 1.959_963_984_54;

/// The 95% Wilson interval for `hits` of `trials`; `None` without trials.
pub fn wilson(hits: usize, trials: usize) -> Option<[f64; 2]> {
    if trials == 0 {
        return None;
    }
    let (k, n) = (hits as f64, trials as f64);
    let centre = k + Z * Z / 2.0;
    let spread = Z * (k * (n - k) / n + Z * Z / 4.0).sqrt();
    let low = if hits == 0 {
        0.0
    } else {
        (centre - spread) / (n + Z * Z)
    };
    let high = if hits == trials {
        1.0
    } else {
        (centre + spread) / (n + Z * Z)
    };
    Some([low, high])
}

/// The exact 95% interval, which holds the true rate at least that often whatever the rate is.
pub fn clopper_pearson(hits: usize, trials: usize) -> Option<[f64; 2]> {
    let (k, n) = (hits as f64, trials as f64);
    let quantile = |a, b, p| Beta::new(a, b).ok().map(|beta| beta.inverse_cdf(p));
    (trials > 0).then(|| {
        [
            quantile(k, n - k + 1.0, 0.025).unwrap_or(0.0),
            quantile(k + 1.0, n - k, 0.975).unwrap_or(1.0),
        ]
    })
}

/// The distribution of a sum of independent whole numbers, each given as values with their chances.
fn sum_of(terms: impl Iterator<Item = Vec<(i64, f64)>>) -> BTreeMap<i64, f64> {
    terms.fold(BTreeMap::from([(0, 1.0)]), |totals, term| {
        let mut next = BTreeMap::new();
        for (total, chance) in totals {
            term.iter().for_each(|(value, share)| {
                *next.entry(total + value).or_insert(0.0) += chance * share
            });
        }
        next
    })
}

/// The two-sided p of the exact sign-flip test, from each unit's change in right answers.
/// With one repeat this is the exact McNemar test.
pub fn sign_flip(differences: &[i64]) -> f64 {
    let observed = differences.iter().sum::<i64>().abs();
    let totals = sum_of(
        differences
            .iter()
            .filter(|d| **d != 0)
            .map(|d| vec![(*d, 0.5), (-d, 0.5)]),
    );
    totals
        .iter()
        .filter(|(total, _)| total.abs() >= observed)
        .map(|(_, chance)| chance)
        .sum::<f64>()
        .min(1.0)
}

/// The chance that the second run gets this few right, if each case's answers had been dealt to
/// the two runs at random. Each case gives `(right, asked)` for the first run and the second.
///
/// This asks only whether the judge changed on these cases, not whether it is worse in general.
pub fn reshuffle(cases: &[[(usize, usize); 2]]) -> f64 {
    let deals = cases.iter().map(|[old, new]| {
        let (right, asked, dealt) = ((old.0 + new.0) as u64, (old.1 + new.1) as u64, new.1 as u64);
        let chance = |k| {
            (ln_binomial(right, k) + ln_binomial(asked - right, dealt - k)
                - ln_binomial(asked, dealt))
            .exp()
        };
        (0..=dealt).map(|k| (k as i64, chance(k))).collect()
    });
    let observed: usize = cases.iter().map(|[_, new]| new.0).sum();
    sum_of(deals)
        .range(..=observed as i64)
        .map(|(_, chance)| chance)
        .sum::<f64>()
        .min(1.0)
}

/// Holm's correction for testing several things at once.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|a, b| p_values[*a].total_cmp(&p_values[*b]));
    let (mut adjusted, mut highest) = (vec![0.0; order.len()], 0.0_f64);
    for (rank, index) in order.into_iter().enumerate() {
        highest = highest.max(p_values[index] * (p_values.len() - rank) as f64);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}

/// The mean, and its 95% t interval unless the values are all the same.
pub fn mean_with_interval(values: &[f64]) -> (f64, Option<[f64; 2]>) {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n.max(1.0);
    let error = (values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / (n - 1.0)
        / n)
        .sqrt();
    let t = StudentsT::new(0.0, 1.0, n - 1.0)
        .ok()
        .filter(|_| error > 1e-12)
        .map(|t| t.inverse_cdf(0.975));
    (mean, t.map(|t| [mean - t * error, mean + t * error]))
}

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value};

    use super::*;

    fn vectors(key: &str) -> Vec<Value> {
        let all: Value =
            serde_json::from_slice(&std::fs::read("tests/vectors/statistics.json").unwrap())
                .unwrap();
        from_value(all[key].clone()).unwrap()
    }

    #[track_caller]
    fn assert_close(ours: &[f64], theirs: &Value) {
        let theirs: Vec<f64> =
            from_value(theirs.clone()).unwrap_or_else(|_| Vec::from_iter(theirs.as_f64()));
        assert!(
            ours.len() == theirs.len()
                && ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 1e-9),
            "{ours:?} {theirs:?}"
        );
    }

    #[test]
    fn the_reference_values_are_reproduced() {
        let number = |value: &Value| value.as_u64().unwrap() as usize;
        for vector in vectors("intervals")
            .iter()
            .filter(|vector| vector["confidence"] == 0.95)
        {
            assert_close(
                &wilson(number(&vector["successes"]), number(&vector["trials"])).unwrap(),
                &vector["wilson"],
            );
        }
        for vector in vectors("mcnemar_exact") {
            let differences = [
                vec![-1; number(&vector["only_a_right"])],
                vec![1; number(&vector["only_b_right"])],
            ];
            assert_close(&[sign_flip(&differences.concat())], &vector["p_two_sided"]);
        }
        for vector in vectors("paired_with_repeats") {
            let [old, new] = ["a_right", "b_right"]
                .map(|key| from_value::<Vec<i64>>(vector[key].clone()).unwrap());
            let size = if vector["group"].is_null() { 1 } else { 2 };
            let cases: Vec<i64> = old.iter().zip(new).map(|(old, new)| new - old).collect();
            let units: Vec<i64> = cases.chunks(size).map(|unit| unit.iter().sum()).collect();
            assert_close(&[sign_flip(&units)], &vector["sign_flip_p_two_sided"]);
            let shares: Vec<f64> = units
                .iter()
                .map(|d| *d as f64 / (size * number(&vector["repeats"])) as f64)
                .collect();
            let (mean, interval) = mean_with_interval(&shares);
            assert_close(&[mean], &vector["mean_difference"]);
            assert_close(
                interval.as_ref().map_or(&[], |ends| ends),
                &vector["t_interval_95"],
            );
        }
        for vector in vectors("holm") {
            assert_close(
                &holm(&from_value::<Vec<f64>>(vector["p"].clone()).unwrap()),
                &vector["adjusted"],
            );
        }
    }

    #[test]
    fn one_deal_in_twenty_gives_a_run_all_three_wrong_answers() {
        let (flipped, steady) = ([(3, 3), (0, 3)], [(3, 3), (3, 3)]);
        assert_close(
            &[
                reshuffle(&[flipped, steady]),
                reshuffle(&[flipped; 2]),
                reshuffle(&[steady]),
            ],
            &vec![0.05, 0.0025, 1.0].into(),
        );
    }

    #[test]
    fn wilson_matches_published_values() {
        let rounded = |hits, trials| {
            wilson(hits, trials).map(|ends| ends.map(|end| (end * 1e4).round() / 1e4))
        };
        assert_eq!(rounded(10, 10), Some([0.7225, 1.0]));
        assert_eq!(rounded(0, 3), Some([0.0, 0.5615]));
        assert_eq!(rounded(81, 263), Some([0.2553, 0.3662]));
        assert_eq!(rounded(0, 0), None);
    }
}
