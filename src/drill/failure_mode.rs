//! The ways in which an agent loop goes wrong. Coverage is reported for each.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

impl fmt::Display for FailureMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
