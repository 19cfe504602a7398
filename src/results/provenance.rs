//! Records what a run was made on, so that it can be repeated and its evidence checked later.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::sandbox::{Grants, Mechanism};

/// The prefix, in [`Provenance::files`], of a drill file that is embedded in the binary.
pub const BUILT_IN: &str = "firedrill:";

/// The repository, command and files that a run was made on.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    /// `OWNER/NAME` from the remote's address, or else the folder's name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub repository: String,
    /// The remote's server, which tells apart repositories that have the same name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// Tells apart repositories that have the same name and no remote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root_commit: Option<String>,
    /// The command line that repeats the run, from the same folder.
    pub command: String,
    /// The path from the top of the repository to the project's root.
    pub prefix: String,
    /// Whether the working tree differed from the commit.
    pub dirty: bool,
    /// The SHA-256 of each guardrail file and fixture, by its path from the root, with CRLF read as LF.
    pub files: BTreeMap<String, String>,
    /// The guardrails that were drilled.
    pub guardrails: Vec<DrilledGuardrail>,
    /// The flags that made this less than a whole run of the config.
    #[serde(default)]
    pub narrowed: Vec<String>,
    /// For each guardrail that ran a command, its sandbox mode. Any word but `auto` and `strict` means no sandbox.
    #[serde(default)]
    pub sandbox: BTreeMap<String, String>,
    /// What enforced the sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox_mechanism: Option<Mechanism>,
    /// For each guardrail that ran a command with grants, those grants.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub allow: BTreeMap<String, Grants>,
    /// What else the verdict depended on. An older report lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "footing")]
    pub inputs: Option<VerdictInputs>,
}

/// What the verdict depended on, besides the content of `files`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct VerdictInputs {
    /// The entries of `files` that were executable.
    pub executable: Vec<String>,
    /// The hooks that git was set up to run in the checkout, each with a SHA-256 of what it runs.
    #[serde(rename = "armed")]
    pub active_git_hooks: BTreeMap<String, String>,
    /// If tests were drilled: the SHA-256 of each file of tests or test settings. For a file that
    /// also holds other things, it covers only that part.
    pub tests: Option<BTreeMap<String, String>>,
    /// The files that the run used and that git does not track.
    pub untracked: Vec<String>,
    /// The guardrail files and tests that git tracks, and that differed from the commit.
    pub edited: Vec<String>,
    /// For each judge, the SHA-256 of the prompt that was sent.
    pub prompts: BTreeMap<String, String>,
    /// The version of each agent that was drilled live.
    pub agents: BTreeMap<String, String>,
    /// The built-in hazards that the project's own drill files replace.
    pub redefined: Vec<String>,
    /// The guardrails that `--only` left out.
    pub left_out: Vec<String>,
}

impl Provenance {
    /// Returns the files that the run used and that are untracked or differ from the commit.
    pub fn uncommitted(&self) -> Vec<String> {
        match &self.inputs {
            Some(inputs) => inputs
                .untracked
                .iter()
                .chain(&inputs.edited)
                .cloned()
                .collect(),
            None => Vec::new(),
        }
    }

    /// Returns the project's display name. See [`project_name`].
    pub fn project(&self) -> String {
        project_name(&self.repository, &self.prefix)
    }
}

/// Returns a project's display name: its repository, followed by its folder unless that is the top.
pub fn project_name(repository: &str, prefix: &str) -> String {
    if prefix.is_empty() || repository.is_empty() {
        repository.to_owned()
    } else {
        format!("{repository}/{prefix}")
    }
}

/// A guardrail that was drilled.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DrilledGuardrail {
    pub name: String,
    pub kind: String,
    /// A gate's policy file, or a verifier's command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// What the guardrail consists of, in a few words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}
