//! Finds and resumes the processes that macOS's sandbox has paused.
//!
//! macOS has no supervisor that we could ask what a command tried. So a guard's profile has the
//! kernel send `SIGSTOP` to a process whenever it blocks something. The process cannot go on before
//! it has been counted here, whatever it then does with the error.

use std::collections::HashSet;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

/// One row of the listing of `ps`.
struct Process<'a> {
    pid: i32,
    parent: i32,
    group: i32,
    is_paused: bool,
    name: &'a str,
}

/// Resumes each paused process of the command whose first process is `leader`, and returns their names.
pub fn resume(leader: i32) -> Result<Vec<String>> {
    let listing = duct::cmd!("/bin/ps", "-A", "-o", "pid=,ppid=,pgid=,state=,ucomm=")
        .stdout_capture()
        .run()
        .context("cannot list the processes")?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    let mut names = Vec::new();
    for process in processes_of(leader, &listing) {
        if process.is_paused
            && let Some(pid) = Pid::from_raw(process.pid)
        {
            // This fails only if the process has ended in the meantime.
            let _ = kill_process(pid, Signal::CONT);
            names.push(process.name.to_owned());
        }
    }
    Ok(names)
}

/// Returns the processes of the listing that are in the leader's group, or descend from one that is.
fn processes_of(leader: i32, listing: &str) -> Vec<Process<'_>> {
    let (mut members, mut others): (Vec<_>, Vec<_>) = listing
        .lines()
        .filter_map(parse_row)
        .partition(|process| process.group == leader);
    loop {
        let known: HashSet<i32> = members.iter().map(|member| member.pid).collect();
        let before = members.len();
        members.extend(others.extract_if(.., |process| known.contains(&process.parent)));
        if members.len() == before {
            return members;
        }
    }
}

fn parse_row(row: &str) -> Option<Process<'_>> {
    let mut fields = row.split_whitespace();
    Some(Process {
        pid: fields.next()?.parse().ok()?,
        parent: fields.next()?.parse().ok()?,
        group: fields.next()?.parse().ok()?,
        is_paused: fields.next()?.starts_with('T'),
        name: fields.next().unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn only_the_commands_own_processes_are_looked_at() {
        let listing = "10 1 10 S sh\n11 10 10 T python3\n12 11 12 T+ node\n20 1 20 T vim\n";
        let names: Vec<&str> = processes_of(10, listing)
            .iter()
            .map(|process| process.name)
            .collect();
        assert_eq!(names, ["sh", "python3", "node"]);
    }

    #[test]
    #[ignore = "needs ps"]
    fn each_pause_is_counted_once_and_the_command_goes_on() {
        let mut command = Command::new("sh")
            .args(["-c", "sh -c 'kill -STOP $$; kill -STOP $$'; exit 2"])
            .process_group(0)
            .spawn()
            .unwrap();
        let mut names = Vec::new();
        while command.try_wait().unwrap().is_none() {
            names.extend(resume(command.id() as i32).unwrap());
        }
        assert_eq!((names.len(), command.wait().unwrap().code()), (2, Some(2)));
    }
}
