//! Where a judge's replies come from, and the hash that tells one judge's cache from another's.
//!
//! A judge is a model or a command that answers prompts.

use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;

use super::terms::CallSettings;
use crate::host::process::{Command, Finished};
use crate::llm::model::Model;
use crate::text::hash::{self, Digest};

/// Variables that a shell changes by itself. Hashing them would discard the cache needlessly.
const VOLATILE_VARIABLES: [&str; 3] = ["_", "OLDPWD", "SHLVL"];

/// The model or the command that answers a judge's questions.
#[derive(Debug, Clone)]
pub enum Source {
    Model(Box<Model>),
    Command(Command, HasAnswered),
}

/// Decides whether a command's run gave an answer, as opposed to crashing.
///
/// The caller supplies this, because some judges report their verdict with a non-zero exit code.
pub type HasAnswered = fn(&Finished) -> bool;

impl Source {
    /// Returns the source that a guardrail's `command` or `model` key describes, or `None` if it
    /// has neither. Having both is an error.
    pub fn from_keys(
        command: &Option<Command>,
        model: &Option<Model>,
        ended_well: HasAnswered,
    ) -> Result<Option<Self>, &'static str> {
        match (command, model) {
            (Some(_), Some(_)) => Err("a judge is a `command` or a `model`, not both"),
            (Some(command), None) => Ok(Some(Self::Command(command.clone(), ended_well))),
            (None, Some(model)) => Ok(Some(Self::Model(Box::new(model.clone())))),
            (None, None) => Ok(None),
        }
    }

    pub fn command(&self) -> Option<&Command> {
        match self {
            Self::Command(command, _) => Some(command),
            Self::Model(_) => None,
        }
    }

    pub fn is_model(&self) -> bool {
        matches!(self, Self::Model(_))
    }

    /// Returns the words that name the judge in a report, such as "the model qwen3".
    pub fn label(&self) -> String {
        match self {
            Self::Model(model) => format!("the model {}", model.name),
            Self::Command(command, _) => format!("the command `{command}`"),
        }
    }

    /// Returns a hash of everything that can affect a reply, apart from the question itself.
    pub(super) fn cache_key(&self, terms: &CallSettings) -> Result<String> {
        match self {
            Self::Model(model) => Ok(hash::hex(&[env!("CARGO_PKG_VERSION"), &model.identity()])),
            Self::Command(command, _) => command_cache_key(command, terms),
        }
    }
}

/// Hashes what a command can depend on: its own text and settings, the project's files, the
/// environment, and each program or file that one of its words names.
fn command_cache_key(command: &Command, terms: &CallSettings) -> Result<String> {
    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION"));
    digest.add(format!("{command:?} {:?}", terms.settings));
    digest.add(&terms.checkout.snapshot()?.digest);

    let mut variables: BTreeMap<_, _> = env::vars_os().collect();
    variables.retain(|name, _| !VOLATILE_VARIABLES.iter().any(|volatile| name == volatile));
    digest.add(format!("{variables:?}"));

    let mut folders: Vec<PathBuf> = vec![terms.checkout.root.clone()];
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    for word in command.words() {
        let mut candidates = folders.iter().map(|folder| folder.join(&word));
        if let Some(path) = candidates.find(|path| path.is_file())
            && let Ok(file) = File::open(path)
        {
            digest.add(hash::of_reader(file)?);
        }
    }
    Ok(digest.hex())
}
