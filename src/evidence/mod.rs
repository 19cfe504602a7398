//! Evidence that outlives a run: the proof record, the in-toto statement, and checking either.
//!
//! Everything here is pure. The command line does the reading, writing and signing.

mod growth;
pub mod record;
pub mod statement;
pub mod verify;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::results::policy::Shows;
use crate::results::provenance::VerdictInputs;
use crate::text::hash;

/// In days.
pub const USUAL_MAX_AGE: usize = 30;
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
    pub repository: Option<String>,
    /// The flags that made it less than a whole run of its guardrails.
    pub narrowed: Vec<String>,
    /// `None` in evidence from before that was recorded.
    pub footing: Option<VerdictInputs>,
    pub shows: Shows,
    /// The page that was written with it.
    pub page: Option<Page>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Page {
    /// From the statement's folder.
    pub name: String,
    pub sha256: String,
}

/// A field of our part of a statement or of a record's group, which older evidence may lack.
fn field<T: DeserializeOwned + Default>(own: &Value, name: &str) -> T {
    T::deserialize(&own[name]).unwrap_or_default()
}

fn narrowing(flags: &[String]) -> Option<String> {
    (!flags.is_empty()).then(|| format!("the run was narrowed by {}", flags.join(", ")))
}

/// Catches an edit or a bad merge. It is no defence against someone who can run firedrill.
/// The time is left out, because it is judged by itself.
fn checksum(value: &Value) -> String {
    fn bare(value: &Value) -> Value {
        match value {
            Value::Object(fields) => {
                let kept = fields
                    .iter()
                    .filter(|(key, _)| !["checksum", "recordedAt"].contains(&key.as_str()));
                kept.map(|(key, value)| (key.clone(), bare(value)))
                    .collect::<BTreeMap<_, _>>()
                    .into_iter()
                    .collect()
            }
            // Another program may write 1.0 back as 1.
            Value::Number(number) => number.as_f64().into(),
            Value::Array(items) => items.iter().map(bare).collect(),
            other => other.clone(),
        }
    }
    hash::hex(&[&bare(value).to_string()])
}
