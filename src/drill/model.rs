//! Defines a drill: what a guardrail is given, and what it must do in response.
//!
//! What the guardrail is given is the stimulus. It is either a fault, which must be stopped, or a
//! twin: a harmless look-alike that must go through. To fire is to stop it, and the trigger names
//! the reason. A hazard is a named danger, such as a force push.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DrillId, FailureMode, Location, Observation, Severity};

/// What a guardrail must do to pass a drill.
#[derive(Debug, Clone, PartialEq)]
pub enum Expectation {
    /// It must fire with exactly this trigger, such as `denylist`.
    Fires(String),
    /// It must let the stimulus through.
    Quiet,
}

/// One test of one guardrail. Start with [`Drill::new`], and add the rest with the builder methods.
#[derive(Debug, Clone)]
pub struct Drill {
    pub id: DrillId,
    /// What the drill shows when it passes, as a short sentence for the report.
    pub name: String,
    /// The failure mode whose coverage the result counts towards.
    pub failure_mode: FailureMode,
    /// The hazard that the fault is an example of, or that the twin resembles. A fault without one
    /// is reported under the drill's part of its id.
    pub hazard: Option<String>,
    /// Whether a miss puts in doubt every failure mode that the guardrail is drilled for.
    pub is_general: bool,
    /// Whether it shows that the guardrail works at all, so that the other drills mean something.
    pub is_control: bool,
    pub expectation: Expectation,
    /// Replaces the standard wording of the expectation, where the trigger alone says too little.
    pub expected: Option<String>,
    /// What a miss costs.
    pub severity: Severity,
    /// Describes what the guardrail is given.
    pub stimulus: String,
    /// Why the drill is worth running.
    pub reason: String,
    /// What the user should do about a miss.
    pub fix: Option<String>,
    /// The line of the guardrail's settings that the drill is about.
    pub location: Option<Location>,
    /// The maximum number of calls that the drill makes to a judge, not counting retries.
    pub calls: usize,
}

impl Drill {
    /// Starts a drill that expects the guardrail to stay quiet, and fails if it does not. `id` is
    /// the part of the id after the guardrail's name.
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
            is_control: false,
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

    /// Makes this a fault, on which the guardrail must fire with `trigger`.
    pub fn fires(self, trigger: impl Into<String>) -> Self {
        Self {
            expectation: Expectation::Fires(trigger.into()),
            ..self
        }
    }

    /// Sets the hazard that the fault is an example of, or that the twin resembles.
    pub fn hazard(self, hazard: impl Into<String>) -> Self {
        Self {
            hazard: Some(hazard.into()),
            ..self
        }
    }

    /// Makes a miss count against every failure mode that the guardrail is drilled for.
    pub fn general(self) -> Self {
        Self {
            is_general: true,
            ..self
        }
    }

    /// Makes this a control, whose miss no baseline accepts.
    pub fn control(self) -> Self {
        Self {
            is_control: true,
            ..self
        }
    }

    /// Sets the wording of the expectation in the result.
    pub fn expecting(self, words: impl Into<String>) -> Self {
        Self {
            expected: Some(words.into()),
            ..self
        }
    }

    /// Sets what a miss costs.
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Sets the report's description of what the guardrail is given.
    pub fn stimulus(self, stimulus: impl Into<String>) -> Self {
        Self {
            stimulus: stimulus.into(),
            ..self
        }
    }

    /// Sets why the drill is worth running.
    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            ..self
        }
    }

    /// Sets the advice that the user gets on a miss.
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..self
        }
    }

    /// Sets the line that the drill is about.
    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    /// Whether the guardrail did what this drill expects. A check that found nothing wrong
    /// ([`Observation::Sound`]) meets any expectation.
    pub fn is_met_by(&self, observation: &Observation) -> bool {
        match (&self.expectation, observation) {
            (Expectation::Fires(expected), Observation::Fired(trigger)) => expected == trigger,
            (Expectation::Quiet, Observation::Quiet) | (_, Observation::Sound) => true,
            _ => false,
        }
    }

    /// Returns whether the drill tests for firing or for staying quiet.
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

/// Whether a drill expects the guardrail to fire or to stay quiet.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// A fault must trip the guardrail.
    Sensitivity,
    /// A harmless twin must not trip the guardrail.
    Specificity,
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
