//! What the sandbox kept a command from reaching, in words, and the grant that would allow it.
//!
//! A grant is a permission to reach something outside the sandbox, as `--allow` gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::grants::{Grant, Grants, abbreviate_home};
use super::tool_folders::SHARED_TEMPORARY_FOLDERS;
use crate::text::spelling::some_of;

/// How many blocked attempts a message names.
const MAX_NAMED: usize = 3;

/// One thing that a command tried in vain.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Attempt {
    /// Looking up a host. The name is unknown if the resolver did not show it.
    Lookup(Option<String>),
    Connect(SocketAddr),
    /// Some use of the network that no supervisor saw.
    Network,
    /// Something that the system blocked without saying what it was.
    Unnamed,
    Socket(PathBuf),
    /// `grant` is the path to allow, which for a new file is usually its folder.
    Write {
        path: PathBuf,
        grant: PathBuf,
    },
}

/// The attempts that the sandbox blocked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Blocked {
    attempts: BTreeSet<Attempt>,
    /// The programs that tried to connect, and how often each did.
    clients: BTreeMap<Client, usize>,
    /// How many writes were refused, by the path that would have to be granted.
    writes: BTreeMap<PathBuf, usize>,
}

/// A program that tried to connect somewhere.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Client {
    /// The name that it was started by, without a folder.
    pub name: String,
    /// A hash of its arguments other than paths, which tells one `curl` in a script from another.
    pub arguments: u64,
    /// Whether another program reads what it prints, as in `answer=$(curl …)`.
    pub is_output_read: bool,
}

impl Attempt {
    /// A write for which a grant of the same path is enough.
    pub fn write_to(path: PathBuf) -> Self {
        Self::Write {
            grant: path.clone(),
            path,
        }
    }

    /// Returns the grant that would have allowed this attempt.
    fn grant(&self) -> Grant {
        match self {
            Self::Lookup(_) | Self::Connect(_) | Self::Network | Self::Unnamed => Grant::Network,
            Self::Socket(path) => Grant::Socket(path.clone()),
            Self::Write { grant, .. } => Grant::Write(grant.clone()),
        }
    }

    /// Whether the two have the same aim, even if a temporary file has another name each time.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Write { grant, .. }, Self::Write { grant: other, .. }) => grant == other,
            _ => self == other,
        }
    }
}

impl Client {
    /// A program of which only the name is known. No stand-in may take its place, because its
    /// answer may be read.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            arguments: 0,
            is_output_read: true,
        }
    }
}

impl Blocked {
    /// Whether there is no attempt that can be named.
    pub fn is_empty(&self) -> bool {
        self.attempts.is_empty()
    }

    pub fn has_writes(&self) -> bool {
        !self.writes.is_empty()
    }

    /// Whether an attempt to reach a server can be named.
    pub fn has_connections(&self) -> bool {
        self.attempts
            .iter()
            .any(|attempt| !matches!(attempt, Attempt::Write { .. }))
    }

    /// Whether anything was blocked, even if it cannot be named.
    pub fn has_any(&self) -> bool {
        !self.attempts.is_empty() || !self.clients.is_empty()
    }

    /// Records a blocked attempt, and counts it against `client`, the program that made it, if that
    /// is known.
    pub fn insert(&mut self, attempt: Attempt, client: Option<Client>) {
        if let Attempt::Write { grant, .. } = &attempt {
            *self.writes.entry(grant.clone()).or_default() += 1;
        }
        if let Some(client) = client {
            self.count_against(client);
        }
        self.attempts.insert(attempt);
    }

    /// Counts a blocked attempt of this program, without naming it. Many programs make such
    /// attempts and do not mind failing, so one matters only to [`Self::exceeds`].
    pub fn count_against(&mut self, client: Client) {
        *self.clients.entry(client).or_default() += 1;
    }

    /// Returns the names of the programs that tried to connect, and whose output nothing reads.
    pub fn clients_whose_output_is_ignored(&self) -> BTreeSet<&str> {
        let mut names: BTreeSet<&str> = self
            .clients
            .keys()
            .map(|client| client.name.as_str())
            .collect();
        for client in self.clients.keys().filter(|client| client.is_output_read) {
            names.remove(client.name.as_str());
        }
        names
    }

    /// Adds the attempts of another run. Each count becomes the highest that one run had.
    pub fn extend(&mut self, other: &Self) {
        self.attempts.extend(other.attempts.iter().cloned());
        raise_counts(&mut self.writes, &other.writes);
        raise_counts(&mut self.clients, &other.clients);
    }

    /// Whether anything was tried here that `usual` lacks, or was tried more often. A guard may
    /// log every call and not mind failing, and yet fail on the alert that it writes to the same
    /// folder.
    pub fn exceeds(&self, usual: &Self) -> bool {
        !self.beyond(usual).is_empty()
            || has_higher_count(&self.writes, &usual.writes)
            || has_higher_count(&self.clients, &usual.clients)
    }

    /// Returns the attempts that `usual` has nothing like.
    pub fn beyond(&self, usual: &Self) -> Self {
        let is_usual =
            |attempt: &Attempt| usual.attempts.iter().any(|known| known.is_like(attempt));
        self.attempts
            .iter()
            .filter(|attempt| !is_usual(attempt))
            .cloned()
            .collect()
    }

    /// Returns the attempts to use the network, and the others.
    pub fn split_off_network(&self) -> (Self, Self) {
        let (network, others): (Vec<_>, Vec<_>) = self
            .attempts
            .iter()
            .cloned()
            .partition(|attempt| attempt.grant() == Grant::Network);
        (Self::from_iter(network), Self::from_iter(others))
    }

    /// Returns a small set of grants that allows all of the attempts. Several paths directly in a
    /// shared temporary folder become a grant for that whole folder.
    pub fn grants(&self) -> Grants {
        let mut grants: Grants = self.attempts.iter().map(Attempt::grant).collect();
        // Several new files in `/tmp` are likely to have other names the next time.
        for folder in SHARED_TEMPORARY_FOLDERS.map(Path::new) {
            if grants
                .write
                .iter()
                .filter(|path| path.parent() == Some(folder))
                .count()
                > 1
            {
                grants.write.insert(folder.to_owned());
            }
        }
        let all = grants.write.clone();
        grants
            .write
            .retain(|path| !path.ancestors().skip(1).any(|folder| all.contains(folder)));
        grants
    }

    /// Returns sentences that say what `subject` was kept from, and how to allow it.
    pub fn explanation(&self, subject: &str) -> String {
        format!("The sandbox kept {subject} from {self}. {}", self.advice())
    }

    /// Returns advice on how to allow the attempts, with the exact flags and config key.
    pub fn advice(&self) -> String {
        let grants = self.grants();
        let (flags, config) = (grants.as_flags(), grants.as_config());
        let mut advice =
            format!("If it needs that, pass `{flags}`, or add `{config}` to firedrill.yaml.");
        if grants
            .write
            .iter()
            .any(|path| path == Path::new("/tmp") || path.parent() == Some(Path::new("/tmp")))
        {
            advice += " Files under $TMPDIR need no grant.";
        }
        advice
    }
}

/// Whether any key was counted more often than in `usual`.
fn has_higher_count<K: Ord>(counts: &BTreeMap<K, usize>, usual: &BTreeMap<K, usize>) -> bool {
    counts
        .iter()
        .any(|(key, count)| *count > usual.get(key).copied().unwrap_or(0))
}

/// Raises each count to that of the same key in `other`, if that is higher.
fn raise_counts<K: Ord + Clone>(counts: &mut BTreeMap<K, usize>, other: &BTreeMap<K, usize>) {
    for (key, count) in other {
        let highest = counts.entry(key.clone()).or_default();
        *highest = (*highest).max(*count);
    }
}

impl FromIterator<Attempt> for Blocked {
    fn from_iter<I: IntoIterator<Item = Attempt>>(attempts: I) -> Self {
        let mut blocked = Self::default();
        for attempt in attempts {
            blocked.insert(attempt, None);
        }
        blocked
    }
}

/// Completes the sentence "The sandbox kept it from …".
impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<&String> = (self.attempts.iter())
            .filter_map(|attempt| match attempt {
                Attempt::Lookup(host) => host.as_ref(),
                _ => None,
            })
            .collect();
        let mut phrases = Vec::new();
        for attempt in &self.attempts {
            match attempt {
                Attempt::Lookup(None) if !hosts.is_empty() => {}
                // A resolver tries a name again with each of its search domains added.
                Attempt::Lookup(Some(host))
                    if hosts
                        .iter()
                        .any(|short| host.starts_with(&format!("{short}."))) => {}
                Attempt::Lookup(None) => phrases.push("looking up a host name".to_owned()),
                Attempt::Lookup(Some(host)) => phrases.push(format!("reaching {host}")),
                Attempt::Connect(address) => phrases.push(format!("connecting to {address}")),
                Attempt::Network => phrases.push("using the network".to_owned()),
                Attempt::Unnamed => {
                    phrases.push("reaching something that this system does not name".to_owned())
                }
                Attempt::Socket(path) => phrases.push(format!(
                    "using the socket {}",
                    abbreviate_home(path).display()
                )),
                Attempt::Write { path, .. } => {
                    phrases.push(format!("writing to {}", abbreviate_home(path).display()))
                }
            }
        }
        phrases.dedup();
        f.write_str(&some_of(&phrases, MAX_NAMED))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(path: &str, grant: &str) -> Attempt {
        Attempt::Write {
            path: path.into(),
            grant: grant.into(),
        }
    }

    #[test]
    fn a_grant_for_a_folder_stands_for_those_inside_it() {
        let blocked =
            Blocked::from_iter([write("/srv/a/1", "/srv/a"), write("/srv/a/b/2", "/srv/a/b")]);
        assert_eq!(blocked.grants().as_flags(), "--allow write=/srv/a");
    }

    #[test]
    fn temporary_names_get_a_grant_for_their_folder() {
        let blocked = Blocked::from_iter([
            write("/tmp/x.Qa1", "/tmp/x.Qa1"),
            write("/tmp/x.Zr7", "/tmp/x.Zr7"),
        ]);
        assert_eq!(blocked.grants().as_flags(), "--allow write=/tmp");
    }

    #[test]
    fn a_host_is_named_once() {
        let hosts = [
            None,
            Some("chat.example".to_owned()),
            Some("chat.example.lan".to_owned()),
        ];
        assert_eq!(
            Blocked::from_iter(hosts.map(Attempt::Lookup)).to_string(),
            "reaching chat.example"
        );
    }

    #[test]
    fn another_temporary_name_in_the_same_folder_is_nothing_new() {
        let usual = Blocked::from_iter([write("/srv/a/1", "/srv/a")]);
        let now = Blocked::from_iter([write("/srv/a/2", "/srv/a"), write("/srv/b", "/srv/b")]);
        assert_eq!(now.beyond(&usual).to_string(), "writing to /srv/b");
    }
}
