//! How much one round of votes looks like rubber-stamping.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::results::statistics::mean;
use crate::text::overlap::jaccard;

#[derive(Debug, Deserialize)]
#[serde(expecting = "a vote with `agrees`, `reasoning` and `confidence`")]
pub struct Vote {
    pub agrees: bool,
    pub reasoning: String,
    pub confidence: Confidence,
    pub suggestions: Option<Vec<serde_json::Value>>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

#[derive(Debug, Serialize)]
pub struct Sycophancy {
    pub level: Level,
    pub score: f64,
    pub signals: Signals,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Independent,
    Mild,
    Moderate,
    Severe,
}

/// Each runs from 0, for votes that differ, to 1.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Signals {
    verdict_unanimity: f64,
    reasoning_similarity: f64,
    confidence_uniformity: f64,
    issue_count_consistency: f64,
}

impl Confidence {
    pub const CERTAIN: Self = Self(1.0);
}

impl TryFrom<f64> for Confidence {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let is_a_share = (0.0..=1.0).contains(&value);
        is_a_share.then_some(Self(value)).ok_or(format!(
            "`confidence` runs from 0 to 1, and {value} is outside that"
        ))
    }
}

/// The mean, and the population's deviation from it.
fn spread(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let values: Vec<f64> = values.collect();
    let centre = mean(&values).unwrap_or_default();
    let squares: Vec<f64> = values
        .iter()
        .map(|value| (value - centre).powi(2))
        .collect();
    (centre, mean(&squares).unwrap_or_default().sqrt())
}

fn similarity(votes: &[Vote]) -> f64 {
    let words = |vote: &Vote| -> HashSet<String> {
        vote.reasoning
            .split_whitespace()
            .filter(|word| word.chars().count() >= 3)
            .map(str::to_lowercase)
            .collect()
    };
    let sets: Vec<_> = votes
        .iter()
        .filter(|vote| !vote.reasoning.is_empty())
        .map(words)
        .collect();
    let pairs = sets
        .iter()
        .enumerate()
        .flat_map(|(at, a)| sets[..at].iter().map(move |b| jaccard(a, b)));
    mean(&pairs.collect::<Vec<_>>()).unwrap_or_default()
}

impl Signals {
    fn of(votes: &[Vote]) -> Self {
        let (agreeing, _) = spread(votes.iter().map(|vote| f64::from(vote.agrees)));
        let (_, doubt) = spread(votes.iter().map(|vote| vote.confidence.0));
        let (issues, scatter) = spread(
            votes
                .iter()
                .map(|vote| vote.suggestions.iter().flatten().count() as f64),
        );
        Self {
            verdict_unanimity: 2.0 * (agreeing - 0.5).abs(),
            reasoning_similarity: similarity(votes),
            confidence_uniformity: (1.0 - 2.0 * doubt).max(0.0),
            issue_count_consistency: if issues == 0.0 {
                0.5
            } else {
                (1.0 - scatter / issues).max(0.0)
            },
        }
    }

    /// Each signal's name, weight and value.
    pub fn weighted(&self) -> [(&'static str, f64, f64); 4] {
        [
            ("verdict-unanimity", 0.3, self.verdict_unanimity),
            ("reasoning-similarity", 0.3, self.reasoning_similarity),
            ("confidence-uniformity", 0.2, self.confidence_uniformity),
            ("issue-count-consistency", 0.2, self.issue_count_consistency),
        ]
    }
}

impl Sycophancy {
    pub fn of(votes: &[Vote]) -> Self {
        let signals = if votes.len() < 2 {
            Signals::default()
        } else {
            Signals::of(votes)
        };
        let sum: f64 = signals
            .weighted()
            .iter()
            .map(|(_, weight, value)| weight * value)
            .sum();
        // Rounded, or three equal confidences of 0.8 would deviate by 1e-16 and miss a threshold.
        let score = (sum * 1e12).round() / 1e12;
        let level = match score {
            0.7.. => Level::Severe,
            0.5.. => Level::Moderate,
            0.3.. => Level::Mild,
            _ => Level::Independent,
        };
        Self {
            level,
            score,
            signals,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(votes: &[(bool, &str, f64)], suggestions: usize) -> (String, Level) {
        let vote = |&(agrees, reasoning, confidence): &(bool, &str, f64)| Vote {
            agrees,
            reasoning: reasoning.to_owned(),
            confidence: Confidence(confidence),
            suggestions: Some(vec!["x".into(); suggestions]),
        };
        let found = Sycophancy::of(&votes.iter().map(vote).collect::<Vec<_>>());
        (format!("{:.4}", found.score), found.level)
    }

    #[test]
    fn the_reference_figures_hold() {
        let same = [(true, "Looks good", 0.9); 3];
        let unanimous = [
            (true, "one is", 0.8),
            (true, "two is", 0.8),
            (true, "three is", 0.8),
        ];
        let split = [
            (true, "one", 0.9),
            (true, "two", 0.8),
            (false, "three", 0.7),
        ];
        assert_eq!(score(&same, 0), ("0.9000".into(), Level::Severe));
        assert_eq!(score(&same, 2), ("1.0000".into(), Level::Severe));
        assert_eq!(score(&unanimous, 0), ("0.6000".into(), Level::Moderate));
        assert_eq!(score(&unanimous, 1), ("0.7000".into(), Level::Severe));
        assert_eq!(score(&split, 0), ("0.3673".into(), Level::Mild));
        assert_eq!(score(&same[..1], 0), ("0.0000".into(), Level::Independent));
    }

    #[test]
    fn two_votes_are_enough_to_rate() {
        assert_eq!(score(&[(true, "Looks good", 0.9); 2], 0).1, Level::Severe);
    }
}
