//! Tells firedrill which system calls of a command the sandbox blocked, and who made them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::paths::Caller;
use crate::host::descendants;
use crate::host::sandbox::blocked::{Attempt, Client};
use crate::host::sandbox::request::{BlockedCall, Event};

/// A command that tries more than this many different things in vain has shown enough.
const MAX_REPORTED: usize = 500;
/// The same attempt is reported up to this many times.
const MAX_REPEATS: usize = 20;

/// How often an attempt has been reported under each child of the command.
type Repeats = HashMap<Option<i32>, usize>;

pub struct Reporter {
    events: File,
    counts_by_child: bool,
    reported: HashMap<(Option<Attempt>, Option<Client>), Repeats>,
}

impl Reporter {
    pub fn new(events: File, counts_by_child: bool) -> Self {
        Self {
            events,
            counts_by_child,
            reported: HashMap::new(),
        }
    }

    pub fn blocked_write(&mut self, caller: &Caller, attempt: Attempt) {
        self.report(caller, Some(attempt), None);
    }

    /// Reports a blocked use of a socket. `attempt` is `None` if it failed before it had an address.
    pub fn blocked_connection(&mut self, caller: &Caller, attempt: Option<Attempt>) {
        self.report(caller, attempt, Some(client_behind(caller)));
    }

    /// Writes a blocked call to the file of events, up to [`MAX_REPORTED`] and [`MAX_REPEATS`].
    fn report(&mut self, caller: &Caller, attempt: Option<Attempt>, client: Option<Client>) {
        if self.reported.len() >= MAX_REPORTED {
            return;
        }
        let child = if self.counts_by_child {
            descendants::grandchild_above(caller.0.thread as i32)
        } else {
            None
        };
        let repeats = self
            .reported
            .entry((attempt.clone(), client.clone()))
            .or_default();
        let count = repeats.entry(child).or_default();
        *count += 1;
        if *count <= MAX_REPEATS {
            Event::Blocked(BlockedCall {
                attempt,
                client,
                child,
            })
            .report(&self.events);
        }
    }
}

/// Describes the program that made a call: its name, a hash of its arguments, and whether anything
/// but firedrill reads its output.
fn client_behind(caller: &Caller) -> Client {
    let arguments = fs::read(caller.proc_folder().join("cmdline")).unwrap_or_default();
    let arguments = String::from_utf8_lossy(&arguments);
    let mut words = arguments.split('\0');
    let program = words.next().unwrap_or_default();
    let mut hasher = DefaultHasher::new();
    // A path differs from one copy of the project to the next.
    for word in words.filter(|word| !word.contains('/') || word.contains("://")) {
        word.hash(&mut hasher);
    }
    // Our own output is the command's, which only firedrill reads.
    let unread =
        ["/proc/self/fd/1", "/proc/self/fd/2"].map(|link| fs::read_link(link).unwrap_or_default());
    let output = fs::read_link(caller.descriptor_link(1)).unwrap_or_default();
    Client {
        name: program.rsplit('/').next().unwrap_or_default().to_owned(),
        arguments: hasher.finish(),
        is_output_read: !unread.contains(&output) && output != Path::new("/dev/null"),
    }
}
