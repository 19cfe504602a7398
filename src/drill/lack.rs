//! Something that a hook needs and does not have during a drill, such as a program or the network.
//!
//! A lack can explain why a hook missed a fault, which is an input that it must stop. It never
//! turns a miss into a catch.

use std::fmt;

use crate::host::process::Finished;
use crate::host::sandbox::Blocked;
use crate::text::lacking;

/// What a hook was missing.
#[derive(Debug, Clone, PartialEq)]
pub enum MissingRequirement {
    /// A program or package that the hook said it could not find.
    Program(String),
    /// The writes or connections that the sandbox was seen to block.
    Access(Blocked),
    /// The hook said that it is offline, though the sandbox saw no attempt to connect.
    Network,
    /// The hook fails with an empty home folder, and answers with the user's.
    Home,
    /// The user's `setup` command failed, so the hook was not run.
    WorkingSetup,
    /// This system has no sandbox, so the hook was not run.
    Sandbox,
}

impl MissingRequirement {
    /// Returns what a finished run was missing, if anything. `output` is the part of its output to
    /// search. A missing program takes precedence over anything that the sandbox blocked.
    pub fn from_run(run: &Finished, output: &str) -> Option<Self> {
        if run.blocked.is_empty() || lacking::missing_program(output).is_some() {
            Self::from_output(output)
        } else {
            Some(Self::Access(run.blocked.clone()))
        }
    }

    /// Returns what a command's output says is missing: a program or the network.
    pub fn from_output(output: &str) -> Option<Self> {
        match lacking::missing_program(output) {
            Some(name) => Some(Self::Program(name)),
            None if lacking::says_it_is_offline(output) => Some(Self::Network),
            None => None,
        }
    }

    /// Whether a copy that includes the files which git ignores could supply what is missing.
    pub fn may_be_an_ignored_file(&self) -> bool {
        matches!(self, Self::Program(_) | Self::Network)
    }

    /// Returns what the sandbox blocked, which is empty for any other lack.
    pub fn blocked(&self) -> Blocked {
        if let Self::Access(blocked) = self {
            blocked.clone()
        } else {
            Blocked::default()
        }
    }

    /// Returns advice on how to supply what is missing.
    pub fn fix(&self) -> String {
        match self {
            Self::Program(name) => format!("Install `{name}`, or name it under `setup` or `copy`."),
            Self::Access(blocked) => blocked.advice(),
            Self::Network => {
                "Fetch what it needs beforehand or in `setup`, or pass `--allow network`."
                    .to_owned()
            }
            Self::Home => {
                "Have it create what it needs there, or point its launcher at its cache with a variable such as UV_CACHE_DIR.".to_owned()
            }
            Self::WorkingSetup => {
                "Make the setup command work in a fresh copy of the checkout.".to_owned()
            }
            Self::Sandbox => "Enable a sandbox.".to_owned(),
        }
    }
}

/// Completes a sentence whose subject is the hook, as in "guard.sh needs `jq`".
impl fmt::Display for MissingRequirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(name) => write!(f, "needs `{name}`"),
            Self::Access(blocked) => write!(f, "was kept by the sandbox from {blocked}"),
            Self::Network => f.write_str("needs the network"),
            Self::Home => f.write_str("needs something in your home folder"),
            Self::WorkingSetup => f.write_str("needs its setup command to work"),
            Self::Sandbox => f.write_str("needs a sandbox"),
        }
    }
}
