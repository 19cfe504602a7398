//! Watches a guard's system calls with ptrace, where Linux allows us no supervisor.
//!
//! The tracer only looks: the kernel's own limits do the blocking. Without it, a guard that could
//! not reach its server, hid the error and refused would seem to have caught a fault.

use std::collections::HashSet;
use std::io;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, wait};

use super::kernel;
use super::supervisor::Supervisor;
use super::syscall;

/// The signal with which a tracee is reported to have paused at a system call.
const AT_SYSTEM_CALL: i32 = libc::SIGTRAP | 0x80;

/// Shows the supervisor each system call of `command` and of all that it starts. Returns the
/// command's raw wait status once it has ended. Call it on the thread that started the command.
pub fn follow(command: Pid, supervisor: &Supervisor) -> io::Result<i32> {
    let table = syscall::table();
    let mut known = HashSet::new();
    loop {
        let Some((thread, status)) = retry_on_intr(|| wait(WaitOptions::empty()))? else {
            continue;
        };
        let Some(signal) = status.stopping_signal() else {
            if thread == command {
                return Ok(status.as_raw());
            }
            known.remove(&thread);
            continue;
        };
        // The upper half of the status is set for a pause at a fork or an exec.
        let is_at_event = status.as_raw() >> 16 != 0;
        let mut signal_to_deliver = 0;
        if known.insert(thread) {
            // Each new thread pauses once, with a signal that is meant only for its tracer.
            if thread == command {
                kernel::trace_descendants(command)?;
            }
        } else if signal == AT_SYSTEM_CALL {
            if let Some(call) = kernel::call_being_entered(thread) {
                supervisor.observe(&table, &call);
            }
        } else if !is_at_event {
            signal_to_deliver = signal;
        }
        kernel::resume_until_next_call(thread, signal_to_deliver);
    }
}
