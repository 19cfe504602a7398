//! Tests the gate's rules against answers that were recorded from the real loop-gate.

use clap::ValueEnum;
use serde_json::{Value, from_value};

use super::rules::{Action, Policy};
use crate::glob::Glob;
use crate::text::test_data::{assert_fields, vectors};

/// Compiles a JSON list of globs. A missing list counts as an empty one.
fn compile_globs(list: &Value) -> Vec<Glob> {
    let Some(texts) = list.as_array() else {
        return Vec::new();
    };
    texts
        .iter()
        .map(|text| Glob::new(text.as_str().unwrap()).unwrap())
        .collect()
}

#[test]
fn the_gate_gives_loop_gates_answers() {
    for vector in vectors("gate", 400) {
        let config = &vector["config"];
        let policy = Policy {
            denylist: compile_globs(&config["denylist"]),
            max_files: config["maxFiles"].as_f64(),
            auto_merge_allowlist: compile_globs(&config["autoMergeAllowlist"]),
        };
        let action = Action::from_str(vector["action"].as_str().unwrap(), false).unwrap();
        let paths: Vec<String> = from_value(vector["paths"].clone()).unwrap();

        assert_fields(
            policy.decide(action, &paths),
            &vector,
            &["allowed", "trigger", "matchedPaths"],
        );
    }
}
