//! One command's sandbox, seen from outside: the command line that starts it, and what happened in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Result, bail};
use tempfile::TempPath;

use super::blocked::{Attempt, Blocked, Client};
use super::request::{Event, Mechanism, Request, Stage};
use super::shared_namespaces::SharedNamespaces;
use super::{clues, listeners, seatbelt};
use crate::host::ending::Ending;

/// The prepared sandbox of one command. Dropping it removes the file of events, in which the
/// sandbox's processes report what happened.
pub struct Wrapped {
    request: Request,
    /// Kept open for as long as the command may want to join them.
    _namespaces: Option<Arc<SharedNamespaces>>,
    /// Without a supervisor, the file to which a network client writes when it cannot connect.
    offline_mark: Option<TempPath>,
}

impl Wrapped {
    pub(super) fn new(request: Request, namespaces: Option<Arc<SharedNamespaces>>) -> Self {
        Self {
            request,
            _namespaces: namespaces,
            offline_mark: None,
        }
    }

    /// Puts wrappers for the usual network clients on the `PATH` in `variables`, so that they leave
    /// a mark when they cannot connect. It does so only if the command has no network and no
    /// supervisor, the process of ours that would see each connection.
    pub fn watch_clients(
        mut self,
        private: &Path,
        variables: &mut BTreeMap<OsString, OsString>,
    ) -> io::Result<Self> {
        if !self.request.backend.has_supervisor && !self.request.policy.network {
            self.offline_mark = Some(clues::wrap_clients(private, variables)?);
        }
        Ok(self)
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
        let mut attempts = Vec::new();
        for event in events.lines().flat_map(serde_json::from_str) {
            match event {
                Event::Blocked(attempt, client) => attempts.push((attempt, client)),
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
        if !self.request.backend.has_supervisor {
            return Ok((ending, self.blocked_by_clues(stderr)));
        }
        Ok((ending, without_closed_ports(attempts)))
    }

    /// Infers what was blocked from the command's error messages and the marks of wrapped clients.
    fn blocked_by_clues(&self, stderr: &str) -> Blocked {
        let mut blocked = Blocked::from_iter(clues::attempts_in(stderr, &self.request.policy));
        if let Some(mark) = &self.offline_mark {
            for name in fs::read_to_string(mark).unwrap_or_default().lines() {
                // Nothing shows whether its answer is read, so no stand-in may take its place.
                let client = Client {
                    name: name.to_owned(),
                    arguments: 0,
                    is_output_read: true,
                };
                blocked.insert(Attempt::Network, Some(client));
            }
        }
        blocked
    }
}

impl Drop for Wrapped {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.request.events);
    }
}

/// Leaves out connections to loopback ports on which this machine has no server. Either they went to a server of
/// the command's own, or they would have failed outside the sandbox too.
fn without_closed_ports(mut attempts: Vec<(Attempt, Option<Client>)>) -> Blocked {
    let mut open_ports = None;
    attempts.retain(|(attempt, _)| match attempt {
        Attempt::Connect(address) if listeners::is_loopback(address.ip()) => open_ports
            .get_or_insert_with(listeners::open_ports)
            .contains(&address.port()),
        _ => true,
    });
    let mut blocked = Blocked::default();
    for (attempt, client) in attempts {
        blocked.insert(attempt, client);
    }
    blocked
}
