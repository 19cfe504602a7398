//! Decides on a sandboxed command's writes for the supervisor, the process of ours that the kernel
//! asks about each. A grant is a path that the user lets commands write to.

use std::collections::HashSet;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::HARMLESS_DEVICES;
use crate::host::sandbox::blocked::Attempt;
use crate::host::sandbox::policy::{Policy, Writes};
use crate::host::sandbox::request::Request;
use crate::host::scratch;

/// Where semaphores and shared memory are files. Python's `multiprocessing` needs them, for one.
pub const SHARED_MEMORY: &str = "/dev/shm";

/// What a call would do to a path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Change {
    /// It makes a new entry, and fails if there is one.
    Create,
    /// It makes a new entry or writes over the one that is there.
    CreateOrOverwrite,
    /// It changes a file that exists.
    Modify,
    Remove,
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// The policy allows it, or it fails outside the sandbox too.
    Proceed,
    Refuse(Option<Attempt>),
}

pub struct WriteRules {
    policy: Policy,
    has_overlays: bool,
    /// The entries of [`SHARED_MEMORY`] that the command has made.
    own_shared_memory: HashSet<PathBuf>,
    /// What the command has made in overlays.
    created: HashSet<PathBuf>,
}

impl WriteRules {
    pub fn new(request: &Request) -> Self {
        Self {
            policy: request.policy.clone(),
            has_overlays: request.backend.has_overlays(),
            own_shared_memory: HashSet::new(),
            created: HashSet::new(),
        }
    }

    /// Decides on a change to `path`, which has its links resolved. It also records what the
    /// command creates in overlays and in shared memory.
    pub fn decide(&mut self, path: &Path, change: Change) -> Decision {
        if self.is_foreign_pipe(path, change) {
            return Decision::Refuse(Some(Attempt::write_to(path.to_owned())));
        }
        if self.allows(path)
            || self.is_on_the_way_to_a_grant(path, change)
            || self.claims_shared_memory(path)
        {
            return Decision::Proceed;
        }
        let exists = path.symlink_metadata().is_ok();
        let fails_anyway = match change {
            Change::Create if exists => true,
            Change::Create | Change::CreateOrOverwrite => !path.parent().is_some_and(Path::is_dir),
            Change::Modify | Change::Remove => !exists,
        };
        if fails_anyway {
            return Decision::Proceed;
        }
        // Python does without its compiled files, so they are never the reason for a failure.
        if path.iter().any(|part| part == "__pycache__") {
            return Decision::Refuse(None);
        }
        let needs_folder = !exists || change == Change::Remove;
        Decision::Refuse(Some(Attempt::Write {
            path: path.to_owned(),
            grant: self.grant_for(path, needs_folder),
        }))
    }

    /// Whether a program that asks is told that it can write to `path`, or make something there that it is granted.
    pub fn seems_writable(&self, path: &Path) -> bool {
        self.allows(path)
            || self.is_on_the_way_to_a_grant(path, Change::Create)
            || path.starts_with(SHARED_MEMORY)
    }

    /// Whether a write to `path` is allowed, goes to an overlay, or is to a harmless device.
    fn allows(&self, path: &Path) -> bool {
        // The kernel guards `/proc` by itself. Pipes and the like have their only path there.
        let is_harmless = ["/proc", "/dev/pts", "/dev/ptmx"]
            .iter()
            .chain(&HARMLESS_DEVICES)
            .any(|it| path.starts_with(it));
        match self.policy.writes_to(path) {
            Writes::Allowed => true,
            Writes::Discarded if self.has_overlays => true,
            Writes::Discarded | Writes::Refused => is_harmless,
        }
    }

    /// Whether this is a write to a named pipe in an overlay that the command did not make. To tell
    /// that, it records what the command creates. Through an overlay such a pipe has no reader, so
    /// the write would wait for ever.
    fn is_foreign_pipe(&mut self, path: &Path, change: Change) -> bool {
        if !self.has_overlays || self.policy.writes_to(path) != Writes::Discarded {
            return false;
        }
        match path.symlink_metadata() {
            Err(_) if change == Change::Create => _ = self.created.insert(path.to_owned()),
            Ok(file) if file.file_type().is_fifo() && !self.created.contains(path) => {
                return matches!(change, Change::CreateOrOverwrite | Change::Modify);
            }
            _ => {}
        }
        false
    }

    /// Whether the change creates a writable path, or a folder above one.
    fn is_on_the_way_to_a_grant(&self, path: &Path, change: Change) -> bool {
        change == Change::Create
            && self
                .policy
                .paths_where(Writes::Allowed)
                .any(|granted| granted.starts_with(path))
    }

    /// Whether `path` is in an entry of shared memory that the command made. An entry that does not
    /// exist yet is recorded as the command's. Without namespaces the machine's shared memory is
    /// used, so a command may change only its own entries.
    fn claims_shared_memory(&mut self, path: &Path) -> bool {
        if self.has_overlays {
            return false;
        }
        let Some(entry) = path
            .ancestors()
            .find(|entry| entry.parent() == Some(Path::new(SHARED_MEMORY)))
        else {
            return false;
        };
        if entry.symlink_metadata().is_err() {
            self.own_shared_memory.insert(entry.to_owned());
        }
        self.own_shared_memory.contains(entry)
    }

    /// Removes the entries of shared memory that the command made.
    pub fn remove_shared_memory(&self) {
        for entry in &self.own_shared_memory {
            let _ = scratch::remove(entry);
        }
    }

    /// Returns the path that the user should grant to allow a refused write. Making or removing an
    /// entry is a write to its folder, and the name may differ from run to run. But a folder as
    /// wide as the home folder or the checkout is never proposed.
    fn grant_for(&self, path: &Path, needs_folder: bool) -> PathBuf {
        let Some(folder) = path.parent() else {
            return path.to_owned();
        };
        let is_wide = folder.iter().count() <= 2
            || self
                .policy
                .rules
                .iter()
                .any(|rule| rule.path.starts_with(folder));
        if needs_folder && !is_wide {
            folder.to_owned()
        } else {
            path.to_owned()
        }
    }
}
