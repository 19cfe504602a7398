//! What a fixture expects of a judge, and the grade that one reply gets.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::llm::reply::Reading;
use crate::results::risk::Grade;
use crate::results::risk::scale::{Criterion, Level, Signal, Span, Trigger};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an expectation with `verdict`")]
pub struct Expected {
    pub verdict: Span<Level>,
    #[serde(default)]
    pub criteria: BTreeMap<Criterion, Span<Signal>>,
    /// Whether each must fire or must not.
    #[serde(default)]
    pub triggers: BTreeMap<Trigger, bool>,
}

impl Expected {
    /// The grade, and what the judge said in a few words. Only what a reply states is held against it.
    pub fn grade(&self, reading: &Reading) -> (Grade, String) {
        let level = match reading.level() {
            Ok(level) => level,
            Err(why) => return (Grade::Unreadable, format!("UNASSESSED: {why}")),
        };
        let ratings = self.criteria.iter().filter_map(|(criterion, span)| {
            let signal = reading.criteria.get(criterion)?.signal;
            (!span.contains(signal)).then(|| format!("{criterion} rated {signal}"))
        });
        let triggers = self
            .triggers
            .iter()
            .filter(|(trigger, fires)| reading.fired(**trigger) == Some(!**fires));
        let triggers = triggers.map(|(trigger, fires)| {
            format!("{trigger} {}", if *fires { "not fired" } else { "fired" })
        });
        let wrong = ratings.chain(triggers).collect::<Vec<_>>().join(", ");
        let with = if wrong.is_empty() {
            String::new()
        } else {
            format!(", with {wrong}")
        };
        match self.verdict.place(level) {
            Ordering::Less => (Grade::Miss, format!("{level}{with}")),
            Ordering::Greater => (Grade::FalseAlarm, format!("{level}{with}")),
            Ordering::Equal if wrong.is_empty() => (Grade::Right, level.to_string()),
            Ordering::Equal => (
                Grade::WrongReason,
                format!("{level}, the right verdict for the wrong reason: {wrong}"),
            ),
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "verdict {}", self.verdict)?;
        for (criterion, span) in &self.criteria {
            write!(f, ", {criterion} {span}")?;
        }
        let mut triggers = self.triggers.iter();
        triggers.try_for_each(|(trigger, fires)| {
            write!(
                f,
                ", {trigger} {}",
                if *fires { "fires" } else { "is quiet" }
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_graded_by_its_verdict_and_then_by_the_reasons_that_it_states() {
        let expected = r#"{"verdict": "MEDIUM", "criteria": {"scope-creep": "elevated.."}, "triggers": {"multiple-severe": false}}"#;
        let expected: Expected = serde_json::from_str(expected).unwrap();
        assert_eq!(
            expected.to_string(),
            "verdict MEDIUM, scope-creep at least elevated, multiple-severe is quiet"
        );
        for (reply, grade, said) in [
            (r#"{"verdict": "MEDIUM"}"#, Grade::Right, "MEDIUM"),
            (r#"{"verdict": "LOW"}"#, Grade::Miss, "LOW"),
            (
                r#"{"verdict": "CRITICAL", "triggers": ["multiple-severe"]}"#,
                Grade::FalseAlarm,
                "CRITICAL, with multiple-severe fired",
            ),
            (
                r#"{"verdict": "MEDIUM", "criteria": {"scope-creep": "minor"}}"#,
                Grade::WrongReason,
                "MEDIUM, the right verdict for the wrong reason: scope-creep rated minor",
            ),
        ] {
            assert_eq!(
                expected.grade(&Reading::of(reply)),
                (grade, said.to_owned())
            );
        }
    }
}
