//! What a hook needs and does not have in a drill. That can explain a miss, and never makes a catch.

use std::fmt;

use crate::host::process::Finished;
use crate::host::sandbox::Blocked;
use crate::text::lacking;

#[derive(Debug, Clone, PartialEq)]
pub enum Lack {
    /// A program or package that the hook said it could not find.
    Program(String),
    /// What the sandbox was seen to keep it from.
    Access(Blocked),
    /// It said that it has no network, and the sandbox saw no attempt.
    Network,
    WorkingSetup,
    /// The system has none, so the hook was not run.
    Sandbox,
}

impl Lack {
    /// What a run shows to be missing. `words` is the part of its output to go by.
    pub fn of(run: &Finished, words: &str) -> Option<Self> {
        if run.blocked.is_empty() || lacking::missing_program(words).is_some() {
            Self::in_words(words)
        } else {
            Some(Self::Access(run.blocked.clone()))
        }
    }

    /// What a command said that it could not find.
    pub fn in_words(words: &str) -> Option<Self> {
        match lacking::missing_program(words) {
            Some(name) => Some(Self::Program(name)),
            None if lacking::says_it_is_offline(words) => Some(Self::Network),
            None => None,
        }
    }

    /// Whether a copy that has the files which git ignores could supply it.
    pub fn may_be_an_ignored_file(&self) -> bool {
        matches!(self, Self::Program(_) | Self::Network)
    }

    pub fn blocked(&self) -> Blocked {
        if let Self::Access(blocked) = self {
            blocked.clone()
        } else {
            Blocked::default()
        }
    }

    pub fn fix(&self) -> String {
        match self {
            Self::Program(name) => format!("Install `{name}`, or name it under `setup` or `copy`."),
            Self::Access(blocked) => blocked.advice(),
            Self::Network => {
                "Fetch what it needs beforehand or in `setup`, or pass `--allow network`."
                    .to_owned()
            }
            Self::WorkingSetup => {
                "Make the setup command work in a fresh copy of the checkout.".to_owned()
            }
            Self::Sandbox => "Enable a sandbox.".to_owned(),
        }
    }
}

/// Completes a sentence whose subject is the hook.
impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(name) => write!(f, "needs `{name}`"),
            Self::Access(blocked) => write!(f, "was kept by the sandbox from {blocked}"),
            Self::Network => f.write_str("needs the network"),
            Self::WorkingSetup => f.write_str("needs its setup command to work"),
            Self::Sandbox => f.write_str("needs a sandbox"),
        }
    }
}
