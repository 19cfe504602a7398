//! Gives a worktree a private copy of the dependencies that cargo has built in the checkout.
//!
//! The worktree's sources are newer than all of it, so cargo builds the project's own code again.
//! No finished program is copied, so that no test can run a stale one.
//!
//! A *worktree* is a throwaway copy of the project, and the *checkout* is the user's own.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

use walkdir::WalkDir;

use crate::host::process::Command;
use crate::host::worktree::Worktree;
use crate::host::{copy, interrupt, scratch};
use crate::testing::command::TestCommand;

/// A build folder with more than this is mostly stale, and slower to copy than to build.
const MAX_BYTES: u64 = 8 << 30;
/// The copies may together fill one part in this many of the free disk space.
const FREE_SPACE_DIVISOR: u64 = 4;
const TARGET_DIR_VARIABLE: &str = "CARGO_TARGET_DIR";

/// The files of cargo's build folder that are worth copying into a worktree.
pub struct BuildCache {
    /// `debug` or `release`.
    profile: PathBuf,
    /// The build folder, from the top of the checkout. `CARGO_TARGET_DIR` overrides it.
    target_folder: PathBuf,
    /// The profile's folder in the user's own build.
    from: PathBuf,
    files: Vec<BuiltFile>,
}

struct BuiltFile {
    /// From the profile's folder.
    path: PathBuf,
    /// The copy keeps this time, because cargo judges by it what is up to date.
    modified: SystemTime,
    bytes: u64,
}

impl BuildCache {
    /// Finds the build to copy into `jobs` worktrees. Returns `None` if the tests do not use cargo,
    /// or nothing is fit to copy.
    ///
    /// Must be called before the worktrees are made, so that their sources are newer than every
    /// file that it lists.
    pub fn find_for(tests: &TestCommand, jobs: usize) -> Option<Self> {
        let words: Vec<String> = tests.commands().flat_map(Command::words).collect();
        if !has_word(&words, "cargo") {
            return None;
        }
        let profile = if has_word(&words, "--release") {
            "release"
        } else {
            "debug"
        };
        Self::find(tests.checkout.top(), &tests.checkout.root, profile, jobs)
    }

    /// Lists the reusable files of a profile's build, for the project at `root` in the repository
    /// at `top`. Returns `None` if there are none, or if they are too large to copy `jobs` times.
    fn find(top: &Path, root: &Path, profile: &str, jobs: usize) -> Option<Self> {
        // A member of a workspace is built in a folder above its own.
        let default_target = root
            .ancestors()
            .take_while(|folder| folder.starts_with(top))
            .find(|folder| folder.join("target").join(profile).is_dir())
            .unwrap_or(root)
            .join("target");
        let from = match env::var_os(TARGET_DIR_VARIABLE) {
            Some(folder) => root.join(folder).join(profile),
            None => default_target.join(profile),
        };

        let files = reusable_files(&from)?;
        let bytes: u64 = files.iter().map(|file| file.bytes).sum();
        let disk = rustix::fs::statvfs(env::temp_dir()).ok()?;
        let room = disk.f_bavail * disk.f_frsize / FREE_SPACE_DIVISOR;
        if files.is_empty() || bytes > MAX_BYTES || bytes * jobs as u64 > room {
            return None;
        }
        Some(Self {
            profile: profile.into(),
            target_folder: default_target.strip_prefix(top).ok()?.to_owned(),
            from,
            files,
        })
    }

    /// Copies the build into a worktree, and returns whether it did. A worktree that has a build
    /// already is left alone.
    pub fn copy_into(&self, worktree: &Worktree) -> bool {
        let target = match worktree.site.variable(TARGET_DIR_VARIABLE) {
            Some(folder) => worktree.root.join(folder),
            None => worktree.top.join(&self.target_folder),
        };
        let to = target.join(&self.profile);
        // A link or the variable could lead to the user's own files, which must not be written.
        let real = to.ancestors().find_map(|folder| folder.canonicalize().ok());
        if to.exists() || !real.is_some_and(|real| real.starts_with(&worktree.private)) {
            return false;
        }
        if self.copy_to(&to).is_err() {
            // Half a build is worse than none. If it cannot be removed, the first runs on unchanged code still judge the worktree.
            let _ = scratch::remove(&to);
            return false;
        }
        true
    }

    /// Copies the listed files into the folder `to`, keeping their modification times. An interrupt
    /// stops it with an error.
    fn copy_to(&self, to: &Path) -> io::Result<()> {
        for file in &self.files {
            interrupt::check().map_err(io::Error::other)?;
            let destination = to.join(&file.path);
            fs::create_dir_all(destination.parent().unwrap_or(to))?;
            copy::file(&self.from.join(&file.path), &destination)?;
            copy::set_modified(&destination, file.modified)?;
        }
        Ok(())
    }
}

/// Whether one of the words is `wanted`, or a path that ends in it.
fn has_word(words: &[String], wanted: &str) -> bool {
    words
        .iter()
        .any(|word| word.rsplit('/').next() == Some(wanted))
}

/// Lists the files to copy from a profile's folder. Returns `None` if any of them makes the build
/// unsafe to reuse.
fn reusable_files(profile_folder: &Path) -> Option<Vec<BuiltFile>> {
    let now = SystemTime::now();
    let mut files = Vec::new();
    for part in [".fingerprint", "build", "deps"] {
        for entry in WalkDir::new(profile_folder.join(part))
            .into_iter()
            .flatten()
        {
            let is_program =
                part == "deps" && entry.path().extension().is_none_or(|ending| ending == "o");
            if entry.file_type().is_dir() || is_program {
                continue;
            }
            let metadata = entry.path().metadata().ok()?;
            let modified = metadata.modified().ok()?;
            // A build from the future would look newer than any mutant.
            if !metadata.is_file() || modified >= now {
                return None;
            }
            files.push(BuiltFile {
                path: entry.path().strip_prefix(profile_folder).ok()?.to_owned(),
                modified,
                bytes: metadata.len(),
            });
        }
    }
    Some(files)
}
