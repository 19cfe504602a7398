//! Whether a series of scores is rising, flat or regressing. No state is kept between calls.

use std::fmt;

use serde::Serialize;

use crate::results::statistics::mean;

/// Means such as 17/3 are not exact, and a change of exactly the threshold must still count.
const SLACK: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trend {
    Rising,
    Flat,
    Regressing,
}

#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    /// How many scores each of the two means is taken over.
    pub window: usize,
    pub rise: f64,
    /// Below zero.
    pub fall: f64,
}

#[derive(Debug, Serialize)]
pub struct Classified {
    pub trend: Trend,
    pub evidence: Evidence,
}

#[derive(Debug, Serialize)]
pub struct Evidence {
    pub series: Vec<f64>,
    pub window: usize,
    /// The mean of the latest scores, less the mean of those before them.
    pub delta: f64,
}

impl Thresholds {
    pub const USUAL: Self = Self {
        window: 3,
        rise: 1.5,
        fall: -1.5,
    };

    pub fn classify(self, series: Vec<f64>) -> Classified {
        let recent = &series[series.len().saturating_sub(self.window.saturating_mul(2))..];
        let half = if series.len() > self.window {
            recent.len() / 2
        } else {
            0
        };
        let means = mean(&recent[recent.len() - half..]).zip(mean(&recent[..half]));
        let delta = means.map(|(late, early)| late - early);
        let trend = match delta {
            Some(delta) if delta >= self.rise - SLACK => Trend::Rising,
            Some(delta) if delta <= self.fall + SLACK => Trend::Regressing,
            _ => Trend::Flat,
        };
        Classified {
            trend,
            evidence: Evidence {
                series,
                window: self.window,
                delta: delta.unwrap_or(0.0),
            },
        }
    }
}

/// Scores in a row, to one decimal place.
pub fn in_a_row(scores: &[f64]) -> String {
    scores
        .iter()
        .map(|score| ((score * 10.0).round() / 10.0).to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

impl fmt::Display for Trend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Classified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.evidence {
            Evidence { series, window, .. } if series.len() <= *window => {
                write!(
                    f,
                    "{} (a trend takes more than {window} scores, and there are {})",
                    self.trend,
                    series.len()
                )
            }
            Evidence { series, delta, .. } => {
                write!(f, "{} ({delta:+.2} over {})", self.trend, in_a_row(series))
            }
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
            let found = Thresholds::USUAL.classify(series.iter().copied().map(f64::from).collect());
            assert_eq!(
                (found.trend, (found.evidence.delta * 100.0).round() / 100.0),
                (trend, delta),
                "{series:?}"
            );
        }
    }
}
