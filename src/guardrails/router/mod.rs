//! The `router` kind.

use super::Kind;
use crate::drill::FailureMode;

pub(super) const KIND: Kind = Kind {
    name: "router",
    implied: |_| false,
    build: |entry, _| Err(entry.error("kind", "this firedrill cannot drill a `router` guardrail")),
    failure_mode: FailureMode::ReviewBypassed,
    hint: "List `router` under `guardrails` in firedrill.yaml.",
};
