//! Asking the kernel what changed in some folders, so that a large tree need not be walked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
pub use linux::Watch;

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashMap;
    use std::ffi::OsStr;
    use std::fs;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
    use rustix::io::Errno;

    use super::{HashSet, Path, PathBuf};

    const PROBE: &str = ".firedrill-probe";
    const CHANGES: WatchFlags = WatchFlags::ATTRIB
        .union(WatchFlags::MODIFY)
        .union(WatchFlags::CLOSE_WRITE)
        .union(WatchFlags::CREATE)
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MOVE)
        .union(WatchFlags::MOVE_SELF);
    /// After one of these, a folder is no longer where we think, or events are missing.
    const LOST_TRACK: ReadFlags = ReadFlags::QUEUE_OVERFLOW
        .union(ReadFlags::IGNORED)
        .union(ReadFlags::MOVE_SELF);

    /// An inotify watch on a worktree's folders.
    pub struct Watch {
        events: OwnedFd,
        /// The folder of each watch id, from the top.
        folders: HashMap<i32, PathBuf>,
    }

    impl Watch {
        /// Watches `top` and the `folders` below it. `None` unless a trial change is reported.
        pub fn new<'a>(top: &Path, folders: impl Iterator<Item = &'a Path>) -> Option<Self> {
            let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            let mut watched = HashMap::new();
            for folder in folders.chain([Path::new("")]) {
                let id = inotify::add_watch(&events, top.join(folder), CHANGES).ok()?;
                watched.insert(id, folder.to_owned());
            }
            let watch = Self {
                events,
                folders: watched,
            };

            let probe = top.join(PROBE);
            fs::File::create_new(&probe).ok()?;
            fs::remove_file(&probe).ok()?;
            if !watch.touched()?.contains(Path::new(PROBE)) {
                return None;
            }
            Some(watch)
        }

        /// The paths that may have changed since the last call. `None` if that is not known.
        pub fn touched(&self) -> Option<HashSet<PathBuf>> {
            let mut buffer = [MaybeUninit::uninit(); 8192];
            let mut reader = Reader::new(&self.events, &mut buffer);
            let mut paths = HashSet::new();
            loop {
                match reader.next() {
                    Ok(event) if !event.events().intersects(LOST_TRACK) => {
                        let folder = self.folders.get(&event.wd())?;
                        if let Some(name) = event.file_name() {
                            paths.insert(folder.join(OsStr::from_bytes(name.to_bytes())));
                        }
                    }
                    Err(Errno::AGAIN) => return Some(paths),
                    _ => return None,
                }
            }
        }
    }
}

/// Other systems have no watch, so there a reset always walks the tree.
#[cfg(not(target_os = "linux"))]
pub enum Watch {}

#[cfg(not(target_os = "linux"))]
impl Watch {
    pub fn new<'a>(_: &Path, _: impl Iterator<Item = &'a Path>) -> Option<Self> {
        None
    }

    pub fn touched(&self) -> Option<HashSet<PathBuf>> {
        match *self {}
    }
}
