//! Reading a socket address, and the host name in a DNS query, from their bytes.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

#[derive(Debug, PartialEq)]
pub enum Address {
    Internet(SocketAddr),
    /// A Unix socket's path, which may be relative.
    Path(PathBuf),
    /// The name of a Unix socket that is no file, with `@` for each zero byte, as `/proc/net/unix` has it.
    Abstract(String),
    /// No address, or one of the kernel's own.
    Other,
}

impl Address {
    /// Parses a `struct sockaddr`. Returns `None` for an Internet address that is cut short.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let Some((family, rest)) = bytes.split_first_chunk() else {
            return Some(Self::Other);
        };
        match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_INET => {
                let (port, rest) = rest.split_first_chunk()?;
                let host = Ipv4Addr::from(*rest.first_chunk::<4>()?);
                Some(Self::Internet((host, u16::from_be_bytes(*port)).into()))
            }
            libc::AF_INET6 => {
                let (port, rest) = rest.split_first_chunk()?;
                // Four bytes of flow information come before the host.
                let host = Ipv6Addr::from(*rest.get(4..)?.first_chunk::<16>()?);
                Some(Self::Internet(
                    (host.to_canonical(), u16::from_be_bytes(*port)).into(),
                ))
            }
            libc::AF_UNIX => Some(match memchr::memchr(0, rest) {
                _ if rest.is_empty() => Self::Other,
                Some(0) => Self::Abstract(String::from_utf8_lossy(rest).replace('\0', "@")),
                end => Self::Path(OsStr::from_bytes(&rest[..end.unwrap_or(rest.len())]).into()),
            }),
            _ => Some(Self::Other),
        }
    }
}

/// The host that a DNS query asks about.
pub fn host_in_query(query: &[u8]) -> Option<String> {
    const HEADER_BYTES: usize = 12;
    let mut rest = query.get(HEADER_BYTES..)?;
    let mut labels = Vec::new();
    while let (length @ 1.., after) = rest.split_first()? {
        let (label, after) = after.split_at_checked(usize::from(*length))?;
        if !label
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
        {
            return None;
        }
        labels.push(String::from_utf8_lossy(label));
        rest = after;
    }
    if labels.is_empty() {
        None
    } else {
        Some(labels.join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(family: i32, rest: &[u8]) -> Option<Address> {
        Address::parse(&[&(family as u16).to_ne_bytes(), rest].concat())
    }

    #[test]
    fn an_ipv4_address_is_the_same_in_either_family() {
        let expected = Some(Address::Internet("127.0.0.1:80".parse().unwrap()));
        let mapped = Ipv4Addr::LOCALHOST.to_ipv6_mapped().octets();
        assert_eq!(parse(libc::AF_INET, &[0, 80, 127, 0, 0, 1]), expected);
        assert_eq!(
            parse(
                libc::AF_INET6,
                &[&[0, 80, 0, 0, 0, 0][..], &mapped].concat()
            ),
            expected
        );
        assert_eq!(parse(libc::AF_INET, &[0, 80, 127]), None);
    }

    #[test]
    fn a_unix_socket_has_a_path_or_an_abstract_name() {
        assert_eq!(
            parse(libc::AF_UNIX, b"/run/a\0junk"),
            Some(Address::Path("/run/a".into()))
        );
        assert_eq!(
            parse(libc::AF_UNIX, b"\0bus"),
            Some(Address::Abstract("@bus".into()))
        );
    }

    #[test]
    fn a_query_names_its_host() {
        let query = [&[0; 12][..], b"\x04chat\x07example\0\0\x01"].concat();
        assert_eq!(host_in_query(&query).as_deref(), Some("chat.example"));
        assert_eq!(host_in_query(&query[..16]), None);
    }
}
