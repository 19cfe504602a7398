//! The sandbox from inside. One process enters the namespaces, and then becomes the command. For
//! an isolated command it starts a second as process 1 instead, with which all the rest end.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use anyhow::{Context, Result};
use nix::sched::{CloneFlags, unshare};
use rustix::process::{Pid, Signal, WaitOptions, getegid, geteuid, set_parent_process_death_signal, wait};
use rustix::thread::{self, CapabilitySet};

use super::wrap::{ENTER, OURSELVES, OUTCOME_FILE, Outcome, Request};
use super::{mounts, network};

/// The first argument of process 1.
const INIT: &str = "--sandbox-init";

/// With these, root could undo the mounts or reach round them.
const DROPPED: [CapabilitySet; 4] =
    [CapabilitySet::SYS_ADMIN, CapabilitySet::SYS_PTRACE, CapabilitySet::DAC_READ_SEARCH, CapabilitySet::MKNOD];

/// Plays the part that this process's arguments name, if they name one of a sandbox.
pub fn run_if_asked() -> Option<ExitCode> {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let [stage, request, program, rest @ ..] = &arguments[..] else { return None };
    let request: Request = serde_json::from_str(request.to_str().filter(|_| stage == ENTER || stage == INIT)?).ok()?;
    // Opened now, so that the command cannot take it away. A sandbox that cannot answer must not run.
    let Ok(answer) = File::create(request.folder.join(OUTCOME_FILE)) else { return Some(ExitCode::FAILURE) };
    let mut command = Command::new(program);
    command.args(rest);
    let outcome = match (stage == ENTER, request.policy.is_isolated) {
        (true, true) => isolate(&request, &arguments[1..]),
        (true, false) => become_it(&request, &mut command, &answer).map(Some),
        (false, _) => init(&mut command).map(Some),
    };
    if let Some(outcome) = outcome.unwrap_or_else(|error| Some(Outcome::Failed(format!("{error:#}")))) {
        let _ = write(&answer, &outcome);
    }
    Some(ExitCode::SUCCESS)
}

fn write(mut answer: &File, outcome: &Outcome) -> Result<()> {
    answer.set_len(0)?;
    answer.rewind()?;
    Ok(answer.write_all(&serde_json::to_vec(outcome)?)?)
}

/// Returns only if the command could not start.
fn become_it(request: &Request, command: &mut Command, answer: &File) -> Result<Outcome> {
    let folder = env::current_dir()?;
    own_mounts()?;
    mounts::arrange(&request.policy, &request.folder)?;
    give_up_rights().context("cannot give up the right to mount")?;
    write(answer, &Outcome::Replaced)?;
    Ok(Outcome::NotStarted(command.current_dir(folder).exec().raw_os_error().unwrap_or_default()))
}

/// Has no outcome of its own if process 1 lived to write one.
fn isolate(request: &Request, arguments: &[OsString]) -> Result<Option<Outcome>> {
    let folder = env::current_dir()?;
    // The whole group is told to stop at a limit. The command gets its time to do so.
    signal_hook::flag::register(signal_hook::consts::SIGTERM, Arc::default())?;
    own_mounts()?;
    set_parent_process_death_signal(Some(Signal::KILL))?;
    mounts::arrange(&request.policy, &request.folder)?;
    network::go_offline(request.policy.port).context("cannot make a network of its own")?;
    unshare(CloneFlags::CLONE_NEWPID).context("cannot make a process namespace")?;
    hand_on_the_right_to_mount()?;
    // By its name again, because the folder that we are in lies under the new mounts.
    let status = Command::new(OURSELVES).arg(INIT).args(arguments).current_dir(folder).status()?;
    Ok((!status.success()).then_some(Outcome::WaitStatus(Signal::KILL.as_raw())))
}

/// Root needs no user namespace, and keeps its access to other users' files without one.
fn own_mounts() -> Result<()> {
    if unshare(CloneFlags::CLONE_NEWNS).is_ok() {
        return Ok(());
    }
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS).context("user namespaces are not allowed")?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{user} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{group} {group} 1")))
        .context("user namespaces are restricted")
}

/// Only a process of the new namespace can mount its `/proc`.
fn hand_on_the_right_to_mount() -> io::Result<()> {
    let mut sets = thread::capabilities(None)?;
    sets.inheritable = CapabilitySet::SYS_ADMIN;
    thread::set_capabilities(None, sets)?;
    thread::configure_capability_in_ambient_set(CapabilitySet::SYS_ADMIN, true)?;
    Ok(())
}

fn init(command: &mut Command) -> Result<Outcome> {
    // Scripts name their temporary files after `$$`, so two sandboxes must not both count from 2.
    let outer_id = fs::read_link("/proc/self").unwrap_or_default();
    mounts::own_proc();
    let _ = fs::write("/proc/sys/kernel/ns_last_pid", outer_id.as_os_str().as_encoded_bytes());
    give_up_rights().context("cannot give up the right to mount")?;
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let command = match command.spawn() {
        Ok(child) => Pid::from_child(&child),
        Err(error) => return Ok(Outcome::NotStarted(error.raw_os_error().unwrap_or_default())),
    };
    // Process 1 inherits every orphan, and must collect them.
    loop {
        if let Some((_, status)) = wait(WaitOptions::empty())?.filter(|(ended, _)| *ended == command) {
            return Ok(Outcome::WaitStatus(status.as_raw()));
        }
    }
}

fn give_up_rights() -> io::Result<()> {
    let mut sets = thread::capabilities(None)?;
    // An ordinary user has no right to drop these, and gets none of them back either.
    if geteuid().is_root() {
        DROPPED.into_iter().try_for_each(thread::remove_capability_from_bounding_set)?;
    }
    sets.inheritable = CapabilitySet::empty();
    thread::set_capabilities(None, sets)?;
    Ok(())
}
