//! The seccomp filters: which system calls fail at once, and which ones the supervisor is asked
//! about. The supervisor is the process of ours that allows or refuses each such call.

use std::collections::BTreeMap;
use std::os::fd::OwnedFd;

use anyhow::Result;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::kernel;
use super::syscall::{self, Kind, Only};
use crate::host::sandbox::request::{Mechanism, Request};

/// For each system call, the rules of which one must match. With no rule, every call matches.
type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// Installs the filters for this thread. Returns the supervisor's listener, if there is to be one.
pub fn install(request: &Request) -> Result<Option<OwnedFd>> {
    seccompiler::apply_filter(&compile(
        refused_calls(request)?,
        SeccompAction::Errno(libc::EPERM as u32),
    )?)?;
    if !request.backend.has_supervisor {
        return Ok(None);
    }
    // seccompiler has no action that notifies a listener, so another action is compiled and then replaced.
    let mut program = compile(supervised_calls(request)?, SeccompAction::Trace(0))?;
    for instruction in &mut program {
        if u32::from(instruction.code) == libc::BPF_RET | libc::BPF_K
            && instruction.k == libc::SECCOMP_RET_TRACE
        {
            instruction.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    Ok(Some(kernel::install_with_listener(&program)?))
}

/// Compiles a filter that takes `on_match` for the calls that match, and allows all others.
fn compile(rules: Rules, on_match: SeccompAction) -> Result<BpfProgram> {
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        on_match,
        std::env::consts::ARCH.try_into()?,
    )?;
    Ok(filter.try_into()?)
}

/// Returns the families of sockets that a command can make. They are those that this sandbox can confine.
pub fn allowed_families(request: &Request) -> Vec<i32> {
    let backend = request.backend;
    // Without a supervisor nobody can look at an address, so the sockets that could lead outside cannot be made.
    let mut families = vec![libc::AF_NETLINK];
    if backend.has_supervisor {
        families.push(libc::AF_UNIX);
    }
    if backend.has_supervisor
        || backend.mechanism == Mechanism::Namespaces
        || request.policy.network
    {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    families
}

/// Returns the rules for the calls that fail at once: starting io_uring, and making a socket of a
/// family that this sandbox cannot confine.
fn refused_calls(request: &Request) -> Result<Rules> {
    let mut is_no_such_family = Vec::new();
    for family in allowed_families(request) {
        is_no_such_family.push(SeccompCondition::new(
            0,
            SeccompCmpArgLen::Dword,
            SeccompCmpOp::Ne,
            family as u64,
        )?);
    }
    Ok(Rules::from([
        (libc::SYS_socket, vec![SeccompRule::new(is_no_such_family)?]),
        // io_uring connects and writes without the system calls that are filtered. Programs fall back to those.
        (libc::SYS_io_uring_setup, Vec::new()),
    ]))
}

/// Returns the rules for the calls that wait for the supervisor's answer.
fn supervised_calls(request: &Request) -> Result<Rules> {
    let mechanism = request.backend.mechanism;
    let mut rules = Rules::new();
    for call in syscall::table() {
        if request.is_control && call.kind.read_target().is_some() {
            // The supervisor must notice if the command looks for a file whose writing was faked.
            rules.insert(call.number, Vec::new());
        } else if let Kind::Look(_) = call.kind {
            continue;
        } else if mechanism == Mechanism::Landlock
            || !call.kind.matters_only_to_landlock()
            || (request.is_guard && matches!(call.kind, Kind::CheckAccess(_)))
        {
            rules.insert(call.number, rules_for(call.only)?);
        }
    }
    if mechanism == Mechanism::Landlock && !request.is_control {
        // In a mirror, the stand-in for a cache, links to folders are replaced before a listing.
        let opens_a_folder = rules_for(Only::WithAnyFlag(2, &[libc::O_DIRECTORY]))?;
        rules
            .entry(libc::SYS_openat)
            .or_default()
            .extend(opens_a_folder);
    }
    Ok(rules)
}

/// Turns a condition on a call's arguments into seccomp rules, of which one must match. The list is
/// empty if every call matches.
fn rules_for(only: Only) -> Result<Vec<SeccompRule>> {
    let mut conditions = Vec::new();
    match only {
        Only::Always => {}
        Only::NonZero(argument) => {
            conditions.push(SeccompCondition::new(
                argument,
                SeccompCmpArgLen::Qword,
                SeccompCmpOp::Ne,
                0,
            )?);
        }
        Only::WithAnyFlag(argument, flags) => {
            for flag in flags.iter().map(|flag| *flag as u64) {
                let is_set = SeccompCmpOp::MaskedEq(flag);
                conditions.push(SeccompCondition::new(
                    argument,
                    SeccompCmpArgLen::Dword,
                    is_set,
                    flag,
                )?);
            }
        }
    }
    Ok(conditions
        .into_iter()
        .map(|condition| SeccompRule::new(vec![condition]))
        .collect::<Result<_, _>>()?)
}
