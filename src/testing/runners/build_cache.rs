//! Giving a worktree a private copy of the dependencies that cargo has built in the checkout.
//!
//! The worktree's sources are newer than all of it, so cargo builds the project's own code again.
//! No finished program is copied, so that no test can run a stale one.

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
const VARIABLE: &str = "CARGO_TARGET_DIR";

pub struct BuildCache {
    profile: PathBuf,
    /// The build folder, from the top of the checkout, unless the variable names it.
    place: PathBuf,
    from: PathBuf,
    files: Vec<(PathBuf, SystemTime)>,
}

impl BuildCache {
    /// Must be called before the worktrees are made. `None` if there is nothing fit to copy.
    pub fn of(tests: &TestCommand, jobs: usize) -> Option<Self> {
        let words: Vec<String> = tests.commands().flat_map(Command::words).collect();
        let has = |wanted: &str| {
            words
                .iter()
                .any(|word| word.rsplit('/').next() == Some(wanted))
        };
        let profile = if has("--release") { "release" } else { "debug" };
        has("cargo")
            .then(|| Self::find(tests.checkout.top(), &tests.checkout.root, profile, jobs))?
    }

    fn find(top: &Path, root: &Path, profile: &str, jobs: usize) -> Option<Self> {
        let mut above = root
            .ancestors()
            .take_while(|folder| folder.starts_with(top));
        let usual = above
            .find(|folder| folder.join("target").join(profile).is_dir())
            .unwrap_or(root)
            .join("target");
        let from = env::var_os(VARIABLE)
            .map_or(usual.clone(), |folder| root.join(folder))
            .join(profile);
        let (now, mut bytes, mut files) = (SystemTime::now(), 0, Vec::new());
        for part in [".fingerprint", "build", "deps"] {
            for entry in WalkDir::new(from.join(part)).into_iter().flatten() {
                let is_program =
                    part == "deps" && entry.path().extension().is_none_or(|ending| ending == "o");
                if entry.file_type().is_dir() || is_program {
                    continue;
                }
                let metadata = entry
                    .path()
                    .metadata()
                    .ok()
                    .filter(|metadata| metadata.is_file())?;
                // A build from the future would look newer than any mutant.
                let modified = metadata
                    .modified()
                    .ok()
                    .filter(|modified| *modified < now)?;
                files.push((entry.path().strip_prefix(&from).ok()?.to_owned(), modified));
                bytes += metadata.len();
            }
        }
        let disk = rustix::fs::statvfs(env::temp_dir()).ok()?;
        let fits = bytes <= MAX_BYTES && bytes * jobs as u64 <= disk.f_bavail * disk.f_frsize / 4;
        let place = usual.strip_prefix(top).ok()?.to_owned();
        (fits && !files.is_empty()).then(|| Self {
            profile: profile.into(),
            place,
            from,
            files,
        })
    }

    /// Whether it was planted. A worktree that has a build already is left alone.
    pub fn plant(&self, worktree: &Worktree) -> bool {
        let named = worktree
            .site
            .variable(VARIABLE)
            .map(|folder| worktree.root.join(folder));
        let to = named
            .unwrap_or_else(|| worktree.top.join(&self.place))
            .join(&self.profile);
        let real = to.ancestors().find_map(|folder| folder.canonicalize().ok());
        if to.exists() || !real.is_some_and(|real| real.starts_with(&worktree.private)) {
            return false;
        }
        self.copy_to(&to)
            .inspect_err(|_| drop(scratch::remove(&to)))
            .is_ok()
    }

    fn copy_to(&self, to: &Path) -> io::Result<()> {
        for (path, modified) in &self.files {
            interrupt::check().map_err(io::Error::other)?;
            let file = to.join(path);
            fs::create_dir_all(file.parent().unwrap_or(to))?;
            copy::file(&self.from.join(path), &file)?;
            copy::set_modified(&file, *modified)?;
        }
        Ok(())
    }
}
