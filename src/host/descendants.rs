//! Finding every process that a command started, to measure its use of memory and processor, or to
//! end it.
//!
//! A process group misses a child that calls `setsid`. So on Linux we adopt orphans, and tell
//! whose they are by a tag in their environment. Without `/proc`, only the group is reached.

use std::collections::HashSet;
use std::fs;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Signal, WaitOptions, getpgrp, kill_process, kill_process_group, waitpid,
};

/// The variable that holds `SCRATCH/NUMBER` in every child: the name of the run's temporary folder,
/// and the number of the command.
pub const TAG: &str = "FIREDRILL_TAG";

/// Whether orphans below this process become its children.
static ADOPTS: OnceLock<bool> = OnceLock::new();

/// What `/proc/PID/stat` says of a process.
struct Process {
    pid: i32,
    parent: i32,
    group: i32,
    resident_pages: u64,
    /// Its time on a processor, in the kernel's ticks.
    ticks: u64,
}

/// A command that we started, with all that it started in turn.
pub struct Family {
    /// The command's own process, whose id is also the group's.
    pub leader: i32,
    pub tag: String,
}

/// Has the kernel make this process the parent of any orphan below it, so that none gets away.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    ADOPTS.get_or_init(|| {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid())).is_ok()
    });
}

impl Process {
    fn read(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The program's name, in parentheses, may hold spaces. The fields after it are in the order of proc(5).
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        Some(Self {
            pid,
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse().ok()?,
            ticks: fields
                .get(11..15)?
                .iter()
                .flat_map(|field| field.parse::<u64>())
                .sum(),
            resident_pages: fields.get(21)?.parse().ok()?,
        })
    }
}

/// Returns the numbers that name the entries of a folder.
fn numbers_in(folder: &str) -> impl Iterator<Item = i32> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Returns every process of the machine.
fn processes() -> Vec<Process> {
    numbers_in("/proc").filter_map(Process::read).collect()
}

/// Returns the children of all of a process's threads, or `None` on a kernel that does not list
/// them.
fn children(pid: i32) -> Option<Vec<i32>> {
    let mut children = None;
    for thread in numbers_in(&format!("/proc/{pid}/task")) {
        if let Ok(list) = fs::read_to_string(format!("/proc/{pid}/task/{thread}/children")) {
            let ids = list
                .split_whitespace()
                .filter_map(|id| id.parse::<i32>().ok());
            children.get_or_insert_with(Vec::new).extend(ids);
        }
    }
    children
}

/// Returns our descendants, or every process where they cannot be found by walking down from us.
/// Walking down is quicker on a busy machine.
fn descendants() -> Vec<Process> {
    if ADOPTS.get() != Some(&true) {
        return processes();
    }
    let Some(mut pending) = children(std::process::id() as i32) else {
        return processes();
    };
    let mut found = Vec::new();
    while let Some(pid) = pending.pop() {
        found.extend(Process::read(pid));
        pending.extend(children(pid).unwrap_or_default());
    }
    found
}

/// Returns the value of [`TAG`] in a process's environment.
fn tag_of(pid: i32) -> Option<String> {
    let environment = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let mut variables = environment.split(|byte| *byte == 0);
    let tag =
        variables.find_map(|variable| variable.strip_prefix(TAG.as_bytes())?.strip_prefix(b"="))?;
    String::from_utf8(tag.to_vec()).ok()
}

fn kill(pid: i32) {
    if let Some(pid) = Pid::from_raw(pid) {
        let _ = kill_process(pid, Signal::KILL);
    }
}

/// Returns the members, and those of the others that descend from them. A process that changes its
/// parent while it is being listed may be there twice.
fn with_offspring(mut members: Vec<Process>, mut others: Vec<Process>) -> Vec<Process> {
    loop {
        let known: HashSet<i32> = members.iter().map(|member| member.pid).collect();
        let before = members.len();
        members.extend(others.extract_if(.., |process| known.contains(&process.parent)));
        if members.len() == before {
            return members;
        }
    }
}

impl Family {
    /// Returns the family's processes. If it is `alone`, no other command is running, so every
    /// adopted orphan is its own.
    fn members(&self, alone: bool) -> Vec<Process> {
        let us = std::process::id() as i32;
        let our_group = getpgrp().as_raw_nonzero().get();
        let (members, others) = descendants().into_iter().partition(|process| {
            let adopted = process.parent == us && process.group != our_group;
            process.group == self.leader
                || (adopted && (alone || tag_of(process.pid).as_ref() == Some(&self.tag)))
        });
        with_offspring(members, others)
    }

    /// Returns the memory that all its processes hold together.
    pub fn resident_bytes(&self) -> u64 {
        let pages: u64 = self
            .members(false)
            .iter()
            .map(|member| member.resident_pages)
            .sum();
        pages * rustix::param::page_size() as u64
    }

    /// Whether it is working and not waiting, which takes a moment to see. Without `/proc`, it is
    /// taken to wait.
    pub fn is_busy(&self) -> bool {
        let before = self.processor_ticks();
        std::thread::sleep(Duration::from_millis(120));
        // A tick is 10 ms, so this is a quarter of the time.
        self.processor_ticks() >= before + 3
    }

    /// Returns the processor time that the family has used so far, in the kernel's ticks.
    fn processor_ticks(&self) -> u64 {
        self.members(false).iter().map(|member| member.ticks).sum()
    }

    /// Sends a signal to the leader's process group, which misses members that have left it.
    pub fn signal_group(&self, signal: Signal) {
        if let Some(group) = Pid::from_raw(self.leader) {
            let _ = kill_process_group(group, signal);
        }
    }

    /// Ends whatever is left once the leader has been waited for.
    pub fn end(&self, alone: bool) {
        self.signal_group(Signal::KILL);
        let deadline = Instant::now() + Duration::from_secs(2);
        // A member may have forked since it was listed, so look again until none is left.
        while let members = self.members(alone)
            && !members.is_empty()
            && Instant::now() < deadline
        {
            kill_and_collect(&members);
        }
    }
}

/// Returns the processes below this one.
#[cfg(target_os = "linux")]
fn own_descendants() -> Vec<Process> {
    let us = std::process::id() as i32;
    let (children, others) = descendants()
        .into_iter()
        .partition(|process| process.parent == us);
    with_offspring(children, others)
}

/// Returns the grandchild of this process that `pid` is or descends from, if there is one.
#[cfg(target_os = "linux")]
pub fn grandchild_above(pid: i32) -> Option<i32> {
    let us = std::process::id() as i32;
    let mut process = Process::read(pid)?;
    loop {
        let parent = Process::read(process.parent)?;
        if parent.parent == us {
            return Some(process.pid);
        }
        process = parent;
    }
}

/// Ends every process below this one, which must have adopted its orphans.
#[cfg(target_os = "linux")]
pub fn end_all() {
    let deadline = Instant::now() + Duration::from_secs(2);
    // One of them may have forked since it was listed, so look again until none is left.
    while let left = own_descendants()
        && !left.is_empty()
        && Instant::now() < deadline
    {
        kill_and_collect(&left);
    }
}

/// Whether a signal for this target of `kill` would reach only this process and those below it.
#[cfg(target_os = "linux")]
pub fn is_own_signal_target(target: i32) -> bool {
    match target {
        // The caller's own group.
        0 => true,
        // Every process that the user may signal.
        -1 => false,
        ..=-2 => own_descendants()
            .iter()
            .any(|process| -process.group == target),
        _ => own_descendants()
            .iter()
            .any(|process| process.pid == target),
    }
}

/// Kills the processes, and reaps those that are our children.
fn kill_and_collect(processes: &[Process]) {
    for process in processes {
        kill(process.pid);
    }
    std::thread::sleep(Duration::from_millis(2));
    for pid in processes
        .iter()
        .filter_map(|process| Pid::from_raw(process.pid))
    {
        let _ = waitpid(Some(pid), WaitOptions::NOHANG);
    }
}

/// Ends the processes that a killed run of firedrill left behind. `scratch_name` is the name of
/// that run's temporary folder, with which their tags start.
pub fn end_leftovers(scratch_name: &str) {
    let prefix = format!("{scratch_name}/");
    let all = processes();
    let tagged = all
        .iter()
        .filter(|process| tag_of(process.pid).is_some_and(|tag| tag.starts_with(&prefix)));
    // A child that cleared its environment is still in its parent's group. Ours is spared, for a run that started us.
    let groups: HashSet<i32> = tagged.map(|process| process.group).collect();
    let our_group = getpgrp().as_raw_nonzero().get();
    for process in &all {
        if groups.contains(&process.group) && process.group != our_group {
            kill(process.pid);
        }
    }
}

/// Returns the machine's available memory in bytes, capped at the container's limit. What the
/// container already uses is not subtracted from that limit.
pub fn available_memory() -> Option<u64> {
    let meminfo = fs::read_to_string("/proc/meminfo").ok()?;
    let line = meminfo
        .lines()
        .find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let machine = line.split_whitespace().next()?.parse::<u64>().ok()? << 10;
    let container = [
        "/sys/fs/cgroup/memory.max",
        "/sys/fs/cgroup/memory/memory.limit_in_bytes",
    ]
    .iter()
    .find_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok());
    Some(machine.min(container.unwrap_or(u64::MAX)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_is_listed_twice_does_not_keep_the_search_going() {
        let process = |(pid, parent)| Process {
            pid,
            parent,
            group: 0,
            resident_pages: 0,
            ticks: 0,
        };
        let found = with_offspring(
            [(2, 1), (2, 1)].map(process).into(),
            [(4, 3), (3, 2), (9, 8)].map(process).into(),
        );
        assert_eq!(
            Vec::from_iter(found.iter().map(|member| member.pid)),
            [2, 2, 3, 4]
        );
    }
}
