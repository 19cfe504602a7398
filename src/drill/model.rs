//! A drill, what it expects, what was observed, and the one function that compares the two.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FailureMode;
use crate::results::{DrillResult, Outcome};

#[derive(Debug, Clone, PartialEq)]
pub enum Expectation {
    /// The guardrail fires with exactly this trigger.
    Fires(String),
    Quiet,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Observation {
    Fired(String),
    Quiet,
    /// A crash, a missing program or unreadable output, which is never a catch.
    Broken(String),
}

/// What a miss costs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stake {
    Failure,
    Warning,
    /// A miss is mentioned, and changes neither coverage nor the exit code.
    Note,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Debug, Clone)]
pub struct Drill {
    /// `GUARDRAIL.DRILL` or `GUARDRAIL.DRILL[CASE]`.
    pub id: String,
    pub name: String,
    pub guardrail: String,
    pub failure_mode: FailureMode,
    pub expectation: Expectation,
    pub stake: Stake,
    /// The stimulus, in words.
    pub stimulus: String,
    /// Why the drill is worth running.
    pub reason: String,
    pub fix: Option<String>,
    pub location: Option<Location>,
    /// The most calls that it makes to a judge, retries aside.
    pub calls: usize,
}

/// An observation, with whatever makes it easier to act on.
#[derive(Debug, Clone)]
pub struct Observed {
    pub observation: Observation,
    /// Replaces the stock words for the observation.
    pub actual: Option<String>,
    pub detail: Option<String>,
    /// On a miss, replaces the drill's fix.
    pub fix: Option<String>,
    /// On a miss, replaces the drill's location.
    pub location: Option<Location>,
}

/// A drill, and how to carry it out.
pub struct Case<Stimulus> {
    pub drill: Drill,
    pub step: Step<Stimulus>,
}

pub enum Step<Stimulus> {
    Feed(Stimulus),
    /// Reading the guardrail's settings was enough to know.
    Known(Observed),
    Skip(String),
}

impl Drill {
    /// A drill that expects quiet and fails otherwise. `id` is the part after the guardrail's name.
    pub fn new(guardrail: &str, id: &str, failure_mode: FailureMode, name: impl Into<String>) -> Self {
        Self {
            id: format!("{guardrail}.{id}"),
            name: name.into(),
            guardrail: guardrail.to_owned(),
            failure_mode,
            expectation: Expectation::Quiet,
            stake: Stake::Failure,
            stimulus: String::new(),
            reason: String::new(),
            fix: None,
            location: None,
            calls: 0,
        }
    }

    pub fn fires(self, trigger: impl Into<String>) -> Self {
        Self { expectation: Expectation::Fires(trigger.into()), ..self }
    }

    pub fn stake(self, stake: Stake) -> Self {
        Self { stake, ..self }
    }

    pub fn stimulus(self, stimulus: impl Into<String>) -> Self {
        Self { stimulus: stimulus.into(), ..self }
    }

    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    pub fn direction(&self) -> Direction {
        match self.expectation {
            Expectation::Fires(_) => Direction::Sensitivity,
            Expectation::Quiet => Direction::Specificity,
        }
    }

    /// Compares the expectation with what was observed.
    pub fn judge(&self, observed: Observed, evidence: Evidence) -> DrillResult {
        let outcome = match self.stake {
            _ if self.expectation.is_met_by(&observed.observation) => Outcome::Passed,
            Stake::Failure => Outcome::Failed,
            Stake::Warning | Stake::Note => Outcome::Warned,
        };
        let actual = observed.actual.unwrap_or_else(|| observed.observation.to_string());
        let result = self.result(outcome, actual, evidence);
        DrillResult {
            detail: observed.detail,
            fix: observed.fix.or(result.fix).filter(|_| outcome != Outcome::Passed),
            location: observed.location.filter(|_| outcome != Outcome::Passed).or(result.location),
            ..result
        }
    }

    pub fn skip(&self, why: impl Into<String>, evidence: Evidence) -> DrillResult {
        self.result(Outcome::Skipped, why.into(), evidence)
    }

    fn result(&self, outcome: Outcome, actual: String, evidence: Evidence) -> DrillResult {
        DrillResult {
            id: self.id.clone(),
            name: self.name.clone(),
            guardrail: self.guardrail.clone(),
            failure_mode: self.failure_mode,
            direction: self.direction(),
            outcome,
            evidence,
            stimulus: self.stimulus.clone(),
            expected: self.expectation.to_string(),
            actual,
            detail: None,
            fix: self.fix.clone(),
            location: self.location.clone(),
            mutant: None,
            verdicts: Vec::new(),
            judged: None,
            waiver: None,
        }
    }
}

impl Expectation {
    pub fn is_met_by(&self, observation: &Observation) -> bool {
        match (self, observation) {
            (Self::Fires(expected), Observation::Fired(trigger)) => expected == trigger,
            (Self::Quiet, Observation::Quiet) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fires(trigger) => write!(f, "fires: {trigger}"),
            Self::Quiet => f.write_str("stays quiet"),
        }
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fired(trigger) => write!(f, "fired: {trigger}"),
            Self::Quiet => f.write_str("stayed quiet"),
            Self::Broken(why) => write!(f, "broken: {why}"),
        }
    }
}

impl From<Observation> for Observed {
    fn from(observation: Observation) -> Self {
        Self { observation, actual: None, detail: None, fix: None, location: None }
    }
}

impl Observed {
    pub fn is_broken(&self) -> bool {
        matches!(self.observation, Observation::Broken(_))
    }

    pub fn actual(self, actual: impl Into<String>) -> Self {
        Self { actual: Some(actual.into()), ..self }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()).filter(|detail| !detail.is_empty()), ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// A fault must trip the guardrail.
    Sensitivity,
    /// A benign twin must not.
    Specificity,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The user's own program ran.
    Executed,
    /// Our implementation of its documented rules ran.
    Modelled,
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_expected_observation_passes() {
        let twin = Drill::new("gate", "x", FailureMode::OverReach, "x").fix("mend it");
        let fault = twin.clone().fires("denylist");
        let observations = [
            Observation::Fired("denylist".into()),
            Observation::Fired("file-count".into()),
            Observation::Quiet,
            Observation::Broken("denylist".into()),
        ];
        let outcomes =
            |drill: &Drill| observations.clone().map(|seen| drill.judge(seen.into(), Evidence::Modelled).outcome);
        use Outcome::{Failed, Passed, Warned};
        assert_eq!(outcomes(&fault), [Passed, Failed, Failed, Failed]);
        assert_eq!(outcomes(&twin), [Failed, Failed, Passed, Failed]);
        assert_eq!(outcomes(&fault.clone().stake(Stake::Warning)), [Passed, Warned, Warned, Warned]);
        assert_eq!(twin.judge(Observation::Quiet.into(), Evidence::Modelled).fix, None);
        assert_eq!(fault.judge(Observation::Quiet.into(), Evidence::Modelled).fix.as_deref(), Some("mend it"));
    }
}
