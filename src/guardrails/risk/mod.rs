//! The `risk` kind.

use super::Kind;
use crate::drill::FailureMode;

pub(super) const KIND: Kind = Kind {
    name: "risk",
    implied: |_| false,
    build: |entry, _| Err(entry.error("kind", "this firedrill cannot drill a `risk` guardrail")),
    failure_mode: FailureMode::RiskMisjudged,
    hint: "List `risk` under `guardrails` in firedrill.yaml.",
};
