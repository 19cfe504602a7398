//! Copying into a worktree so that nothing in the copy leads back to the checkout.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use regex::bytes::{Captures, Regex};
use walkdir::WalkDir;

use super::redirect::mention_of;
use super::{interrupt, scratch};

/// Files in which installers and build tools write down where the project is.
const PATH_HOLDERS: [&str; 8] =
    [".pth", ".egg-link", "_finder.py", "CMakeCache.txt", "Makefile", ".cmake", ".make", ".ninja"];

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
        Ok(Self { origin, worktree, origin_in_text, repointed: Vec::new() })
    }

    /// Copies the snapshot. All files get one new time, so that no build in a copied folder
    /// looks newer than its source.
    pub fn snapshot(&mut self, snapshot: &Path) -> Result<()> {
        let now = SystemTime::now();
        self.tree(snapshot, Path::new(""), |_, from, to| file(from, to).and_then(|()| set_modified(to, now)))
    }

    /// Copies an ignored file or folder of the checkout, with its times. If `path` itself is a
    /// link, what it leads to is copied.
    pub fn ignored(&mut self, path: &Path) -> Result<()> {
        let Ok(source) = self.origin.join(path).canonicalize() else { return Ok(()) };
        let to = self.worktree.join(path);
        if to.is_symlink() {
            fs::remove_file(&to)?;
        }
        let outside = to
            .ancestors()
            .find_map(|folder| folder.canonicalize().ok())
            .is_none_or(|real| !real.starts_with(self.worktree));
        anyhow::ensure!(!outside, "cannot copy {}: a link on the way to it leaves the worktree", path.display());
        fs::create_dir_all(to.parent().unwrap_or(self.worktree))?;
        self.tree(&source, path, |copier, from, to| {
            file(from, to)?;
            copier.repoint_text(to)?;
            set_modified(to, from.metadata()?.modified()?)
        })
    }

    /// Copies a folder as it is, but for links into the checkout.
    pub fn folder(&mut self, source: &Path, place: &Path) -> Result<()> {
        self.tree(&source.canonicalize()?, place, |_, from, to| file(from, to))
    }

    fn tree(
        &mut self,
        source: &Path,
        place: &Path,
        copy_file: impl Fn(&mut Self, &Path, &Path) -> io::Result<()>,
    ) -> Result<()> {
        for entry in WalkDir::new(source) {
            interrupt::check()?;
            let entry = entry?;
            let path: PathBuf = place.join(entry.path().strip_prefix(source)?).components().collect();
            let to = self.worktree.join(&path);
            let kind = entry.file_type();
            let copied = if kind.is_dir() {
                if to.is_symlink() { fs::remove_file(&to) } else { Ok(()) }.and_then(|()| fs::create_dir_all(&to))
            } else if to.symlink_metadata().is_ok() {
                // The snapshot brought it.
                Ok(())
            } else if kind.is_symlink() {
                fs::read_link(entry.path())
                    .and_then(|target| std::os::unix::fs::symlink(self.repoint_link(&path, target), &to))
            } else if kind.is_file() {
                copy_file(self, entry.path(), &to)
            } else {
                Ok(())
            };
            copied.with_context(|| format!("cannot copy {} into a worktree", path.display()))?;
        }
        Ok(())
    }

    /// A target that means in the worktree what `target` means in the checkout.
    fn repoint_link(&mut self, link: &Path, target: PathBuf) -> PathBuf {
        let folder = link.parent().unwrap_or(link);
        let stays_inside = folder.join(&target).components().try_fold(0_usize, |depth, part| match part {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        });
        if stays_inside.is_some() {
            return target;
        }
        let absolute = self.origin.join(folder).join(target);
        match absolute.canonicalize().as_ref().unwrap_or(&absolute).strip_prefix(self.origin) {
            Ok(inner) if !inner.starts_with("..") => {
                self.repointed.push(link.to_owned());
                self.worktree.join(inner)
            }
            _ => absolute,
        }
    }

    fn repoint_text(&mut self, path: &Path) -> io::Result<()> {
        let name = path.to_string_lossy();
        let in_bin = path.parent().is_some_and(|folder| folder.ends_with("bin") || folder.ends_with(".bin"));
        let metadata = path.metadata()?;
        if !(in_bin || PATH_HOLDERS.iter().any(|ending| name.ends_with(ending))) || metadata.len() > 8 << 20 {
            return Ok(());
        }
        let content = fs::read(path)?;
        if content.contains(&0) || !self.origin_in_text.is_match(&content) {
            return Ok(());
        }
        let worktree = self.worktree.as_os_str().as_bytes();
        let moved =
            self.origin_in_text.replace_all(&content, |found: &Captures| [&found[1], worktree, &found[2]].concat());
        scratch::remove(path)?;
        fs::write(path, moved)?;
        self.repointed.push(path.strip_prefix(self.worktree).unwrap_or(path).to_owned());
        fs::set_permissions(path, metadata.permissions())
    }
}
