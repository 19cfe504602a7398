//! Guardrails that are firedrill's own. Drilling one shows that firedrill works, and counts for
//! the user only where the project runs it.

use anyhow::Result;

use crate::config::callers::{self, Tool};
use crate::drill::FailureMode;
use crate::host::checkout::Checkout;
use crate::host::process::Command;

pub struct BuiltIn {
    /// Our own command, and then any that it is a model of.
    pub tools: &'static [Tool],
    /// The failure mode that rests on it. Without one, all of the guardrail's do.
    pub failure_mode: Option<FailureMode>,
}

impl BuiltIn {
    /// `None` if `command` is a program of the user's, and not just our own command again.
    pub fn unless_users(tools: &'static [Tool], command: Option<&Command>) -> Option<Self> {
        let is_ours = command.is_none_or(|command| callers::calls(&command.to_string(), tools[0]));
        is_ours.then_some(Self { tools, failure_mode: None })
    }

    /// Why its passes are no proof for this project, unless something in it makes one of the calls.
    pub fn caveat(&self, checkout: &Checkout) -> Result<Option<String>> {
        let calls: Vec<String> = self.tools.iter().map(|tool| format!("`{tool}`")).collect();
        let why = format!("it is firedrill's own, and no workflow, hook or script here runs {}", calls.join(" or "));
        Ok(callers::find(checkout, self.tools)?.is_none().then_some(why))
    }
}
