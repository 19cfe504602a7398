//! The kinds of guardrail, and which of them a run drills.

mod agent_hooks;
mod breaker;
mod cases;
mod ci_step;
mod codeowners;
mod command;
pub mod drill_files;
pub mod gate;
mod git_hooks;
pub mod harden;
mod hazards;
mod injection;
pub mod inputs;
mod judge;
mod notifier;
mod panel;
mod planting;
mod program;
pub mod progress;
mod prompt;
pub mod risk;
pub mod router;
mod selection;
mod shorthand;
mod stage;
pub mod starter;
mod test_files;
mod verifier;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::config::{Config, Entry, Flags, schema};
use crate::drill::{FailureMode, Guardrail};
use crate::host::checkout::Checkout;
use crate::host::worktree::Recipe;
pub use selection::Selection;
use stage::Stage;

/// Every kind, in the order in which they are drilled when no config orders them.
const KINDS: &[Kind] = &[
    gate::KIND,
    breaker::KIND,
    verifier::KIND,
    risk::KIND,
    router::KIND,
    progress::KIND,
    panel::KIND,
    agent_hooks::KIND,
    git_hooks::KIND,
    codeowners::KIND,
    ci_step::KIND,
    notifier::KIND,
    injection::KIND,
    command::KIND,
];

/// One kind of guardrail.
struct Kind {
    name: &'static str,
    settings: schema::Settings,
    /// Whether to drill one although no config lists it: a flag names it, or it is found.
    implied: fn(&Context) -> bool,
    build: fn(&Entry, &Context) -> Result<Box<dyn Guardrail>>,
    /// What goes undrilled when it is asked for and there is none.
    failure_mode: FailureMode,
    /// How to get one.
    hint: &'static str,
}

pub fn config_schema() -> serde_json::Value {
    schema::of(&KINDS.iter().map(|kind| (kind.name, kind.settings)).collect::<Vec<_>>())
}

/// What a kind may look at while it is set up.
struct Context {
    checkout: Arc<Checkout>,
    config: Option<Config>,
    flags: Flags,
}

impl Context {
    fn at(root: &Path, flags: Flags) -> Result<Self> {
        let checkout = Arc::new(Checkout::open(root)?);
        Ok(Self { config: Config::load(&checkout.root, &flags)?, checkout, flags })
    }

    /// For a `check`, which reads the config in the current folder unless `config` names one.
    fn here(config: Option<&Path>) -> Result<Self> {
        Self::at(Path::new("."), Flags { config: config.map(Path::to_owned), ..Flags::default() })
    }

    /// The first guardrail of this kind in the config.
    fn entry_of_kind(&self, kind: &str) -> Option<Entry> {
        self.config.as_ref()?.entries.iter().find(|entry| entry.kind == kind).cloned()
    }

    fn stage(&self, entry: &Entry) -> Stage {
        Stage::new(Arc::clone(&self.checkout), self.recipe(entry))
    }

    fn recipe(&self, entry: &Entry) -> Recipe {
        entry.recipe(self.config.as_ref(), &self.flags)
    }
}
