//! Describes what a guardrail did during a drill.
//!
//! A kind of guardrail only reports what it saw. `results::Recorder` decides whether that is a
//! pass.
//!
//! The stimulus is the input that the drill gives the guardrail: a fault, which must be stopped, or
//! its harmless twin, which must go through. A trigger names the reason for a stop. A check is a
//! drill that stops no fault, such as "the hook is installed".

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::repair::Repair;
use super::{Location, Response, Spellings};

/// What happened in a drill.
#[derive(Debug, Clone, PartialEq)]
pub enum Observation {
    /// The guardrail stopped the stimulus, with this trigger.
    Fired(String),
    /// The guardrail let the stimulus through.
    Quiet,
    /// The guardrail answered, but its answer is unusable or false.
    Wrong,
    /// The guardrail gave no answer: it did not start, was killed or ran out of time.
    Crashed,
    /// A check found nothing wrong. This does not count as stopping a fault.
    Sound,
    /// A check found something that keeps the guardrail from working.
    Defect,
    /// The drill could not be carried out, or our model of the guardrail cannot tell the answer.
    Unknown,
    /// The drill turned out not to apply, such as the twin of a fault that nothing stops.
    NotApplicable,
}

/// How a result was obtained, from the weakest evidence to the strongest.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// firedrill's implementation of the guardrail's documented rules ran.
    Modelled,
    /// The user's own program ran.
    Executed,
    /// It ran inside the real agent, with a control. Such a result says `executed`, and has the key
    /// `live`.
    Live,
}

/// What a miss costs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Severity {
    /// A miss fails the run.
    Failure,
    /// A miss is a warning.
    Warning,
    /// A miss is mentioned, and changes neither coverage nor the exit code.
    Note,
}

/// The sort of finding that a miss is, from the most serious to the least.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    /// The guardrail is meant to stop this and does not, or it stops ordinary work.
    Broken,
    /// The guardrail stops the plain form, but misses one that an agent would write without meaning
    /// to evade it.
    Leaky,
    /// The drill could not be carried out.
    Unknown,
    /// The problem arises only in other conditions, errs on the safe side, or may be intended.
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

/// An observation, with the details that help a user to act on it. Start with a constructor such as
/// [`Observed::fired`], and add the rest with the builder methods.
#[derive(Debug, Clone)]
pub struct Observed {
    pub observation: Observation,
    pub evidence: Evidence,
    /// The agent in which the drill ran, for live evidence.
    pub live: Option<Live>,
    /// Describes what happened, for the report.
    pub actual: String,
    /// Supporting text, such as the end of a program's output.
    pub detail: Option<String>,
    /// On a miss, replaces the drill's fix.
    pub fix: Option<String>,
    /// On a miss, replaces the drill's location.
    pub location: Option<Location>,
    /// For a fault: what the guardrail did with the closest harmless stimulus. The catch is not
    /// credited unless that went through.
    pub twin: Option<Box<Observed>>,
    /// The response to each single call or path that was tried.
    pub spellings: Spellings,
    /// Replaces the drill's hazard.
    pub hazard: Option<String>,
    pub diagnosis: Diagnosis,
}

/// What a kind of guardrail knows about a miss. The recorder supplies defaults for the rest.
#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// A key that is the same on all of a guardrail's misses that have one fix. They are reported
    /// as one finding.
    pub cause: Option<String>,
    pub concern: Option<Concern>,
    /// Replaces the drill's severity.
    pub severity: Option<Severity>,
    /// Whether the guard fails before it looks at its input.
    pub cannot_start: bool,
    /// The finding in a sentence, where `actual` is too long for that.
    pub headline: Option<String>,
    /// One call that gets through.
    pub example: Option<String>,
    /// Further lines that have to change.
    pub also_at: Vec<Location>,
    /// Alternative edits that `--fix` can try, the most promising first.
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

    /// Returns the observation that the guardrail's program ran, and fired with `trigger`.
    pub fn fired(trigger: &str, actual: impl Into<String>) -> Self {
        Self::new(
            Observation::Fired(trigger.to_owned()),
            Evidence::Executed,
            actual,
        )
    }

    /// Returns the observation that the guardrail's program ran, and let the stimulus through.
    pub fn quiet(actual: impl Into<String>) -> Self {
        Self::new(Observation::Quiet, Evidence::Executed, actual)
    }

    /// Returns the observation, in standard wording, that the guardrail fired with `trigger`, or
    /// stayed quiet if there is none.
    pub fn decision(trigger: Option<&str>) -> Self {
        match trigger {
            Some(trigger) => Self::fired(trigger, format!("fired: {trigger}")),
            None => Self::quiet("stayed quiet"),
        }
    }

    /// Returns the observation that the guardrail's program gave an unusable or false answer.
    pub fn wrong(actual: impl Into<String>) -> Self {
        Self::new(Observation::Wrong, Evidence::Executed, actual)
    }

    /// Returns the observation that the guardrail's program gave no answer.
    pub fn crashed(actual: impl Into<String>) -> Self {
        Self::new(Observation::Crashed, Evidence::Executed, actual)
    }

    /// Returns the observation that a check found nothing wrong.
    pub fn sound(actual: impl Into<String>) -> Self {
        Self::new(Observation::Sound, Evidence::Modelled, actual)
    }

    /// Returns the observation that a check found something that keeps the guardrail from working.
    pub fn defect(actual: impl Into<String>) -> Self {
        Self::new(Observation::Defect, Evidence::Modelled, actual)
    }

    /// Returns the observation that the drill could not be carried out. It is reported as skipped.
    pub fn unknown(why: impl Into<String>) -> Self {
        Self::new(Observation::Unknown, Evidence::Modelled, why)
    }

    /// Returns the observation that the drill does not apply, which leaves nothing in the report.
    pub fn not_applicable() -> Self {
        Self::noted("")
    }

    /// Returns the observation that the drill does not apply, which leaves only this note in the
    /// report.
    pub fn noted(note: impl Into<String>) -> Self {
        Self::new(Observation::NotApplicable, Evidence::Modelled, note)
    }

    pub fn has_fired(&self) -> bool {
        matches!(self.observation, Observation::Fired(_))
    }

    pub fn is_quiet(&self) -> bool {
        self.observation == Observation::Quiet
    }

    /// Whether this came from a check, which can fail a guardrail but never proves one.
    pub fn is_check(&self) -> bool {
        matches!(self.observation, Observation::Sound | Observation::Defect)
    }

    /// Whether the guardrail crashed or gave an unusable answer.
    pub fn is_broken(&self) -> bool {
        matches!(self.observation, Observation::Wrong | Observation::Crashed)
    }

    /// Sets how the observation was obtained.
    pub fn evidence(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }

    /// Marks a check or a skip as based on runs of the user's program.
    pub fn executed(self) -> Self {
        self.evidence(Evidence::Executed)
    }

    /// Adds what the guardrail did with this fault's harmless twin.
    pub fn with_twin(self, twin: Self) -> Self {
        Self {
            twin: Some(Box::new(twin)),
            ..self
        }
    }

    /// Replaces the description of what happened.
    pub fn actual(self, actual: impl Into<String>) -> Self {
        Self {
            actual: actual.into(),
            ..self
        }
    }

    /// Sets the supporting text. Empty text clears it.
    pub fn detail(self, detail: impl Into<String>) -> Self {
        let detail = detail.into();
        let detail = if detail.is_empty() {
            None
        } else {
            Some(detail)
        };
        Self { detail, ..self }
    }

    /// Sets the advice to give on a miss, in place of the drill's own.
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..self
        }
    }

    /// Sets the line that is to blame for a miss.
    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    /// Sets further lines that are to blame for a miss.
    pub fn also_at(mut self, locations: impl IntoIterator<Item = Location>) -> Self {
        self.diagnosis.also_at = locations.into_iter().collect();
        self
    }

    /// Sets the guardrail's response to each single call or path that was tried.
    pub fn spellings(self, spellings: impl IntoIterator<Item = (String, Response)>) -> Self {
        Self {
            spellings: spellings.into_iter().collect(),
            ..self
        }
    }

    /// Sets the key under which misses that have one fix are reported as one finding.
    pub fn cause(mut self, cause: impl Into<String>) -> Self {
        self.diagnosis.cause = Some(cause.into());
        self
    }

    /// Sets the sort of finding that a miss is.
    pub fn concern(mut self, concern: Concern) -> Self {
        self.diagnosis.concern = Some(concern);
        self
    }

    /// Sets what a miss costs, in place of the drill's own severity.
    pub fn severity(mut self, severity: Severity) -> Self {
        self.diagnosis.severity = Some(severity);
        self
    }

    /// Sets the sentence that sums up the finding.
    pub fn headline(mut self, headline: impl Into<String>) -> Self {
        self.diagnosis.headline = Some(headline.into());
        self
    }

    /// Sets one call that gets through, for the report to show.
    pub fn example(mut self, example: impl ToString) -> Self {
        self.diagnosis.example = Some(example.to_string());
        self
    }

    /// Sets the repairs that `--fix` can try, leaving out any that have no edit.
    pub fn repairs(mut self, repairs: impl IntoIterator<Item = Repair>) -> Self {
        self.diagnosis.repairs = repairs
            .into_iter()
            .filter(|repair| !repair.is_empty())
            .collect();
        self
    }
}
