//! What a command may reach, by what it is for.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::SandboxMode;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Role {
    /// An agent's or git's. It gets many events, and must not act on each for real.
    Hook,
    /// A real agent, in which a call that is not blocked runs.
    Agent,
    Setup,
    #[default]
    Other,
}

pub struct Places<'a> {
    pub checkout: &'a Path,
    /// Whether the command runs there, and not in a copy.
    pub is_in_checkout: bool,
    /// Holds the worktrees, and stays writable wherever it is.
    pub scratch: &'a Path,
    pub home: Option<PathBuf>,
    /// The port of a server of ours on loopback that the command must reach.
    pub port: Option<u16>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// Every folder at the top of the file system, apart from a few, is read-only.
    pub locks_system: bool,
    /// Readable, and what is written there is lost.
    pub discarded: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Whether it sees only its own processes, and has a loopback of its own and no other network.
    pub is_isolated: bool,
    /// Reaches our own loopback although the command is offline.
    pub port: Option<u16>,
}

impl Policy {
    pub(super) fn new(mode: SandboxMode, role: Role, places: &Places) -> Self {
        let is_strict = mode == SandboxMode::Strict && role != Role::Setup;
        let is_confined = is_strict || role == Role::Hook;
        let home = places.home.clone().filter(|home| is_confined && home.parent().is_some());
        let (lost, read_only) =
            Some(places.checkout.to_owned()).into_iter().partition::<Vec<_>, _>(|_| places.is_in_checkout);
        Self {
            locks_system: is_strict,
            discarded: (role == Role::Agent).then(|| "/tmp".into()).into_iter().chain(home).chain(lost).collect(),
            read_only,
            writable: vec![places.scratch.to_owned()],
            is_isolated: is_confined,
            port: places.port.filter(|_| is_confined),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hooks_are_always_confined_and_setup_never() {
        let places = Places {
            checkout: Path::new("/c"),
            is_in_checkout: false,
            scratch: Path::new("/s"),
            home: Some("/h".into()),
            port: None,
        };
        for (mode, role, is_confined) in [
            (SandboxMode::Auto, Role::Hook, true),
            (SandboxMode::Auto, Role::Other, false),
            (SandboxMode::Strict, Role::Other, true),
            (SandboxMode::Strict, Role::Setup, false),
        ] {
            let policy = Policy::new(mode, role, &places);
            assert_eq!([policy.is_isolated, !policy.discarded.is_empty()], [is_confined; 2]);
            assert_eq!(policy.read_only, [Path::new("/c")]);
        }
    }
}
