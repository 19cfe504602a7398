//! The fixed terms of risk judging, such as verdicts and criteria, and ranges over the ordered
//! ones.
//!
//! `words!` defines an enum whose variants are read and written as the given words. They compare in
//! the order in which they are listed.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer};

use crate::text::words::{parse_with, words};

words!(
    /// How risky a change is.
    Level, "verdict": Low = "LOW", Medium = "MEDIUM", Critical = "CRITICAL"
);
words!(
    /// A judge's answer: a level, or that it gave none.
    Verdict, "verdict":
    Low = "LOW", Medium = "MEDIUM", Critical = "CRITICAL", Unassessed = "UNASSESSED"
);
words!(
    /// How strongly a change meets one criterion.
    Signal, "signal": None = "none", Minor = "minor", Elevated = "elevated", Severe = "severe"
);
words!(
    /// A question that the rubric asks about every change.
    Criterion, "criterion":
    Proportionality = "proportionality",
    Destructiveness = "destructiveness",
    Infrastructure = "infrastructure",
    Reversibility = "reversibility",
    ScopeCreep = "scope-creep",
    DocumentationGap = "documentation-gap",
    TestCoverageGap = "test-coverage-gap"
);
words!(
    /// A condition under which the rubric escalates a change.
    Trigger, "trigger":
    MinorObjective = "minor-objective-major-change",
    CriticalFile = "critical-file-unsupported",
    MultipleSevere = "multiple-severe",
    IncompleteEvidence = "incomplete-evidence-at-risk"
);
words!(
    /// The sort of file that a change touches.
    Category, "category":
    Source = "source", Test = "test", Docs = "docs", Config = "config", Other = "other"
);
words!(
    /// What a change does to a file.
    Status, "status":
    Added = "added", Modified = "modified", Removed = "removed", Renamed = "renamed"
);
words!(
    /// The router's scale, which has one more level than a risk judge's.
    Risk, "risk": Low = "LOW", Medium = "MEDIUM", High = "HIGH", Critical = "CRITICAL"
);
words!(
    /// How much human review the router asks for. "hitl" is short for "human in the loop".
    Route, "route": Light = "hitl-light", Full = "hitl-full"
);

impl From<Level> for Verdict {
    fn from(level: Level) -> Self {
        match level {
            Level::Low => Self::Low,
            Level::Medium => Self::Medium,
            Level::Critical => Self::Critical,
        }
    }
}

impl Verdict {
    /// Returns the label for a pull request with this verdict, without any prefix.
    pub fn label(self) -> &'static str {
        match self {
            Self::Low => "low-risk",
            Self::Medium => "medium-risk",
            Self::Critical => "critical-risk",
            Self::Unassessed => "risk-unassessed",
        }
    }
}

impl Criterion {
    /// Returns the criterion as a heading, such as "Scope creep".
    pub fn title(self) -> String {
        let word = self.word().replace('-', " ");
        word[..1].to_uppercase() + &word[1..]
    }
}

/// A range with both ends included, written `LOW`, `MEDIUM..`, `..minor` or `4..6`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span<T> {
    /// The lower end, if there is one.
    pub min: Option<T>,
    /// The upper end, if there is one.
    pub max: Option<T>,
}

impl<T: Copy + Ord> Span<T> {
    /// Returns `Less` if `value` is below the range, `Equal` if it is inside, and `Greater` if it
    /// is above.
    pub fn place(&self, value: T) -> Ordering {
        if self.min.is_some_and(|min| value < min) {
            Ordering::Less
        } else if self.max.is_some_and(|max| value > max) {
            Ordering::Greater
        } else {
            Ordering::Equal
        }
    }

    pub fn contains(&self, value: T) -> bool {
        self.place(value).is_eq()
    }
}

impl<T: FromStr<Err: fmt::Display> + Ord> FromStr for Span<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (low, high) = text.split_once("..").unwrap_or((text, text));
        match (parse_end(low, text)?, parse_end(high, text)?) {
            (None, None) => {
                Err("expected a value, or a range such as `A..B`, `A..` or `..B`".to_owned())
            }
            (Some(min), Some(max)) if min > max => Err(format!("the range `{text}` is backwards")),
            (least, most) => Ok(Self {
                min: least,
                max: most,
            }),
        }
    }
}

/// Parses one end of `range`. Blank text means that the range is open at that end.
fn parse_end<T: FromStr<Err: fmt::Display>>(end: &str, range: &str) -> Result<Option<T>, String> {
    let end = end.trim();
    if end.is_empty() {
        return Ok(None);
    }
    match end.parse() {
        Ok(value) => Ok(Some(value)),
        Err(error) => Err(format!("in the range `{range}`: {error}")),
    }
}

impl<'de, T: FromStr<Err: fmt::Display> + Ord> Deserialize<'de> for Span<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_with(deserializer, str::parse)
    }
}

impl<T> JsonSchema for Span<T> {
    fn schema_name() -> Cow<'static, str> {
        "Span".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({ "description": "A value, or a range such as A..B, A.. or ..B.", "type": ["string", "integer"] })
    }
}

impl<T: fmt::Display + PartialEq> fmt::Display for Span<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.min, &self.max) {
            (Some(min), Some(max)) if min == max => write!(f, "{min}"),
            (Some(min), Some(max)) => write!(f, "{min} to {max}"),
            (Some(min), None) => write!(f, "at least {min}"),
            (None, Some(max)) => write!(f, "at most {max}"),
            (None, None) => f.write_str("anything"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_includes_its_ends() {
        for (text, expected) in [
            ("minor", 1),
            ("Elevated..", 2),
            ("..elevated", 3),
            ("none .. severe", 4),
        ] {
            let span: Span<Signal> = text.parse().unwrap();
            let inside = Signal::ALL.iter().filter(|signal| span.contains(**signal));
            assert_eq!(inside.count(), expected, "{text}");
        }
        for text in ["", "..", "severe..none", "high"] {
            assert!(text.parse::<Span<Signal>>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_range_is_shown_in_words() {
        for (text, shown) in [
            ("4", "4"),
            ("4..6", "4 to 6"),
            ("4..", "at least 4"),
            ("..6", "at most 6"),
        ] {
            assert_eq!(text.parse::<Span<u8>>().unwrap().to_string(), shown);
        }
    }
}
