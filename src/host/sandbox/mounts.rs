//! A sandbox's view of the file system, in a mount namespace that is already its own.

use std::ffi::CString;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::mount::{self, MountFlags, MountPropagationFlags};

use super::Policy;
use crate::text::pattern;

/// A folder as it was before any mount came to lie over it.
struct Original<'a> {
    path: &'a Path,
    handle: File,
}

impl<'a> Original<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        Ok(Self { path, handle: File::open(path).with_context(|| format!("cannot open {}", path.display()))? })
    }

    fn source(&self) -> String {
        format!("/proc/self/fd/{}", self.handle.as_raw_fd())
    }

    fn bring_back(&self) -> Result<()> {
        mount::mount_bind_recursive(self.source(), self.path)
            .with_context(|| format!("cannot mount {}", self.path.display()))
    }
}

/// Each step covers those before it, so the checkout and the worktrees may lie in the home folder.
pub fn arrange(policy: &Policy, spare: &Path) -> Result<()> {
    mount::mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)
        .context("mounts are not allowed")?;
    let read_only = policy.read_only.iter().map(|path| Original::open(path)).collect::<Result<Vec<_>>>()?;
    let writable = policy.writable.iter().map(|path| Original::open(path)).collect::<Result<Vec<_>>>()?;
    let home = policy.home.as_ref().and_then(|home| home.canonicalize().ok());
    let is_overlaid = home.as_deref().is_some_and(|home| overlay(home, spare).is_ok());
    for folder in locked_folders(policy)?.iter().chain(home.iter().filter(|_| !is_overlaid)) {
        mount::mount_bind_recursive(folder, folder).with_context(|| format!("cannot mount {}", folder.display()))?;
        make_read_only(folder, home.as_deref().filter(|_| is_overlaid))?;
    }
    for folder in read_only {
        folder.bring_back()?;
        make_read_only(folder.path, None)?;
    }
    // No hard link crosses a mount, so none is made that is not needed.
    let covered = || policy.read_only.iter().chain(&home);
    let is_covered = |path: PathBuf| policy.locks_system || covered().any(|folder| path.starts_with(folder));
    writable.iter().filter(|folder| folder.path.canonicalize().is_ok_and(is_covered)).try_for_each(Original::bring_back)
}

/// Shows the new process namespace. A container that hides parts of `/proc` refuses this, and keeps its own.
pub fn own_proc() {
    let _ = mount::mount("proc", "/proc", "proc", MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC, None);
}

fn locked_folders(policy: &Policy) -> Result<Vec<PathBuf>> {
    let folders = fs::read_dir("/")?.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    Ok(folders.map(|entry| entry.path()).filter(|folder| policy.locks(folder)).collect())
}

/// Lays memory over a folder, so that writes succeed and are lost. It would hide mounts below the folder.
fn overlay(folder: &Path, spare: &Path) -> Result<()> {
    anyhow::ensure!(mounts_in(folder)?.iter().all(|point| point == folder));
    let memory = spare.join("home");
    fs::create_dir(&memory)?;
    mount::mount("tmpfs", &memory, "tmpfs", MountFlags::empty(), c"size=512m")?;
    let [upper, work] = ["upper", "work"].map(|name| memory.join(name));
    fs::create_dir(&upper).and_then(|()| fs::create_dir(&work))?;
    // By their handles, because a comma or a colon in a path would end the option.
    let layers = [Original::open(folder)?, Original::open(&upper)?, Original::open(&work)?];
    let [lower, upper, work] = layers.each_ref().map(Original::source);
    let options = CString::new(format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr"))?;
    Ok(mount::mount("overlay", folder, "overlay", MountFlags::empty(), &*options)?)
}

fn make_read_only(folder: &Path, except: Option<&Path>) -> Result<()> {
    for point in mounts_in(folder)?.iter().filter(|point| Some(point.as_path()) != except) {
        let remounted = statvfs(point).and_then(|now| {
            mount::mount_remount(point, MountFlags::BIND | MountFlags::RDONLY | kept_flags(now.f_flag), "")
        });
        // One further down may be hidden by a later mount or closed to us, and is then out of reach anyway.
        if point == folder {
            remounted.with_context(|| format!("cannot make {} read-only", folder.display()))?;
        }
    }
    Ok(())
}

/// The kernel refuses a remount that would clear any of these.
fn kept_flags(now: StatVfsMountFlags) -> MountFlags {
    let pairs = [
        (StatVfsMountFlags::NOSUID, MountFlags::NOSUID),
        (StatVfsMountFlags::NODEV, MountFlags::NODEV),
        (StatVfsMountFlags::NOEXEC, MountFlags::NOEXEC),
    ];
    pairs.into_iter().filter(|(flag, _)| now.contains(*flag)).map(|(_, flag)| flag).collect()
}

fn mounts_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo")?;
    Ok(mount_points(&String::from_utf8_lossy(&table)).filter(|point| point.starts_with(folder)).collect())
}

/// The kernel writes a space, a tab, a line end or a backslash in a path as three octal digits.
fn mount_points(table: &str) -> impl Iterator<Item = PathBuf> {
    let plain = |escape: &regex::Captures| char::from(u8::from_str_radix(&escape[1], 8).unwrap_or(b'?')).to_string();
    let points = table.lines().filter_map(|line| line.split(' ').nth(4));
    points.map(move |point| pattern!(r"\\([0-7]{3})").replace_all(point, plain).into_owned().into())
}
