//! The sandbox from outside: the command line that starts one, and how the command in it ended.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::{fs, io};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Policy;
use crate::host::ending::Ending;

/// Still this program after an upgrade or a rebuild has replaced its file.
pub const OURSELVES: &str = "/proc/self/exe";
/// The first argument of the process that enters the namespaces.
pub const ENTER: &str = "--enter-sandbox";
pub const OUTCOME_FILE: &str = "outcome";

const HOW_TO_ENABLE: &str = "On Ubuntu 24.04, `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` enables one, \
    and in Docker, `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`. `--sandbox off` asks for none.";

/// What the processes of a sandbox are told.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub policy: Policy,
    /// A folder of this one command's.
    pub folder: PathBuf,
}

/// What they answer. An exit code could not tell a sandbox that failed from a guardrail that refused.
#[derive(Serialize, Deserialize)]
pub enum Outcome {
    /// The command has taken the place of our process, whose ending is then its own.
    Replaced,
    WaitStatus(i32),
    NotStarted(i32),
    Failed(String),
}

/// One command's sandbox.
pub struct Wrapped {
    request: String,
    folder: TempDir,
}

impl Wrapped {
    /// `scratch` must be writable under the policy.
    pub fn new(policy: Policy, scratch: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("sandbox-").tempdir_in(scratch)?;
        let request = serde_json::to_string(&Request { policy, folder: folder.path().to_owned() })
            .context("a path that is not UTF-8 cannot be sandboxed; use --sandbox off")?;
        Ok(Self { request, folder })
    }

    /// The command line that runs `command` inside.
    pub fn around(&self, command: Vec<OsString>) -> Vec<OsString> {
        [OURSELVES, ENTER, &self.request].map(OsString::from).into_iter().chain(command).collect()
    }

    /// How the command ended, given how its sandbox did.
    pub fn ending(&self, outer: Ending) -> Result<Ending> {
        let outcome = fs::read(self.folder.path().join(OUTCOME_FILE)).unwrap_or_default();
        Ok(match serde_json::from_slice(&outcome) {
            _ if outer.is_limit() => outer,
            Ok(Outcome::Replaced) => outer,
            Ok(Outcome::WaitStatus(status)) => Ending::of(ExitStatus::from_raw(status)),
            Ok(Outcome::NotStarted(error)) => Ending::NotStarted(io::Error::from_raw_os_error(error).kind()),
            Ok(Outcome::Failed(why)) => bail!("the sandbox could not be set up: {why}"),
            // It was killed together with the command, or never started.
            Err(_) if outer.exit_code().is_err() => outer,
            Err(_) => bail!("the sandbox ended without an answer: {outer}"),
        })
    }
}

/// Why this system has no sandbox, with what enables one. Found out once, by making one.
pub fn why_unavailable() -> Option<&'static str> {
    static WHY: LazyLock<Option<String>> = LazyLock::new(|| match cfg!(target_os = "linux") {
        true => try_one().err().map(|error| format!("{error:#}. {HOW_TO_ENABLE}")),
        false => Some("it needs Linux.".to_owned()),
    });
    WHY.as_deref()
}

fn try_one() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let policy = Policy { read_only: vec!["/usr".into()], is_isolated: true, ..Policy::default() };
    let wrapped = Wrapped::new(policy, folder.path())?;
    let line = wrapped.around(["/bin/sh", "-c", ":"].map(OsString::from).into());
    let output = duct::cmd(&line[0], &line[1..]).stdin_null().stdout_null().stderr_null().unchecked().run()?;
    let ending = wrapped.ending(Ending::of(output.status))?;
    anyhow::ensure!(ending.exit_code() == Ok(0), "a command that does nothing failed in it: {ending}");
    Ok(())
}
