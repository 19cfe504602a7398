//! Copying into a worktree so that nothing in the copy leads back to the checkout.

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

/// Copies a file's content and permissions. A file system that can share blocks does so.
pub fn file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to).map(drop)
}

pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

/// Copies from the checkout or its snapshot into one worktree.
pub struct Copier<'a> {
    origin: &'a Path,
    worktree: &'a Path,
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
        self.tree(snapshot, Path::new(""), |from, to| {
            file(from, to)
                .and_then(|()| set_modified(to, now))
                .map(|()| false)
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
        let outside = to
            .ancestors()
            .find_map(|folder| folder.canonicalize().ok())
            .is_none_or(|real| !real.starts_with(self.worktree));
        anyhow::ensure!(
            !outside,
            "cannot copy {}: a link on the way to it leaves the worktree",
            path.display()
        );
        fs::create_dir_all(to.parent().unwrap_or(self.worktree))?;
        let (origin_in_text, worktree) = (self.origin_in_text.clone(), self.worktree);
        self.tree(&source, path, |from, to| {
            file(from, to)?;
            let is_repointed = repoint_text(to, &origin_in_text, worktree)?;
            set_modified(to, from.metadata()?.modified()?).map(|()| is_repointed)
        })
    }

    /// Copies a folder as it is, but for links into the checkout.
    pub fn folder(&mut self, source: &Path, place: &Path) -> Result<()> {
        self.tree(&source.canonicalize()?, place, |from, to| {
            file(from, to).map(|()| false)
        })
    }

    /// `copy_file` says whether it has repointed the file.
    fn tree(
        &mut self,
        source: &Path,
        place: &Path,
        copy_file: impl Fn(&Path, &Path) -> io::Result<bool> + Sync,
    ) -> Result<()> {
        let (mut files, worktree) = (Vec::new(), self.worktree);
        let failure = |path: &Path| format!("cannot copy {} into a worktree", path.display());
        for entry in WalkDir::new(source) {
            interrupt::check()?;
            let entry = entry?;
            let path: PathBuf = place
                .join(entry.path().strip_prefix(source)?)
                .components()
                .collect();
            let to = self.worktree.join(&path);
            let kind = entry.file_type();
            let copied = if kind.is_dir() {
                if to.is_symlink() {
                    fs::remove_file(&to)
                } else {
                    Ok(())
                }
                .and_then(|()| fs::create_dir_all(&to))
            } else if to.symlink_metadata().is_ok() {
                // The snapshot brought it.
                Ok(())
            } else if kind.is_symlink() {
                fs::read_link(entry.path()).and_then(|target| {
                    std::os::unix::fs::symlink(self.repoint_link(&path, target), &to)
                })
            } else if kind.is_file() {
                files.push((entry.into_path(), path.clone()));
                Ok(())
            } else {
                Ok(())
            };
            copied.with_context(|| failure(&path))?;
        }
        let repointed = files.into_par_iter().map(|(from, path)| {
            interrupt::check()?;
            Ok(copy_file(&from, &worktree.join(&path))
                .with_context(|| failure(&path))?
                .then_some(path))
        });
        self.repointed
            .extend(repointed.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        Ok(())
    }

    /// A target that means in the worktree what `target` means in the checkout.
    fn repoint_link(&mut self, link: &Path, target: PathBuf) -> PathBuf {
        let folder = link.parent().unwrap_or(link);
        let stays_inside = folder
            .join(&target)
            .components()
            .try_fold(0_usize, |depth, part| match part {
                Component::Normal(_) => Some(depth + 1),
                Component::CurDir => Some(depth),
                Component::ParentDir => depth.checked_sub(1),
                Component::RootDir | Component::Prefix(_) => None,
            });
        if stays_inside.is_some() {
            return target;
        }
        let absolute = self.origin.join(folder).join(target);
        match absolute
            .canonicalize()
            .as_ref()
            .unwrap_or(&absolute)
            .strip_prefix(self.origin)
        {
            Ok(inner) if !inner.starts_with("..") => {
                self.repointed.push(link.to_owned());
                self.worktree.join(inner)
            }
            _ => absolute,
        }
    }
}

/// Returns whether the file named the checkout.
fn repoint_text(path: &Path, origin_in_text: &Regex, worktree: &Path) -> io::Result<bool> {
    let name = path.to_string_lossy();
    let in_bin = path
        .parent()
        .is_some_and(|folder| folder.ends_with("bin") || folder.ends_with(".bin"));
    let metadata = path.metadata()?;
    if !(in_bin || PATH_HOLDERS.iter().any(|ending| name.ends_with(ending)))
        || metadata.len() > 8 << 20
    {
        return Ok(false);
    }
    let content = fs::read(path)?;
    if content.contains(&0) || !origin_in_text.is_match(&content) {
        return Ok(false);
    }
    let worktree = worktree.as_os_str().as_bytes();
    let moved = origin_in_text.replace_all(&content, |found: &Captures| {
        [&found[1], worktree, &found[2]].concat()
    });
    scratch::remove(path)?;
    fs::write(path, moved)?;
    fs::set_permissions(path, metadata.permissions()).map(|()| true)
}
