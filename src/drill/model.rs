//! A drill: what a guardrail is given, and what it must do.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DrillId, FailureMode, Location, Observation, Severity};

#[derive(Debug, Clone, PartialEq)]
pub enum Expectation {
    /// The guardrail fires with exactly this trigger.
    Fires(String),
    Quiet,
}

#[derive(Debug, Clone)]
pub struct Drill {
    pub id: DrillId,
    pub name: String,
    pub failure_mode: FailureMode,
    /// What its fault is an instance of, and what its twin is a near miss of. Without one, a fault goes by its drill's name.
    pub hazard: Option<String>,
    /// Whether it bears on every failure mode that its guardrail is drilled for.
    pub is_general: bool,
    pub expectation: Expectation,
    /// The expectation in a result's words, where the trigger alone says too little.
    pub expected: Option<String>,
    pub severity: Severity,
    /// The stimulus, in words.
    pub stimulus: String,
    /// Why the drill is worth running.
    pub reason: String,
    pub fix: Option<String>,
    pub location: Option<Location>,
    /// The most calls that it makes to a judge, retries aside.
    pub calls: usize,
}

impl Drill {
    /// A drill that expects quiet and fails otherwise. `id` is the part after the guardrail's name.
    pub fn new(
        guardrail: &str,
        id: &str,
        failure_mode: FailureMode,
        name: impl Into<String>,
    ) -> Self {
        Self {
            id: DrillId::new(guardrail, id),
            name: name.into(),
            failure_mode,
            hazard: None,
            is_general: false,
            expectation: Expectation::Quiet,
            expected: None,
            severity: Severity::Failure,
            stimulus: String::new(),
            reason: String::new(),
            fix: None,
            location: None,
            calls: 0,
        }
    }

    pub fn fires(self, trigger: impl Into<String>) -> Self {
        Self {
            expectation: Expectation::Fires(trigger.into()),
            ..self
        }
    }

    pub fn hazard(self, hazard: impl Into<String>) -> Self {
        Self {
            hazard: Some(hazard.into()),
            ..self
        }
    }

    pub fn general(self) -> Self {
        Self {
            is_general: true,
            ..self
        }
    }

    pub fn expecting(self, words: impl Into<String>) -> Self {
        Self {
            expected: Some(words.into()),
            ..self
        }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn stimulus(self, stimulus: impl Into<String>) -> Self {
        Self {
            stimulus: stimulus.into(),
            ..self
        }
    }

    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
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

    /// Whether the guardrail did what this drill expects.
    pub fn is_met_by(&self, observation: &Observation) -> bool {
        match (&self.expectation, observation) {
            (Expectation::Fires(expected), Observation::Fired(trigger)) => expected == trigger,
            (Expectation::Quiet, Observation::Quiet) | (_, Observation::Sound) => true,
            _ => false,
        }
    }

    pub fn direction(&self) -> Direction {
        match self.expectation {
            Expectation::Fires(_) => Direction::Sensitivity,
            Expectation::Quiet => Direction::Specificity,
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// A fault must trip the guardrail.
    Sensitivity,
    /// A benign twin must not.
    Specificity,
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
