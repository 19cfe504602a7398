//! Reading the arguments of a waiting system call, and finding the file that they name.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::kernel::Notification;
use super::syscall::{Argument, Target};
use crate::host::sandbox::mirror;
use crate::host::sandbox::request::Mirror;

/// The kernel's limits on a path.
const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;

/// The thread that made a call.
pub struct Caller<'a>(pub &'a Notification);

impl Caller<'_> {
    pub fn argument(&self, position: Argument) -> u64 {
        self.0.arguments[usize::from(position)]
    }

    /// An argument that C passes as an `int`.
    pub fn int_argument(&self, position: Argument) -> i32 {
        self.argument(position) as i32
    }

    /// Its folder under `/proc`.
    pub fn proc_folder(&self) -> PathBuf {
        format!("/proc/{}", self.0.thread).into()
    }

    pub fn descriptor_link(&self, descriptor: i32) -> PathBuf {
        self.proc_folder().join(format!("fd/{descriptor}"))
    }

    /// Reads its memory. The result is shorter than `length` where that memory ends.
    pub fn read(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let count = File::open(self.proc_folder().join("mem"))?.read_at(&mut bytes, address)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    /// Reads the 64-bit field at an address.
    pub fn read_word(&self, address: u64) -> io::Result<u64> {
        let bytes = self.read(address, size_of::<u64>())?;
        Ok(u64::from_ne_bytes(
            bytes.try_into().map_err(|_| Errno::FAULT)?,
        ))
    }

    /// Reads the path that an argument points to. A null pointer gives an empty path, and both
    /// mean the call's descriptor.
    fn read_path(&self, position: Argument) -> io::Result<PathBuf> {
        if self.argument(position) == 0 {
            return Ok(PathBuf::new());
        }
        let mut bytes = self.read(self.argument(position), MAX_PATH_BYTES)?;
        bytes.truncate(memchr::memchr(0, &bytes).ok_or(Errno::NAMETOOLONG)?);
        Ok(OsString::from_vec(bytes).into())
    }

    /// The absolute path that the call names. Its links are not resolved yet.
    pub fn path_of(&self, target: Target) -> io::Result<PathBuf> {
        match target {
            Target::Path(position) => self.absolute(libc::AT_FDCWD, &self.read_path(position)?),
            Target::At(position) => {
                self.absolute(self.int_argument(position), &self.read_path(position + 1)?)
            }
            Target::Descriptor(position) => {
                self.absolute(self.int_argument(position), Path::new(""))
            }
        }
    }

    /// `path` as seen from the folder that `descriptor` stands for.
    pub fn absolute(&self, descriptor: i32, path: &Path) -> io::Result<PathBuf> {
        if path.is_absolute() {
            return Ok(path.to_owned());
        }
        let link = if descriptor == libc::AT_FDCWD {
            self.proc_folder().join("cwd")
        } else {
            self.descriptor_link(descriptor)
        };
        let start = fs::read_link(&link)?;
        let start = if is_named_file(&start) { start } else { link };
        Ok(if path.as_os_str().is_empty() {
            start
        } else {
            start.join(path)
        })
    }

    /// Resolves links as the kernel would for this caller. This can change the disk: a mirror is a
    /// stand-in for a cache that starts as links into the real one, and each such link on the way
    /// is replaced by a copy, or by a folder of links. So pass `mirrors` only for a write.
    pub fn resolve(
        &self,
        path: &Path,
        follows_last_link: bool,
        mirrors: &[Mirror],
    ) -> io::Result<PathBuf> {
        let follows_last_link = follows_last_link || path.as_os_str().as_bytes().ends_with(b"/");
        let mut waiting = parts_in_reverse(path);
        let mut resolved = PathBuf::from("/");
        let mut links = 0;
        while let Some(part) = waiting.pop() {
            if part == ".." {
                resolved.pop();
                continue;
            }
            resolved.push(part);
            if resolved == Path::new("/proc/self") || resolved == Path::new("/proc/thread-self") {
                resolved = self.proc_folder();
                continue;
            }
            if waiting.is_empty() && !follows_last_link {
                break;
            }
            let Ok(target) = fs::read_link(&resolved) else {
                continue;
            };
            if resolved.starts_with("/proc") && !is_named_file(&target) {
                continue;
            }
            if mirrors
                .iter()
                .any(|mirror| mirror.has_link(&resolved, &target))
                && mirror::replace_link(&resolved).is_ok()
            {
                continue;
            }
            links += 1;
            if links > MAX_LINKS {
                return Err(Errno::LOOP.into());
            }
            resolved.pop();
            waiting.extend(parts_in_reverse(&target));
        }
        Ok(resolved)
    }
}

/// Returns the path's parts, last first and without `.`. The first that is popped from an absolute
/// path is `/`, and pushing that onto a path starts it again at the root.
fn parts_in_reverse(path: &Path) -> Vec<OsString> {
    path.iter()
        .rev()
        .filter(|part| *part != ".")
        .map(OsStr::to_owned)
        .collect()
}

/// Whether the target of a descriptor's link is a path. A pipe, a socket and a deleted file have none.
fn is_named_file(target: &Path) -> bool {
    target.is_absolute() && !target.as_os_str().as_bytes().ends_with(b" (deleted)")
}
