//! Writing the outputs that the user asked for, whole or not at all.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A device or pipe, such as /dev/stdout, cannot be replaced and is written as it is.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn draft(path: &Path) -> Result<(NamedTempFile, PathBuf)> {
    ensure!(!path.is_dir(), "it is a folder");
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    std::fs::create_dir_all(folder)?;
    Ok((
        tempfile::Builder::new()
            .prefix(".firedrill-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?,
        target,
    ))
}

/// Fails now, and not after a long run, if `path` could not be written.
pub fn check_writable(path: &Path) -> Result<()> {
    if is_stream(path) { Ok(()) } else { draft(path).map(drop) }
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        if is_stream(path) {
            return Ok(std::fs::write(path, content)?);
        }
        let (mut file, target) = draft(path)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
