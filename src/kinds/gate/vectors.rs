//! Our rules against the recorded answers of loop-gate.

use clap::ValueEnum;
use serde_json::from_value;

use super::rules::{Action, Policy};
use crate::glob::Glob;
use crate::text::test_data::{assert_fields, vectors};

#[test]
fn the_gate_gives_loop_gates_answers() {
    for vector in vectors("gate", 400) {
        let globs = |key: &str| {
            let texts = vector["config"][key].as_array().into_iter().flatten();
            texts
                .map(|text| Glob::new(text.as_str().unwrap()).unwrap())
                .collect()
        };
        let policy = Policy {
            denylist: globs("denylist"),
            max_files: vector["config"]["maxFiles"].as_f64(),
            auto_merge_allowlist: globs("autoMergeAllowlist"),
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
