//! Making the mount and network namespaces that the commands in one copy of the project share, and
//! joining them to run a command.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::{env, io};

use anyhow::{Context, Result};
use nix::sched::{CloneFlags, setns, unshare};
use rustix::process::{Signal, getegid, geteuid, set_parent_process_death_signal};

use super::network::{self, Forwarder};
use super::{kernel, mounts};
use crate::host::sandbox::policy::Rule;
use crate::host::sandbox::request::{Event, Layout, Request};

/// Which of the two processes that return from [`join`] this is.
pub enum Process {
    /// Process 1 of a new process namespace, which is to run the command.
    Init,
    /// The one that was started. Process 1 has ended by the time it returns.
    Outer,
}

/// Makes the namespaces that its argument describes, and prints the rules that they enforce or why it failed. It then
/// waits for its input to end, so that firedrill can take hold of them.
pub fn prepare(arguments: &[OsString]) -> Result<()> {
    let layout: Layout =
        serde_json::from_slice(arguments.first().context("no layout")?.as_encoded_bytes())?;
    let answer = make(&layout).map_err(|error| format!("{error:#}"));
    writeln!(io::stdout(), "{}", serde_json::to_string(&answer)?)?;
    io::stdin().read_to_end(&mut Vec::new())?;
    Ok(())
}

/// Moves this process into new namespaces and arranges their mounts. Returns the write rules as the
/// mounts enforce them.
fn make(layout: &Layout) -> Result<Vec<Rule>> {
    enter_mount_namespace()?;
    let rules = mounts::arrange(layout)?;
    if !layout.policy.network {
        network::go_offline().context("cannot make a network namespace")?;
    }
    Ok(rules)
}

/// Joins the copy's namespaces, and forks to make process 1 of a process namespace for this one command.
pub fn join(request: &Request, events: &File) -> Result<Process> {
    let folder = env::current_dir()?;
    let open = |path: &Option<PathBuf>| path.as_ref().map(File::open).transpose();
    let files = &request.namespaces;
    let (user, mount, network) = (
        open(&files.user)?,
        open(&files.mount)?,
        open(&files.network)?,
    );
    if let Some(user) = user {
        setns(user, CloneFlags::CLONE_NEWUSER)?;
    }
    setns(
        mount.context("there is no mount namespace")?,
        CloneFlags::CLONE_NEWNS,
    )?;
    env::set_current_dir(folder)?;
    set_parent_process_death_signal(Some(Signal::KILL))?;
    // A copy of the mounts, because this command gets a `/proc` of its own.
    unshare(CloneFlags::CLONE_NEWNS)?;
    let mut forwarder = None;
    if let Some(network) = network {
        forwarder = request.policy.port.map(Forwarder::new).transpose()?;
        setns(network, CloneFlags::CLONE_NEWNET)?;
    }
    let listener = forwarder.as_ref().map(Forwarder::listen).transpose()?;
    unshare(CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWIPC)
        .context("cannot make a process namespace")?;

    let Some(init) = kernel::fork()? else {
        // Its thread is not in this process, so nothing may be sent to it.
        std::mem::forget(forwarder);
        become_init()?;
        return Ok(Process::Init);
    };
    if let Some((forwarder, listener)) = forwarder.zip(listener) {
        forwarder.start(listener);
    }
    if super::wait_for(init)? != 0 {
        Event::Ended(Signal::KILL.as_raw()).report(events);
    }
    Ok(Process::Outer)
}

/// Sets this process up as process 1: it dies with its parent and gets a `/proc` of its own, in
/// which root cannot change the kernel's settings.
fn become_init() -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let outer_id = fs::read_link("/proc/self").unwrap_or_default();
    mounts::mount_proc()?;
    // Scripts name their temporary files after `$$`, so two sandboxes must not both count from 2.
    let _ = fs::write(
        "/proc/sys/kernel/ns_last_pid",
        outer_id.as_os_str().as_encoded_bytes(),
    );
    if geteuid().is_root() {
        mounts::protect_kernel_settings()?;
    }
    Ok(())
}

/// Moves this process to a new mount namespace, inside a new user namespace if it lacks the right.
/// Root needs no user namespace, and keeps its access to other users' files without one.
fn enter_mount_namespace() -> Result<()> {
    if unshare(CloneFlags::CLONE_NEWNS).is_ok() {
        return Ok(());
    }
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS)
        .ok()
        .context("namespaces are not allowed")?;
    map_to_ourselves(user, group)
        .ok()
        .context("user namespaces are restricted")
}

/// Maps these ids to themselves in the new user namespace, so that files keep their owner.
fn map_to_ourselves(user: u32, group: u32) -> io::Result<()> {
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}
