//! Decides whether drilling a guardrail that is firedrill's own proves anything about a project.
//!
//! Drilling our own breaker, router or rubric only shows that firedrill works. It counts for the
//! user only if the project really runs that guardrail, with the settings that were drilled.

use anyhow::Result;
use itertools::Itertools;

use crate::config::callers::{self, Caller, Tool};
use crate::drill::FailureMode;
use crate::host::checkout::Checkout;
use crate::host::process::Command;

/// A built-in guardrail, and how a project would run it.
pub struct BuiltIn {
    /// The commands that run it: first our own, and then any tool that it is a model of.
    pub tools: &'static [Tool],
    /// The failure mode that depends on it. `None` means all of the guardrail's modes.
    pub failure_mode: Option<FailureMode>,
    /// The numbers that were drilled, each with the flag that sets it on the command line.
    pub settings: Vec<(&'static str, f64)>,
}

impl BuiltIn {
    /// Returns the built-in guardrail that `tools` run, unless the config's `command` names a
    /// program of the user's. A `command` that only calls firedrill again is still built in.
    pub fn unless_replaced_by(tools: &'static [Tool], command: Option<&Command>) -> Option<Self> {
        let our_command = tools[0];
        if let Some(command) = command
            && !callers::calls(&command.to_string(), our_command)
        {
            return None;
        }
        Some(Self {
            tools,
            failure_mode: None,
            settings: Vec::new(),
        })
    }

    /// Returns why passing drills prove nothing for this project, or `None` if a workflow, hook or
    /// script runs the guardrail as it was drilled.
    pub fn caveat(&self, checkout: &Checkout) -> Result<Option<String>> {
        if let Some(caller) = callers::find(checkout, self.tools)? {
            return Ok(self.describe_different_setting(&caller));
        }
        let mut commands = self.tools.iter().map(|tool| format!("`{tool}`"));
        Ok(Some(format!(
            "it is firedrill's own, and no workflow, hook or script here runs {}",
            commands.join(" or ")
        )))
    }

    /// Describes the first setting to which the caller gives another value than was drilled.
    fn describe_different_setting(&self, caller: &Caller) -> Option<String> {
        for &(flag, drilled) in &self.settings {
            if let Some(given) = number_after_flag(&caller.arguments, flag)
                && given != drilled
            {
                return Some(format!(
                    "{} runs it with {flag} {given}, and {drilled} was drilled",
                    caller.file
                ));
            }
        }
        None
    }
}

/// Returns the number in the last `--flag 3` or `--flag=3` among the arguments.
fn number_after_flag(arguments: &[String], flag: &str) -> Option<f64> {
    let words: Vec<&str> = arguments
        .iter()
        .flat_map(|argument| argument.splitn(2, '='))
        .collect();
    let flag_and_value = words.windows(2).rfind(|pair| pair[0] == flag)?;
    flag_and_value[1].parse().ok()
}
