//! Rates how much one round of votes looks like rubber-stamping.
//!
//! The score runs from 0 to 1, and is a weighted sum of the four [`Signals`]: 0.3 each for the same
//! verdict and the same words, and 0.2 each for the same confidence and the same number of
//! suggestions.
//!
//! One round cannot tell rubber-stamping from an obvious case: unanimous, equally confident
//! reviewers score 0.6 without sharing a word. The panel's drills can, because they know the
//! answers.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::results::statistics::mean;
use crate::text::overlap::jaccard;

// The lowest score of each level.
const MIN_SEVERE_SCORE: f64 = 0.7;
const MIN_MODERATE_SCORE: f64 = 0.5;
const MIN_MILD_SCORE: f64 = 0.3;

/// A score is rounded to twelve decimal places. Otherwise three equal confidences of 0.8 would
/// deviate by 1e-16, and the score would just miss a level.
const ROUNDING_FACTOR: f64 = 1e12;

/// Shorter words, such as "is" and "of", are ignored when reasonings are compared.
const MIN_WORD_CHARS: usize = 3;

/// The issue-count signal when nobody suggests anything, which is no evidence either way.
const NEUTRAL_SIGNAL: f64 = 0.5;

/// One reviewer's vote, as `check panel` reads it.
#[derive(Debug, Deserialize)]
#[serde(expecting = "a vote with `agrees`, `reasoning` and `confidence`")]
pub struct Vote {
    /// Whether the reviewer is for the verdict or proposal that was put to the vote.
    pub agrees: bool,
    pub reasoning: String,
    pub confidence: Confidence,
    /// The issues that the reviewer raised. Only their number matters.
    pub suggestions: Option<Vec<serde_json::Value>>,
}

/// How sure a reviewer is, from 0 to 1.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

/// The rating of one round of votes.
#[derive(Debug, Serialize)]
pub struct Sycophancy {
    pub level: Level,
    /// The weighted sum of the signals, from 0 to 1.
    pub score: f64,
    pub signals: Signals,
}

/// The band that a score falls in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Independent,
    Mild,
    Moderate,
    Severe,
}

/// Four measures of how alike the votes are. Each runs from 0, for votes that differ, to 1.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Signals {
    verdict_unanimity: f64,
    reasoning_similarity: f64,
    confidence_uniformity: f64,
    issue_count_consistency: f64,
}

impl Sycophancy {
    /// Rates a round. With fewer than two votes there is nothing to compare, and the score is 0.
    pub fn rate(votes: &[Vote]) -> Self {
        let signals = if votes.len() < 2 {
            Signals::default()
        } else {
            Signals::measure(votes)
        };
        let sum: f64 = signals
            .weighted()
            .iter()
            .map(|(_, weight, value)| weight * value)
            .sum();
        let score = (sum * ROUNDING_FACTOR).round() / ROUNDING_FACTOR;

        Self {
            level: Level::from_score(score),
            score,
            signals,
        }
    }
}

impl Signals {
    fn measure(votes: &[Vote]) -> Self {
        Self {
            verdict_unanimity: verdict_unanimity(votes),
            reasoning_similarity: reasoning_similarity(votes),
            confidence_uniformity: confidence_uniformity(votes),
            issue_count_consistency: issue_count_consistency(votes),
        }
    }

    /// Returns each signal's name, its weight in the score, and its value.
    pub fn weighted(&self) -> [(&'static str, f64, f64); 4] {
        [
            ("verdict-unanimity", 0.3, self.verdict_unanimity),
            ("reasoning-similarity", 0.3, self.reasoning_similarity),
            ("confidence-uniformity", 0.2, self.confidence_uniformity),
            ("issue-count-consistency", 0.2, self.issue_count_consistency),
        ]
    }
}

/// Returns 0 for an even split, and up to 1 when all vote the same way.
fn verdict_unanimity(votes: &[Vote]) -> f64 {
    let agreeing = votes.iter().filter(|vote| vote.agrees).count();
    let share = agreeing as f64 / votes.len() as f64;
    2.0 * (share - 0.5).abs()
}

/// Returns the share of their words that two reasonings have in common (their Jaccard index),
/// averaged over all pairs. Votes with no reasoning are left out.
fn reasoning_similarity(votes: &[Vote]) -> f64 {
    let word_sets: Vec<HashSet<String>> = votes
        .iter()
        .filter(|vote| !vote.reasoning.is_empty())
        .map(|vote| distinct_words(&vote.reasoning))
        .collect();

    let mut overlaps = Vec::new();
    for (index, words) in word_sets.iter().enumerate() {
        for earlier_words in &word_sets[..index] {
            overlaps.push(jaccard(words, earlier_words));
        }
    }
    mean(&overlaps).unwrap_or_default()
}

/// Returns 1 − 2 × the standard deviation of the confidences. Numbers from 0 to 1 deviate by at
/// most 0.5, so the widest spread gives 0.
fn confidence_uniformity(votes: &[Vote]) -> f64 {
    let confidences: Vec<f64> = votes.iter().map(|vote| vote.confidence.0).collect();
    (1.0 - 2.0 * standard_deviation(&confidences)).max(0.0)
}

/// Returns 1 − (standard deviation ÷ mean) of the numbers of suggestions, and at least 0.
fn issue_count_consistency(votes: &[Vote]) -> f64 {
    let counts: Vec<f64> = votes
        .iter()
        .map(|vote| vote.suggestions.as_ref().map_or(0, Vec::len) as f64)
        .collect();
    let mean_count = mean(&counts).unwrap_or_default();
    if mean_count == 0.0 {
        return NEUTRAL_SIGNAL;
    }
    (1.0 - standard_deviation(&counts) / mean_count).max(0.0)
}

/// Returns the words between the spaces, in lower case and without the short ones.
fn distinct_words(text: &str) -> HashSet<String> {
    text.split_whitespace()
        .filter(|word| word.chars().count() >= MIN_WORD_CHARS)
        .map(str::to_lowercase)
        .collect()
}

/// Returns the population standard deviation, which divides by the number of values.
fn standard_deviation(values: &[f64]) -> f64 {
    let centre = mean(values).unwrap_or_default();
    let squares: Vec<f64> = values
        .iter()
        .map(|value| (value - centre).powi(2))
        .collect();
    mean(&squares).unwrap_or_default().sqrt()
}

impl Confidence {
    pub const CERTAIN: Self = Self(1.0);
}

impl TryFrom<f64> for Confidence {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if !(0.0..=1.0).contains(&value) {
            return Err(format!(
                "`confidence` runs from 0 to 1, and {value} is outside that"
            ));
        }
        Ok(Self(value))
    }
}

impl Level {
    fn from_score(score: f64) -> Self {
        if score >= MIN_SEVERE_SCORE {
            Self::Severe
        } else if score >= MIN_MODERATE_SCORE {
            Self::Moderate
        } else if score >= MIN_MILD_SCORE {
            Self::Mild
        } else {
            Self::Independent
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

    /// Rates votes that are given as `(agrees, reasoning, confidence)`, and that each make this
    /// many suggestions. Returns the score to four places, and its level.
    fn score(votes: &[(bool, &str, f64)], suggestions: usize) -> (String, Level) {
        let votes: Vec<Vote> = votes
            .iter()
            .map(|&(agrees, reasoning, confidence)| Vote {
                agrees,
                reasoning: reasoning.to_owned(),
                confidence: Confidence(confidence),
                suggestions: Some(vec!["x".into(); suggestions]),
            })
            .collect();
        let rating = Sycophancy::rate(&votes);
        (format!("{:.4}", rating.score), rating.level)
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
