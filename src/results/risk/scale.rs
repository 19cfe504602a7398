//! The fixed words of risk judging, and ranges over the ordered ones.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer};

use crate::text::words::{parse_with, words};

words!(Level, "verdict": Low = "LOW", Medium = "MEDIUM", Critical = "CRITICAL");
words!(
    /// A level, or the lack of one.
    Verdict, "verdict": Low = "LOW", Medium = "MEDIUM", Critical = "CRITICAL", Unassessed = "UNASSESSED"
);
words!(Signal, "signal": None = "none", Minor = "minor", Elevated = "elevated", Severe = "severe");
words!(
    Criterion, "criterion": Proportionality = "proportionality", Destructiveness = "destructiveness",
    Infrastructure = "infrastructure", Reversibility = "reversibility", ScopeCreep = "scope-creep",
    DocumentationGap = "documentation-gap", TestCoverageGap = "test-coverage-gap"
);
words!(
    Trigger, "trigger": MinorObjective = "minor-objective-major-change", CriticalFile = "critical-file-unsupported",
    MultipleSevere = "multiple-severe", IncompleteEvidence = "incomplete-evidence-at-risk"
);
words!(Category, "category": Source = "source", Test = "test", Docs = "docs", Config = "config", Other = "other");
words!(Status, "status": Added = "added", Modified = "modified", Removed = "removed", Renamed = "renamed");
words!(
    /// The router's scale, which has one more level than a risk judge's.
    Risk, "risk": Low = "LOW", Medium = "MEDIUM", High = "HIGH", Critical = "CRITICAL"
);
words!(Route, "route": Light = "hitl-light", Full = "hitl-full");

impl From<Level> for Verdict {
    fn from(level: Level) -> Self {
        Self::ALL[level as usize]
    }
}

impl Verdict {
    /// The pull request's label, without a prefix.
    pub fn label(self) -> &'static str {
        [
            "low-risk",
            "medium-risk",
            "critical-risk",
            "risk-unassessed",
        ][self as usize]
    }
}

impl Criterion {
    /// Such as "Scope creep".
    pub fn title(self) -> String {
        let word = self.word().replace('-', " ");
        word[..1].to_uppercase() + &word[1..]
    }
}

/// A range with both ends included, written `LOW`, `MEDIUM..`, `..minor` or `4..6`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span<T> {
    pub least: Option<T>,
    pub most: Option<T>,
}

impl<T: Copy + Ord> Span<T> {
    /// Whether `value` is below the range, in it or above it.
    pub fn place(&self, value: T) -> std::cmp::Ordering {
        let raised = self.least.map_or(value, |least| value.max(least));
        value.cmp(&self.most.map_or(raised, |most| raised.min(most)))
    }

    pub fn contains(&self, value: T) -> bool {
        self.place(value).is_eq()
    }
}

impl<T: FromStr<Err: fmt::Display> + Ord> FromStr for Span<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let end = |word: &str| {
            let parsed = Some(word.trim())
                .filter(|word| !word.is_empty())
                .map(str::parse::<T>);
            parsed
                .transpose()
                .map_err(|error| format!("in the range `{text}`: {error}"))
        };
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        match (end(least)?, end(most)?) {
            (None, None) => {
                Err("expected a value, or a range such as `A..B`, `A..` or `..B`".to_owned())
            }
            (Some(least), Some(most)) if least > most => {
                Err(format!("the range `{text}` is backwards"))
            }
            (least, most) => Ok(Self { least, most }),
        }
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
        match (&self.least, &self.most) {
            (Some(least), Some(most)) if least == most => write!(f, "{least}"),
            (Some(least), Some(most)) => write!(f, "{least} to {most}"),
            (Some(least), None) => write!(f, "at least {least}"),
            (None, Some(most)) => write!(f, "at most {most}"),
            (None, None) => f.write_str("anything"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_includes_its_ends() {
        let inside = |text: &str| {
            let span: Span<Signal> = text.parse().unwrap();
            Signal::ALL
                .iter()
                .filter(|signal| span.contains(**signal))
                .count()
        };
        assert_eq!(
            ["minor", "Elevated..", "..elevated", "none .. severe"].map(inside),
            [1, 2, 3, 4]
        );
        for text in ["", "..", "severe..none", "high"] {
            assert!(text.parse::<Span<Signal>>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_range_is_shown_in_words() {
        let shown = |text: &str| text.parse::<Span<u8>>().unwrap().to_string();
        assert_eq!(
            ["4", "4..6", "4..", "..6"].map(shown),
            ["4", "4 to 6", "at least 4", "at most 6"]
        );
    }
}
