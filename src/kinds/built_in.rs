//! Guardrails that are firedrill's own. Drilling one shows that firedrill works, and counts for
//! the user only where the project runs it.

use anyhow::Result;

use crate::config::callers::{self, Caller, Tool};
use crate::drill::FailureMode;
use crate::host::checkout::Checkout;
use crate::host::process::Command;

pub struct BuiltIn {
    /// Our own command, and then any that it is a model of.
    pub tools: &'static [Tool],
    /// The failure mode that rests on it. Without one, all of the guardrail's do.
    pub failure_mode: Option<FailureMode>,
    /// The numbers that were drilled, under the flags with which a call would set them.
    pub settings: Vec<(&'static str, f64)>,
}

impl BuiltIn {
    /// `None` if `command` is a program of the user's, and not just our own command again.
    pub fn unless_users(tools: &'static [Tool], command: Option<&Command>) -> Option<Self> {
        let is_ours = command.is_none_or(|command| callers::calls(&command.to_string(), tools[0]));
        is_ours.then_some(Self {
            tools,
            failure_mode: None,
            settings: Vec::new(),
        })
    }

    /// Why its passes are no proof for this project, unless something in it makes one of the calls as drilled.
    pub fn caveat(&self, checkout: &Checkout) -> Result<Option<String>> {
        let calls: Vec<String> = self.tools.iter().map(|tool| format!("`{tool}`")).collect();
        let why = format!(
            "it is firedrill's own, and no workflow, hook or script here runs {}",
            calls.join(" or ")
        );
        Ok(callers::find(checkout, self.tools)?
            .map_or(Some(why), |caller| self.difference(&caller)))
    }

    /// A setting that the call gives another value than was drilled.
    fn difference(&self, caller: &Caller) -> Option<String> {
        let words: Vec<&str> = caller
            .arguments
            .iter()
            .flat_map(|word| word.splitn(2, '='))
            .collect();
        self.settings.iter().find_map(|(flag, drilled)| {
            let given: f64 = words.windows(2).rfind(|pair| pair[0] == *flag)?[1]
                .parse()
                .ok()?;
            (given != *drilled).then(|| {
                format!(
                    "{} runs it with {flag} {given}, and {drilled} was drilled",
                    caller.file
                )
            })
        })
    }
}
