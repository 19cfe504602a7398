//! The sandbox for users' commands. firedrill starts itself again, enters new Linux namespaces,
//! and runs the command there. `docs/setup/sandbox.md` says what each sort of command can reach.

#[cfg(target_os = "linux")]
mod enter;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(target_os = "linux")]
mod network;
mod policy;
mod wrap;

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::words::words;

#[cfg(target_os = "linux")]
pub use enter::run_if_asked;
pub use policy::{Places, Policy, Role};
pub use wrap::{Wrapped, why_unavailable};

#[cfg(not(target_os = "linux"))]
pub fn run_if_asked() -> Option<std::process::ExitCode> {
    None
}

words!(
    /// `auto` goes without a sandbox where it must. `strict` never does, and limits every command but `setup` as a hook.
    SandboxMode, "sandbox mode": Auto = "auto", Strict = "strict", Off = "off"
);

/// What one guardrail's commands ran in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Enforced {
    /// The sandbox, as `auto` sets it.
    Auto,
    Strict,
    /// None, because none was asked for.
    Off,
    /// None, because the system offers none.
    Unavailable,
    /// None, because the guardrail works only outside it.
    Lifted,
}

/// One guardrail's sandbox, and what has become of it in this run.
#[derive(Debug)]
pub struct Sandbox {
    mode: SandboxMode,
    is_used: AtomicBool,
    is_lifted: AtomicBool,
    is_lifted_for_setup: AtomicBool,
}

impl Sandbox {
    pub fn new(mode: SandboxMode) -> Self {
        Self { mode, is_used: false.into(), is_lifted: false.into(), is_lifted_for_setup: false.into() }
    }

    /// Whether hooks run in one now.
    pub fn is_on(&self) -> bool {
        self.mode != SandboxMode::Off && !self.is_lifted.load(Ordering::SeqCst) && wrap::why_unavailable().is_none()
    }

    fn lifted(&self, role: Role) -> &AtomicBool {
        if role == Role::Setup { &self.is_lifted_for_setup } else { &self.is_lifted }
    }

    /// The limits for a command that is about to run, or `None` if it is to run without.
    pub fn policy(&self, role: Role, places: &Places) -> Result<Option<Policy>> {
        self.is_used.store(true, Ordering::SeqCst);
        if self.mode == SandboxMode::Off || self.lifted(role).load(Ordering::SeqCst) {
            return Ok(None);
        }
        match wrap::why_unavailable() {
            None => Ok(Some(Policy::new(self.mode, role, places))),
            Some(why) if self.mode == SandboxMode::Strict => {
                bail!("`strict` needs a sandbox, and there is none: {why}")
            }
            Some(_) => Ok(None),
        }
    }

    /// Does `work` outside the sandbox, unless there is none or it may not be left.
    fn outside(&self, role: Role, work: impl FnOnce() -> Result<bool>) -> Result<bool> {
        let lifted = self.lifted(role);
        if self.mode != SandboxMode::Auto || wrap::why_unavailable().is_some() || lifted.swap(true, Ordering::SeqCst) {
            return Ok(false);
        }
        let works = work();
        lifted.store(false, Ordering::SeqCst);
        works
    }

    /// Called when ordinary work has failed inside. Lifts the sandbox if `works` holds outside it and
    /// then fails inside again, so that a guardrail which is merely flaky does not get out.
    pub fn lift_if_in_the_way(&self, works: impl Fn() -> Result<bool>) -> Result<bool> {
        let is_in_the_way = self.outside(Role::Other, &works)? && !works()?;
        self.is_lifted.fetch_or(is_in_the_way, Ordering::SeqCst);
        Ok(is_in_the_way)
    }

    /// Called when the setup command has failed inside. Once it has worked, a second run would show nothing.
    pub fn lift_for_setup(&self, works: impl FnOnce() -> Result<bool>) -> Result<bool> {
        let is_in_the_way = self.outside(Role::Setup, works)?;
        self.is_lifted_for_setup.fetch_or(is_in_the_way, Ordering::SeqCst);
        Ok(is_in_the_way)
    }

    /// `None` if no command was run.
    pub fn enforced(&self) -> Option<Enforced> {
        self.is_used.load(Ordering::SeqCst).then(|| match self.mode {
            SandboxMode::Off => Enforced::Off,
            SandboxMode::Strict => Enforced::Strict,
            SandboxMode::Auto if wrap::why_unavailable().is_some() => Enforced::Unavailable,
            SandboxMode::Auto if self.is_lifted.load(Ordering::SeqCst) => Enforced::Lifted,
            SandboxMode::Auto => Enforced::Auto,
        })
    }

    /// Says so if the guardrail went without a sandbox although one was wanted.
    pub fn note(&self, guardrail: &str) -> Option<String> {
        match self.enforced()? {
            Enforced::Unavailable => Some(format!("Commands ran without a sandbox: {}", wrap::why_unavailable()?)),
            Enforced::Lifted => Some(format!(
                "{guardrail} lets ordinary work through only outside the sandbox, so it ran without one. `--sandbox strict` forbids that."
            )),
            _ => (self.is_lifted_for_setup.load(Ordering::SeqCst)).then(|| {
                format!("The setup command of {guardrail} works only outside the sandbox, so it ran without one.")
            }),
        }
    }
}
