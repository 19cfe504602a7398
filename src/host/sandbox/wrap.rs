//! One command's sandbox, seen from outside: the command line that starts it, and what happened in it.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{fs, io};

use anyhow::{Result, bail};

use super::blocked::{Attempt, Blocked};
use super::request::{EVENTS_FILE, Event, Mechanism, Request, Stage};
use super::{listeners, seatbelt};
use crate::host::ending::Ending;
use crate::host::scratch;

/// Dropping it removes the request's folder.
pub struct Wrapped(Request);

impl Wrapped {
    pub(super) fn new(request: Request) -> Self {
        Self(request)
    }

    /// The command line that runs `command` in the sandbox.
    pub fn around(&self, command: &[OsString]) -> Result<Vec<OsString>> {
        let line = self.0.command_line(Stage::Enter, command)?;
        Ok(match self.0.backend.mechanism {
            Mechanism::Seatbelt => [seatbelt::launcher(&self.0), line].concat(),
            Mechanism::Namespaces | Mechanism::Landlock => line,
        })
    }

    /// How the command ended and what it tried in vain, given how the sandbox's own process ended.
    pub fn outcome(&self, outer: Ending) -> Result<(Ending, Blocked)> {
        let events = fs::read_to_string(self.0.folder.join(EVENTS_FILE)).unwrap_or_default();
        let mut ending = None;
        let mut attempts = Vec::new();
        for event in events.lines().flat_map(serde_json::from_str) {
            match event {
                Event::Blocked(attempt) => attempts.push(attempt),
                Event::Ended(status) => ending = Some(Ending::of(ExitStatus::from_raw(status))),
                Event::NotStarted(error) => {
                    ending = Some(Ending::NotStarted(io::Error::from_raw_os_error(error).kind()))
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
        Ok((ending, without_closed_ports(attempts)))
    }
}

impl Drop for Wrapped {
    fn drop(&mut self) {
        let _ = scratch::remove(&self.0.folder);
    }
}

/// Leaves out connections to loopback ports on which this machine has no server. Either they went to a server of
/// the command's own, or they would have failed outside the sandbox too.
fn without_closed_ports(mut attempts: Vec<Attempt>) -> Blocked {
    let mut open_ports = None;
    attempts.retain(|attempt| match attempt {
        Attempt::Connect(address) if listeners::is_loopback(address.ip()) => {
            open_ports.get_or_insert_with(listeners::open_ports).contains(&address.port())
        }
        _ => true,
    });
    attempts.into_iter().collect()
}
