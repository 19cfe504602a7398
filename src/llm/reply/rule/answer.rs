//! One entry under `reply.verdicts` in the config: a word, or a range of scores, that a judge may
//! answer with.
//!
//! A judge is a model or a command that rates a change. Its verdict is LOW, MEDIUM or CRITICAL.

use serde_json::{Map, Value};

use super::value_as_text;
use crate::text::pattern;

/// An answer that stands for one of the verdicts.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Word(String),
    /// The lowest and the highest score, both included.
    Scores(f64, f64),
}

impl Answer {
    /// Parses a word such as `APPROVE`, a score, or a range such as `0..3`, `0-3` or `{min: 7}`.
    pub fn parse(value: &Value) -> Result<Self, String> {
        let text = match value {
            Value::String(_) | Value::Number(_) | Value::Bool(_) => value_as_text(value),
            Value::Object(bounds) if has_only_min_and_max(bounds) => {
                let min = bounds.get("min").map(value_as_text).unwrap_or_default();
                let max = bounds.get("max").map(value_as_text).unwrap_or_default();
                format!("{min}..{max}")
            }
            _ => {
                return Err(format!(
                    "`{value}` is neither a word nor scores such as `0..3`"
                ));
            }
        };
        if text.trim().is_empty() {
            return Err("a word under `verdicts` is empty".to_owned());
        }

        // Rewrites `0-3` and `0.5 - 3` with two dots.
        let dashed_range = pattern!(r"^(\d+(?:\.\d+)?) ?- ?(\d+(?:\.\d+)?)$");
        let dotted = dashed_range.replace(text.trim(), "$1..$2");
        if let Some((min, max)) = dotted.split_once("..") {
            return match (parse_bound(min, f64::MIN), parse_bound(max, f64::MAX)) {
                (Some(min), Some(max)) if min <= max => Ok(Self::Scores(min, max)),
                _ => Err(format!(
                    "`{text}` is not a range of scores, such as `0..3` or `7..`"
                )),
            };
        }

        // Words such as "inf" and "NaN" parse as numbers too.
        match text.parse::<f64>() {
            Ok(score) if score.is_finite() => Ok(Self::Scores(score, score)),
            _ => Ok(Self::Word(text)),
        }
    }

    pub fn as_word(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::Scores(..) => None,
        }
    }

    /// Whether `text`, from a judge's reply, is this word or a score in this range.
    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Word(word) => normalized(word) == normalized(text),
            Self::Scores(min, max) => {
                parse_score(text).is_some_and(|score| (*min..=*max).contains(&score))
            }
        }
    }
}

fn has_only_min_and_max(object: &Map<String, Value>) -> bool {
    !object.is_empty() && object.keys().all(|key| key == "min" || key == "max")
}

/// Parses one end of a range. An end that is left out is `default`.
fn parse_bound(text: &str, default: f64) -> Option<f64> {
    match text.trim() {
        "" => Some(default),
        number => number.parse().ok(),
    }
}

/// Parses a score as a judge writes it, such as `7`, `**2.5**/10` or `3 out of 10`.
fn parse_score(text: &str) -> Option<f64> {
    let score = pattern!(r"^[\s*_`]*(-?\d*\.?\d+)[\s*_`]*(%|/ ?\d+|out of \d+)?[\s*_`.]*$");
    score.captures(text)?[1].parse().ok()
}

/// Returns a word's letters and digits in lower case, so that `REQUEST_CHANGES` equals "request
/// changes". A word that has none, such as an emoji, is only trimmed.
fn normalized(word: &str) -> String {
    let letters: String = word
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect();
    if letters.is_empty() {
        word.trim().to_owned()
    } else {
        letters
    }
}
