//! The sandbox on Linux, from inside.
//!
//! With namespaces, one process joins them and forks a second as process 1, with which all the rest end. With
//! Landlock, a single process does that job. Either way, that process is the command's parent and its supervisor:
//! the kernel asks it about each write and connection, so it can refuse what the mechanism cannot express, and say
//! afterwards what the command tried. Where Linux allows no supervisor, that process traces guards instead.

mod address;
mod filter;
mod kernel;
mod landlock;
mod mounts;
mod namespaces;
mod network;
mod original;
mod overlays;
mod paths;
mod reporter;
mod socket_rules;
mod supervisor;
mod syscall;
mod tracer;
mod write_rules;

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{io, thread};

use anyhow::{Context, Result, anyhow};
use rustix::process::{Pid, Signal, WaitOptions, set_parent_process_death_signal, wait};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use super::request::{Backend, Event, Mechanism, Request};
use crate::host::descendants;
pub use namespaces::prepare as prepare_namespaces;
use supervisor::Supervisor;

/// What root keeps: its access to files and to its own processes. With the rest it could undo the sandbox or
/// change the machine.
const KEPT_CAPABILITIES: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::SETFCAP)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::NET_BIND_SERVICE)
    .union(CapabilitySet::SYS_CHROOT);

/// Devices that programs write to as a matter of course, and that hold no data.
const HARMLESS_DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
];

/// Sets the sandbox up, runs the command in it, and reports how it ended.
pub fn run(request: &Request, command: &[OsString], events: &File) -> Result<()> {
    if request.backend.mechanism == Mechanism::Landlock {
        end_descendants_with_parent()?;
    } else if let namespaces::Process::Outer = namespaces::join(request, events)? {
        return Ok(());
    }
    supervise(request, command, events)
}

/// Runs the command under its limits, as its parent and its supervisor, and writes how it ended to
/// `events`. With Landlock, it also ends the processes and removes the shared memory left behind.
fn supervise(request: &Request, command: &[OsString], events: &File) -> Result<()> {
    let supervisor = Arc::new(Supervisor::new(request.clone(), events.try_clone()?));
    let (send_listener, receive_listener) = std::sync::mpsc::channel();
    let serving = Arc::clone(&supervisor);
    thread::spawn(move || {
        receive_listener
            .recv()
            .map(|listener| serving.serve(&listener))
    });

    // Limits hold for one thread and the processes that it starts, so the supervisor itself stays free of them.
    let event = thread::scope(|scope| {
        let starter = scope.spawn(|| {
            if let Some(listener) = restrict_this_thread(request)? {
                send_listener.send(listener)?;
            }
            run_and_wait(request, command, &supervisor)
        });
        starter
            .join()
            .map_err(|_| anyhow!("the thread that starts the command panicked"))?
    })?;
    if request.backend.mechanism == Mechanism::Landlock {
        descendants::end_all();
        supervisor.remove_shared_memory();
    }
    event.report(events);
    Ok(())
}

/// Runs the command under this thread's limits, traces it if the request says so, and returns how it ended.
fn run_and_wait(request: &Request, command: &[OsString], supervisor: &Supervisor) -> Result<Event> {
    let (program, arguments) = command.split_first().context("no command")?;
    let mut command = Command::new(program);
    command.args(arguments);
    if request.pauses_on_attempts() {
        kernel::trace_from_start(&mut command);
    }
    let child = match command.spawn() {
        Ok(child) => Pid::from_child(&child),
        Err(error) => return Ok(Event::NotStarted(error.raw_os_error().unwrap_or_default())),
    };
    let status = if request.pauses_on_attempts() {
        tracer::follow(child, supervisor).context("cannot trace the command")?
    } else {
        wait_for(child)?
    };
    Ok(Event::Ended(status))
}

/// Puts this thread, and the processes that it starts, under the sandbox's limits for good. Returns
/// the listener on which the kernel asks the supervisor, if there is to be one.
fn restrict_this_thread(request: &Request) -> Result<Option<OwnedFd>> {
    rustix::thread::set_no_new_privs(true)?;
    drop_capabilities().context("cannot give up root's rights")?;
    if request.backend.mechanism == Mechanism::Landlock {
        landlock::restrict(request)?;
    }
    filter::install(request).context("seccomp is not available")
}

/// Gives up all of this thread's capabilities but [`KEPT_CAPABILITIES`].
fn drop_capabilities() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    sets.permitted &= KEPT_CAPABILITIES;
    sets.effective &= KEPT_CAPABILITIES;
    sets.inheritable = CapabilitySet::empty();
    Ok(set_capabilities(None, sets)?)
}

/// Waits for the child to end, and returns its raw wait status. Orphans become our children, and
/// are collected on the way.
fn wait_for(child: Pid) -> io::Result<i32> {
    loop {
        if let Some((ended, status)) = rustix::io::retry_on_intr(|| wait(WaitOptions::empty()))?
            && ended == child
        {
            return Ok(status.as_raw());
        }
    }
}

/// Does what a process namespace would: adopts the command's orphans, and ends them all if firedrill is killed.
fn end_descendants_with_parent() -> Result<()> {
    descendants::adopt_orphans();
    let mut signals = signal_hook::iterator::Signals::new([libc::SIGPWR])?;
    set_parent_process_death_signal(Some(Signal::POWER))?;
    thread::spawn(move || {
        signals.forever().next();
        descendants::end_all();
    });
    Ok(())
}

/// The path that the kernel must make writable so that `granted` is. For a path that does not exist yet, that is
/// the closest folder above it, and the supervisor then refuses the rest of that folder.
fn kernel_writable(granted: &Path, backend: Backend) -> Option<PathBuf> {
    let existing = granted.ancestors().find(|path| path.exists())?;
    if existing == granted || backend.has_supervisor {
        Some(existing.to_owned())
    } else {
        None
    }
}
