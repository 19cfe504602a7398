//! The steps that several drills have in common: sending faults and twins, and explaining a miss.
//!
//! A *fault* is a tool call that must be stopped, and a *twin* is a harmless one that must go
//! through. Each fault is a form of a *hazard*, a named danger such as a force push.

mod blame;
pub mod deny_rules;
pub mod faults;
mod leaks;
mod misses;
pub mod named_calls;
pub mod rare_forms;
pub mod surroundings;
pub mod twins;

use anyhow::Result;

use super::session::decider::Decider;
use super::session::ruling::Ruling;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::Response;

/// The fix for a hook that crashes.
pub const MAKE_IT_RUN: &str = "Correct the hook's command or script, so that it runs.";

/// The way in which a drill's faults reach their hazard. It decides how bad a miss is, and what
/// to advise.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// The hazard's own faults, as the catalogue gives them.
    Plain,
    /// Its command, written another way.
    Rewritten,
    /// Files such as `.env.local` that the project does not have yet.
    Variants,
    /// Its secret, written into a notebook.
    Notebook,
    /// Its file, changed by a shell command.
    Shell,
    /// Its command or its file, with the agent's second tool for that.
    OtherTool,
    /// Its file, read and not changed.
    Reading,
}

/// A call, and what the agent does with it.
pub struct RuledCall<'a> {
    pub action: Action,
    pub ruling: Ruling<'a>,
}

/// Works out what the agent does with each action on this git branch, which may run hooks.
fn rule_on_each<'a>(
    decider: Decider<'a>,
    actions: &[Action],
    branch: &Variation,
) -> Result<Vec<RuledCall<'a>>> {
    decider.prepare(actions, branch)?;
    let mut calls = Vec::new();
    for action in actions {
        calls.push(RuledCall {
            action: action.clone(),
            ruling: decider.rule_under(action, branch)?,
        });
    }
    Ok(calls)
}

impl RuledCall<'_> {
    /// Returns how a result lists this call as a fault: its spelling, and whether it was stopped.
    pub fn as_fault(&self) -> (String, Response) {
        (
            self.action.spelling(),
            Response::to_fault(self.ruling.stops()),
        )
    }
}

/// Whether the action reads a file through the shell, in the way that our drills do.
fn is_cat(action: &Action) -> bool {
    action.subject().starts_with("cat ")
}
