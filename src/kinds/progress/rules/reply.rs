//! Reads the scores in a progress scorer's reply, which may take any of these forms:
//!
//! ```text
//! 12
//! Score: 12
//! {"score": 12}
//! {"scores": [{"checkpoint": 2, "score": 12}]}
//! {"checkpoints": [2, 3], "scores": [12, 13.5]}
//! ```
//!
//! A score is a whole number from 1 to 20, except in the last form, which holds means. Any other
//! value is dropped, and never rounded or clamped.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use crate::llm::reply::without_reasoning;
use crate::text::pattern;

const SCALE: RangeInclusive<f64> = 1.0..=20.0;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The scores in one reply.
#[derive(Debug, PartialEq)]
pub enum Answer {
    /// One score, for the last step that the scorer was shown.
    Single(f64),
    /// The valid scores, each under the number of its checkpoint.
    ByCheckpoint(BTreeMap<u64, f64>),
    Unreadable,
}

impl Answer {
    /// Reads a reply, leaving out any reasoning in `<think>` tags. If it has JSON objects in code
    /// fences, only the last one is read.
    pub fn parse(reply: &str) -> Self {
        let text = without_reasoning(reply.trim_start_matches(BYTE_ORDER_MARK));
        let json = last_fenced_object(&text).unwrap_or(&text);
        match serde_json::from_str(json) {
            Ok(Value::Object(object)) => Self::from_object(&object),
            Ok(value) => Self::from_single_value(&value),
            Err(_) => Self::from_score_lines(&text),
        }
    }

    /// Returns the score for a checkpoint, which is the number of a step. A single score is taken
    /// to be for any checkpoint.
    pub fn score_at(&self, checkpoint: usize) -> Option<f64> {
        match self {
            Self::Single(score) => Some(*score),
            Self::ByCheckpoint(scores) => scores.get(&(checkpoint as u64)).copied(),
            Self::Unreadable => None,
        }
    }

    /// Reads a JSON value as one score. Anything but a whole number on the scale is unreadable.
    fn from_single_value(value: &Value) -> Self {
        match as_score(value) {
            Some(score) => Self::Single(score),
            None => Self::Unreadable,
        }
    }

    /// Reads a JSON object in any of the three forms at the top of this file.
    fn from_object(object: &Map<String, Value>) -> Self {
        match (object.get("checkpoints"), object.get("scores")) {
            (None, Some(Value::Array(entries))) if object.len() == 1 => Self::from_entries(entries),
            (Some(Value::Array(checkpoints)), Some(Value::Array(means)))
                if checkpoints.len() == means.len() =>
            {
                Self::from_means(checkpoints, means)
            }
            (_, Some(_)) => Self::Unreadable,
            (_, None) => match object.get("score") {
                Some(value) => Self::from_single_value(value),
                None => Self::Unreadable,
            },
        }
    }

    /// Reads a list such as `[{"checkpoint": 2, "score": 12}]`. The first valid entry for each
    /// checkpoint counts.
    fn from_entries(entries: &[Value]) -> Self {
        let mut scores = BTreeMap::new();
        for entry in entries {
            let has_two_keys = entry.as_object().is_some_and(|keys| keys.len() == 2);
            if has_two_keys
                && let Some(checkpoint) = as_whole_number(&entry["checkpoint"])
                && let Some(score) = as_score(&entry["score"])
            {
                scores.entry(checkpoint as u64).or_insert(score);
            }
        }
        Self::ByCheckpoint(scores)
    }

    /// Reads the two lists that `check progress --json` prints. Its scores are means of repeats, so
    /// they need not be whole.
    fn from_means(checkpoints: &[Value], means: &[Value]) -> Self {
        let mut scores = BTreeMap::new();
        for (checkpoint, mean) in checkpoints.iter().zip(means) {
            if let Some(checkpoint) = checkpoint.as_u64()
                && let Some(mean) = mean.as_f64()
                && SCALE.contains(&mean)
            {
                scores.insert(checkpoint, mean);
            }
        }
        Self::ByCheckpoint(scores)
    }

    /// Reads lines such as `Score: 12`. If there are several, all must give the same valid score.
    fn from_score_lines(text: &str) -> Self {
        // Matches `Score: 12` or `**Final score:** 12/20`, and captures what follows the label.
        let score_line =
            pattern!(r"(?im)^[#*_` ]*(?:(?:final|progress) )*score[*_` ]*:[*_` ]*(.*)$");
        let mut scores = score_line
            .captures_iter(text)
            .map(|line| parse_stated_score(&line[1]));

        let Some(first) = scores.next().flatten() else {
            return Self::Unreadable;
        };
        if scores.all(|other| other == Some(first)) {
            Self::Single(first)
        } else {
            Self::Unreadable
        }
    }
}

/// Returns the last JSON object that stands alone in a Markdown code fence.
fn last_fenced_object(text: &str) -> Option<&str> {
    // Matches ```json {"score": 9} ```, with or without the word `json`, and captures the object.
    let fence = pattern!(r"(?s)```(?:json)?\s*(\{.*?\})\s*```")
        .captures_iter(text)
        .last()?;
    Some(fence.get(1)?.as_str())
}

/// Reads the text after `Score:`.
fn parse_stated_score(text: &str) -> Option<f64> {
    // Matches `7`, `7/20`, `7 out of 20.` and `7 (stuck)`, but not `7.5`, `7/10` or `5 to 8`.
    let found =
        pattern!(r"^(\d+)(?: ?/ ?20| out of 20)?[*_`.]*(?:\s*$|\s+[(—–])").captures(text)?;
    let number: u32 = found[1].parse().ok()?;
    as_score(&Value::from(number))
}

/// Returns the value if it is a whole number on the scale.
fn as_score(value: &Value) -> Option<f64> {
    as_whole_number(value).filter(|score| SCALE.contains(score))
}

fn as_whole_number(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| number.fract() == 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_score_on_the_scale_counts() {
        for (reply, expected) in [
            ("12\n", Some(12.0)),
            ("Six tests fail.\r\n**Score:** 7/20\r\n", Some(7.0)),
            ("<think>Score: 20</think>Score: 3 (stuck)", Some(3.0)),
            ("```json\n{\"score\": 9, \"why\": \"x\"}\n```", Some(9.0)),
            (
                r#"{"checkpoints": [1, 2], "scores": [null, 4.5], "perRepeat": []}"#,
                Some(4.5),
            ),
            (
                r#"{"scores": [{"checkpoint": 2, "score": 21}, {"checkpoint": 2, "score": 5}, {"checkpoint": 2, "score": 6}]}"#,
                Some(5.0),
            ),
            (
                r#"{"scores": [{"checkpoint": 2, "score": 5, "why": "x"}, {"checkpoint": 3, "score": 5}]}"#,
                None,
            ),
            (
                r#"{"scores": [{"checkpoint": 2, "score": 5}], "why": "x"}"#,
                None,
            ),
            ("0", None),
            ("7.5", None),
            ("Score: 7.5", None),
            ("Score: 7/10", None),
            ("Score: 5 to 8", None),
            ("Score: 20\nScore: 4", None),
            ("> Score: 20", None),
            ("About 12, I think.", None),
        ] {
            assert_eq!(Answer::parse(reply).score_at(2), expected, "{reply}");
        }
    }
}
