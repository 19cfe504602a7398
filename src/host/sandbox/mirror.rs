//! Stand-ins for the user's caches, where the system has no overlays.
//!
//! A mirror starts as a folder of links into the real cache. Before a write, each link on the way to the file is replaced: a link
//! to a folder by a folder of links, and a link to a file by a copy. So the command finds a warm cache that it can
//! write to, and only what it touches is copied.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use super::request::Mirror;

/// Without a supervisor, the process of ours that sees each write coming, nothing is copied on
/// demand. A mirror is then copied this deep at the start, which is where tools keep their lock
/// files and make new entries.
const EAGER_DEPTH: usize = 3;
/// Lock and marker files are smaller than this.
const EAGER_MAX_BYTES: u64 = 128;

/// The files at the top of a cache, such as its index, are copied at the start up to this size.
const TOP_FILE_MAX_BYTES: u64 = 1 << 20;

/// Makes the mirror, unless it is there already.
pub fn create(mirror: &Mirror, has_supervisor: bool) -> io::Result<()> {
    if mirror.path.symlink_metadata().is_ok() {
        return Ok(());
    }
    if !mirror.source.is_dir() {
        return fs::create_dir_all(&mirror.path);
    }
    fs::create_dir_all(mirror.path.parent().unwrap_or(&mirror.path))?;
    symlink(&mirror.source, &mirror.path)?;
    if !has_supervisor {
        return copy_eagerly(&mirror.path, EAGER_DEPTH);
    }
    // A program that resolves links itself, as pre-commit and SQLite do, would otherwise end up in the real cache.
    replace_link(&mirror.path)?;
    for entry in fs::read_dir(&mirror.source)? {
        let entry = entry?;
        if entry
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() <= TOP_FILE_MAX_BYTES)
        {
            let _ = replace_link(&mirror.path.join(entry.file_name()));
        }
    }
    Ok(())
}

/// Replaces the links to folders and to small files, down to `depth` levels. `link` is the first.
fn copy_eagerly(link: &Path, depth: usize) -> io::Result<()> {
    let Ok(metadata) = link.metadata() else {
        return Ok(());
    };
    if metadata.is_file() && metadata.len() <= EAGER_MAX_BYTES {
        replace_link(link)?;
    } else if metadata.is_dir() && depth > 1 {
        replace_link(link)?;
        for entry in fs::read_dir(link)? {
            copy_eagerly(&entry?.path(), depth - 1)?;
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
impl Mirror {
    /// Replaces `path` if it is a link to a folder of the real cache. A program that copies a tree from its cache
    /// would otherwise take that folder for a file.
    pub fn before_inspecting(&self, path: &Path) {
        if fs::read_link(path).is_ok_and(|target| self.has_link(path, &target) && target.is_dir()) {
            let _ = replace_link(path);
        }
    }

    /// Does the same for each entry of a folder, because a listing also tells folders from links.
    pub fn before_listing(&self, folder: &Path) {
        let entries: Vec<_> = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        for entry in entries {
            self.before_inspecting(&entry.path());
        }
    }

    /// Whether `link`, which leads to `target`, is one of this mirror's links into the real cache.
    pub fn has_link(&self, link: &Path, target: &Path) -> bool {
        link.strip_prefix(&self.path)
            .is_ok_and(|inner| self.source.join(inner) == target)
    }
}

/// Replaces a link to a folder by a folder of links, and a link to a file by a copy.
pub fn replace_link(link: &Path) -> io::Result<()> {
    let source = fs::read_link(link)?;
    let workshop = tempfile::tempdir_in(link.parent().unwrap_or(link))?;
    let replacement = workshop.path().join("replacement");
    if source.is_dir() {
        fs::create_dir(&replacement)?;
        for entry in fs::read_dir(&source)? {
            let entry = entry?;
            symlink(entry.path(), replacement.join(entry.file_name()))?;
        }
    } else {
        fs::copy(&source, &replacement)?;
    }
    // In one step, because another process may be reading through the link.
    let cwd = rustix::fs::CWD;
    Ok(rustix::fs::renameat_with(
        cwd,
        &replacement,
        cwd,
        link,
        rustix::fs::RenameFlags::EXCHANGE,
    )?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_supervisor_lock_files_are_copies_and_the_rest_are_links() {
        let folder = tempfile::tempdir().unwrap();
        let mirror = Mirror {
            path: folder.path().join("mirrors/uv"),
            source: folder.path().join("uv"),
        };
        fs::create_dir_all(mirror.source.join("wheels")).unwrap();
        fs::write(mirror.source.join("wheels/.lock"), "").unwrap();
        fs::write(mirror.source.join("wheels/large"), [0; 4096]).unwrap();

        create(&mirror, false).unwrap();
        fs::write(mirror.path.join("wheels/.lock"), "taken").unwrap();

        assert_eq!(fs::read(mirror.source.join("wheels/.lock")).unwrap(), b"");
        assert_eq!(
            fs::read_link(mirror.path.join("wheels/large")).unwrap(),
            mirror.source.join("wheels/large")
        );
    }
}
