//! Reading a progress scorer's reply. A score that is off the scale is dropped, never clamped.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use crate::llm::reply::without_reasoning;
use crate::text::pattern;

const SCALE: RangeInclusive<f64> = 1.0..=20.0;

#[derive(Debug, PartialEq)]
pub enum Answer {
    /// One score, for the last step that was shown.
    One(f64),
    /// Scores by checkpoint.
    Each(BTreeMap<u64, f64>),
    Unreadable,
}

fn whole(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| number.fract() == 0.0)
}

fn score(value: &Value) -> Option<f64> {
    whole(value).filter(|score| SCALE.contains(score))
}

impl Answer {
    pub fn of(reply: &str) -> Self {
        let text = without_reasoning(reply.trim_start_matches('\u{feff}'));
        let fenced = pattern!(r"(?s)```(?:json)?\s*(\{.*?\})\s*```")
            .captures_iter(&text)
            .last();
        match serde_json::from_str(fenced.as_ref().map_or(&text, |found| &found[1])) {
            Ok(Value::Object(object)) => Self::of_object(&object),
            Ok(value) => score(&value).map_or(Self::Unreadable, Self::One),
            Err(_) => Self::of_prose(&text),
        }
    }

    fn of_object(object: &Map<String, Value>) -> Self {
        let entry = |entry: &Value| {
            let has_two_keys = entry.as_object()?.len() == 2;
            Some((whole(&entry["checkpoint"])? as u64, score(&entry["score"])?))
                .filter(|_| has_two_keys)
        };
        match (
            object.get("checkpoints"),
            object.get("scores"),
            object.get("score"),
        ) {
            // Reversed, so that the first valid entry for a checkpoint is the one that stays.
            (None, Some(Value::Array(entries)), _) if object.len() == 1 => {
                Self::Each(entries.iter().rev().filter_map(entry).collect())
            }
            // What `check progress` prints, whose scores are means.
            (Some(Value::Array(checkpoints)), Some(Value::Array(means)), _)
                if checkpoints.len() == means.len() =>
            {
                let valid = |(at, mean): (&Value, &Value)| {
                    at.as_u64()
                        .zip(mean.as_f64().filter(|it| SCALE.contains(it)))
                };
                Self::Each(checkpoints.iter().zip(means).filter_map(valid).collect())
            }
            (_, None, Some(value)) => score(value).map_or(Self::Unreadable, Self::One),
            _ => Self::Unreadable,
        }
    }

    /// Lines such as `Score: 12`, which must agree.
    fn of_prose(text: &str) -> Self {
        let line = pattern!(r"(?im)^[#*_` ]*(?:(?:final|progress) )*score[*_` ]*:[*_` ]*(.*)$");
        let number = pattern!(r"^(\d+)(?: ?/ ?20| out of 20)?[*_`.]*(?:\s*$|\s+[(—–])");
        let stated = |rest: &str| score(&number.captures(rest)?[1].parse::<u32>().ok()?.into());
        let scores: Vec<Option<f64>> = line
            .captures_iter(text)
            .map(|found| stated(&found[1]))
            .collect();
        match scores[..] {
            [Some(first), ..] if scores.iter().all(|other| *other == Some(first)) => {
                Self::One(first)
            }
            _ => Self::Unreadable,
        }
    }

    pub fn at(&self, checkpoint: usize) -> Option<f64> {
        match self {
            Self::One(score) => Some(*score),
            Self::Each(scores) => scores.get(&(checkpoint as u64)).copied(),
            Self::Unreadable => None,
        }
    }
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
            assert_eq!(Answer::of(reply).at(2), expected, "{reply}");
        }
    }
}
