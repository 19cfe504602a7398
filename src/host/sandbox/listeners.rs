//! Which ports have a server on this machine, so that a command's own servers can be told from the user's.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::IpAddr;

/// The state of a listening socket in `/proc/net/tcp`.
const LISTENING: &str = "0A";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Protocol {
    Tcp,
    Udp,
}

/// A TCP socket that listens, or a UDP socket that has a port.
#[derive(Debug, PartialEq)]
pub struct Listener {
    pub port: u16,
    pub inode: u64,
}

/// Whether a connection to this address stays on loopback. The unspecified address means this machine too.
pub fn is_loopback(address: IpAddr) -> bool {
    let address = address.to_canonical();
    address.is_loopback() || address.is_unspecified()
}

/// Returns the TCP and UDP ports that have a server now. On macOS this runs `netstat`.
pub fn open_ports() -> BTreeSet<u16> {
    if cfg!(target_os = "macos") {
        let listing = duct::cmd!("/usr/sbin/netstat", "-an", "-f", "inet")
            .stderr_null()
            .unchecked()
            .read();
        let listing6 = duct::cmd!("/usr/sbin/netstat", "-an", "-f", "inet6")
            .stderr_null()
            .unchecked()
            .read();
        return ports_in_netstat(
            &[listing.unwrap_or_default(), listing6.unwrap_or_default()].join("\n"),
        );
    }
    [Protocol::Tcp, Protocol::Udp]
        .into_iter()
        .flat_map(listeners)
        .map(|listener| listener.port)
        .collect()
}

/// The listeners of this network namespace, on Linux.
pub fn listeners(protocol: Protocol) -> Vec<Listener> {
    let tables = match protocol {
        Protocol::Tcp => ["/proc/net/tcp", "/proc/net/tcp6"],
        Protocol::Udp => ["/proc/net/udp", "/proc/net/udp6"],
    };
    let mut listeners = Vec::new();
    for table in tables.into_iter().flat_map(File::open) {
        // The kernel lists the listening sockets first, and the rest can be very many.
        let rows = BufReader::new(table).lines().skip(1).map_while(Result::ok);
        listeners.extend(rows.map_while(|row| listener_in_row(&row, protocol)));
    }
    listeners
}

fn listener_in_row(row: &str, protocol: Protocol) -> Option<Listener> {
    let fields: Vec<&str> = row.split_whitespace().collect();
    let [_, local_address, _, state, _, _, _, _, _, inode, ..] = fields[..] else {
        return None;
    };
    if protocol == Protocol::Tcp && state != LISTENING {
        return None;
    }
    let port = u16::from_str_radix(local_address.rsplit(':').next()?, 16).ok()?;
    Some(Listener {
        port,
        inode: inode.parse().ok()?,
    })
}

/// Reads macOS's `netstat -an`, in which a server has `*.*` for its peer and its port follows the last dot.
fn ports_in_netstat(listing: &str) -> BTreeSet<u16> {
    let mut ports = BTreeSet::new();
    for row in listing.lines() {
        let fields: Vec<&str> = row.split_whitespace().collect();
        if let [_, _, _, local_address, "*.*", ..] = fields[..] {
            ports.extend(
                local_address
                    .rsplit('.')
                    .next()
                    .and_then(|port| port.parse::<u16>().ok()),
            );
        }
    }
    ports
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_of_ours_has_an_open_port() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        assert!(open_ports().contains(&server.local_addr().unwrap().port()));
    }

    #[test]
    fn netstat_gives_the_ports_of_servers_and_not_of_connections() {
        let listing = "Proto Recv-Q Send-Q  Local Address  Foreign Address  (state)\n\
                       tcp4 0 0 127.0.0.1.5432 *.* LISTEN\n\
                       tcp4 0 0 127.0.0.1.50001 127.0.0.1.5432 ESTABLISHED\n\
                       udp6 0 0 *.8125 *.*\n\
                       udp4 0 0 *.* *.*\n";
        assert_eq!(ports_in_netstat(listing), BTreeSet::from([5432, 8125]));
    }
}
