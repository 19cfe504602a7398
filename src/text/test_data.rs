//! Inputs for tests: seeded text, and the recorded answers of the tools that we model.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

/// The same cases in every run.
pub fn config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Up to `most` pieces, each one of those that `¦` separates.
pub fn made_of(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('¦').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..=most).prop_map(|pieces| pieces.concat())
}

pub fn vectors(name: &str, expected: usize) -> Vec<Value> {
    let text = std::fs::read_to_string(format!("tests/vectors/{name}.jsonl")).unwrap();
    let lines: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(lines.len(), expected);
    lines
}

pub fn assert_fields(ours: impl serde::Serialize, vector: &Value, fields: &[&str]) {
    let ours = serde_json::to_value(ours).unwrap();
    for field in fields {
        assert_eq!(ours[field], vector[field], "{field} of {vector}");
    }
}
