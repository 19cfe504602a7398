//! Reads from a command's error messages what the sandbox blocked. That is for a system with no
//! supervisor, the process of ours that Linux asks about each write and connection.

use std::path::Path;

use super::blocked::Attempt;
use super::grants::real_path;
use super::policy::{Policy, Writes};
use crate::text::{lacking, pattern};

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
            attempts.push(Attempt::write_to(path));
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
