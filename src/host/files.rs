//! Writing the outputs that the user asked for, whole or not at all.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::FileType;
use tempfile::NamedTempFile;
use walkdir::WalkDir;

/// A device or pipe, such as /dev/stdout, cannot be replaced and is written as it is.
fn is_stream(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// A file with `content` beside where `path` leads, which goes away unless it is persisted there.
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

fn writing(path: &Path, outcome: io::Result<()>) -> Result<()> {
    outcome.with_context(|| format!("cannot write {}", path.display()))
}

/// Fails now, and not after a long run, if `path` could not be written.
pub fn check_writable(path: &Path) -> Result<()> {
    writing(
        path,
        if is_stream(path) {
            Ok(())
        } else {
            draft(path, b"\n").map(drop)
        },
    )
}

pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let replace =
        |(draft, target): (NamedTempFile, PathBuf)| Ok(draft.persist(target).map(drop)?);
    writing(
        path,
        if is_stream(path) {
            std::fs::write(path, content)
        } else {
            draft(path, content).and_then(replace)
        },
    )
}

/// Like [`write`], but a file that exists is an error.
pub fn create(path: &Path, content: &[u8]) -> Result<()> {
    writing(
        path,
        draft(path, content)
            .and_then(|(draft, target)| Ok(draft.persist_noclobber(target).map(drop)?)),
    )
}

/// Whether stdout goes to `path`, as it does in `firedrill --json >report.json`.
pub fn is_stdout(path: &Path) -> bool {
    let identity = |stat: rustix::fs::Stat| (stat.st_dev, stat.st_ino);
    let file = rustix::fs::fstat(io::stdout())
        .ok()
        .filter(|out| FileType::from_raw_mode(out.st_mode).is_file());
    file.is_some_and(|file| rustix::fs::stat(path).map(identity) == Ok(identity(file)))
}

/// Outside a repository nothing says what is ignored, so these stand in.
pub const DEPENDENCY_FOLDERS: [&str; 6] = [
    "node_modules",
    "target",
    ".venv",
    "venv",
    "__pycache__",
    ".gradle",
];

/// The files below `folder`, and the dependency folders that were left out, both relative to it.
pub(super) fn walk(folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut files, mut left_out) = (Vec::new(), Vec::new());
    let mut entries = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        let path = entry
            .path()
            .strip_prefix(folder)
            .unwrap_or(entry.path())
            .to_owned();
        if !entry.file_type().is_dir() {
            files.push(path);
        } else if entry.file_name() == ".git" {
            entries.skip_current_dir();
        } else if DEPENDENCY_FOLDERS
            .iter()
            .any(|name| entry.file_name() == *name)
        {
            left_out.push(path);
            entries.skip_current_dir();
        }
    }
    (files, left_out)
}

/// The file that a shell with this PATH would run.
pub fn find_program(program: &str, path: impl AsRef<std::ffi::OsStr>) -> Option<PathBuf> {
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| file.is_absolute() && file.is_file())
}
