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

/// What `strict` leaves writable at the top of the file system.
const NOT_LOCKED: [&str; 4] = ["/dev", "/proc", "/sys", "/tmp"];

/// A folder as it was before any mount came to lie over it.
struct Original {
    path: PathBuf,
    handle: File,
}

impl Original {
    fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            handle: File::open(path).with_context(|| format!("cannot open {}", path.display()))?,
        })
    }

    fn source(&self) -> String {
        format!("/proc/self/fd/{}", self.handle.as_raw_fd())
    }

    fn bring_back(&self) -> Result<()> {
        mount::mount_bind_recursive(self.source(), &self.path)
            .with_context(|| format!("cannot mount {}", self.path.display()))
    }
}

/// Each step covers those before it, so the checkout and the worktrees may lie in the home folder.
pub fn arrange(policy: &Policy, spare: &Path) -> Result<()> {
    mount::mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)
        .context("mounts are not allowed")?;
    let read_only = policy.read_only.iter().map(|path| Original::open(path)).collect::<Result<Vec<_>>>()?;
    let writable = policy.writable.iter().map(|path| Original::open(path)).collect::<Result<Vec<_>>>()?;
    let discarded: Vec<PathBuf> = policy.discarded.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let memory = memory_in(spare, discarded.len()).unwrap_or_default();
    locked_folders(policy)?.iter().try_for_each(|folder| lock(folder))?;
    for (at, folder) in discarded.iter().enumerate() {
        if memory.get(at).is_none_or(|layers| overlay(folder, layers).is_err()) {
            lock(folder)?;
        }
    }
    for folder in read_only {
        folder.bring_back()?;
        make_read_only(&folder.path)?;
    }
    // No hard link crosses a mount, so none is made that is not needed.
    let covered = || policy.read_only.iter().chain(&discarded);
    let is_covered = |path: PathBuf| policy.locks_system || covered().any(|folder| path.starts_with(folder));
    writable.iter().filter(|folder| folder.path.canonicalize().is_ok_and(is_covered)).try_for_each(Original::bring_back)
}

/// Shows the new process namespace. A container that hides parts of `/proc` refuses this, and keeps its own.
pub fn own_proc() {
    let _ = mount::mount("proc", "/proc", "proc", MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC, None);
}

fn locked_folders(policy: &Policy) -> Result<Vec<PathBuf>> {
    let folders = fs::read_dir("/")?.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let is_locked = |folder: &PathBuf| policy.locks_system && !NOT_LOCKED.iter().any(|open| folder == Path::new(open));
    Ok(folders.map(|entry| entry.path()).filter(is_locked).collect())
}

fn lock(folder: &Path) -> Result<()> {
    mount::mount_bind_recursive(folder, folder).with_context(|| format!("cannot mount {}", folder.display()))?;
    make_read_only(folder)
}

/// The upper and the work folder for each of `count` overlays, in memory.
fn memory_in(spare: &Path, count: usize) -> Result<Vec<[Original; 2]>> {
    let memory = spare.join("memory");
    let folder = |name: String| fs::create_dir(memory.join(&name)).map(|()| Original::open(&memory.join(name)))?;
    if count > 0 {
        fs::create_dir(&memory)?;
        mount::mount("tmpfs", &memory, "tmpfs", MountFlags::empty(), c"size=512m")?;
    }
    (0..count).map(|at| Ok([folder(format!("upper-{at}"))?, folder(format!("work-{at}"))?])).collect()
}

/// Lays memory over a folder, so that writes succeed and are lost. It would hide other mounts below the folder.
fn overlay(folder: &Path, [upper, work]: &[Original; 2]) -> Result<()> {
    let is_ours = |point: &Path| point == folder || upper.path.parent() == Some(point);
    anyhow::ensure!(mounts_in(folder)?.iter().all(|point| is_ours(point)));
    // By their handles, because a comma or a colon in a path would end the option.
    let lower = Original::open(folder)?;
    let options =
        format!("lowerdir={},upperdir={},workdir={},userxattr", lower.source(), upper.source(), work.source());
    Ok(mount::mount("overlay", folder, "overlay", MountFlags::empty(), &*CString::new(options)?)?)
}

fn make_read_only(folder: &Path) -> Result<()> {
    for point in mounts_in(folder)?.iter() {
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
