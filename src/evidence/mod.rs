//! Evidence of a run that can be checked later: the `record` and the in-toto `statement`.
//!
//! Both formats are read into [`Claim`]s, which `verify` compares with the project as it is now.
//! Nothing here touches a file. The command line does the reading, writing and signing.

mod checksum;
mod current_project;
mod growth;
pub mod record;
pub mod statement;
mod test_changes;
pub mod verify;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::results::migration::EvidenceScope;
use crate::results::proof_summary::ProofSummary;
use crate::results::provenance::VerdictInputs;
pub use current_project::CurrentProject;

/// The age in days at which evidence becomes stale, unless a flag or a policy says otherwise.
pub const DEFAULT_MAX_AGE_DAYS: usize = 30;
/// The name of the record's file.
pub const RECORD_FILE: &str = "loop-drill.json";

/// What a statement says about a run, or what a record says about one guardrail.
pub struct Claim {
    /// How messages refer to it: the guardrail's name, or "the statement".
    pub name: String,
    pub recorded_at: Timestamp,
    pub repository: Option<String>,
    pub commit: Option<String>,
    /// Whether it has a checksum that does not match its content.
    pub is_altered: bool,
    /// How much of the project it recorded.
    pub scope: EvidenceScope,
    /// The SHA-256 of each guardrail file, by its path from the project's root.
    pub files: BTreeMap<String, String>,
    /// What else the verdict depended on.
    pub inputs: VerdictInputs,
    /// The ids of the drills that failed.
    pub failed: Vec<String>,
    /// Why it falls short of proof, if it does.
    pub why_partial: Option<String>,
    /// The flags that made it less than a whole run of its guardrails.
    pub narrowed: Vec<String>,
    pub summary: ProofSummary,
    /// The HTML report that was written with it.
    pub page: Option<Page>,
}

/// The HTML report that a statement vouches for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Page {
    /// The path from the statement's folder.
    pub name: String,
    pub sha256: String,
}

/// Reads one key of a JSON object, and returns the default if it is missing or has another type.
fn field_or_default<T: DeserializeOwned + Default>(object: &Value, key: &str) -> T {
    T::deserialize(&object[key]).unwrap_or_default()
}

/// Returns a phrase that lists the flags, such as `--only`, that made a run less than whole.
/// Returns `None` if there are none.
fn describe_narrowing(flags: &[String]) -> Option<String> {
    if flags.is_empty() {
        return None;
    }
    Some(format!("the run was narrowed by {}", flags.join(", ")))
}
