//! What firedrill tells the processes of a sandbox, and what they report back.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::blocked::{Attempt, Client};
use super::policy::Policy;
use crate::text::words::words;

words!(
    /// The first argument with which firedrill starts itself to play a part in a sandbox.
    Stage, "sandbox stage": Prepare = "--sandbox-prepare", Enter = "--sandbox-enter", Probe = "--sandbox-probe"
);

/// What enforces a policy.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mechanism {
    /// Linux mount, network and process namespaces.
    Namespaces,
    /// Linux's Landlock and seccomp, for a system that allows no namespaces.
    Landlock,
    /// macOS's `sandbox-exec`.
    Seatbelt,
}

/// How this system's sandbox is made.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Backend {
    pub mechanism: Mechanism,
    /// Whether a process of ours is asked about the command's writes and connections. Linux allows only one such
    /// supervisor, so there is none in a sandbox inside another.
    pub has_supervisor: bool,
}

/// How to run one command.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    pub backend: Backend,
    pub policy: Policy,
    /// The file that takes the [`Event`]s, as one JSON value on each line.
    pub events: PathBuf,
    pub namespaces: NamespaceFiles,
    pub mirrors: Vec<Mirror>,
    /// Whether a guard is run again, to tell whether the sandbox caused its refusal. A refused
    /// write to a plain file then seems to succeed.
    pub is_control: bool,
    /// Whether the command is a guard, whose refusal counts only if the sandbox did not cause it.
    pub is_guard: bool,
    /// Whether attempts are reported with the child of the command under which they were made.
    pub counts_by_child: bool,
}

/// The namespaces that a command joins.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NamespaceFiles {
    pub user: Option<PathBuf>,
    pub mount: Option<PathBuf>,
    pub network: Option<PathBuf>,
}

/// How to make the namespaces of one copy of the project.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Layout {
    pub backend: Backend,
    pub policy: Policy,
    /// Takes the discarded writes under their whole paths, as in `upper/home/me/.notes`.
    pub upper_layer: PathBuf,
    /// An empty folder beside that one, for the overlays' own use.
    pub work_folder: PathBuf,
}

/// A stand-in for a cache where there are no overlays. It starts as links into the real cache, and each part of
/// it becomes a copy just before it is written to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mirror {
    pub path: PathBuf,
    pub source: PathBuf,
}

/// What the processes of a sandbox report. An exit code alone could not tell a sandbox that failed from a
/// guardrail that refused.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Blocked(BlockedCall),
    /// The command ended with this raw wait status.
    Ended(i32),
    /// The command could not be started, with this OS error.
    NotStarted(i32),
    /// The sandbox could not be set up, so the command was not started.
    Failed(String),
}

/// A system call that the sandbox blocked.
#[derive(Debug, Serialize, Deserialize)]
pub struct BlockedCall {
    /// What it aimed at, if that could be told.
    pub attempt: Option<Attempt>,
    /// For a connection, the program that tried.
    pub client: Option<Client>,
    /// The process id of the command's child under which it was made, if the request asks for that.
    pub child: Option<i32>,
}

impl Request {
    /// Whether each blocked attempt pauses the process that made it, so that it is seen although
    /// there is no supervisor. That is slow, and only done for guards.
    pub fn pauses_on_attempts(&self) -> bool {
        self.is_guard && !self.backend.has_supervisor
    }
}

impl Backend {
    pub fn has_overlays(self) -> bool {
        self.mechanism == Mechanism::Namespaces
    }
}

impl Stage {
    /// The command line that starts firedrill in this stage, with these instructions and a command to run.
    pub fn command_line(
        self,
        instructions: &impl Serialize,
        command: &[OsString],
    ) -> Result<Vec<OsString>> {
        let instructions = serde_json::to_string(instructions)
            .context("a path that is not UTF-8 cannot be sandboxed")?;
        let mut line = vec![
            own_program()?.into(),
            self.word().into(),
            instructions.into(),
        ];
        line.extend_from_slice(command);
        Ok(line)
    }
}

impl Event {
    /// Appends the event in one write, so that it is there even if the sandbox is killed next.
    pub fn report(&self, mut events: &File) {
        if let Ok(line) = serde_json::to_string(self) {
            let _ = events.write_all(format!("{line}\n").as_bytes());
        }
    }
}

/// The running program. On Linux this path still works after an upgrade has replaced its file.
pub fn own_program() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

/// Where a layer keeps what is written to the real path.
pub fn path_in_layer(layer: &Path, real: &Path) -> PathBuf {
    layer.join(real.strip_prefix("/").unwrap_or(real))
}
