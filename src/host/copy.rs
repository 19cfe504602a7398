//! Copies files into a worktree, so that nothing in the copy leads back to the user's checkout.
//!
//! Links and installers' files that name the checkout are *repointed*: rewritten to name the
//! worktree.
//!
//! A worktree is a throwaway copy of the project. It is made from the snapshot, which is a frozen
//! copy of the checkout.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use rayon::prelude::*;
use regex::bytes::{Captures, Regex};
use walkdir::WalkDir;

use super::redirect::mention_of;
use super::{interrupt, scratch};

/// Files in which installers and build tools write down where the project is.
const PATH_HOLDERS: [&str; 8] = [
    ".pth",
    ".egg-link",
    "_finder.py",
    "CMakeCache.txt",
    "Makefile",
    ".cmake",
    ".make",
    ".ninja",
];

/// A larger file is not searched for the path of the checkout.
const MAX_REPOINTED_BYTES: u64 = 8 << 20;

/// Copies a file's content and permissions. A file system that can share blocks does so.
pub fn file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    Ok(())
}

pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

/// Copies from the checkout or its snapshot into one worktree.
pub struct Copier<'a> {
    /// The top of the user's checkout.
    origin: &'a Path,
    worktree: &'a Path,
    /// Finds the path of the checkout in a text.
    origin_in_text: Regex,
    /// The links and files that named the checkout and now name the worktree, relative to the top.
    pub repointed: Vec<PathBuf>,
}

impl<'a> Copier<'a> {
    pub fn new(origin: &'a Path, worktree: &'a Path) -> Result<Self> {
        let origin_in_text = Regex::new(&mention_of(origin))?;
        Ok(Self {
            origin,
            worktree,
            origin_in_text,
            repointed: Vec::new(),
        })
    }

    /// Copies the snapshot. All files get one new time, so that no build in a copied folder
    /// looks newer than its source.
    pub fn snapshot(&mut self, snapshot: &Path) -> Result<()> {
        let now = SystemTime::now();
        self.copy_tree(snapshot, Path::new(""), |from, to| {
            file(from, to)?;
            set_modified(to, now)?;
            Ok(false)
        })
    }

    /// Copies an ignored file or folder of the checkout, with its times. If `path` itself is a
    /// link, what it leads to is copied.
    pub fn ignored(&mut self, path: &Path) -> Result<()> {
        let Ok(source) = self.origin.join(path).canonicalize() else {
            return Ok(());
        };
        let to = self.worktree.join(path);
        if to.is_symlink() {
            fs::remove_file(&to)?;
        }
        let leaves_worktree = to
            .ancestors()
            .find_map(|folder| folder.canonicalize().ok())
            .is_none_or(|real| !real.starts_with(self.worktree));
        anyhow::ensure!(
            !leaves_worktree,
            "cannot copy {}: a link on the way to it leaves the worktree",
            path.display()
        );
        fs::create_dir_all(to.parent().unwrap_or(self.worktree))?;
        let origin_in_text = self.origin_in_text.clone();
        let worktree = self.worktree;
        self.copy_tree(&source, path, |from, to| {
            file(from, to)?;
            let is_repointed = repoint_text(to, &origin_in_text, worktree)?;
            set_modified(to, from.metadata()?.modified()?)?;
            Ok(is_repointed)
        })
    }

    /// Copies the folder `source` to `place`, a path from the top of the worktree. Links into the
    /// checkout are repointed, and the content of files is left as it is.
    pub fn folder(&mut self, source: &Path, place: &Path) -> Result<()> {
        self.copy_tree(&source.canonicalize()?, place, |from, to| {
            file(from, to)?;
            Ok(false)
        })
    }

    /// Copies all that is in `source` to `place`, a path from the top of the worktree. Folders and
    /// links go first. Files are then given to `copy_file` in parallel, which returns whether it
    /// repointed one.
    fn copy_tree(
        &mut self,
        source: &Path,
        place: &Path,
        copy_file: impl Fn(&Path, &Path) -> io::Result<bool> + Sync,
    ) -> Result<()> {
        let mut files = Vec::new();
        for entry in WalkDir::new(source) {
            interrupt::check()?;
            let entry = entry?;
            let path: PathBuf = place
                .join(entry.path().strip_prefix(source)?)
                .components()
                .collect();
            let to = self.worktree.join(&path);
            let kind = entry.file_type();
            if kind.is_dir() {
                make_real_folder(&to).with_context(|| cannot_copy(&path))?;
            } else if to.symlink_metadata().is_ok() {
                // The snapshot has brought it already.
                continue;
            } else if kind.is_symlink() {
                let target = fs::read_link(entry.path()).with_context(|| cannot_copy(&path))?;
                std::os::unix::fs::symlink(self.repoint_link(&path, target), &to)
                    .with_context(|| cannot_copy(&path))?;
            } else if kind.is_file() {
                files.push((entry.into_path(), path));
            }
        }

        let worktree = self.worktree;
        let outcomes = files.into_par_iter().map(|(from, path)| {
            interrupt::check()?;
            let is_repointed =
                copy_file(&from, &worktree.join(&path)).with_context(|| cannot_copy(&path))?;
            Ok((path, is_repointed))
        });
        for (path, is_repointed) in outcomes.collect::<Result<Vec<_>>>()? {
            if is_repointed {
                self.repointed.push(path);
            }
        }
        Ok(())
    }

    /// Returns the target for a link's copy, so that it means in the worktree what `target` means
    /// in the checkout. `link` is a path from the top.
    fn repoint_link(&mut self, link: &Path, target: PathBuf) -> PathBuf {
        let folder = link.parent().unwrap_or(link);
        if stays_inside(&folder.join(&target)) {
            return target;
        }
        let absolute = self.origin.join(folder).join(target);
        let real = absolute.canonicalize().unwrap_or_else(|_| absolute.clone());
        match real.strip_prefix(self.origin) {
            Ok(inner) if !inner.starts_with("..") => {
                self.repointed.push(link.to_owned());
                self.worktree.join(inner)
            }
            _ => absolute,
        }
    }
}

fn cannot_copy(path: &Path) -> String {
    format!("cannot copy {} into a worktree", path.display())
}

/// Makes a folder, in place of a link if there is one, so that nothing is written through that
/// link.
fn make_real_folder(path: &Path) -> io::Result<()> {
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    fs::create_dir_all(path)
}

/// Whether a path is relative, and never climbs above its start with `..`.
fn stays_inside(path: &Path) -> bool {
    let mut depth = 0;
    for part in path.components() {
        match part {
            Component::Normal(_) => depth += 1,
            Component::CurDir => {}
            Component::ParentDir if depth > 0 => depth -= 1,
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return false,
        }
    }
    true
}

/// Replaces the checkout's path with the worktree's in a launcher or an installer's file. Returns
/// whether it changed the file.
fn repoint_text(path: &Path, origin_in_text: &Regex, worktree: &Path) -> io::Result<bool> {
    let name = path.to_string_lossy();
    let in_bin = path
        .parent()
        .is_some_and(|folder| folder.ends_with("bin") || folder.ends_with(".bin"));
    let metadata = path.metadata()?;
    if !(in_bin || PATH_HOLDERS.iter().any(|ending| name.ends_with(ending)))
        || metadata.len() > MAX_REPOINTED_BYTES
    {
        return Ok(false);
    }
    let content = fs::read(path)?;
    // A NUL byte marks a binary file, which an edit would corrupt.
    if content.contains(&0) || !origin_in_text.is_match(&content) {
        return Ok(false);
    }
    let worktree = worktree.as_os_str().as_bytes();
    let moved = origin_in_text.replace_all(&content, |found: &Captures| {
        [&found[1], worktree, &found[2]].concat()
    });
    scratch::remove(path)?;
    fs::write(path, moved)?;
    fs::set_permissions(path, metadata.permissions())?;
    Ok(true)
}
