//! The sandbox on macOS: a policy, written as a profile for `sandbox-exec`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use super::listeners;
use super::policy::{Policy, Writes};
use super::request::Request;

/// What every profile starts with. Of the rules that match an operation, the last one decides.
const BASE: &str = r#"(version 1)
(allow default)
(deny signal appleevent-send lsopen job-creation user-preference-write)
(allow signal (target same-sandbox))"#;

/// Opens the devices that programs write to as a matter of course, and that hold no data.
const DEVICES: &str = r#"(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+|ttys[0-9]+)$"))"#;

/// Added to a rule that denies, this pauses the process that broke it, for [`super::paused`] to find.
const PAUSE: &str = " (with send-signal SIGSTOP)";

/// Through this socket programs look up host names.
const RESOLVER: &str = "/private/var/run/mDNSResponder";

/// What is added to each rule that denies a write or a connection.
#[derive(Default)]
struct OnDenial {
    write: &'static str,
    connection: &'static str,
}

/// The words that go before a command line to run it under the request's policy.
pub fn launcher(request: &Request) -> Vec<OsString> {
    // A profile cannot tell whose a server is, so it closes the ports that were open before the first command ran.
    static USERS_PORTS: LazyLock<BTreeSet<u16>> = LazyLock::new(listeners::open_ports);
    let mut on_denial = OnDenial::default();
    if request.pauses_on_attempts() {
        on_denial.connection = PAUSE;
        // A pause does not say what was blocked, so a control finds out whether it was a connection.
        if !request.is_control {
            on_denial.write = PAUSE;
        }
    }
    let profile = profile(&request.policy, &request.events, &USERS_PORTS, &on_denial);
    vec!["/usr/bin/sandbox-exec".into(), "-p".into(), profile.into()]
}

/// Returns the text of the profile for a policy. It also lets the file `events` be written, and
/// without the network it closes `users_ports` on loopback, except our mock server's.
fn profile(
    policy: &Policy,
    events: &Path,
    users_ports: &BTreeSet<u16>,
    on_denial: &OnDenial,
) -> String {
    let mut lines = vec![
        BASE.to_owned(),
        format!("(deny file-write*{})", on_denial.write),
        format!("(deny network-outbound{})", on_denial.connection),
        DEVICES.to_owned(),
    ];
    for rule in &policy.rules {
        let path = quoted(&rule.path);
        lines.push(if rule.writes == Writes::Allowed {
            format!("(allow file-write* (subpath {path}))")
        } else {
            format!("(deny file-write* (subpath {path}){})", on_denial.write)
        });
    }
    lines.push(format!("(allow file-write* (literal {}))", quoted(events)));
    for socket in &policy.sockets {
        lines.push(format!(
            "(allow network-outbound (remote unix-socket (subpath {})))",
            quoted(socket)
        ));
    }
    if policy.network {
        lines.push(r#"(allow network-outbound (remote ip "*:*"))"#.to_owned());
        lines.push(format!(
            r#"(allow network-outbound (remote unix-socket (path-literal "{RESOLVER}")))"#
        ));
    } else {
        lines.push(r#"(allow network-outbound (remote ip "localhost:*"))"#.to_owned());
        for port in users_ports
            .iter()
            .filter(|port| Some(**port) != policy.port)
        {
            lines.push(format!(
                r#"(deny network-outbound (remote ip "localhost:{port}"){})"#,
                on_denial.connection
            ));
        }
    }
    lines.join("\n")
}

fn quoted(path: &Path) -> String {
    format!(
        "\"{}\"",
        path.to_string_lossy()
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
    )
}

#[cfg(test)]
mod tests {
    use super::super::policy::Places;
    use super::super::{Grants, Needs};
    use super::*;

    #[test]
    fn the_profile_opens_the_copy_and_our_server_and_keeps_a_path_as_text() {
        let places = Places {
            private: "/private/tmp/a \") (allow default)".into(),
            checkout: "/Users/me/shop".into(),
            ..Places::default()
        };
        let policy = Policy::new(
            &Needs {
                port: Some(4000),
                ..Needs::default()
            },
            &places,
            &Grants::default(),
        );
        let profile = profile(
            &policy,
            Path::new("/private/tmp/events"),
            &BTreeSet::from([4000, 5432]),
            &OnDenial {
                write: PAUSE,
                connection: PAUSE,
            },
        );
        insta::assert_snapshot!(profile.strip_prefix(BASE).unwrap().replace(DEVICES, "DEVICES").trim(), @r#"
        (deny file-write* (with send-signal SIGSTOP))
        (deny network-outbound (with send-signal SIGSTOP))
        DEVICES
        (deny file-write* (subpath "/Users/me/shop") (with send-signal SIGSTOP))
        (allow file-write* (subpath "/private/tmp/a \") (allow default)"))
        (allow file-write* (literal "/private/tmp/events"))
        (allow network-outbound (remote unix-socket (subpath "/private/tmp/a \") (allow default)")))
        (allow network-outbound (remote ip "localhost:*"))
        (deny network-outbound (remote ip "localhost:5432") (with send-signal SIGSTOP))
        "#);
    }
}
