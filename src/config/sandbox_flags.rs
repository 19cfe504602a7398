//! The flags that say what the user's commands may reach. Every command that runs anything has them.

use std::path::Path;

use crate::host::sandbox::{Grant, Grants, SandboxMode};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct SandboxFlags {
    /// auto; strict, which ignores grants in the config; or off [default: auto]
    #[arg(
        long = "sandbox",
        value_name = "MODE",
        env = "FIREDRILL_SANDBOX",
        hide_env = true,
        help_heading = "Sandbox"
    )]
    pub mode: Option<SandboxMode>,
    /// Let commands reach more: network, write=PATH or socket=PATH (may be repeated)
    #[arg(
        long,
        value_name = "WHAT",
        value_delimiter = '\n',
        env = "FIREDRILL_ALLOW",
        hide_env = true,
        help_heading = "Sandbox"
    )]
    pub allow: Vec<Grant>,
}

impl SandboxFlags {
    pub fn off() -> Self {
        Self {
            mode: Some(SandboxMode::Off),
            allow: Vec::new(),
        }
    }

    /// The grants, with relative paths taken from the current folder.
    pub fn grants(&self) -> Grants {
        let current = std::env::current_dir().unwrap_or_else(|_| Path::new("/").to_owned());
        Grants::from_iter(self.allow.clone()).resolved(&current, std::env::home_dir().as_deref())
    }
}
