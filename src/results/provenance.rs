//! What a run was about, so that it can be repeated and its evidence checked later.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::sandbox::Enforced;

/// In `files`, marks a drill file that is part of the binary.
pub const BUILT_IN: &str = "firedrill:";

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    /// The command line that repeats the run, from the same folder.
    pub command: String,
    /// The path from the top of the repository to the root.
    pub prefix: String,
    /// Whether the working tree differed from the commit.
    pub dirty: bool,
    /// The SHA-256 of each guardrail file and fixture, by its path from the root, with CRLF read as LF.
    pub files: BTreeMap<String, String>,
    pub guardrails: Vec<Subject>,
    /// The flags that made this less than a whole run of the config.
    #[serde(default)]
    pub narrowed: Vec<String>,
    /// For each guardrail that ran a command, the sandbox that was enforced.
    #[serde(default)]
    pub sandbox: BTreeMap<String, Enforced>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub name: String,
    pub kind: String,
    /// A gate's policy file, or a verifier's command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// What it consists of, in a few words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}
