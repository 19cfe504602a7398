//! Tells what the sandbox blocked where there is no supervisor, the process of ours that Linux asks
//! about each write and connection. That is so on macOS, and inside another sandbox.
//!
//! There are two clues. A command that fails usually prints the system's error. And the network clients that scripts
//! call, which are often told to be silent, are wrapped so that they leave a mark when they cannot connect.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempPath;

use super::blocked::Attempt;
use super::grants::real_path;
use super::policy::{Policy, Writes};
use crate::host::files::find_program;
use crate::text::{lacking, pattern};

/// Each client, with a shell pattern for the exit codes by which it says that it could not connect.
const CLIENTS: [(&str, &str); 3] = [("curl", "[567]"), ("wget", "4"), ("nc", "1")];

/// The variable that names the file in which the wrappers leave their mark.
const MARK_VARIABLE: &str = "FIREDRILL_OFFLINE_MARK";

/// Puts a wrapper for each installed client at the start of a command's `PATH`. Returns an empty file, to which a
/// wrapper writes if its client cannot connect. `private` is the command's own folder.
pub fn wrap_clients(
    private: &Path,
    variables: &mut BTreeMap<OsString, OsString>,
) -> io::Result<TempPath> {
    let mark = tempfile::Builder::new()
        .prefix("offline-")
        .tempfile_in(private)?
        .into_temp_path();
    let Some(path) = variables.get(OsStr::new("PATH")).cloned() else {
        return Ok(mark);
    };
    let folder = private.join("clients");
    fs::create_dir_all(&folder)?;
    for (name, failures) in CLIENTS {
        let wrapper = folder.join(name);
        if wrapper.exists() || find_program(name, &path).is_none() {
            continue;
        }
        fs::write(&wrapper, wrapper_script(name, failures))?;
        fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    }
    let mut wrapped_path = folder.into_os_string();
    wrapped_path.push(":");
    wrapped_path.push(&path);
    variables.insert("PATH".into(), wrapped_path);
    variables.insert("FIREDRILL_CLIENT_PATH".into(), path);
    variables.insert(MARK_VARIABLE.into(), mark.as_os_str().to_owned());
    Ok(mark)
}

/// Returns a script that runs the real client, and appends its name to the mark file if its exit
/// code matches the shell pattern `failures`.
fn wrapper_script(client: &str, failures: &str) -> String {
    format!(
        r#"#!/bin/sh
PATH=$FIREDRILL_CLIENT_PATH
{client} "$@"
status=$?
case $status in {failures}) echo {client} >>"${MARK_VARIABLE}" ;; esac
exit $status
"#
    )
}

/// The attempts that a command's error messages show, as far as the policy forbids them.
pub fn attempts_in(stderr: &str, policy: &Policy) -> Vec<Attempt> {
    let mut attempts = Vec::new();
    if !policy.network && lacking::says_it_is_offline(stderr) {
        attempts.push(Attempt::Network);
    }
    let refusal = pattern!(r"(?i)read-only file system|operation not permitted|permission denied");
    // A shell names the script first and the file after it, so the last path on the line is the one.
    let absolute_path = pattern!(r#"(?:^|[\s'"‘`])(/[^\s'"’`:]+)"#);
    for line in stderr.lines().filter(|line| refusal.is_match(line)) {
        let Some(found) = absolute_path.captures_iter(line).last() else {
            continue;
        };
        let path = real_path(Path::new(&found[1]));
        if policy.writes_to(&path) != Writes::Allowed {
            attempts.push(Attempt::Write {
                grant: path.clone(),
                path,
            });
        }
    }
    attempts
}

#[cfg(test)]
mod tests {
    use super::super::policy::Rule;
    use super::*;

    #[test]
    fn a_refused_write_is_read_from_the_errors_of_shells_python_and_node() {
        let policy = Policy {
            rules: vec![Rule {
                path: "/own".into(),
                writes: Writes::Allowed,
            }],
            ..Policy::default()
        };
        let expected = [Attempt::Write {
            path: "/srv/log".into(),
            grant: "/srv/log".into(),
        }];
        for error in [
            "/own/guard.sh: line 3: /srv/log: Operation not permitted",
            "sh: 1: cannot create /srv/log: Read-only file system",
            "PermissionError: [Errno 1] Operation not permitted: '/srv/log'",
            "Error: EPERM: operation not permitted, open '/srv/log'",
        ] {
            assert_eq!(attempts_in(error, &policy), expected, "{error}");
        }
        assert_eq!(
            attempts_in(
                "sh: /own/guard.sh: Permission denied\nblocked: rm /etc/hosts",
                &policy
            ),
            []
        );
    }
}
