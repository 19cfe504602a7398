//! Evidence that outlives a run: the proof record, the in-toto statement, and checking either.
//!
//! Everything here is pure. The command line does the reading, writing and signing.

pub mod record;
pub mod statement;
pub mod verify;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use crate::text::hash;

pub const RECORD: &str = "loop-drill.json";

/// What a statement, or one group of a record, says.
pub struct Claim {
    pub name: String,
    pub at: Timestamp,
    pub commit: Option<String>,
    /// Whether its checksum is right; `None` when it has none.
    pub is_intact: Option<bool>,
    pub files: BTreeMap<String, String>,
    /// Whether `files` was meant to hold every guardrail file.
    pub lists_all_files: bool,
    pub failed: Vec<String>,
    /// Why it falls short of proof, if it does.
    pub partial: Option<String>,
    /// What else its reader should know.
    pub note: Option<String>,
}

/// Which flags narrowed the run, if any did. `own` is our part of a statement or of a record's group.
fn narrowing(own: &Value) -> Option<String> {
    let flags: Vec<&str> = own["narrowed"].as_array()?.iter().filter_map(Value::as_str).collect();
    (!flags.is_empty()).then(|| format!("the run was narrowed by {}", flags.join(", ")))
}

/// Catches an edit or a bad merge. It is no defence against someone who can run firedrill.
/// The time is left out, because it is judged by itself.
fn checksum(value: &Value) -> String {
    fn bare(value: &Value) -> Value {
        match value {
            Value::Object(fields) => {
                let kept = fields.iter().filter(|(key, _)| !["checksum", "recordedAt"].contains(&key.as_str()));
                kept.map(|(key, value)| (key.clone(), bare(value))).collect::<BTreeMap<_, _>>().into_iter().collect()
            }
            // Another program may write 1.0 back as 1.
            Value::Number(number) => number.as_f64().into(),
            Value::Array(items) => items.iter().map(bare).collect(),
            other => other.clone(),
        }
    }
    hash::hex(&[&bare(value).to_string()])
}
