//! The flags that say what the user's commands may reach. Every command that runs one of those has
//! them.

use std::path::PathBuf;

use crate::host::sandbox::{Grant, Grants, SandboxMode};

/// The heading of these flags in `--help`.
const HEADING: &str = "Sandbox";

#[derive(Debug, Clone, Default, clap::Args)]
pub struct SandboxFlags {
    /// auto runs your commands in a sandbox; strict also ignores `allow` in the config; off uses no sandbox [default: auto]
    #[arg(
        long = "sandbox",
        value_name = "MODE",
        env = "FIREDRILL_SANDBOX",
        hide_env = true,
        help_heading = HEADING
    )]
    pub mode: Option<SandboxMode>,
    /// Let your commands reach more: network, write=PATH or socket=PATH (may be repeated)
    #[arg(
        long,
        value_name = "WHAT",
        // The environment variable holds one grant on each line.
        value_delimiter = '\n',
        env = "FIREDRILL_ALLOW",
        hide_env = true,
        help_heading = HEADING
    )]
    pub allow: Vec<Grant>,
}

impl SandboxFlags {
    /// Returns the flags of `--sandbox off`.
    pub fn off() -> Self {
        Self {
            mode: Some(SandboxMode::Off),
            allow: Vec::new(),
        }
    }

    /// Returns what `--allow` grants, with relative paths resolved from the current folder.
    pub fn grants(&self) -> Grants {
        let current_folder = std::env::current_dir().unwrap_or_else(|_| PathBuf::from("/"));
        let grants: Grants = self.allow.iter().cloned().collect();
        grants.resolved(&current_folder, std::env::home_dir().as_deref())
    }
}
