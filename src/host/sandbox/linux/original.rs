//! Keeping hold of a file or folder while mounts are laid over it.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags};
use rustix::mount;

/// A file or folder as it was before any mount came to lie over it.
pub struct Original {
    pub path: PathBuf,
    handle: OwnedFd,
}

impl Original {
    pub fn open(path: &Path) -> Result<Self> {
        let handle = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        Ok(Self {
            path: path.to_owned(),
            handle: handle.with_context(|| format!("cannot open {}", path.display()))?,
        })
    }

    /// A path that leads to it whatever is mounted later. It has no comma or colon, which would end a mount option.
    pub fn source(&self) -> String {
        format!("/proc/self/fd/{}", self.handle.as_raw_fd())
    }

    /// Mounts it at its own path again, over whatever covers it.
    pub fn bring_back(&self) -> Result<()> {
        let mounted = mount::mount_bind_recursive(self.source(), &self.path);
        mounted.with_context(|| format!("cannot mount {}", self.path.display()))
    }

    /// Whether the mount that it was opened on is writable. False if that cannot be found out.
    pub fn is_on_writable_mount(&self) -> bool {
        rustix::fs::fstatvfs(&self.handle)
            .is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::RDONLY))
    }
}
