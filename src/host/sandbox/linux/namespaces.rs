//! Entering new mount, process, IPC and network namespaces.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::fd::{AsRawFd, RawFd};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result};
use nix::sched::{CloneFlags, unshare};
use rustix::process::{Signal, getegid, geteuid, set_parent_process_death_signal};
use rustix::thread::{self, CapabilitySet};

use super::{mounts, network};
use crate::host::sandbox::request::{Event, Request, Stage};

/// Tells process 1 which of its open files holds the events. It cannot open that file, which is read-only by then.
pub const EVENTS_DESCRIPTOR: &str = "FIREDRILL_EVENTS_FD";

/// What process 1 needs: to mount its `/proc`, and to read the memory of the processes that it supervises.
const INIT_CAPABILITIES: [CapabilitySet; 2] = [CapabilitySet::SYS_ADMIN, CapabilitySet::SYS_PTRACE];

/// Enters the namespaces, and runs process 1 in them.
pub fn enter(mut request: Request, command: &[OsString], events: &File) -> Result<()> {
    let folder = env::current_dir()?;
    enter_mount_namespace()?;
    set_parent_process_death_signal(Some(Signal::KILL))?;
    request.policy.rules = mounts::arrange(&request)?;
    if !request.policy.network {
        network::go_offline(request.policy.port).context("cannot make a network namespace")?;
    }
    unshare(CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWIPC).context("cannot make a process namespace")?;
    hand_on_capabilities()?;

    let inherited = rustix::io::dup(events)?;
    let line = request.command_line(Stage::Init, command)?;
    let status = Command::new(&line[0])
        .args(&line[1..])
        .env(EVENTS_DESCRIPTOR, inherited.as_raw_fd().to_string())
        // By its name again, because the folder that we are in lies under the new mounts.
        .current_dir(folder)
        .status()?;
    if !status.success() {
        Event::Ended(Signal::KILL.as_raw()).report(events);
    }
    Ok(())
}

/// The events file, for process 1. The descriptor that it came in is closed, so that the command does not get it.
pub fn inherited_events() -> Result<File> {
    let descriptor: RawFd = env::var(EVENTS_DESCRIPTOR)?.parse()?;
    let events = File::options().append(true).open(format!("/proc/self/fd/{descriptor}"))?;
    nix::unistd::close(descriptor)?;
    Ok(events)
}

/// The first steps of process 1.
pub fn become_init() -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let outer_id = fs::read_link("/proc/self").unwrap_or_default();
    mounts::mount_proc()?;
    // Scripts name their temporary files after `$$`, so two sandboxes must not both count from 2.
    let _ = fs::write("/proc/sys/kernel/ns_last_pid", outer_id.as_os_str().as_encoded_bytes());
    if geteuid().is_root() {
        mounts::protect_kernel_settings()?;
    }
    Ok(())
}

/// Root needs no user namespace, and keeps its access to other users' files without one.
fn enter_mount_namespace() -> Result<()> {
    if unshare(CloneFlags::CLONE_NEWNS).is_ok() {
        return Ok(());
    }
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS).ok().context("namespaces are not allowed")?;
    map_to_ourselves(user, group).ok().context("user namespaces are restricted")
}

fn map_to_ourselves(user: u32, group: u32) -> io::Result<()> {
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// A user other than root would lose every capability when it starts a program.
fn hand_on_capabilities() -> io::Result<()> {
    let mut sets = thread::capabilities(None)?;
    sets.inheritable = CapabilitySet::from_iter(INIT_CAPABILITIES) & sets.permitted;
    thread::set_capabilities(None, sets)?;
    for capability in sets.inheritable {
        thread::configure_capability_in_ambient_set(capability, true)?;
    }
    Ok(())
}
