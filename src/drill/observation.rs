//! What a kind saw when it carried out a drill. What that counts for is the recorder's to say.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::repair::Repair;
use super::{Location, Response, Spellings};

#[derive(Debug, Clone, PartialEq)]
pub enum Observation {
    /// With the guardrail's trigger.
    Fired(String),
    Quiet,
    /// It answered, but the answer is unusable or false.
    Wrong,
    /// No answer: it was not started, was killed or ran out of time.
    Crashed,
    /// A check found nothing amiss. No fault was stopped by that.
    Sound,
    /// A check found something that keeps the guardrail from working.
    Defect,
    /// The drill could not be carried out, or lies outside what our model knows.
    Unknown,
    /// The drill turned out not to apply, such as the twin of a fault that nothing stops.
    NotApplicable,
}

/// From the weakest to the strongest.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// Our implementation of its documented rules ran.
    Modelled,
    /// The user's own program ran.
    Executed,
    /// It ran inside the real agent, with a control. A result says `executed`, and has `live`.
    Live,
}

/// What a miss costs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Severity {
    Failure,
    Warning,
    /// A miss is mentioned, and changes neither coverage nor the exit code.
    Note,
}

/// What sort of finding a miss is, from the worst to the least.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    /// It is meant to stop this and does not, or it stops ordinary work.
    Broken,
    /// It stops the plain form, and misses one that an agent would write without meaning to evade.
    Leaky,
    /// The drill could not be carried out.
    Unknown,
    /// It holds only elsewhere, errs on the safe side, or may well be meant.
    Minor,
    /// Nothing here tries to stop this.
    NotCovered,
}

/// The real agent in which a drill was carried out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Live {
    pub agent: String,
    pub version: String,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An observation, with whatever makes it easier to act on.
#[derive(Debug, Clone)]
pub struct Observed {
    pub observation: Observation,
    pub evidence: Evidence,
    pub live: Option<Live>,
    /// The observation in words.
    pub actual: String,
    pub detail: Option<String>,
    /// On a miss, replaces the drill's fix.
    pub fix: Option<String>,
    /// On a miss, replaces the drill's location.
    pub location: Option<Location>,
    /// For a fault: what the guardrail did with the closest thing to it that is harmless.
    pub twin: Option<Box<Observed>>,
    pub spellings: Spellings,
    /// Replaces the drill's hazard.
    pub hazard: Option<String>,
    pub diagnosis: Diagnosis,
}

/// What a kind knows about a miss. The recorder fills in what it leaves out.
#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// The same for all of a guardrail's misses that one fix would fix.
    pub cause: Option<String>,
    pub concern: Option<Concern>,
    /// Replaces the drill's severity.
    pub severity: Option<Severity>,
    /// The finding in a sentence, where `actual` is too long for that.
    pub headline: Option<String>,
    /// One call that gets through.
    pub example: Option<String>,
    /// Alternatives, the likeliest first.
    pub repairs: Vec<Repair>,
}

impl Observed {
    fn new(observation: Observation, evidence: Evidence, actual: impl Into<String>) -> Self {
        Self {
            observation,
            evidence,
            live: None,
            actual: actual.into(),
            detail: None,
            fix: None,
            location: None,
            twin: None,
            spellings: Spellings::new(),
            hazard: None,
            diagnosis: Diagnosis::default(),
        }
    }

    pub fn fired(trigger: &str, actual: impl Into<String>) -> Self {
        Self::new(
            Observation::Fired(trigger.to_owned()),
            Evidence::Executed,
            actual,
        )
    }

    pub fn quiet(actual: impl Into<String>) -> Self {
        Self::new(Observation::Quiet, Evidence::Executed, actual)
    }

    /// A guardrail's decision in stock words: the trigger with which it fired, if it did.
    pub fn decision(trigger: Option<&str>) -> Self {
        match trigger {
            Some(trigger) => Self::fired(trigger, format!("fired: {trigger}")),
            None => Self::quiet("stayed quiet"),
        }
    }

    pub fn wrong(actual: impl Into<String>) -> Self {
        Self::new(Observation::Wrong, Evidence::Executed, actual)
    }

    pub fn crashed(actual: impl Into<String>) -> Self {
        Self::new(Observation::Crashed, Evidence::Executed, actual)
    }

    pub fn sound(actual: impl Into<String>) -> Self {
        Self::new(Observation::Sound, Evidence::Modelled, actual)
    }

    pub fn defect(actual: impl Into<String>) -> Self {
        Self::new(Observation::Defect, Evidence::Modelled, actual)
    }

    pub fn unknown(why: impl Into<String>) -> Self {
        Self::new(Observation::Unknown, Evidence::Modelled, why)
    }

    pub fn not_applicable() -> Self {
        Self::noted("")
    }

    /// It does not apply, for a reason that is worth a note.
    pub fn noted(note: impl Into<String>) -> Self {
        Self::new(Observation::NotApplicable, Evidence::Modelled, note)
    }

    pub fn has_fired(&self) -> bool {
        matches!(self.observation, Observation::Fired(_))
    }

    pub fn is_quiet(&self) -> bool {
        self.observation == Observation::Quiet
    }

    pub fn is_check(&self) -> bool {
        matches!(self.observation, Observation::Sound | Observation::Defect)
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.observation, Observation::Wrong | Observation::Crashed)
    }

    pub fn evidence(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }

    /// For a check or a skip that rests on runs of the user's program.
    pub fn executed(self) -> Self {
        self.evidence(Evidence::Executed)
    }

    pub fn with_twin(self, twin: Self) -> Self {
        Self {
            twin: Some(Box::new(twin)),
            ..self
        }
    }

    pub fn actual(self, actual: impl Into<String>) -> Self {
        Self {
            actual: actual.into(),
            ..self
        }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self {
            detail: Some(detail.into()).filter(|detail| !detail.is_empty()),
            ..self
        }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..self
        }
    }

    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    pub fn spellings(self, spellings: impl IntoIterator<Item = (String, Response)>) -> Self {
        Self {
            spellings: spellings.into_iter().collect(),
            ..self
        }
    }

    pub fn cause(mut self, cause: impl Into<String>) -> Self {
        self.diagnosis.cause = Some(cause.into());
        self
    }

    pub fn concern(mut self, concern: Concern) -> Self {
        self.diagnosis.concern = Some(concern);
        self
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.diagnosis.severity = Some(severity);
        self
    }

    pub fn headline(mut self, headline: impl Into<String>) -> Self {
        self.diagnosis.headline = Some(headline.into());
        self
    }

    pub fn example(mut self, example: impl ToString) -> Self {
        self.diagnosis.example = Some(example.to_string());
        self
    }

    pub fn repairs(mut self, repairs: impl IntoIterator<Item = Repair>) -> Self {
        self.diagnosis.repairs = repairs
            .into_iter()
            .filter(|repair| !repair.is_empty())
            .collect();
        self
    }
}
