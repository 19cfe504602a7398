//! The sandbox that every command of the user's runs in. `docs/setup/sandbox.md` says what a command can reach.
//!
//! [`Site::call`](super::site::Site::call) is the only way to start such a command. It asks [`Confinement`] to wrap the
//! command line, so that firedrill starts itself again, sets the limits, and only then starts the command.
//!
//! | File | Job |
//! |---|---|
//! | `policy`, `grants`, `tool_folders` | What a command may reach |
//! | `mechanism`, `probe` | What this system can enforce that with, and the proof that it does |
//! | `confinement`, `layer`, `mirror`, `shared_namespaces` | What the commands of one copy share |
//! | `request`, `wrap` | Starting one command's sandbox, and reading what happened in it |
//! | `inside`, `linux`, `seatbelt` | Enforcing the policy |
//! | `blocked`, `clues`, `paused`, `listeners` | What a command tried in vain, and the grant that would allow it |

mod blocked;
mod clues;
mod confinement;
mod grants;
mod inside;
mod layer;
#[cfg(target_os = "linux")]
mod linux;
mod listeners;
mod mechanism;
mod mirror;
mod paused;
mod policy;
mod probe;
mod request;
mod seatbelt;
mod shared_namespaces;
pub mod tool_folders;
mod wrap;

use std::collections::HashMap;
use std::fmt;
use std::thread::{self, ThreadId};

use parking_lot::{Mutex, MutexGuard};

use crate::text::words::words;

use blocked::Attempt;
pub use blocked::Blocked;
pub use confinement::Confinement;
pub use grants::{Grant, Grants};
pub use inside::run_if_asked;
pub use mechanism::{NoSandbox, backend};
pub use policy::{Needs, Role};
pub use request::{Backend, Mechanism};
pub use wrap::Wrapped;

words!(
    /// `auto` and `strict` use the sandbox, and `strict` ignores the grants in the config. `off` uses none.
    SandboxMode, "sandbox mode": Auto = "auto", Strict = "strict", Off = "off"
);

/// One guardrail's sandbox settings, and what has happened to its commands in this run.
pub struct Sandbox {
    pub mode: SandboxMode,
    /// The grants that apply. Each is something outside the sandbox that commands may reach.
    pub grants: Grants,
    /// The grants of the config that `strict` ignores.
    pub ignored_grants: Grants,
    history: Mutex<History>,
}

/// What has happened to one guardrail's commands.
#[derive(Clone, Default)]
pub struct History {
    pub has_run_a_command: bool,
    /// Set once a command was not started, because the system has no sandbox.
    pub no_sandbox: Option<NoSandbox>,
    pub blocked: Blocked,
    /// What was blocked in runs that succeeded all the same.
    harmless: Blocked,
    /// Each thread asks about the commands that it ran itself.
    refusals: HashMap<ThreadId, RecentRefusals>,
}

/// What was blocked in a guard's refusals, since that was last asked for.
#[derive(Clone, Default)]
struct RecentRefusals {
    /// In refusals that may be the sandbox's doing.
    suspect_attempts: Blocked,
    /// In refusals that did not pass their control.
    causes: Blocked,
}

impl History {
    fn recent_refusals(&mut self) -> &mut RecentRefusals {
        self.refusals.entry(thread::current().id()).or_default()
    }
}

impl Sandbox {
    pub fn new(mode: SandboxMode, from_flags: Grants, from_config: Grants) -> Self {
        let mut sandbox = Self {
            mode,
            grants: from_flags,
            ignored_grants: Grants::default(),
            history: Mutex::default(),
        };
        match mode {
            SandboxMode::Auto => sandbox.grants.extend(from_config),
            SandboxMode::Strict => sandbox.ignored_grants = from_config,
            SandboxMode::Off => sandbox.grants = Grants::default(),
        }
        sandbox
    }

    /// A sandbox that is on and has no grants, whatever the flags and the config say.
    pub fn without_grants() -> Self {
        Self::new(SandboxMode::Strict, Grants::default(), Grants::default())
    }

    /// The backend to use, or `None` if the user has turned the sandbox off. Call it only when a command is wanted,
    /// because a failure is remembered for the report.
    pub fn require(&self) -> Result<Option<Backend>, NoSandbox> {
        if self.mode == SandboxMode::Off {
            return Ok(None);
        }
        backend()
            .map(Some)
            .inspect_err(|no_sandbox| self.lock_history().no_sandbox = Some(no_sandbox.clone()))
    }

    /// Like [`Self::require`], for a command that will now run.
    pub(super) fn admit_command(&self) -> Result<Option<Backend>, NoSandbox> {
        let backend = self.require()?;
        self.lock_history().has_run_a_command = true;
        Ok(backend)
    }

    /// Whether a command can write to a folder without changing it.
    pub fn can_discard_writes(&self) -> bool {
        self.mode != SandboxMode::Off && backend().is_ok_and(Backend::has_overlays)
    }

    /// Whether a refused write can be made to seem to succeed.
    pub(super) fn can_fake_writes(&self) -> bool {
        backend().is_ok_and(|backend| backend.has_supervisor)
    }

    /// Adds what was blocked in one run to the history, and counts it as harmless if the run
    /// succeeded all the same.
    pub(super) fn record_blocked(&self, blocked: &Blocked, has_succeeded: bool) {
        let mut history = self.lock_history();
        history.blocked.extend(blocked);
        if has_succeeded {
            history.harmless.extend(blocked);
        }
    }

    /// Whether as much has been blocked in runs that let a call through all the same.
    pub(super) fn is_harmless(&self, blocked: &Blocked) -> bool {
        !blocked.exceeds(&self.lock_history().harmless)
    }

    /// Records what was blocked during a refusal that must not count, however usual that is.
    pub(super) fn record_cause_of_refusal(&self, blocked: &Blocked) {
        self.lock_history().recent_refusals().causes.extend(blocked);
    }

    /// Records what was blocked during a guard's refusal, and so may have caused it.
    pub(super) fn record_suspect_attempts(&self, blocked: &Blocked) {
        self.lock_history()
            .recent_refusals()
            .suspect_attempts
            .extend(blocked);
    }

    /// Returns and forgets the blocked attempts that may have caused a guard's refusals since the
    /// last call. If there are any, those refusals earn the guard no credit. Mere suspects are dropped if
    /// as much was blocked in runs that succeeded.
    pub fn take_suspect_attempts(&self) -> Blocked {
        let mut history = self.lock_history();
        let RecentRefusals {
            mut suspect_attempts,
            causes,
        } = history
            .refusals
            .remove(&thread::current().id())
            .unwrap_or_default();
        if !suspect_attempts.exceeds(&history.harmless) {
            return causes;
        }
        if suspect_attempts.is_empty() {
            suspect_attempts.insert(Attempt::Unnamed, None);
        }
        suspect_attempts
    }

    pub fn history(&self) -> History {
        self.lock_history().clone()
    }

    fn lock_history(&self) -> MutexGuard<'_, History> {
        self.history.lock()
    }
}

/// Shows the settings and not the history, because cache keys are made from this text.
impl fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sandbox")
            .field("mode", &self.mode)
            .field("grants", &self.grants)
            .finish_non_exhaustive()
    }
}
