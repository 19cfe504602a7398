//! The mount and network namespaces that the commands of one copy share, seen from outside.
//!
//! Making them takes longer than a small hook runs. So a process of ours makes them once, we keep them alive by
//! holding their files open, and each command joins them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};

use super::policy::{Policy, Rule, Writes};
use super::request::{Layout, NamespaceFiles, Stage};
use crate::host::scratch;

pub struct SharedNamespaces {
    /// `None` for one that is the same as ours.
    user: Option<File>,
    mount: Option<File>,
    network: Option<File>,
    /// The policy's rules as the mounts enforce them.
    pub rules: Vec<Rule>,
    made_for: Fit,
    work_folder: PathBuf,
}

/// All that the namespaces depend on.
#[derive(PartialEq)]
struct Fit {
    rules: Vec<Rule>,
    network: bool,
    /// A granted path is mounted once it exists.
    existing_grants: Vec<PathBuf>,
}

impl Fit {
    fn of(policy: &Policy) -> Self {
        let granted = policy
            .paths_where(Writes::Allowed)
            .chain(policy.sockets.iter().map(PathBuf::as_path));
        let existing_grants = granted
            .filter(|path| path.exists())
            .map(Path::to_owned)
            .collect();
        Self {
            rules: policy.rules.clone(),
            network: policy.network,
            existing_grants,
        }
    }
}

impl SharedNamespaces {
    /// Starts firedrill again to make the namespaces, and opens them before that process ends.
    pub fn make(layout: &Layout) -> Result<Self> {
        let made_for = Fit::of(&layout.policy);
        let line = Stage::Prepare.command_line(layout, &[])?;
        let mut command = Command::new(&line[0]);
        command
            .args(&line[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut maker = command.spawn().context("cannot start firedrill again")?;

        let mut answer = String::new();
        let was_read =
            BufReader::new(maker.stdout.take().context("no pipe")?).read_line(&mut answer);
        let [user, mount, network] =
            ["user", "mnt", "net"].map(|kind| open_namespace(maker.id(), kind));
        // This closes its input, which is its sign to end.
        maker.wait()?;
        was_read?;
        let rules: Result<Vec<Rule>, String> =
            serde_json::from_str(&answer).context("it gave no answer")?;
        let rules = rules.map_err(|why| anyhow!(why))?;
        Ok(Self {
            user: user?,
            mount: mount?,
            network: network?,
            rules,
            made_for,
            work_folder: layout.work_folder.clone(),
        })
    }

    /// Whether these namespaces can be reused for a command with this policy.
    pub fn fits(&self, policy: &Policy) -> bool {
        self.made_for == Fit::of(policy)
    }

    /// The paths by which another process of ours can open them.
    pub fn files(&self) -> NamespaceFiles {
        let path = |file: &File| {
            PathBuf::from(format!(
                "/proc/{}/fd/{}",
                std::process::id(),
                file.as_raw_fd()
            ))
        };
        NamespaceFiles {
            user: self.user.as_ref().map(path),
            mount: self.mount.as_ref().map(path),
            network: self.network.as_ref().map(path),
        }
    }
}

impl Drop for SharedNamespaces {
    fn drop(&mut self) {
        // The overlays must be gone before their work folders are.
        self.mount = None;
        let _ = scratch::remove(&self.work_folder);
    }
}

/// A process's namespace of this kind, unless it is ours too.
fn open_namespace(process: u32, kind: &str) -> Result<Option<File>> {
    let Ok(ours) = fs::metadata(format!("/proc/self/ns/{kind}")) else {
        return Ok(None);
    };
    let theirs =
        File::open(format!("/proc/{process}/ns/{kind}")).context("cannot open a namespace")?;
    Ok(if theirs.metadata()?.ino() == ours.ino() {
        None
    } else {
        Some(theirs)
    })
}
