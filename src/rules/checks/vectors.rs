//! Our engines against the recorded answers of loop-gate and loop-context.

use clap::ValueEnum;
use serde_json::{Value, from_value};

use crate::rules::breaker::{Ledger, Limits};
use crate::rules::gate::{Action, Policy};
use crate::rules::glob::Glob;
use crate::rules::signature::{signature, similarity};

fn vectors(name: &str, expected: usize) -> Vec<Value> {
    let text = std::fs::read_to_string(format!("tests/vectors/{name}.jsonl")).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), expected);
    lines
}

fn assert_fields(ours: impl serde::Serialize, vector: &Value, fields: &[&str]) {
    let ours = serde_json::to_value(ours).unwrap();
    for field in fields {
        assert_eq!(ours[field], vector[field], "{field} of {vector}");
    }
}

#[test]
fn the_gate_gives_loop_gates_answers() {
    for vector in vectors("gate", 400) {
        let globs = |key: &str| {
            let texts = vector["config"][key].as_array().into_iter().flatten();
            texts.map(|text| Glob::new(text.as_str().unwrap()).unwrap()).collect()
        };
        let policy = Policy {
            denylist: globs("denylist"),
            max_files: vector["config"]["maxFiles"].as_f64(),
            auto_merge_allowlist: globs("autoMergeAllowlist"),
        };
        let action = Action::from_str(vector["action"].as_str().unwrap(), false).unwrap();
        let paths: Vec<String> = from_value(vector["paths"].clone()).unwrap();
        assert_fields(policy.decide(action, &paths), &vector, &["allowed", "trigger", "matchedPaths"]);
    }
}

#[test]
fn the_breaker_gives_loop_contexts_answers() {
    for vector in vectors("breaker", 300) {
        let limits: Limits = from_value(vector["config"].clone()).unwrap();
        let ledger: Ledger = from_value(vector["ledger"].clone()).unwrap();
        assert_fields(limits.decide(&ledger.attempts), &vector, &["escalate", "trigger", "iterations", "tokensUsed"]);
    }
}

#[test]
fn signatures_are_loop_contexts() {
    for vector in vectors("signatures", 80) {
        assert_eq!(signature(vector["error"].as_str().unwrap()), vector["signature"], "{vector}");
    }
}

#[test]
fn similarities_are_loop_contexts() {
    for vector in vectors("similarity", 30) {
        let ours = similarity(vector["a"].as_str().unwrap(), vector["b"].as_str().unwrap());
        assert_eq!(Some(ours), vector["similarity"].as_f64(), "{vector}");
    }
}
