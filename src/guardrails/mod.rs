//! The kinds of guardrail, and which of them a run drills.

mod breaker;
pub mod gate;
mod hazards;
mod program;
pub mod risk;
pub mod router;
mod selection;
mod stage;
mod verifier;

use std::sync::Arc;

use anyhow::Result;

use crate::config::{Config, Entry, Flags};
use crate::drill::{FailureMode, Guardrail};
use crate::host::checkout::Checkout;
use crate::host::worktree::Recipe;
pub use selection::Selection;
use stage::Stage;

/// Every kind, in the order in which they are drilled when no config orders them.
const KINDS: &[Kind] = &[gate::KIND, breaker::KIND, verifier::KIND, risk::KIND, router::KIND];

/// One kind of guardrail.
struct Kind {
    name: &'static str,
    /// Whether to drill one although no config lists it: a flag names it, or it is found.
    implied: fn(&Context) -> bool,
    build: fn(&Entry, &Context) -> Result<Box<dyn Guardrail>>,
    /// What goes undrilled when it is asked for and there is none.
    failure_mode: FailureMode,
    /// How to get one.
    hint: &'static str,
}

/// What a kind may look at while it is set up.
struct Context {
    checkout: Arc<Checkout>,
    config: Option<Config>,
    flags: Flags,
}

impl Context {
    fn stage(&self, entry: &Entry) -> Stage {
        Stage::new(Arc::clone(&self.checkout), self.recipe(entry))
    }

    fn recipe(&self, entry: &Entry) -> Recipe {
        entry.recipe(self.config.as_ref(), &self.flags)
    }
}
