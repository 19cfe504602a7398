//! The checksum that saved evidence of a run carries, in an in-toto statement or a record.
//!
//! It reveals an edit or a bad merge. It is no defence against someone who can run firedrill: that
//! takes a signature.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::text::hash;

/// The keys that the checksum does not cover, at any depth. The time is checked separately.
const UNCOVERED_KEYS: [&str; 2] = ["checksum", "recordedAt"];

/// Returns the checksum of a JSON value. It is the same however another program reformats it.
pub fn checksum(value: &Value) -> String {
    hash::hex(&[&canonical(value).to_string()])
}

/// Returns a copy with sorted keys, one form for each number, and none of the uncovered keys.
fn canonical(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let sorted: BTreeMap<String, Value> = fields
                .iter()
                .filter(|(key, _)| !UNCOVERED_KEYS.contains(&key.as_str()))
                .map(|(key, value)| (key.clone(), canonical(value)))
                .collect();
            sorted.into_iter().collect()
        }
        // Another program may write 1.0 back as 1.
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(canonical).collect(),
        other => other.clone(),
    }
}
