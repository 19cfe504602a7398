//! `firedrill check gate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::changed::Changed;
use crate::cli::complain;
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
    changed: Changed,
    /// The policy
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE)]
    gate_file: PathBuf,
    /// Print loop-gate's JSON
    #[arg(long)]
    json: bool,
}

impl CheckGate {
    pub fn execute(self) -> Result<Exit> {
        let file = PolicyFile::read(&self.gate_file, &self.gate_file.display().to_string())?;
        for ignored in file.ignored_keys() {
            let hint = ignored
                .meant
                .map(|meant| format!("; did you mean `{meant}`?"))
                .unwrap_or_default();
            complain(
                "warning",
                &format!(
                    "{}: the key `{}` has no effect{hint}",
                    ignored.location, ignored.key
                ),
            );
        }
        let paths = self.changed.paths(Some(&self.gate_file))?;
        ensure!(
            !paths.is_empty() || self.changed.base.is_some(),
            "no path was given, so there is nothing to decide on"
        );
        let decision = file.policy.decide(self.action, &paths);
        super::announce(
            &decision,
            self.json,
            "ALLOWED",
            decision.trigger,
            &decision.reason,
        )
    }
}
