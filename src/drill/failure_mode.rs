//! The ways in which an agent loop goes wrong. A report gives coverage for each of them, which says
//! whether the guardrails were shown to stop it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::spelling;

/// Defines `FailureMode` from a list of variants, each with the name that reports use for it.
macro_rules! failure_modes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum FailureMode {
            $(#[serde(rename = $name)] $variant,)*
            /// Used for findings about firedrill's own configuration. It has no coverage.
            #[serde(rename = "The run itself")]
            RunItself,
        }

        impl FailureMode {
            /// Every mode that has coverage, in the order of the report.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Returns the name that reports use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::RunItself => "The run itself",
                }
            }
        }
    };
}

// The first six are in the order of the `covered` and `uncovered` lists of loop-drill, the tool
// whose JSON ours extends.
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
    /// Returns the name without its part in parentheses, such as "Over-Reach".
    pub fn short_name(self) -> &'static str {
        self.name().split(" (").next().unwrap_or_default()
    }
}

impl fmt::Display for FailureMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Accepts a name as a user types it: in any letter case, with or without the part in parentheses.
impl FromStr for FailureMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        for mode in Self::ALL {
            if mode.name().eq_ignore_ascii_case(text)
                || mode.short_name().eq_ignore_ascii_case(text)
            {
                return Ok(*mode);
            }
        }
        let names: Vec<&str> = Self::ALL.iter().map(|mode| mode.name()).collect();
        Err(spelling::unknown("failure mode", text, &names))
    }
}
