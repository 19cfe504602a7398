//! The system calls that the supervisor is asked about, and which of their arguments say what they
//! aim at. The supervisor is the process of ours that allows or refuses a sandboxed command's
//! calls.

use libc::{O_CREAT, O_RDWR, O_TRUNC, O_WRONLY};

/// The flags with which `open` can change a file.
pub const WRITE_FLAGS: [i32; 4] = [O_WRONLY, O_RDWR, O_CREAT, O_TRUNC];

/// Newer than the `libc` crate's list for some platforms. The numbers are the same on all.
const SYS_FCHMODAT2: i64 = 452;
const SYS_SETXATTRAT: i64 = 463;
const SYS_REMOVEXATTRAT: i64 = 466;
/// The `libc` crate lacks this one on some Arm platforms.
const SYS_RENAMEAT: i64 = if cfg!(target_arch = "x86_64") {
    264
} else {
    38
};

/// The position of an argument.
pub type Argument = u8;

#[derive(Clone, Copy)]
pub struct Syscall {
    pub number: i64,
    pub kind: Kind,
    pub only: Only,
}

/// Which calls of a system call are asked about. The kernel decides this itself, so the others cost nothing.
#[derive(Clone, Copy)]
pub enum Only {
    Always,
    NonZero(Argument),
    WithAnyFlag(Argument, &'static [i32]),
}

impl Only {
    /// Whether a call with these arguments is asked about.
    pub fn matches(self, arguments: &[u64; 6]) -> bool {
        match self {
            Self::Always => true,
            Self::NonZero(position) => arguments[usize::from(position)] != 0,
            Self::WithAnyFlag(position, flags) => {
                let argument = arguments[usize::from(position)] as i32;
                flags.iter().any(|flag| argument & flag != 0)
            }
        }
    }
}

/// How a call names a file.
#[derive(Clone, Copy)]
pub enum Target {
    /// By a path from the working folder.
    Path(Argument),
    /// By the descriptor of a folder, and a path from it in the next argument.
    At(Argument),
    Descriptor(Argument),
}

/// Whether a call acts on what a link leads to, or on the link itself.
#[derive(Clone, Copy)]
pub enum Follows {
    Yes,
    No,
    /// Unless this argument holds `AT_SYMLINK_NOFOLLOW`.
    UnlessFlag(Argument),
}

/// Where `open` has its flags.
#[derive(Clone, Copy)]
pub enum OpenFlags {
    In(Argument),
    /// At the start of the struct that this argument points to.
    Behind(Argument),
    #[cfg(target_arch = "x86_64")]
    Fixed(i32),
}

#[derive(Clone, Copy)]
pub enum Kind {
    Open(Target, OpenFlags),
    /// Makes a folder, a special file or a symbolic link.
    Create(Target),
    Remove(Target),
    Rename(Target, Target),
    HardLink(Target, Target),
    /// Changes a file's size, mode, owner, times or attributes.
    Alter(Target, Follows),
    /// Asks whether a file may be written to.
    CheckAccess(Target),
    /// Asks what sort of file something is, without following a link.
    Inspect(Target),
    /// Asks about a file in another way. These calls are watched only while writes are faked, to
    /// notice a command that looks for a file which was never written.
    Look(Target),
    Bind,
    Listen,
    Connect,
    SendTo,
    SendMessage,
    SendMessages,
    Kill,
    SignalByDescriptor,
    /// Changes the limits or the scheduling of the thread or process in its first argument.
    Adjust,
    /// Changes the priority of the process, group or user in its second argument. Its first argument says which of
    /// these that is, counting from the number given here.
    Prioritise(i32),
}

impl Kind {
    /// The file that a call of this kind may only be reading or asking about.
    pub fn read_target(self) -> Option<Target> {
        match self {
            Self::Open(target, _)
            | Self::CheckAccess(target)
            | Self::Inspect(target)
            | Self::Look(target) => Some(target),
            _ => None,
        }
    }

    /// Whether only a Landlock sandbox must supervise this kind of call. With namespaces, the
    /// kernel settles it by itself.
    pub fn matters_only_to_landlock(self) -> bool {
        matches!(
            self,
            Self::CheckAccess(_)
                | Self::Inspect(_)
                | Self::Listen
                | Self::Kill
                | Self::SignalByDescriptor
                | Self::Adjust
                | Self::Prioritise(_)
        )
    }
}

/// Returns a table entry for a system call that is asked about whatever its arguments are.
fn always(number: i64, kind: Kind) -> Syscall {
    Syscall {
        number,
        kind,
        only: Only::Always,
    }
}

/// Returns every system call that the supervisor may be asked about on this architecture.
pub fn table() -> Vec<Syscall> {
    let mut table = file_calls();
    table.extend(socket_and_signal_calls());
    table.extend(scheduling_calls());
    #[cfg(target_arch = "x86_64")]
    table.extend(older_file_calls());
    table
}

fn file_calls() -> Vec<Syscall> {
    use Target::{At, Descriptor, Path};

    let check_access = |number| Syscall {
        number,
        kind: Kind::CheckAccess(At(0)),
        only: Only::WithAnyFlag(2, &[libc::W_OK]),
    };
    vec![
        Syscall {
            number: libc::SYS_openat,
            kind: Kind::Open(At(0), OpenFlags::In(2)),
            only: Only::WithAnyFlag(2, &WRITE_FLAGS),
        },
        always(libc::SYS_openat2, Kind::Open(At(0), OpenFlags::Behind(2))),
        always(libc::SYS_mkdirat, Kind::Create(At(0))),
        always(libc::SYS_mknodat, Kind::Create(At(0))),
        always(libc::SYS_symlinkat, Kind::Create(At(1))),
        always(libc::SYS_unlinkat, Kind::Remove(At(0))),
        always(SYS_RENAMEAT, Kind::Rename(At(0), At(2))),
        always(libc::SYS_renameat2, Kind::Rename(At(0), At(2))),
        always(libc::SYS_linkat, Kind::HardLink(At(0), At(2))),
        always(libc::SYS_truncate, Kind::Alter(Path(0), Follows::Yes)),
        always(libc::SYS_fchmod, Kind::Alter(Descriptor(0), Follows::Yes)),
        always(libc::SYS_fchmodat, Kind::Alter(At(0), Follows::Yes)),
        always(SYS_FCHMODAT2, Kind::Alter(At(0), Follows::UnlessFlag(3))),
        always(libc::SYS_fchown, Kind::Alter(Descriptor(0), Follows::Yes)),
        always(
            libc::SYS_fchownat,
            Kind::Alter(At(0), Follows::UnlessFlag(4)),
        ),
        always(
            libc::SYS_utimensat,
            Kind::Alter(At(0), Follows::UnlessFlag(3)),
        ),
        always(libc::SYS_setxattr, Kind::Alter(Path(0), Follows::Yes)),
        always(libc::SYS_lsetxattr, Kind::Alter(Path(0), Follows::No)),
        always(
            libc::SYS_fsetxattr,
            Kind::Alter(Descriptor(0), Follows::Yes),
        ),
        always(SYS_SETXATTRAT, Kind::Alter(At(0), Follows::UnlessFlag(2))),
        always(libc::SYS_removexattr, Kind::Alter(Path(0), Follows::Yes)),
        always(libc::SYS_lremovexattr, Kind::Alter(Path(0), Follows::No)),
        always(
            libc::SYS_fremovexattr,
            Kind::Alter(Descriptor(0), Follows::Yes),
        ),
        always(
            SYS_REMOVEXATTRAT,
            Kind::Alter(At(0), Follows::UnlessFlag(2)),
        ),
        // Only `statx`, which uv uses. git makes the older calls for every file of a project, and would be slowed.
        Syscall {
            number: libc::SYS_statx,
            kind: Kind::Inspect(At(0)),
            only: Only::WithAnyFlag(2, &[libc::AT_SYMLINK_NOFOLLOW]),
        },
        always(libc::SYS_newfstatat, Kind::Look(At(0))),
        check_access(libc::SYS_faccessat),
        check_access(libc::SYS_faccessat2),
    ]
}

fn socket_and_signal_calls() -> Vec<Syscall> {
    vec![
        always(libc::SYS_bind, Kind::Bind),
        always(libc::SYS_listen, Kind::Listen),
        always(libc::SYS_connect, Kind::Connect),
        Syscall {
            number: libc::SYS_sendto,
            kind: Kind::SendTo,
            only: Only::NonZero(4),
        },
        always(libc::SYS_sendmsg, Kind::SendMessage),
        always(libc::SYS_sendmmsg, Kind::SendMessages),
        // Signal 0 only asks whether a process exists.
        Syscall {
            number: libc::SYS_kill,
            kind: Kind::Kill,
            only: Only::NonZero(1),
        },
        Syscall {
            number: libc::SYS_rt_sigqueueinfo,
            kind: Kind::Kill,
            only: Only::NonZero(1),
        },
        Syscall {
            number: libc::SYS_pidfd_send_signal,
            kind: Kind::SignalByDescriptor,
            only: Only::NonZero(1),
        },
    ]
}

fn scheduling_calls() -> Vec<Syscall> {
    let mut calls = vec![
        always(libc::SYS_setpriority, Kind::Prioritise(0)),
        always(libc::SYS_ioprio_set, Kind::Prioritise(1)),
    ];
    for number in [
        libc::SYS_prlimit64,
        libc::SYS_sched_setaffinity,
        libc::SYS_sched_setattr,
        libc::SYS_sched_setparam,
        libc::SYS_sched_setscheduler,
    ] {
        // Process 0 is the caller itself.
        calls.push(Syscall {
            number,
            kind: Kind::Adjust,
            only: Only::NonZero(0),
        });
    }
    calls
}

/// Calls that newer architectures never had.
#[cfg(target_arch = "x86_64")]
fn older_file_calls() -> Vec<Syscall> {
    use Target::{At, Path};

    vec![
        Syscall {
            number: libc::SYS_open,
            kind: Kind::Open(Path(0), OpenFlags::In(1)),
            only: Only::WithAnyFlag(1, &WRITE_FLAGS),
        },
        always(
            libc::SYS_creat,
            Kind::Open(Path(0), OpenFlags::Fixed(O_CREAT | O_WRONLY | O_TRUNC)),
        ),
        always(libc::SYS_stat, Kind::Look(Path(0))),
        always(libc::SYS_lstat, Kind::Look(Path(0))),
        always(libc::SYS_mkdir, Kind::Create(Path(0))),
        always(libc::SYS_mknod, Kind::Create(Path(0))),
        always(libc::SYS_symlink, Kind::Create(Path(1))),
        always(libc::SYS_unlink, Kind::Remove(Path(0))),
        always(libc::SYS_rmdir, Kind::Remove(Path(0))),
        always(libc::SYS_rename, Kind::Rename(Path(0), Path(1))),
        always(libc::SYS_link, Kind::HardLink(Path(0), Path(1))),
        always(libc::SYS_chmod, Kind::Alter(Path(0), Follows::Yes)),
        always(libc::SYS_chown, Kind::Alter(Path(0), Follows::Yes)),
        always(libc::SYS_lchown, Kind::Alter(Path(0), Follows::No)),
        always(libc::SYS_utime, Kind::Alter(Path(0), Follows::Yes)),
        always(libc::SYS_utimes, Kind::Alter(Path(0), Follows::Yes)),
        always(libc::SYS_futimesat, Kind::Alter(At(0), Follows::Yes)),
        Syscall {
            number: libc::SYS_access,
            kind: Kind::CheckAccess(Path(0)),
            only: Only::WithAnyFlag(1, &[libc::W_OK]),
        },
    ]
}
