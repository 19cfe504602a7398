//! The checksum that saved evidence of a run carries, in an in-toto statement or a record.
//!
//! It reveals an edit or a bad merge. It is no defence against someone who can run firedrill: that
//! takes a signature.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::text::hash;

/// The key under which the checksum is stored, and which it therefore cannot cover.
const CHECKSUM_KEY: &str = "checksum";
const DATE_KEY: &str = "recordedAt";

/// Returns the checksum of a JSON value. It is the same however another program reformats it.
pub fn checksum(value: &Value) -> String {
    checksum_without(value, &[CHECKSUM_KEY])
}

/// Whether `stored` is the value's checksum. In evidence from version 0.1, that leaves out the date.
pub fn is_intact(value: &Value, stored: &Value) -> bool {
    *stored == checksum(value) || *stored == checksum_without(value, &[CHECKSUM_KEY, DATE_KEY])
}

fn checksum_without(value: &Value, uncovered_keys: &[&str]) -> String {
    hash::hex(&[&canonical(value, uncovered_keys).to_string()])
}

/// Returns a copy with sorted keys, one form for each number, and none of the uncovered keys.
fn canonical(value: &Value, uncovered_keys: &[&str]) -> Value {
    match value {
        Value::Object(fields) => {
            let sorted: BTreeMap<String, Value> = fields
                .iter()
                .filter(|(key, _)| !uncovered_keys.contains(&key.as_str()))
                .map(|(key, value)| (key.clone(), canonical(value, uncovered_keys)))
                .collect();
            sorted.into_iter().collect()
        }
        // Another program may write 1.0 back as 1.
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items
            .iter()
            .map(|item| canonical(item, uncovered_keys))
            .collect(),
        other => other.clone(),
    }
}
