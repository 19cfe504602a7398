//! A sandbox's view of the file system, in a mount namespace that is already its own.
//!
//! Everything is read-only, with two exceptions. What the policy allows is mounted again, writable. What it discards
//! gets an overlay, whose upper layer takes the writes.

use std::path::Path;

use anyhow::{Context, Result};
use rustix::mount::{self, MountFlags, MountPropagationFlags};

use super::kernel::{self, NO_DEVICES, READ_ONLY};
use super::original::Original;
use super::overlays::Overlays;
use super::{HARMLESS_DEVICES, kernel_writable};
use crate::host::sandbox::policy::{Rule, Writes};
use crate::host::sandbox::request::Layout;

/// Makes the mounts. Returns the write rules as they are now enforced, for the supervisor: the
/// process of ours that the kernel asks about each write.
pub fn arrange(layout: &Layout) -> Result<Vec<Rule>> {
    mount::mount_change(
        "/",
        MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC,
    )
    .context("mounts are not allowed")?;
    let planned = plan(layout)?;
    let mut overlays = Overlays::new(layout)?;
    let mut writable = Vec::new();
    let mut discarded: Vec<&Path> = Vec::new();
    for (writes, original) in &planned {
        let path = original.path.as_path();
        let outer = planned
            .iter()
            .rfind(|(_, outer)| path.starts_with(&outer.path) && path != outer.path);
        let is_in_overlay =
            outer.is_some_and(|(_, outer)| discarded.contains(&outer.path.as_path()));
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

    Ok(enforced_rules(layout, &planned, &discarded))
}

/// The policy's rules, with writes refused wherever no overlay takes them.
fn enforced_rules(
    layout: &Layout,
    planned: &[(Writes, Original)],
    discarded: &[&Path],
) -> Vec<Rule> {
    let mut rules = layout.policy.rules.clone();
    for rule in &mut rules {
        if rule.writes == Writes::Discarded && !discarded.contains(&rule.path.as_path()) {
            rule.writes = Writes::Refused;
        }
    }
    // A folder that is writable only for the sake of a missing path in it has no overlay, even if it lies in one.
    for (_, original) in planned {
        if !rules.iter().any(|rule| rule.path == original.path)
            && layout.policy.writes_to(&original.path) != Writes::Allowed
        {
            rules.push(Rule {
                path: original.path.clone(),
                writes: Writes::Refused,
            });
        }
    }
    rules.sort();
    rules
}

/// What to mount, outer folders first, and at most once for each path.
fn plan(layout: &Layout) -> Result<Vec<(Writes, Original)>> {
    let mut rules = Vec::new();
    for rule in &layout.policy.rules {
        if rule.writes == Writes::Allowed {
            rules.extend(
                kernel_writable(&rule.path, layout.backend).map(|path| Rule {
                    path,
                    writes: Writes::Allowed,
                }),
            );
        } else if rule.path.exists() {
            rules.push(rule.clone());
        }
    }
    // A socket cannot be reached through an overlay, so a granted one is mounted over it.
    for socket in &layout.policy.sockets {
        if socket.exists() && layout.policy.writes_to(socket) == Writes::Discarded {
            rules.push(Rule {
                path: socket.clone(),
                writes: Writes::Refused,
            });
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
    kernel::set_mount_flags_below(Path::new("/"), READ_ONLY | NO_DEVICES)
        .context("cannot make mounts read-only")?;
    for path in writable {
        kernel::clear_mount_flags(path, READ_ONLY)
            .with_context(|| format!("cannot make {} writable", path.display()))?;
        if path.starts_with("/dev") {
            let _ = kernel::clear_mount_flags(path, NO_DEVICES);
        }
    }
    Ok(())
}

/// Turns the harmless devices back on, and gives the command terminals of its own. All other
/// devices stay off, because one can be written to even on a read-only mount.
fn allow_harmless_devices() {
    for device in HARMLESS_DEVICES {
        if mount::mount_bind(device, device).is_ok() {
            let _ = kernel::clear_mount_flags(Path::new(device), NO_DEVICES);
        }
    }
    if mount::mount(
        "devpts",
        "/dev/pts",
        "devpts",
        MountFlags::NOEXEC,
        c"newinstance,ptmxmode=0666",
    )
    .is_ok()
    {
        let _ = mount::mount_bind("/dev/pts/ptmx", "/dev/ptmx");
    }
}

/// Mounts a `/proc` that shows the new process namespace. A container that hides parts of `/proc`
/// refuses this.
pub fn mount_proc() -> Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount::mount("proc", "/proc", "proc", flags, None)
        .context("cannot mount /proc in a process namespace")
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
