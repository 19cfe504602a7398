//! Inputs for tests: seeded text, and the recorded answers of the tools that we model.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

/// Returns proptest's settings with a fixed seed, so that every run tries the same cases.
pub fn config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Generates text from up to `max` random pieces. In `pieces`, `¦` separates the choices.
pub fn made_of(pieces: &'static str, max: usize) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('¦').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..=max).prop_map(|pieces| pieces.concat())
}

/// Reads `tests/vectors/NAME.jsonl`, which must have `expected` lines.
pub fn vectors(name: &str, expected: usize) -> Vec<Value> {
    let text = std::fs::read_to_string(format!("tests/vectors/{name}.jsonl")).unwrap();
    let lines: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(lines.len(), expected);
    lines
}

/// Asserts that our answer, as JSON, has the same `fields` as a recorded one.
pub fn assert_fields(ours: impl serde::Serialize, vector: &Value, fields: &[&str]) {
    let ours = serde_json::to_value(ours).unwrap();
    for field in fields {
        assert_eq!(ours[field], vector[field], "{field} of {vector}");
    }
}
