//! A sandbox's view of the file system, in a mount namespace that is already its own.
//!
//! Everything is read-only, with two exceptions. What the policy allows is mounted again, writable. What it discards
//! gets an overlay, whose upper layer takes the writes.

use std::ffi::CString;
use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags};

use super::kernel::{self, NO_DEVICES, READ_ONLY};
use super::{HARMLESS_DEVICES, kernel_writable};
use crate::host::sandbox::policy::{Rule, Writes};
use crate::host::sandbox::request::{Request, path_in_layer};
use crate::text::pattern;

/// A file or folder as it was before any mount came to lie over it.
struct Original {
    path: PathBuf,
    handle: OwnedFd,
}

impl Original {
    fn open(path: &Path) -> Result<Self> {
        let handle = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        Ok(Self { path: path.to_owned(), handle: handle.with_context(|| format!("cannot open {}", path.display()))? })
    }

    /// A path that leads to it whatever is mounted later. It has no comma or colon, which would end a mount option.
    fn source(&self) -> String {
        format!("/proc/self/fd/{}", self.handle.as_raw_fd())
    }

    /// Mounts it at its own path again, over whatever covers it.
    fn bring_back(&self) -> Result<()> {
        let mounted = mount::mount_bind_recursive(self.source(), &self.path);
        mounted.with_context(|| format!("cannot mount {}", self.path.display()))
    }

    fn is_on_writable_mount(&self) -> bool {
        rustix::fs::fstatvfs(&self.handle).is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::RDONLY))
    }
}

/// Makes the mounts. Returns the rules that the supervisor is to go by.
pub fn arrange(request: &Request) -> Result<Vec<Rule>> {
    mount::mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)
        .context("mounts are not allowed")?;
    let planned = plan(request)?;
    let mut overlays = Overlays::new(request)?;
    let mut writable = Vec::new();
    let mut discarded: Vec<&Path> = Vec::new();
    for (writes, original) in &planned {
        let path = original.path.as_path();
        let outer = planned.iter().rfind(|(_, outer)| path.starts_with(&outer.path) && path != outer.path);
        let is_in_overlay = outer.is_some_and(|(_, outer)| discarded.contains(&outer.path.as_path()));
        match writes {
            Writes::Discarded if is_in_overlay => discarded.push(path),
            Writes::Discarded if overlays.mount(original).is_ok() => {
                discarded.push(path);
                writable.push(path);
            }
            Writes::Discarded | Writes::Refused => original.bring_back()?,
            Writes::Allowed => {
                if path != Path::new("/") {
                    original.bring_back()?;
                }
                if original.is_on_writable_mount() {
                    writable.push(path);
                }
            }
        }
    }
    make_read_only_except(&writable)?;
    allow_harmless_devices();

    Ok(enforced_rules(request, &planned, &discarded))
}

/// The policy's rules, with writes refused wherever no overlay takes them.
fn enforced_rules(request: &Request, planned: &[(Writes, Original)], discarded: &[&Path]) -> Vec<Rule> {
    let mut rules = request.policy.rules.clone();
    for rule in &mut rules {
        if rule.writes == Writes::Discarded && !discarded.contains(&rule.path.as_path()) {
            rule.writes = Writes::Refused;
        }
    }
    // A folder that is writable only for the sake of a missing path in it has no overlay, even if it lies in one.
    for (_, original) in planned {
        if !rules.iter().any(|rule| rule.path == original.path)
            && request.policy.writes_to(&original.path) != Writes::Allowed
        {
            rules.push(Rule { path: original.path.clone(), writes: Writes::Refused });
        }
    }
    rules.sort();
    rules
}

/// What to mount, outer folders first, and at most once for each path.
fn plan(request: &Request) -> Result<Vec<(Writes, Original)>> {
    let mut rules = Vec::new();
    for rule in &request.policy.rules {
        if rule.writes == Writes::Allowed {
            rules.extend(kernel_writable(&rule.path, request).map(|path| Rule { path, writes: Writes::Allowed }));
        } else if rule.path.exists() {
            rules.push(rule.clone());
        }
    }
    // A socket cannot be reached through an overlay, so a granted one is mounted over it.
    for socket in &request.policy.sockets {
        if socket.exists() && request.policy.writes_to(socket) == Writes::Discarded {
            rules.push(Rule { path: socket.clone(), writes: Writes::Refused });
        }
    }
    rules.sort();
    let mut planned = Vec::new();
    for same_path in rules.chunk_by(|one, other| one.path == other.path) {
        let deciding = &same_path[same_path.len() - 1];
        planned.push((deciding.writes, Original::open(&deciding.path)?));
    }
    Ok(planned)
}

fn make_read_only_except(writable: &[&Path]) -> Result<()> {
    kernel::set_mount_flags_below(Path::new("/"), READ_ONLY | NO_DEVICES).context("cannot make mounts read-only")?;
    for path in writable {
        kernel::clear_mount_flags(path, READ_ONLY)
            .with_context(|| format!("cannot make {} writable", path.display()))?;
        if path.starts_with("/dev") {
            let _ = kernel::clear_mount_flags(path, NO_DEVICES);
        }
    }
    Ok(())
}

/// A device can be written to even on a read-only mount, so all are off but these, and terminals of the command's own.
fn allow_harmless_devices() {
    for device in HARMLESS_DEVICES {
        if mount::mount_bind(device, device).is_ok() {
            let _ = kernel::clear_mount_flags(Path::new(device), NO_DEVICES);
        }
    }
    if mount::mount("devpts", "/dev/pts", "devpts", MountFlags::NOEXEC, c"newinstance,ptmxmode=0666").is_ok() {
        let _ = mount::mount_bind("/dev/pts/ptmx", "/dev/ptmx");
    }
}

/// Shows the new process namespace. A container that hides parts of `/proc` refuses this.
pub fn mount_proc() -> Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount::mount("proc", "/proc", "proc", flags, None).context("cannot mount /proc in a process namespace")
}

/// Makes the parts of `/proc` read-only through which root could change the whole machine.
pub fn protect_kernel_settings() -> Result<()> {
    for path in ["/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"] {
        if mount::mount_bind(path, path).is_ok() {
            kernel::set_mount_flags_below(Path::new(path), READ_ONLY)?;
        }
    }
    Ok(())
}

/// Lays overlays over folders.
struct Overlays<'a> {
    request: &'a Request,
    /// Holds the layers and the command's own folder, which an overlay on `/tmp` would cover.
    sandbox_folder: Original,
    mount_points: Vec<PathBuf>,
    count: usize,
}

impl<'a> Overlays<'a> {
    fn new(request: &'a Request) -> Result<Self> {
        let table = fs::read("/proc/self/mountinfo")?;
        Ok(Self {
            request,
            sandbox_folder: Original::open(request.folder.parent().unwrap_or(&request.folder))?,
            mount_points: mount_points(&String::from_utf8_lossy(&table)),
            count: 0,
        })
    }

    /// A path to a folder in the sandbox's folder that works whatever has been mounted since.
    fn uncovered(&self, path: &Path) -> Result<PathBuf> {
        Ok(Path::new(&self.sandbox_folder.source()).join(path.strip_prefix(&self.sandbox_folder.path)?))
    }

    fn mount(&mut self, folder: &Original) -> Result<()> {
        let hides_a_mount = |point: &PathBuf| point.starts_with(&folder.path) && *point != folder.path;
        ensure!(!self.mount_points.iter().any(hides_a_mount), "an overlay would hide the mounts below the folder");
        self.count += 1;
        let workshop = self.uncovered(&self.request.folder)?.join(self.count.to_string());
        let upper = path_in_layer(&self.uncovered(&self.request.layers.upper)?, &folder.path);
        if self.mount_with_upper(folder, &upper, &workshop.join("work")).is_ok() {
            return Ok(());
        }
        // Some file systems, such as a container's, cannot hold an upper layer. The writes then last for one command.
        mount::mount("tmpfs", &workshop, "tmpfs", MountFlags::empty(), c"size=25%")?;
        self.mount_with_upper(folder, &workshop.join("upper"), &workshop.join("work"))
    }

    fn mount_with_upper(&self, folder: &Original, upper: &Path, work: &Path) -> Result<()> {
        fs::create_dir_all(work)?;
        fs::create_dir_all(upper)?;
        // The overlay's top folder gets the mode of the upper one, and `/tmp` must stay open to every user.
        fs::set_permissions(upper, fs::metadata(folder.source())?.permissions())?;
        let (upper, work) = (Original::open(upper)?, Original::open(work)?);
        let from_setup = Original::open(&path_in_layer(&self.uncovered(&self.request.layers.setup)?, &folder.path));
        let lower = match &from_setup {
            Ok(from_setup) => format!("{}:{}", from_setup.source(), folder.source()),
            Err(_) => folder.source(),
        };
        // Without `volatile`, the end of every command would wait for the whole disk to be synced.
        let options =
            format!("lowerdir={lower},upperdir={},workdir={},userxattr,volatile", upper.source(), work.source());
        Ok(mount::mount("overlay", &folder.path, "overlay", MountFlags::empty(), &*CString::new(options)?)?)
    }
}

/// Reads `/proc/self/mountinfo`, which has a space, a tab, a line end or a backslash in a path as three octal digits.
fn mount_points(table: &str) -> Vec<PathBuf> {
    let unescape = |escape: &regex::Captures| char::from(u8::from_str_radix(&escape[1], 8).unwrap_or(b'?')).to_string();
    let mut points = Vec::new();
    for point in table.lines().filter_map(|line| line.split(' ').nth(4)) {
        if point.contains('\\') {
            points.push(pattern!(r"\\([0-7]{3})").replace_all(point, unescape).into_owned().into());
        } else {
            points.push(point.into());
        }
    }
    points
}
