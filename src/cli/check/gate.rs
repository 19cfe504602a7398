//! `firedrill check gate`: decides whether a change's paths are allowed by `gate.yaml`.
//!
//! It can replace loop-gate, so it has that tool's flags, output and exit codes.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::changed_paths::ChangedPaths;
use super::decision_line;
use crate::cli::printing::{print, print_json, print_warning};
use crate::kinds::gate::rules::Action;
use crate::kinds::gate::{DEFAULT_FILE, PolicyFile};
use crate::results::Exit;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true).args(["paths", "paths_from", "base"]))]
pub struct CheckGate {
    /// What is about to happen to the change
    #[arg(long, value_enum, ignore_case = true)]
    action: Action,
    #[command(flatten)]
    changed: ChangedPaths,
    /// The gate's policy
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE)]
    gate_file: PathBuf,
    /// Print the decision as JSON, in loop-gate's format
    #[arg(long)]
    json: bool,
}

impl CheckGate {
    /// Applies the policy to the changed paths and prints the decision. Returns a failure if the
    /// change must be escalated to a person.
    pub fn execute(self) -> Result<Exit> {
        let file = PolicyFile::read(&self.gate_file, &self.gate_file.display().to_string())?;
        check_ignored_keys(&file)?;

        let paths = self.changed.read(Some(&self.gate_file))?;
        // git may rightly find no change, but an empty list from the caller is likely a mistake.
        ensure!(
            !paths.is_empty() || self.changed.base.is_some(),
            "no path was given, so there is nothing to decide on"
        );

        let decision = file.policy.decide(self.action, &paths);
        let (word, exit) = if decision.allowed {
            ("ALLOWED", Exit::Proceed)
        } else {
            ("ESCALATE", Exit::Failure)
        };
        if self.json {
            print_json(&decision)?;
        } else {
            print(&decision_line(word, decision.trigger, &decision.reason))?;
        }
        Ok(exit)
    }
}

/// Fails on a misspelt key, whose limit would not be applied. Any other unknown key may belong to
/// another tool, and gets a warning.
fn check_ignored_keys(file: &PolicyFile) -> Result<()> {
    for ignored in file.ignored_keys() {
        let problem = format!(
            "{}: the key `{}` has no effect",
            ignored.location, ignored.key
        );
        if let Some(meant) = ignored.suggestion {
            bail!("{problem}; did you mean `{meant}`?");
        }
        print_warning(&problem);
    }
    Ok(())
}
