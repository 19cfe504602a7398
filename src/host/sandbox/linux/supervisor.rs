//! The supervisor, which answers the kernel's question about each write, connection and signal of a command.
//!
//! It reads a call's arguments from the caller's memory, which another thread could change before the kernel reads
//! them again. So it contains accidents, and is no defence against a program that is written to get past it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::mem::offset_of;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};
use rustix::io::Errno;

use super::address::{self, Address};
use super::filter;
use super::kernel::{self, Answer, Notification};
use super::paths::Caller;
use super::reporter::Reporter;
use super::socket_rules::{self, Socket, SocketRules};
use super::syscall::{self, Follows, Kind, OpenFlags, Syscall, Target, WRITE_FLAGS};
use super::write_rules::{Change, Decision, WriteRules};
use crate::host::descendants;
use crate::host::sandbox::blocked::Attempt;
use crate::host::sandbox::request::{Mirror, Request};

/// The kernel sends no more messages than this in one call.
const MAX_MESSAGES: u64 = 1024;
/// Room for any socket address, and for any DNS query.
const MAX_ADDRESS_BYTES: u64 = 128;
const MAX_QUERY_BYTES: u64 = 512;

pub struct Supervisor(Mutex<State>);

struct State {
    request: Request,
    reporter: Reporter,
    /// The files whose writing was faked: the command got `/dev/null` instead of an error.
    faked: HashSet<PathBuf>,
    writes: WriteRules,
    sockets: SocketRules,
}

/// Where an address or a message is in the caller's memory.
#[derive(Clone, Copy)]
struct Buffer {
    start: u64,
    length: u64,
}

impl Supervisor {
    pub fn new(mut request: Request, events: File) -> Self {
        if !request.backend.has_supervisor {
            // It will only observe calls, so it must neither fake a write nor prepare a mirror.
            request.is_control = false;
            request.mirrors.clear();
        }
        let (writes, sockets) = (WriteRules::new(&request), SocketRules::new(&request));
        Self(Mutex::new(State {
            reporter: Reporter::new(events, request.counts_by_child),
            request,
            faked: HashSet::new(),
            writes,
            sockets,
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }

    /// Answers calls for as long as this process lives. If it ever stops, each of them fails.
    pub fn serve(&self, listener: &OwnedFd) {
        let table = syscall::table();
        kernel::wake_synchronously(listener);
        loop {
            let notification = match kernel::receive(listener) {
                Ok(notification) => notification,
                // We were interrupted, or the caller has gone.
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::Interrupted | io::ErrorKind::NotFound
                    ) =>
                {
                    continue;
                }
                Err(_) => return,
            };
            let answer = match table.iter().find(|call| call.number == notification.number) {
                Some(call) => self.state().answer(call, &Caller(&notification)),
                None => Answer::Fail(Errno::NOSYS),
            };
            kernel::respond(listener, &notification, answer);
        }
    }

    /// Reports a traced call if the sandbox will block it. The call goes on either way.
    pub fn observe(&self, table: &[Syscall], notification: &Notification) {
        let mut state = self.state();
        let caller = Caller(notification);
        if notification.number == libc::SYS_socket {
            let family = caller.int_argument(0);
            if !filter::allowed_families(&state.request).contains(&family) {
                let attempt = match family {
                    libc::AF_INET | libc::AF_INET6 => Some(Attempt::Network),
                    libc::AF_UNIX if !may_be_user_lookup(&caller) => Some(Attempt::Unnamed),
                    _ => None,
                };
                state.reporter.blocked_connection(&caller, attempt);
            }
        } else if let Some(call) = table.iter().find(|call| call.number == notification.number)
            && call.only.matches(&notification.arguments)
        {
            state.answer(call, &caller);
        }
    }

    pub fn remove_shared_memory(&self) {
        self.state().writes.remove_shared_memory();
    }
}

impl State {
    /// Decides on one system call. A call whose arguments cannot be read fails.
    fn answer(&mut self, call: &Syscall, caller: &Caller) -> Answer {
        self.try_to_answer(call, caller).unwrap_or_else(|error| {
            match Errno::from_io_error(&error) {
                // There is no link under `/proc` for a descriptor that is not open.
                Some(Errno::NOENT) => Answer::Fail(Errno::BADF),
                Some(Errno::IO) | None => Answer::Fail(Errno::FAULT),
                Some(errno) => Answer::Fail(errno),
            }
        })
    }

    fn try_to_answer(&mut self, call: &Syscall, caller: &Caller) -> io::Result<Answer> {
        let buffer = |start, length| Buffer {
            start: caller.argument(start),
            length: caller.argument(length) & 0xffff_ffff,
        };
        match call.kind {
            Kind::Open(target, flags) => self.open(caller, target, flags),
            Kind::Create(target) => self.write(caller, target, false, Change::Create),
            Kind::Remove(target) => self.write(caller, target, false, Change::Remove),
            Kind::Rename(from, to) => match self.write(caller, from, false, Change::Remove)? {
                Answer::Continue => self.write(caller, to, false, Change::CreateOrOverwrite),
                refusal => Ok(refusal),
            },
            Kind::HardLink(from, to) => self.hard_link(caller, from, to),
            Kind::Alter(target, follows) => {
                let follows_link = match follows {
                    Follows::Yes => true,
                    Follows::No => false,
                    Follows::UnlessFlag(flags) => {
                        caller.int_argument(flags) & libc::AT_SYMLINK_NOFOLLOW == 0
                    }
                };
                self.write(caller, target, follows_link, Change::Modify)
            }
            Kind::CheckAccess(target) if call.only.matches(&caller.0.arguments) => {
                self.check_access(caller, target)
            }
            Kind::CheckAccess(target) | Kind::Look(target) => {
                self.notice_faked_file(caller, target);
                Ok(Answer::Continue)
            }
            Kind::Inspect(target) => {
                self.notice_faked_file(caller, target);
                self.prepare_mirror(caller, target, Mirror::before_inspecting);
                Ok(Answer::Continue)
            }
            Kind::Bind => self.bind(caller, buffer(1, 2)),
            Kind::Listen => self.own_socket(caller).map(|_| Answer::Continue),
            Kind::Connect => self.reach(caller, buffer(1, 2), None),
            Kind::SendTo => self.reach(caller, buffer(4, 5), Some(buffer(1, 2))),
            Kind::SendMessage => self.send_messages(caller, 1),
            Kind::SendMessages => self.send_messages(caller, caller.argument(2) & 0xffff_ffff),
            Kind::Kill => Ok(signal(caller.int_argument(0))),
            Kind::SignalByDescriptor => process_behind(caller).map(signal),
            Kind::Adjust => Ok(adjust(caller.int_argument(0))),
            Kind::Prioritise(first) => Ok(prioritise(
                caller.int_argument(0).wrapping_sub(first),
                caller.int_argument(1),
            )),
        }
    }

    /// Decides on a call that opens a file. Reading always goes ahead. In a control,
    /// a forbidden open for writing alone gets `/dev/null`.
    fn open(&mut self, caller: &Caller, target: Target, flags: OpenFlags) -> io::Result<Answer> {
        let flags = match flags {
            OpenFlags::In(position) => caller.int_argument(position),
            OpenFlags::Behind(position) => caller.read_word(caller.argument(position))? as i32,
            #[cfg(target_arch = "x86_64")]
            OpenFlags::Fixed(flags) => flags,
        };
        let has = |flag: i32| flags & flag != 0;
        if !WRITE_FLAGS.into_iter().any(has) {
            self.notice_faked_file(caller, target);
            self.prepare_mirror(caller, target, Mirror::before_listing);
            return Ok(Answer::Continue);
        }
        let change = match (has(libc::O_CREAT), has(libc::O_EXCL)) {
            (true, true) => Change::Create,
            (true, false) => Change::CreateOrOverwrite,
            (false, _) => Change::Modify,
        };
        let follows_link = !has(libc::O_NOFOLLOW) && change != Change::Create;
        let path = caller.resolve(
            &caller.path_of(target)?,
            follows_link,
            &self.request.mirrors,
        )?;
        // Only a file that is just written to can be faked. After a faked folder or database, the command would
        // fail on its next step, and seem to have refused by itself.
        if self.request.is_control
            && !has(libc::O_RDWR)
            && self.writes.decide(&path, change) != Decision::Proceed
        {
            self.faked.insert(path);
            return Ok(Answer::OpenNothing);
        }
        Ok(self.decide_on_write(caller, &path, change))
    }

    /// Reports a call that looks for a file whose writing was faked. It will not find what the command expects.
    fn notice_faked_file(&mut self, caller: &Caller, target: Target) {
        if !self.faked.is_empty()
            && let Ok(path) = caller
                .path_of(target)
                .and_then(|path| caller.resolve(&path, true, &[]))
            && self.faked.contains(&path)
        {
            self.reporter.blocked_write(caller, Attempt::write_to(path));
        }
    }

    /// Calls `prepare` if the call's path lies in a mirror, a stand-in for a cache that starts as
    /// links into the real one. The call only reads, so it goes on whatever happens here.
    fn prepare_mirror(&self, caller: &Caller, target: Target, prepare: fn(&Mirror, &Path)) {
        let Ok(path) = caller.path_of(target) else {
            return;
        };
        for mirror in self
            .request
            .mirrors
            .iter()
            .filter(|mirror| path.starts_with(&mirror.path))
        {
            prepare(mirror, &path);
        }
    }

    /// Resolves the path that a call would change, and decides on that change. Resolving replaces
    /// the links of any mirror on the way.
    fn write(
        &mut self,
        caller: &Caller,
        target: Target,
        follows_link: bool,
        change: Change,
    ) -> io::Result<Answer> {
        let path = caller.resolve(
            &caller.path_of(target)?,
            follows_link,
            &self.request.mirrors,
        )?;
        Ok(self.decide_on_write(caller, &path, change))
    }

    /// Lets a change to a resolved path go ahead, or fails it as a read-only mount would and
    /// reports the attempt. A change to a file whose writing was faked always fails.
    fn decide_on_write(&mut self, caller: &Caller, path: &Path, change: Change) -> Answer {
        if self.faked.contains(path) {
            self.reporter
                .blocked_write(caller, Attempt::write_to(path.to_owned()));
            return Answer::Fail(Errno::ROFS);
        }
        match self.writes.decide(path, change) {
            Decision::Proceed => Answer::Continue,
            Decision::Refuse(attempt) => {
                if let Some(attempt) = attempt {
                    self.reporter.blocked_write(caller, attempt);
                }
                Answer::Fail(Errno::ROFS)
            }
        }
    }

    /// Decides on a hard link. A new name for a file outside would be a way to write to it, so that
    /// fails with `EXDEV`, which programs take as the sign to copy instead.
    fn hard_link(&mut self, caller: &Caller, from: Target, to: Target) -> io::Result<Answer> {
        let source = caller.resolve(&caller.path_of(from)?, true, &[])?;
        if source.exists() && self.writes.decide(&source, Change::Modify) != Decision::Proceed {
            return Ok(Answer::Fail(Errno::XDEV));
        }
        self.write(caller, to, false, Change::Create)
    }

    /// Answers as a read-only mount would, so that a program which asks first can do without the write.
    fn check_access(&mut self, caller: &Caller, target: Target) -> io::Result<Answer> {
        self.notice_faked_file(caller, target);
        let path = caller.resolve(&caller.path_of(target)?, true, &self.request.mirrors)?;
        if self.writes.seems_writable(&path) || !path.exists() {
            return Ok(Answer::Continue);
        }
        if self.request.is_control {
            return Ok(Answer::Pretend);
        }
        // A guard may refuse because of this answer, and then never try the write.
        if self.request.is_guard {
            self.reporter.blocked_write(caller, Attempt::write_to(path));
        }
        Ok(Answer::Fail(Errno::ROFS))
    }

    /// Returns the socket in the call's first argument, and records it as the command's own.
    fn own_socket(&mut self, caller: &Caller) -> io::Result<Socket> {
        let socket = Socket::at(&caller.descriptor_link(caller.int_argument(0)))?;
        self.sockets.note_own_socket(&socket);
        Ok(socket)
    }

    /// Decides on a `bind`, and records the socket or its name as the command's own. Binding to a
    /// path counts as creating a file.
    fn bind(&mut self, caller: &Caller, address: Buffer) -> io::Result<Answer> {
        match read_address(caller, address)? {
            Address::Internet(_) => _ = self.own_socket(caller)?,
            Address::Abstract(name) => self.sockets.note_bind_to_abstract_name(&name),
            Address::Path(path) => {
                let path = caller.resolve(
                    &caller.absolute(libc::AT_FDCWD, &path)?,
                    false,
                    &self.request.mirrors,
                )?;
                let answer = self.decide_on_write(caller, &path, Change::Create);
                if answer == Answer::Continue {
                    self.sockets.note_bind_to_path(path);
                }
                return Ok(answer);
            }
            Address::Other => {}
        }
        Ok(Answer::Continue)
    }

    /// Decides on connecting to an address, or on sending `message` to it.
    fn reach(
        &mut self,
        caller: &Caller,
        address: Buffer,
        message: Option<Buffer>,
    ) -> io::Result<Answer> {
        let (answer, attempt) = match (read_address(caller, address)?, message) {
            (Address::Internet(address), Some(query))
                if self.sockets.is_blocked_name_server(address) =>
            {
                refuse_query(caller, query)?
            }
            (Address::Internet(address), _) => {
                let socket = self.own_socket(caller)?;
                if self.sockets.is_blocked_name_server(address) {
                    self.sockets.decide_on_name_server(&socket)
                } else {
                    self.sockets.decide_on_internet(&socket, address)
                }
            }
            (Address::Path(path), _) => self.sockets.decide_on_path(caller.resolve(
                &caller.absolute(libc::AT_FDCWD, &path)?,
                true,
                &[],
            )?),
            (Address::Abstract(name), _) => self.sockets.decide_on_abstract_name(&name),
            (Address::Other, Some(query)) if self.is_resolver_socket(caller) => {
                refuse_query(caller, query)?
            }
            (Address::Other, _) => (Answer::Continue, None),
        };
        if attempt.is_some() {
            self.reporter.blocked_connection(caller, attempt);
        }
        Ok(answer)
    }

    fn is_resolver_socket(&self, caller: &Caller) -> bool {
        let socket = Socket::at(&caller.descriptor_link(caller.int_argument(0)));
        socket.is_ok_and(|socket| self.sockets.is_resolver_socket(&socket))
    }

    /// Decides on a `sendmsg` or `sendmmsg`, whose second argument points to `count` headers. Each
    /// may have an address, and the first that is refused fails the call.
    fn send_messages(&mut self, caller: &Caller, count: u64) -> io::Result<Answer> {
        for index in 0..count.min(MAX_MESSAGES) {
            let header = caller
                .argument(1)
                .wrapping_add(index * size_of::<libc::mmsghdr>() as u64);
            let field = |offset: usize| caller.read_word(header.wrapping_add(offset as u64));
            let address = Buffer {
                start: field(offset_of!(libc::msghdr, msg_name))?,
                length: field(offset_of!(libc::msghdr, msg_namelen))? & 0xffff_ffff,
            };
            // The first part of the message is enough to read a DNS query. An empty message has none.
            let parts = field(offset_of!(libc::msghdr, msg_iov))?;
            let first_part = Buffer {
                start: caller.read_word(parts).unwrap_or(0),
                length: caller
                    .read_word(parts.wrapping_add(offset_of!(libc::iovec, iov_len) as u64))
                    .unwrap_or(0),
            };
            let answer = self.reach(caller, address, Some(first_part))?;
            if answer != Answer::Continue {
                return Ok(answer);
            }
        }
        Ok(Answer::Continue)
    }
}

/// Whether a new Unix socket may be the one with which the C library asks for a user's name, and
/// which it does not mind failing. Node and Go pass the same flags, but always have several threads.
fn may_be_user_lookup(caller: &Caller) -> bool {
    const FLAGS: i32 = libc::SOCK_STREAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    let threads = fs::read_dir(caller.proc_folder().join("task")).map_or(0, Iterator::count);
    caller.int_argument(1) == FLAGS && threads == 1
}

fn read_address(caller: &Caller, address: Buffer) -> io::Result<Address> {
    if address.start == 0 || address.length == 0 {
        return Ok(Address::Other);
    }
    let bytes = caller.read(
        address.start,
        address.length.min(MAX_ADDRESS_BYTES) as usize,
    )?;
    Ok(Address::parse(&bytes).ok_or(Errno::INVAL)?)
}

/// Fails a DNS query, and names the host that it asks about in the attempt to report.
fn refuse_query(caller: &Caller, query: Buffer) -> io::Result<socket_rules::Decision> {
    let query = caller.read(query.start, query.length.min(MAX_QUERY_BYTES) as usize)?;
    Ok((
        Answer::Fail(Errno::NETUNREACH),
        Some(Attempt::Lookup(address::host_in_query(&query))),
    ))
}

/// Lets a signal through only to the command's own processes. To the command, no others exist.
fn signal(target: i32) -> Answer {
    if descendants::is_own_signal_target(target) {
        Answer::Continue
    } else {
        Answer::Fail(Errno::SRCH)
    }
}

/// Lets a change of scheduling or limits through only to the command's own threads. Thread 0 is the caller.
fn adjust(thread: i32) -> Answer {
    if thread == 0 {
        return Answer::Continue;
    }
    let status = fs::read_to_string(format!("/proc/{thread}/status")).unwrap_or_default();
    match status
        .lines()
        .find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok())
    {
        Some(process) => signal(process),
        None => Answer::Fail(Errno::SRCH),
    }
}

/// Decides on a new priority for a thread (`scope` 0), a process group (1), or all processes of a user.
fn prioritise(scope: i32, target: i32) -> Answer {
    match scope {
        0 => adjust(target),
        1 if target == 0 || target > 1 => signal(-target),
        _ => Answer::Fail(Errno::SRCH),
    }
}

/// The process that the descriptor in the call's first argument stands for.
fn process_behind(caller: &Caller) -> io::Result<i32> {
    let info = fs::read_to_string(
        caller
            .proc_folder()
            .join(format!("fdinfo/{}", caller.int_argument(0))),
    )?;
    let pid = info
        .lines()
        .find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok());
    Ok(pid.ok_or(Errno::BADF)?)
}
