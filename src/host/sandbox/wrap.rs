//! One command's sandbox, seen from outside: the command line that starts it, and what happened in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::blocked::{Attempt, Blocked, Client};
use super::request::{BlockedCall, Event, Mechanism, Request, Stage};
use super::shared_namespaces::SharedNamespaces;
use super::{clues, listeners, paused, seatbelt};
use crate::host::ending::Ending;

/// The prepared sandbox of one command. Dropping it removes the file of events, in which the
/// sandbox's processes report what happened.
pub struct Wrapped {
    request: Request,
    /// Kept open for as long as the command may want to join them.
    _namespaces: Option<Arc<SharedNamespaces>>,
    /// On macOS, the name of the process that was paused for each blocked attempt.
    paused: Mutex<Vec<String>>,
}

impl Wrapped {
    pub(super) fn new(request: Request, namespaces: Option<Arc<SharedNamespaces>>) -> Self {
        Self {
            request,
            _namespaces: namespaces,
            paused: Mutex::default(),
        }
    }

    /// Counts and resumes the processes that macOS has paused for a blocked attempt. Call it
    /// regularly while the command runs. `leader` is the command's first process.
    pub fn resume_paused(&self, leader: i32) -> Result<()> {
        if self.request.pauses_on_attempts()
            && self.request.backend.mechanism == Mechanism::Seatbelt
        {
            self.paused.lock().extend(paused::resume(leader)?);
        }
        Ok(())
    }

    /// The command line that runs `command` in the sandbox.
    pub fn around(&self, command: &[OsString]) -> Result<Vec<OsString>> {
        let line = Stage::Enter.command_line(&self.request, command)?;
        Ok(match self.request.backend.mechanism {
            Mechanism::Seatbelt => [seatbelt::launcher(&self.request), line].concat(),
            Mechanism::Namespaces | Mechanism::Landlock => line,
        })
    }

    /// How the command ended and what it tried in vain, given how the sandbox's own process ended.
    pub fn outcome(&self, outer: Ending, stderr: &str) -> Result<(Ending, Blocked)> {
        let events = fs::read_to_string(&self.request.events).unwrap_or_default();
        let mut ending = None;
        let mut calls = Vec::new();
        for event in events.lines().flat_map(serde_json::from_str) {
            match event {
                Event::Blocked(call) => calls.push(call),
                Event::Ended(status) => {
                    ending = Some(Ending::from_status(ExitStatus::from_raw(status)))
                }
                Event::NotStarted(error) => {
                    ending = Some(Ending::NotStarted(
                        io::Error::from_raw_os_error(error).kind(),
                    ))
                }
                Event::Failed(why) => bail!("{why}"),
            }
        }
        let ending = match ending {
            Some(ending) if !outer.is_limit() => ending,
            // The sandbox was killed together with the command, or never started.
            _ if outer.exit_code().is_err() => outer,
            _ => bail!("it ended without an answer: {outer}"),
        };
        if self.sees_system_calls() {
            return Ok((ending, tally(without_closed_ports(calls))));
        }
        let mut blocked = Blocked::from_iter(clues::attempts_in(stderr, &self.request.policy));
        for name in self.paused.lock().iter() {
            if self.request.is_control {
                // In a control, only connections pause a process.
                blocked.insert(Attempt::Unnamed, None);
            }
            blocked.count_against(Client::named(name));
        }
        Ok((ending, blocked))
    }

    /// Whether a process of ours sees the command's system calls, as its supervisor or its tracer.
    fn sees_system_calls(&self) -> bool {
        let backend = self.request.backend;
        backend.has_supervisor
            || (self.request.pauses_on_attempts() && backend.mechanism != Mechanism::Seatbelt)
    }
}

impl Drop for Wrapped {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.request.events);
    }
}

/// Leaves out connections to loopback ports on which this machine has no server. Either they went to a server of
/// the command's own, or they would have failed outside the sandbox too.
fn without_closed_ports(mut calls: Vec<BlockedCall>) -> Vec<BlockedCall> {
    let mut open_ports = None;
    calls.retain(|call| match &call.attempt {
        Some(Attempt::Connect(address)) if listeners::is_loopback(address.ip()) => open_ports
            .get_or_insert_with(listeners::open_ports)
            .contains(&address.port()),
        _ => true,
    });
    calls
}

/// Counts the calls under each child of the command, and returns the highest counts. So a git
/// filter that runs once for each file counts as one run of it.
fn tally(calls: Vec<BlockedCall>) -> Blocked {
    let mut by_child: BTreeMap<Option<i32>, Blocked> = BTreeMap::new();
    for call in calls {
        let blocked = by_child.entry(call.child).or_default();
        match (call.attempt, call.client) {
            (Some(attempt), client) => blocked.insert(attempt, client),
            (None, Some(client)) => blocked.count_against(client),
            (None, None) => {}
        }
    }
    let mut highest = Blocked::default();
    for blocked in by_child.values() {
        highest.extend(blocked);
    }
    highest
}
