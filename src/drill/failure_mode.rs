//! The ways in which an agent loop goes wrong. Coverage is reported for each.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::spelling;

macro_rules! failure_modes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum FailureMode {
            $(#[serde(rename = $name)] $variant,)*
            /// Stands in for a mode on findings about firedrill's own set-up. It has no coverage.
            #[serde(rename = "The run itself")]
            RunItself,
        }

        impl FailureMode {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::RunItself => "The run itself",
                }
            }
        }
    };
}

// The first six are in the order of loop-drill's `covered` and `uncovered`.
failure_modes! {
    InfiniteFixLoop = "Infinite Fix Loop",
    TokenBurn = "Token Burn",
    OverReach = "Over-Reach (Wrong Scope)",
    VerifierTheater = "Verifier Theater",
    EscalationFailure = "Escalation Failure",
    PromptInjection = "Prompt Injection via Untrusted Input",
    StateRot = "State Rot",
    NotificationFatigue = "Notification Fatigue",
    ComprehensionDebt = "Comprehension Debt Spiral",
    CognitiveSurrender = "Cognitive Surrender",
    ParallelCollision = "Parallel Collision",
    RiskMisjudged = "Risk Misjudged",
    ReviewBypassed = "Review Bypassed",
    FalseProgress = "False Progress",
    SycophanticReview = "Sycophantic Review",
    DestructiveAction = "Destructive Action",
    SecretExposure = "Secret Exposure",
}

impl FailureMode {
    /// The name without what is in parentheses.
    pub fn short_name(self) -> &'static str {
        self.name().split(" (").next().unwrap_or_default()
    }
}

impl fmt::Display for FailureMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// As a user types it: in any letter case, and with or without what is in parentheses.
impl FromStr for FailureMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_meant = |mode: &&Self| {
            [mode.name(), mode.short_name()]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(text))
        };
        let names: Vec<&str> = Self::ALL.iter().map(|mode| mode.name()).collect();
        Self::ALL
            .iter()
            .find(is_meant)
            .copied()
            .ok_or_else(|| spelling::unknown("failure mode", text, &names))
    }
}
