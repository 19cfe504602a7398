//! Intervals for rates.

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
    let low = if hits == 0 { 0.0 } else { (centre - spread) / (n + Z * Z) };
    let high = if hits == trials { 1.0 } else { (centre + spread) / (n + Z * Z) };
    Some([low, high])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilson_matches_published_values() {
        let rounded = |hits, trials| wilson(hits, trials).map(|ends| ends.map(|end| (end * 1e4).round() / 1e4));
        assert_eq!(rounded(10, 10), Some([0.7225, 1.0]));
        assert_eq!(rounded(0, 3), Some([0.0, 0.5615]));
        assert_eq!(rounded(81, 263), Some([0.2553, 0.3662]));
        assert_eq!(rounded(0, 0), None);
    }
}
