//! The system calls for which no crate has a safe wrapper. This is the project's only unsafe code.
#![expect(
    unsafe_code,
    reason = "fork, ptrace, seccomp's listener and mount_setattr have no safe wrapper without a C library"
)]

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::io::Errno;
use rustix::process::Pid;
use seccompiler::sock_filter;

/// A mount flag: nothing on the mount can be written.
pub const READ_ONLY: u64 = 0x1;
/// A mount flag: device files on the mount cannot be opened.
pub const NO_DEVICES: u64 = 0x4;

/// A system call that waits for an answer from the supervisor, the process of ours that seccomp
/// asks about a sandboxed command's calls.
pub struct Notification {
    id: u64,
    /// The calling thread.
    pub thread: u32,
    pub number: i64,
    pub arguments: [u64; 6],
}

/// The supervisor's answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Answer {
    /// The kernel carries the call out, under the sandbox's other limits.
    Continue,
    Fail(Errno),
    /// The call does nothing and returns 0.
    Pretend,
    /// The call, which opens a file, gets `/dev/null` instead.
    OpenNothing,
}

/// Turns a system call's negative result into the error in `errno`.
fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

/// Installs a seccomp filter for this thread, and returns the listener for its notifications.
pub fn install_with_listener(program: &[sock_filter]) -> io::Result<OwnedFd> {
    // With this flag, a signal cannot interrupt a call that the supervisor has taken up. It came with Linux 5.19.
    const WAIT_KILLABLE_RECV: libc::c_ulong = 1 << 5;
    let header = libc::sock_fprog {
        len: u16::try_from(program.len()).map_err(io::Error::other)?,
        filter: program.as_ptr().cast_mut().cast(),
    };
    let install = |flags: libc::c_ulong| {
        // SAFETY: `header` points to `program`, whose instructions have the kernel's layout. The kernel only reads them.
        checked(unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &raw const header,
            )
        })
    };
    let listener = install(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV)
        .or_else(|_| install(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER))?;
    // SAFETY: the call has returned a new descriptor, which nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as RawFd) })
}

/// Has the kernel switch straight between a caller and the supervisor, which is several times quicker. A kernel
/// before 6.6 ignores the request.
pub fn wake_synchronously(listener: &OwnedFd) {
    const SYNC_WAKE_UP: libc::c_ulong = 1;
    // SAFETY: this request takes its flags by value.
    unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
            SYNC_WAKE_UP,
        )
    };
}

/// Waits for the next call.
pub fn receive(listener: &OwnedFd) -> io::Result<Notification> {
    let data = libc::seccomp_data {
        nr: 0,
        arch: 0,
        instruction_pointer: 0,
        args: [0; 6],
    };
    let mut raw = libc::seccomp_notif {
        id: 0,
        pid: 0,
        flags: 0,
        data,
    };
    // SAFETY: this request fills in one `seccomp_notif`, which must be all zeros.
    checked(
        unsafe {
            libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_RECV,
                &raw mut raw,
            )
        }
        .into(),
    )?;
    Ok(Notification {
        id: raw.id,
        thread: raw.pid,
        number: raw.data.nr.into(),
        arguments: raw.data.args,
    })
}

/// Sends the answer to a waiting call. An error only means that the caller has ended in the
/// meantime, so it is ignored.
pub fn respond(listener: &OwnedFd, notification: &Notification, answer: Answer) {
    let mut raw = libc::seccomp_notif_resp {
        id: notification.id,
        val: 0,
        error: 0,
        flags: 0,
    };
    match answer {
        Answer::Continue => raw.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        Answer::Fail(errno) => raw.error = -errno.raw_os_error(),
        Answer::Pretend => {}
        Answer::OpenNothing => match hand_over_null_device(listener, notification) {
            Ok(descriptor) => raw.val = descriptor,
            Err(_) => raw.error = -libc::EROFS,
        },
    }
    // SAFETY: this request reads one `seccomp_notif_resp`.
    unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SEND,
            &raw mut raw,
        )
    };
}

/// Opens `/dev/null` in the caller, and returns its descriptor there.
fn hand_over_null_device(listener: &OwnedFd, notification: &Notification) -> io::Result<i64> {
    let null = std::fs::File::options()
        .read(true)
        .write(true)
        .open("/dev/null")?;
    let srcfd = null.as_raw_fd().unsigned_abs();
    let raw = libc::seccomp_notif_addfd {
        id: notification.id,
        flags: 0,
        srcfd,
        newfd: 0,
        newfd_flags: 0,
    };
    // SAFETY: this request reads one `seccomp_notif_addfd`.
    checked(
        unsafe {
            libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_ADDFD,
                &raw const raw,
            )
        }
        .into(),
    )
}

/// Makes a ptrace request whose arguments are plain numbers.
fn ptrace(request: libc::c_long, thread: i32, data: libc::c_long) -> io::Result<()> {
    // SAFETY: the requests that this file makes here read and write none of our memory.
    checked(unsafe { libc::syscall(libc::SYS_ptrace, request, thread, 0_usize, data) })?;
    Ok(())
}

/// Makes the thread that spawns the command its tracer. The command pauses once it has started.
pub fn trace_from_start(command: &mut Command) {
    // SAFETY: between fork and exec this makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| ptrace(libc::PTRACE_TRACEME.into(), 0, 0)) };
}

/// Extends the tracing of a paused process to all threads and processes that it starts.
pub fn trace_descendants(process: Pid) -> io::Result<()> {
    let options = libc::PTRACE_O_TRACESYSGOOD
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEEXEC;
    ptrace(
        libc::PTRACE_SETOPTIONS.into(),
        process.as_raw_pid(),
        options.into(),
    )
}

/// Lets a paused thread run until it next enters or leaves a system call, and delivers `signal` to
/// it unless that is 0. An error only means that the thread has been killed, so it is ignored.
pub fn resume_until_next_call(thread: Pid, signal: i32) {
    let _ = ptrace(
        libc::PTRACE_SYSCALL.into(),
        thread.as_raw_pid(),
        signal.into(),
    );
}

/// Returns the system call that a paused thread is about to make, or `None` if it is leaving one.
pub fn call_being_entered(thread: Pid) -> Option<Notification> {
    const GET_SYSCALL_INFO: libc::c_long = 0x420e;
    const ENTRY: u8 = 1;
    // The kernel's `struct ptrace_syscall_info`: a byte for the kind of pause, the instruction and
    // stack pointers, the call's number, and its six arguments.
    let mut info = [0_u64; 10];
    // SAFETY: the kernel writes at most the size that it is given.
    let result = unsafe {
        let size = size_of_val(&info);
        libc::syscall(
            libc::SYS_ptrace,
            GET_SYSCALL_INFO,
            thread.as_raw_pid(),
            size,
            info.as_mut_ptr(),
        )
    };
    let [kind, _, _, number, arguments @ ..] = info;
    if result < 0 || kind.to_ne_bytes()[0] != ENTRY {
        return None;
    }
    Some(Notification {
        id: 0,
        thread: thread.as_raw_pid().unsigned_abs(),
        number: number as i64,
        arguments,
    })
}

/// Forks this process, which saves a second start of this large program. Returns the child's id in
/// the parent, and `None` in the child.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: a sandbox's process has at most one other thread here, which waits on a channel that the child never
    // uses. The C library leaves its allocator usable in the child.
    let child = checked(unsafe { libc::fork() }.into())?;
    Ok(Pid::from_raw(child as i32))
}

/// Sets flags on the mount at `path` and on every mount below it, all or none.
pub fn set_mount_flags_below(path: &Path, flags: u64) -> io::Result<()> {
    mount_setattr(path, libc::AT_RECURSIVE, flags, 0)
}

/// Clears flags on the one mount at `path`.
pub fn clear_mount_flags(path: &Path, flags: u64) -> io::Result<()> {
    mount_setattr(path, 0, 0, flags)
}

fn mount_setattr(path: &Path, at_flags: libc::c_int, set: u64, clear: u64) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // The kernel's `struct mount_attr`: flags to set, flags to clear, propagation, and a user namespace.
    let attributes: [u64; 4] = [set, clear, 0, 0];
    // SAFETY: the kernel only reads the path, which ends in a zero, and the attributes, whose size it is given.
    let result = unsafe {
        let size = size_of_val(&attributes);
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            at_flags,
            attributes.as_ptr(),
            size,
        )
    };
    checked(result).map(drop)
}
