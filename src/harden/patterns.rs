//! Ranks the edge cases ("patterns") that a prompt can suggest to a generator, by how often they
//! have led to a kill.
//!
//! A generator is a model or a command that writes tests. A kill is a test that fails on a mutant,
//! which is a small planted bug. An operator is the sort of edit that made the mutant.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::results::hardening::Fate;

/// How many patterns a prompt suggests.
const SUGGESTED_COUNT: usize = 3;
/// A pattern with less confidence is never suggested.
const MIN_CONFIDENCE: f64 = 0.5;
/// A pattern that has been used, with a lower success rate than this, is suggested with a warning.
const POOR_SUCCESS_RATE: f64 = 0.5;

/// The tag of every pattern that was learned from a kill in this project.
const LEARNED_TAG: &str = "killed-here";
const LEARNED_CONFIDENCE: f64 = 0.9;
/// Past this many learned patterns, the oldest is forgotten.
const MAX_LEARNED: usize = 50;

// The weights of the three parts of a pattern's score.
const SUCCESS_WEIGHT: f64 = 0.5;
const CONFIDENCE_WEIGHT: f64 = 0.3;
const USAGE_WEIGHT: f64 = 0.02;

/// An edge case that a test could try, such as the exact boundary of a comparison. It is also
/// stored in the cache.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// A short name. It is unique among the built-in patterns.
    tag: String,
    description: String,
    /// How promising it is before any use, from 0 to 1.
    confidence: f64,
    /// The mutation operators that it suits. Without any, it suits all.
    #[serde(default)]
    operators: Vec<String>,
    /// The number of mutants that it was suggested for.
    #[serde(default)]
    uses: usize,
    /// How many of those mutants were killed.
    #[serde(default)]
    kills: usize,
}

impl Pattern {
    fn is_learned(&self) -> bool {
        self.tag == LEARNED_TAG
    }

    fn suits(&self, operator: &str) -> bool {
        self.operators.is_empty() || self.operators.iter().any(|suited| suited == operator)
    }

    fn success_rate(&self) -> f64 {
        self.kills as f64 / self.uses.max(1) as f64
    }

    /// Returns the number by which patterns are ranked. Higher is better.
    fn score(&self) -> f64 {
        SUCCESS_WEIGHT * self.success_rate()
            + CONFIDENCE_WEIGHT * self.confidence
            + USAGE_WEIGHT * (self.uses as f64 + 1.0).ln()
    }
}

/// All known patterns: the built-in ones, and then the learned ones from the oldest to the newest.
#[derive(Debug)]
pub struct Patterns {
    pub all: Vec<Pattern>,
}

impl Patterns {
    /// Combines the built-in patterns with those that an earlier run saved.
    ///
    /// A built-in pattern takes only its counts from the saved one, and a saved one that is no
    /// longer built in is dropped.
    pub fn new(built_in: Vec<Pattern>, saved: &[Pattern]) -> Self {
        let mut all = built_in;
        for earlier in saved {
            if earlier.is_learned() {
                all.push(earlier.clone());
            } else if let Some(pattern) = all.iter_mut().find(|known| known.tag == earlier.tag) {
                pattern.uses = earlier.uses;
                pattern.kills = earlier.kills;
            }
        }
        Self { all }
    }

    /// Returns the patterns to suggest for a mutant of this operator, the best first. Of equals,
    /// the earlier one wins.
    pub fn best_for(&self, operator: &str) -> Vec<Pattern> {
        self.all
            .iter()
            .filter(|pattern| pattern.suits(operator) && pattern.confidence >= MIN_CONFIDENCE)
            .sorted_by(|a, b| b.score().total_cmp(&a.score()))
            .take(SUGGESTED_COUNT)
            .cloned()
            .collect()
    }

    /// Counts a use of each pattern that was suggested for a mutant, and also a kill if that was
    /// the mutant's fate.
    pub fn record(&mut self, suggested: &[Pattern], fate: Fate) {
        for pattern in &mut self.all {
            // Learned patterns all have the same tag, so they are told apart by their descriptions.
            let was_suggested = suggested
                .iter()
                .any(|other| other.description == pattern.description);
            if !was_suggested {
                continue;
            }
            pattern.uses += 1;
            if fate == Fate::Killed {
                pattern.kills += 1;
            }
        }
    }

    /// Adds a pattern that describes what killed a mutant of this operator. It replaces one with
    /// the same description, and drops the oldest learned one if there are too many.
    pub fn learn(&mut self, operator: &str, description: String) {
        self.all.retain(|known| known.description != description);

        let learned_count = self.all.iter().filter(|known| known.is_learned()).count();
        if learned_count >= MAX_LEARNED
            && let Some(oldest) = self.all.iter().position(Pattern::is_learned)
        {
            self.all.remove(oldest);
        }

        self.all.push(Pattern {
            tag: LEARNED_TAG.to_owned(),
            description,
            confidence: LEARNED_CONFIDENCE,
            operators: vec![operator.to_owned()],
            uses: 1,
            kills: 1,
        });
    }
}

/// Returns the numbered list of edge cases that opens a prompt.
pub fn prompt_preface(patterns: &[Pattern]) -> String {
    let mut text = String::from("Edge cases to consider:\n");
    for (index, pattern) in patterns.iter().enumerate() {
        text += &format!("{}. [{}] {}", index + 1, pattern.tag, pattern.description);
        if pattern.uses > 0 && pattern.success_rate() < POOR_SUCCESS_RATE {
            text += " By itself this has mostly not been enough here.";
        }
        text.push('\n');
    }
    text + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(tag: &str, confidence: f64) -> Pattern {
        Pattern {
            tag: tag.to_owned(),
            description: tag.to_uppercase(),
            confidence,
            operators: Vec::new(),
            uses: 0,
            kills: 0,
        }
    }

    fn built_in() -> Vec<Pattern> {
        vec![
            pattern("a", 0.6),
            pattern("b", 0.6),
            pattern("c", 0.8),
            pattern("d", 0.5),
            pattern("e", 0.4),
        ]
    }

    /// Returns the tags of the patterns that would be suggested, in order.
    fn best_tags(patterns: &Patterns, operator: &str) -> String {
        let best = patterns.best_for(operator);
        best.iter().map(|pattern| &pattern.tag).join(" ")
    }

    #[test]
    fn kills_outrank_confidence_and_are_remembered() {
        let mut patterns = Patterns::new(built_in(), &[]);
        assert_eq!(best_tags(&patterns, "x"), "c a b");

        patterns.record(&built_in()[3..], Fate::Killed);
        patterns.learn("x", "at 18".to_owned());
        let next_run = Patterns::new(built_in(), &patterns.all);
        assert_eq!(best_tags(&next_run, "x"), "killed-here d c");
        assert_eq!(best_tags(&next_run, "y"), "d c a");
        assert_eq!(format!("{:.6}", next_run.all[3].score()), "0.663863");
    }

    #[test]
    fn only_the_latest_learned_patterns_are_kept() {
        let mut patterns = Patterns::new(Vec::new(), &[]);
        for number in 0..60 {
            patterns.learn("x", number.to_string());
        }
        assert_eq!(patterns.all.len(), MAX_LEARNED);
        assert_eq!(patterns.all[0].description, "10");
    }
}
