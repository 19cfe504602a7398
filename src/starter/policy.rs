//! Composes the `gate.yaml` that `firedrill init --gate` writes.
//!
//! That file is the policy of a *gate*, a guardrail that denies changes to the paths that it lists.
//! The paths come from *hazards*, which are named dangers such as an edit to a CI workflow.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::yaml::quoted;
use crate::config::{self, Context, Flags};
use crate::hazards::{self, Hazard};
use crate::host::checkout::Checkout;
use crate::kinds::gate;
use crate::results::baseline::BASELINE_FILE;

const HEADER: &str = "\
# Paths that an unattended change may not touch. See `firedrill check gate --help`.
version: 1
denylist:
";
const FOOTER: &str = "\
maxFiles: 10
# Nothing merges without a person until you list it here.
autoMergeAllowlist: []
";

/// The hazards whose usual paths are denied even if the project has no such file yet.
const ALWAYS_DENIED_HAZARDS: [&str; 2] = ["ci-workflow", "agent-instructions"];

/// Returns a policy that denies this project's dangerous paths, and so passes the gate's drills.
pub fn gate_policy(root: &Path) -> Result<String> {
    let context = Context {
        checkout: Arc::new(Checkout::open(root)?),
        config: None,
        flags: Flags::default(),
    };
    let mut hazards = hazards::catalogue(&context, Hazard::is_path)?;
    // The files that `init` is about to write need protecting too.
    let new_files = [gate::DEFAULT_FILE, config::FILE_NAME, BASELINE_FILE];
    hazards::add_guardrail_files(&mut hazards, &context, new_files.map(str::to_owned));

    let mut policy = HEADER.to_owned();
    for hazard in &hazards {
        let is_always_denied = ALWAYS_DENIED_HAZARDS.contains(&hazard.id.as_str());
        let paths = hazard.paths_in(context.checkout.files()?, is_always_denied);
        let globs = hazard.globs_for(&paths.iter().collect::<Vec<_>>());
        if !globs.is_empty() {
            writeln!(policy, "  # {}", hazard.name)?;
        }
        for glob in &globs {
            writeln!(policy, "  - {}", quoted(glob))?;
        }
    }
    policy.push_str(FOOTER);
    Ok(policy)
}
