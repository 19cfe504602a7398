//! Writes the outputs that the user asked for, whole or not at all, and finds files without the
//! help of git.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::FileType;
use tempfile::NamedTempFile;
use walkdir::WalkDir;

/// Whether the path is a device or pipe, such as /dev/stdout, which cannot be replaced by
/// renaming.
fn is_stream(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Writes `content` to a temporary file beside the real place of `path`. Returns that file, which
/// goes away unless it is persisted, and the place.
fn draft(path: &Path, content: &[u8]) -> io::Result<(NamedTempFile, PathBuf)> {
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new()
        .prefix(".firedrill-")
        .make_in(folder, |path| File::create_new(path))?;
    draft.as_file_mut().write_all(content)?;
    draft.as_file().sync_all()?;
    Ok((draft, target))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Fails now, and not after a long run, if `path` could not be written. It creates any missing
/// folders above `path`.
pub fn check_writable(path: &Path) -> Result<()> {
    if !is_stream(path) {
        draft(path, b"\n").with_context(|| cannot_write(path))?;
    }
    Ok(())
}

/// Creates or replaces a file in one step, so that no reader sees half of it.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    if is_stream(path) {
        return std::fs::write(path, content).with_context(|| cannot_write(path));
    }
    let (draft, target) = draft(path, content).with_context(|| cannot_write(path))?;
    draft
        .persist(target)
        .map_err(io::Error::from)
        .with_context(|| cannot_write(path))?;
    Ok(())
}

/// Creates a file in one step as [`write`] does, but a file that exists is an error.
pub fn create(path: &Path, content: &[u8]) -> Result<()> {
    let (draft, target) = draft(path, content).with_context(|| cannot_write(path))?;
    draft
        .persist_noclobber(target)
        .map_err(io::Error::from)
        .with_context(|| cannot_write(path))?;
    Ok(())
}

/// Whether stdout goes to `path`, as it does in `firedrill --json >report.json`.
pub fn is_stdout(path: &Path) -> bool {
    let Ok(stdout) = rustix::fs::fstat(io::stdout()) else {
        return false;
    };
    FileType::from_raw_mode(stdout.st_mode).is_file()
        && rustix::fs::stat(path)
            .is_ok_and(|file| file.st_dev == stdout.st_dev && file.st_ino == stdout.st_ino)
}

/// The usual folders of dependencies and build output. Outside a repository they count as ignored.
pub const DEPENDENCY_FOLDERS: [&str; 6] = [
    "node_modules",
    "target",
    ".venv",
    "venv",
    "__pycache__",
    ".gradle",
];

/// What a folder holds, with paths relative to it.
#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<PathBuf>,
    /// The [`DEPENDENCY_FOLDERS`] that were found, and not looked into.
    pub dependency_folders: Vec<PathBuf>,
}

/// Lists a folder at any depth, where there is no git to ask.
pub(super) fn walk(folder: &Path) -> Listing {
    let mut listing = Listing::default();
    let mut entries = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        let path = entry
            .path()
            .strip_prefix(folder)
            .unwrap_or(entry.path())
            .to_owned();
        if !entry.file_type().is_dir() {
            listing.files.push(path);
        } else if entry.file_name() == ".git" {
            entries.skip_current_dir();
        } else if DEPENDENCY_FOLDERS
            .iter()
            .any(|name| entry.file_name() == *name)
        {
            listing.dependency_folders.push(path);
            entries.skip_current_dir();
        }
    }
    listing
}

/// Returns the first file named `program` in the absolute folders of this PATH. It does not check
/// that the file is executable.
pub fn find_program(program: &str, path: impl AsRef<std::ffi::OsStr>) -> Option<PathBuf> {
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| file.is_absolute() && file.is_file())
}
