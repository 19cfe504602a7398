//! The folder that holds a run's snapshot and worktrees, and the sweep for those of killed runs.
//!
//! A live run holds a lock in its folder. The kernel releases it however the run ends, so a
//! folder whose lock is free belongs to nobody.

use std::fs::{self, File, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{descendants, interrupt};

const PREFIX: &str = "firedrill-run-";
const LOCK: &str = "lock";
/// Marks a folder that the user asked to keep.
const KEPT: &str = "kept";

/// A locked temporary folder, which is removed when this is dropped.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    name: String,
    _lock: File,
}

impl Scratch {
    /// Makes a new folder that is not inside `checkout`.
    pub fn new(checkout: Option<&Path>) -> Result<Self> {
        interrupt::catch_signals();
        let parent = parent(checkout);
        Self::create_in(&parent).with_context(|| {
            format!(
                "cannot create a scratch folder in {}; set TMPDIR",
                parent.display()
            )
        })
    }

    fn create_in(parent: &Path) -> std::io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        // The lock gets its name only once it is held, or a sweep could take it first.
        let unnamed = folder.path().join("lock.new");
        let lock = File::create(&unnamed)?;
        lock.lock()?;
        fs::rename(unnamed, folder.path().join(LOCK))?;
        let path = folder.keep();
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self {
            path,
            name,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the folder's name, by which a sweep also finds the processes that the run left.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Leaves the folder in place, for this run and for every sweep.
    pub fn keep(&self) -> Result<()> {
        Ok(fs::write(self.path.join(KEPT), "")?)
    }

    pub fn is_kept(&self) -> bool {
        self.path.join(KEPT).exists()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.is_kept() {
            let _ = remove_large(&self.path);
        }
    }
}

/// Whether the path lies in the scratch folder of some run.
pub fn is_scratch(path: &Path) -> bool {
    path.iter()
        .any(|part| part.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

/// Returns the first temporary folder that is not inside the checkout.
fn parent(checkout: Option<&Path>) -> PathBuf {
    let chosen = std::env::temp_dir();
    let mut places = [&chosen, Path::new("/tmp"), Path::new("/var/tmp")]
        .into_iter()
        .filter_map(|place| place.canonicalize().ok());
    places
        .find(|place| !checkout.is_some_and(|checkout| place.starts_with(checkout)))
        .unwrap_or_else(|| chosen.clone())
}

/// Says which disk is meant, if `error` comes from a full one. A run writes only to its scratch folder.
pub fn explain_full_disk(error: anyhow::Error) -> anyhow::Error {
    if is_full_disk(&error) {
        error.context("there is no room for scratch files; free some, or set TMPDIR")
    } else {
        error
    }
}

pub fn is_full_disk(error: &anyhow::Error) -> bool {
    let kind = error
        .root_cause()
        .downcast_ref::<std::io::Error>()
        .map(std::io::Error::kind);
    matches!(
        kind,
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
    )
}

/// Removes the folders, and ends the processes, of this user's runs that were killed.
pub fn sweep(checkout: &Path) {
    for entry in fs::read_dir(parent(Some(checkout)))
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(PREFIX) && is_abandoned(&entry.path()) {
            descendants::end_leftovers(&name);
            let _ = remove(&entry.path());
        }
    }
}

/// Whether a scratch folder is this user's, was not kept on purpose, and belongs to no live run.
fn is_abandoned(folder: &Path) -> bool {
    let Ok(metadata) = folder.symlink_metadata() else {
        return false;
    };
    if !metadata.is_dir()
        || metadata.uid() != rustix::process::geteuid().as_raw()
        || folder.join(KEPT).exists()
    {
        return false;
    }
    match File::open(folder.join(LOCK)) {
        Ok(lock) => lock.try_lock().is_ok(),
        // Its run is just starting, or was killed while it removed the folder.
        Err(_) => metadata.modified().is_ok_and(|time| {
            time.elapsed()
                .is_ok_and(|age| age > Duration::from_secs(3600))
        }),
    }
}

/// Like [`remove`], but deletes the files on every core.
pub fn remove_large(folder: &Path) -> std::io::Result<()> {
    let entries = walkdir::WalkDir::new(folder)
        .follow_root_links(false)
        .into_iter()
        .flatten();
    let files: Vec<_> = entries
        .filter(|entry| !entry.file_type().is_dir())
        .collect();
    files.par_iter().for_each(|file| {
        // What fails here is tried again below, where an error is reported.
        let _ = fs::remove_file(file.path());
    });
    remove(folder)
}

/// Removes a file, link or folder if it is there, also one that a tool made read-only.
pub fn remove(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
            for entry in fs::read_dir(path)? {
                remove(&entry?.path())?;
            }
            fs::remove_dir(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_folder_is_not_abandoned_and_a_panic_removes_it() {
        let scratch = Scratch::new(None).unwrap();
        let path = scratch.path().to_owned();
        assert!(!is_abandoned(&path));
        let outcome = std::panic::catch_unwind(move || {
            let _held = scratch;
            panic!("on purpose");
        });
        assert!(outcome.is_err() && !path.exists());
    }
}
