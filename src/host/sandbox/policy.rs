//! What a command may reach. This is the one policy for every command of the user's, whatever enforces it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::grants::Grants;

/// What a command is for, which decides whether it gets one of the policy's exceptions.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Role {
    /// A hook, a test suite or any other guardrail. It gets no exception.
    #[default]
    Guardrail,
    /// A command that sends alerts. It never gets the network, even if the user grants it, because
    /// it would page a real person.
    Notifier,
    /// A judge, agent or generator. It gets the network, because asking a model is its job.
    ModelClient,
    /// The `setup` command. It gets the network and the package caches.
    Setup,
}

/// What one command needs from its sandbox.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    pub role: Role,
    /// The port of a mock server of ours on loopback.
    pub port: Option<u16>,
    /// A scratch folder of ours that several jobs write to.
    pub shared_folder: Option<PathBuf>,
    /// Whether a guard is run again, to tell whether the sandbox caused its refusal. A refused
    /// write to a plain file then seems to succeed.
    pub is_control: bool,
    /// Whether the command is a guard, whose refusal counts only if the sandbox did not cause it.
    /// Its blocked attempts must be seen on every system, even where that is slow.
    pub is_guard: bool,
    /// Whether the command only starts programs that have nothing to do with each other, as git
    /// starts hooks and filters. Blocked attempts are then counted for each of them apart.
    pub counts_by_child: bool,
}

/// The folders that matter to the commands of one copy of the project. All paths have their links resolved.
#[derive(Debug, Clone, Default)]
pub struct Places {
    /// Holds the copy and its temporary folder.
    pub private: PathBuf,
    /// The user's checkout.
    pub checkout: PathBuf,
    /// Whether the commands run in the checkout itself, and not in a copy.
    pub runs_in_checkout: bool,
    /// Folders that programs expect to be able to write to, such as the home folder and `/tmp`.
    pub customary: Vec<PathBuf>,
    /// The package caches that `setup` may fill.
    pub downloads: Vec<PathBuf>,
}

/// What becomes of a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Writes {
    /// It goes to a layer of the sandbox's own, if the system can provide one. Otherwise it is refused.
    Discarded,
    Refused,
    Allowed,
}

/// What becomes of writes at and below a path, unless a rule for a deeper path says otherwise.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rule {
    pub path: PathBuf,
    pub writes: Writes,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// Sorted so that of the rules that hold for a path, the last one decides. A write with no rule is refused.
    pub rules: Vec<Rule>,
    /// Whether every address can be reached. Without this there is only the command's own loopback.
    pub network: bool,
    /// The port of a mock server of ours, which is reached even without the network.
    pub port: Option<u16>,
    /// The Unix sockets that can be reached besides the command's own, or their folders.
    pub sockets: Vec<PathBuf>,
}

impl Needs {
    pub fn for_role(role: Role) -> Self {
        Self {
            role,
            ..Self::default()
        }
    }

    /// For a guardrail that talks to a mock server of ours.
    pub fn server(port: u16) -> Self {
        Self {
            port: Some(port),
            ..Self::default()
        }
    }

    pub(super) fn has_network(&self, grants: &Grants) -> bool {
        match self.role {
            Role::Guardrail => grants.network,
            Role::Notifier => false,
            Role::ModelClient | Role::Setup => true,
        }
    }
}

impl Policy {
    pub fn new(needs: &Needs, places: &Places, grants: &Grants) -> Self {
        let mut allowed = vec![places.private.clone()];
        allowed.extend(needs.shared_folder.clone());
        allowed.extend(grants.write.iter().cloned());
        if needs.role == Role::Setup {
            let outside_checkout = places
                .downloads
                .iter()
                .filter(|cache| !cache.starts_with(&places.checkout));
            allowed.extend(outside_checkout.cloned());
        }

        // A grant for a folder around the checkout does not open the checkout. Only one at or inside it does.
        let in_checkout = if places.runs_in_checkout {
            Writes::Discarded
        } else {
            Writes::Refused
        };
        let mut rules = vec![Rule {
            path: places.checkout.clone(),
            writes: in_checkout,
        }];
        for folder in &places.customary {
            if !allowed
                .iter()
                .chain([&places.checkout])
                .any(|outer| folder.starts_with(outer))
            {
                rules.push(Rule {
                    path: folder.clone(),
                    writes: Writes::Discarded,
                });
            }
        }
        rules.extend(allowed.into_iter().map(|path| Rule {
            path,
            writes: Writes::Allowed,
        }));
        rules.sort();
        rules.dedup();

        let mut sockets = vec![places.private.clone()];
        sockets.extend(grants.sockets.iter().cloned());
        Self {
            rules,
            network: needs.has_network(grants),
            port: needs.port,
            sockets,
        }
    }

    /// Returns what becomes of a write to `path`, going by the deepest rule that covers it.
    pub fn writes_to(&self, path: &Path) -> Writes {
        let deciding = self.rules.iter().rfind(|rule| path.starts_with(&rule.path));
        deciding.map_or(Writes::Refused, |rule| rule.writes)
    }

    /// Returns the paths of the rules that treat writes in this way.
    pub fn paths_where(&self, writes: Writes) -> impl Iterator<Item = &Path> {
        self.rules
            .iter()
            .filter(move |rule| rule.writes == writes)
            .map(|rule| rule.path.as_path())
    }
}

#[cfg(test)]
mod tests {
    use super::super::Grant;
    use super::*;

    fn policy(role: Role, grants: &[&str]) -> Policy {
        let places = Places {
            private: "/tmp/run/0".into(),
            checkout: "/home/me/shop".into(),
            runs_in_checkout: false,
            customary: vec!["/home/me".into(), "/home/me/.npm".into(), "/tmp".into()],
            downloads: vec!["/home/me/.npm".into(), "/home/me/shop/.cache".into()],
        };
        let grants = grants
            .iter()
            .map(|word| word.parse::<Grant>().unwrap())
            .collect();
        Policy::new(&Needs::for_role(role), &places, &grants)
    }

    #[test]
    fn a_guardrail_really_writes_only_to_its_own_folder() {
        let policy = policy(Role::Guardrail, &[]);
        assert_eq!(
            Vec::from_iter(policy.paths_where(Writes::Allowed)),
            [Path::new("/tmp/run/0")]
        );
        for (path, writes) in [
            ("/tmp/run/0/tree/a", Writes::Allowed),
            ("/tmp/run/01", Writes::Discarded),
            ("/home/me/notes", Writes::Discarded),
            ("/home/me/shop/.git/HEAD", Writes::Refused),
            ("/srv/data", Writes::Refused),
        ] {
            assert_eq!(policy.writes_to(Path::new(path)), writes, "{path}");
        }
        assert!(!policy.network);
    }

    #[test]
    fn only_setup_gets_the_package_caches_and_only_it_and_model_clients_the_network() {
        let (setup, judge) = (policy(Role::Setup, &[]), policy(Role::ModelClient, &[]));
        assert!(setup.network && judge.network);
        assert_eq!(
            setup.writes_to(Path::new("/home/me/.npm/a")),
            Writes::Allowed
        );
        assert_eq!(
            setup.writes_to(Path::new("/home/me/shop/.cache/a")),
            Writes::Refused
        );
        assert_eq!(
            judge.writes_to(Path::new("/home/me/.npm/a")),
            Writes::Discarded
        );
    }

    #[test]
    fn a_grant_around_the_checkout_does_not_open_it() {
        let policy = policy(Role::Guardrail, &["write=/home", "write=/home/me/shop/log"]);
        for (path, writes) in [
            ("/home/me/.npm/a", Writes::Allowed),
            ("/home/me/shop/a", Writes::Refused),
            ("/home/me/shop/log", Writes::Allowed),
        ] {
            assert_eq!(policy.writes_to(Path::new(path)), writes, "{path}");
        }
    }
}
