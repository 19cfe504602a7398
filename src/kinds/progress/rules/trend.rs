//! Classifies a series of progress scores as rising, flat or regressing.
//!
//! With the usual thresholds, it takes the last six scores, and compares the mean of the later half
//! with that of the earlier half. A gain of 1.5 or more is rising, and a loss of 1.5 or more is
//! regressing. Anything between is flat, and so is a series of fewer than four scores.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use crate::results::statistics::mean;

/// Means such as 17/3 are not exact, and a change of exactly the threshold must still count.
const ROUNDING_TOLERANCE: f64 = 1e-9;

/// The direction in which a series of scores is going.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trend {
    Rising,
    Flat,
    Regressing,
}

/// The numbers that decide a trend.
#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    /// The most scores that each of the two means is taken over. A series must be longer than this
    /// to be anything but flat.
    pub window: usize,
    /// The smallest gain in the mean that counts as rising.
    pub rise: f64,
    /// The smallest loss in the mean that counts as regressing, as a negative number.
    pub fall: f64,
}

/// A trend, with the numbers that it was worked out from.
#[derive(Debug, Serialize)]
pub struct Classification {
    pub trend: Trend,
    pub evidence: Evidence,
}

/// The numbers behind a trend.
#[derive(Debug, Serialize)]
pub struct Evidence {
    /// All the scores, oldest first.
    pub series: Vec<f64>,
    pub window: usize,
    /// The mean of the latest scores, less the mean of those before them. It is 0 if the series is
    /// too short.
    pub delta: f64,
}

impl Thresholds {
    /// The thresholds of the drills and of `check progress`, and the defaults of `check trend`.
    pub const DEFAULT: Self = Self {
        window: 3,
        rise: 1.5,
        fall: -1.5,
    };

    /// Returns the trend of a series of scores, which are given oldest first.
    pub fn classify(self, series: Vec<f64>) -> Classification {
        let delta = self.change_in_mean(&series);
        let trend = match delta {
            Some(delta) if delta >= self.rise - ROUNDING_TOLERANCE => Trend::Rising,
            Some(delta) if delta <= self.fall + ROUNDING_TOLERANCE => Trend::Regressing,
            _ => Trend::Flat,
        };
        Classification {
            trend,
            evidence: Evidence {
                series,
                window: self.window,
                delta: delta.unwrap_or(0.0),
            },
        }
    }

    /// Splits the last two windows of scores in half, and returns the later half's mean less the
    /// earlier half's. Returns `None` if the series is no longer than one window.
    fn change_in_mean(self, series: &[f64]) -> Option<f64> {
        if series.len() <= self.window {
            return None;
        }
        let start = series.len().saturating_sub(self.window.saturating_mul(2));
        let recent = &series[start..];

        // With an odd number of scores, the one in the middle is in neither half.
        let half = recent.len() / 2;
        let earlier = &recent[..half];
        let later = &recent[recent.len() - half..];
        Some(mean(later)? - mean(earlier)?)
    }
}

/// Formats scores as a list such as `4, 6.5, 7`, each rounded to one decimal place.
pub fn format_scores(scores: &[f64]) -> String {
    scores
        .iter()
        .map(|score| (score * 10.0).round() / 10.0)
        .join(", ")
}

impl fmt::Display for Trend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Writes a line such as `rising (+4.00 over 4, 6, 7, 11)`.
impl fmt::Display for Classification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trend = self.trend;
        let Evidence {
            series,
            window,
            delta,
        } = &self.evidence;

        if series.len() <= *window {
            let count = series.len();
            write!(
                f,
                "{trend} (a trend takes more than {window} scores, and there are {count})"
            )
        } else {
            write!(f, "{trend} ({delta:+.2} over {})", format_scores(series))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Trend::{Flat, Regressing, Rising};
    use super::*;

    #[test]
    fn the_reference_examples_hold() {
        for (series, trend, delta) in [
            (&[][..], Flat, 0.0),
            (&[1, 10, 20], Flat, 0.0),
            (&[5, 5, 6, 7], Rising, 1.5),
            (&[8, 8, 20, 6, 7], Regressing, -1.5),
            (&[4, 6, 4, 6, 4, 6], Flat, 0.67),
            (&[1, 1, 9, 9, 9, 9, 9, 9], Flat, 0.0),
        ] {
            let classified =
                Thresholds::DEFAULT.classify(series.iter().copied().map(f64::from).collect());
            assert_eq!(
                (
                    classified.trend,
                    (classified.evidence.delta * 100.0).round() / 100.0
                ),
                (trend, delta),
                "{series:?}"
            );
        }
    }
}
