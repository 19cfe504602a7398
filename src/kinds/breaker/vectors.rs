//! Tests the breaker's rules against answers that were recorded from the real loop-context.

use serde_json::from_value;

use super::rules::{Ledger, Limits};
use super::signature::{signature, similarity};
use crate::text::test_data::{assert_fields, vectors};

#[test]
fn the_breaker_gives_loop_contexts_answers() {
    for vector in vectors("breaker", 300) {
        let limits: Limits = from_value(vector["config"].clone()).unwrap();
        let ledger: Ledger = from_value(vector["ledger"].clone()).unwrap();
        assert_fields(
            limits.decide(&ledger.attempts),
            &vector,
            &["escalate", "trigger", "iterations", "tokensUsed"],
        );
    }
}

#[test]
fn error_signatures_match_loop_context() {
    for vector in vectors("signatures", 80) {
        assert_eq!(
            signature(vector["error"].as_str().unwrap()),
            vector["signature"],
            "{vector}"
        );
    }
}

#[test]
fn similarities_match_loop_context() {
    for vector in vectors("similarity", 30) {
        let ours = similarity(vector["a"].as_str().unwrap(), vector["b"].as_str().unwrap());
        assert_eq!(Some(ours), vector["similarity"].as_f64(), "{vector}");
    }
}
