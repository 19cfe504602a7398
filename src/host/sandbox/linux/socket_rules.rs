//! Decides on a sandboxed command's connections for the supervisor, the process of ours that the
//! kernel asks about each. A command may reach the servers that it started itself.

use std::collections::HashSet;
use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::kernel::Answer;
use crate::host::sandbox::blocked::Attempt;
use crate::host::sandbox::listeners::{self, Protocol};
use crate::host::sandbox::policy::Policy;
use crate::host::sandbox::request::{Mechanism, Request};

const DNS_PORT: u16 = 53;

/// The C library asks these sockets for users and groups. They change nothing.
const USER_DATABASES: [&str; 3] = [
    "/run/systemd/userdb",
    "/var/lib/sss/pipes/nss",
    "/run/nslcd",
];
/// It asks these for host names, and turns to DNS if they refuse. They are part of the network.
const RESOLVERS: [&str; 4] = [
    "/run/nscd",
    "/run/systemd/resolve",
    "/run/avahi-daemon",
    "/run/systemd/machine",
];

/// An answer, and the attempt to report if that answer keeps the command from something.
pub type Decision = (Answer, Option<Attempt>);

const PROCEED: Decision = (Answer::Continue, None);

/// One of the command's sockets.
pub struct Socket {
    inode: u64,
    protocol: Protocol,
}

impl Socket {
    /// Identifies the socket behind a descriptor's link under `/proc`.
    pub fn at(link: &Path) -> std::io::Result<Self> {
        let mut name = [0_u8; 32];
        rustix::fs::getxattr(link, "system.sockprotoname", &mut name)?;
        let protocol = if name.starts_with(b"UDP") {
            Protocol::Udp
        } else {
            Protocol::Tcp
        };
        Ok(Self {
            inode: link.metadata()?.ino(),
            protocol,
        })
    }
}

pub struct SocketRules {
    policy: Policy,
    /// Whether a network namespace already keeps the command to a loopback of its own.
    has_own_network: bool,
    own_sockets: HashSet<u64>,
    /// The loopback ports whose server has been seen to be the command's.
    own_ports: HashSet<(Protocol, u16)>,
    /// The paths and abstract names of the command's Unix sockets.
    own_names: HashSet<PathBuf>,
    /// Sockets that believe they are connected to a name server, so that their query shows which host is meant.
    resolver_sockets: HashSet<u64>,
}

impl SocketRules {
    pub fn new(request: &Request) -> Self {
        Self {
            policy: request.policy.clone(),
            has_own_network: request.backend.mechanism == Mechanism::Namespaces
                && !request.policy.network,
            own_sockets: HashSet::new(),
            own_ports: HashSet::new(),
            own_names: HashSet::new(),
            resolver_sockets: HashSet::new(),
        }
    }

    pub fn note_own_socket(&mut self, socket: &Socket) {
        self.own_sockets.insert(socket.inode);
    }

    /// Records the path as that of the command's own socket, unless it is taken. Call this before
    /// the bind. If the name is taken the bind will fail, and the server there is someone else's.
    pub fn note_bind_to_path(&mut self, path: PathBuf) {
        if path.symlink_metadata().is_err() {
            self.own_names.insert(path);
        }
    }

    /// Like [`Self::note_bind_to_path`].
    pub fn note_bind_to_abstract_name(&mut self, name: &str) {
        if !is_abstract_name_taken(name) {
            self.own_names.insert(name.into());
        }
    }

    /// Whether the socket was told that it is connected to a name server.
    pub fn is_resolver_socket(&self, socket: &Socket) -> bool {
        self.resolver_sockets.contains(&socket.inode)
    }

    /// Whether the address is that of a name server which the command cannot reach.
    pub fn is_blocked_name_server(&self, address: SocketAddr) -> bool {
        !self.policy.network && address.port() == DNS_PORT
    }

    /// Decides on a connection to a blocked name server. TCP fails. UDP seems to succeed and the
    /// socket is remembered, so that its query can show which host is meant.
    pub fn decide_on_name_server(&mut self, socket: &Socket) -> Decision {
        if socket.protocol == Protocol::Tcp {
            return (Answer::Fail(Errno::NETUNREACH), Some(Attempt::Lookup(None)));
        }
        self.resolver_sockets.insert(socket.inode);
        (Answer::Pretend, Some(Attempt::Lookup(None)))
    }

    /// Decides on reaching an IP address. Without the network, only the command's own servers and
    /// our mock server can be reached.
    pub fn decide_on_internet(&mut self, socket: &Socket, address: SocketAddr) -> Decision {
        let is_loopback = listeners::is_loopback(address.ip());
        if self.policy.network || (is_loopback && Some(address.port()) == self.policy.port) {
            return PROCEED;
        }
        // The C library connects to port 0 only to sort a host's addresses, and sends nothing.
        let attempt = if address.port() == 0 {
            None
        } else {
            Some(Attempt::Connect(address))
        };
        if is_loopback && self.is_own_port(socket.protocol, address.port()) {
            PROCEED
        } else if self.has_own_network {
            (Answer::Continue, attempt)
        } else if is_loopback {
            (Answer::Fail(Errno::CONNREFUSED), attempt)
        } else {
            (Answer::Fail(Errno::NETUNREACH), attempt)
        }
    }

    /// Whether every server on this port is the command's, which is then remembered. A UDP port
    /// on which the machine has no server counts too.
    fn is_own_port(&mut self, protocol: Protocol, port: u16) -> bool {
        if self.own_ports.contains(&(protocol, port)) {
            return true;
        }
        let mut servers = listeners::listeners(protocol);
        servers.retain(|server| server.port == port);
        if servers.is_empty() {
            // A datagram to a closed port is dropped, and its sender expects no error.
            // In a network of its own, the machine's servers cannot be seen from here.
            return protocol == Protocol::Udp && !self.has_own_network;
        }
        let is_own = self.has_own_network
            || servers
                .iter()
                .all(|server| self.own_sockets.contains(&server.inode));
        if is_own {
            self.own_ports.insert((protocol, port));
        }
        is_own
    }

    /// Decides on a connection to the Unix socket at `path`, which has its links resolved.
    pub fn decide_on_path(&self, path: PathBuf) -> Decision {
        let is_among = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
        if self.may_reach_name(&path) || is_among(&USER_DATABASES) || !path.exists() {
            return PROCEED;
        }
        if is_among(&RESOLVERS) {
            return if self.policy.network {
                PROCEED
            } else {
                (Answer::Fail(Errno::CONNREFUSED), None)
            };
        }
        (
            Answer::Fail(Errno::CONNREFUSED),
            Some(Attempt::Socket(path)),
        )
    }

    pub fn decide_on_abstract_name(&self, name: &str) -> Decision {
        // Abstract names belong to a network namespace, so in one of its own the command sees no others.
        if self.has_own_network
            || self.may_reach_name(Path::new(name))
            || !is_abstract_name_taken(name)
        {
            return PROCEED;
        }
        (
            Answer::Fail(Errno::CONNREFUSED),
            Some(Attempt::Socket(name.into())),
        )
    }

    /// Whether the command bound this Unix socket itself, or the policy lets it reach it.
    fn may_reach_name(&self, name: &Path) -> bool {
        self.own_names.contains(name)
            || self
                .policy
                .sockets
                .iter()
                .any(|granted| name.starts_with(granted))
    }
}

fn is_abstract_name_taken(name: &str) -> bool {
    let Ok(table) = fs::read("/proc/net/unix") else {
        return true;
    };
    String::from_utf8_lossy(&table).contains(&format!(" {name}\n"))
}
